//! The window in which a page asks for files.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use super::{EventKind, PageEvent};
use crate::base::{Error, ErrorKind, Result};
use crate::browser::tab::Tab;
use crate::browser::world::World;
use crate::browser::{ActionOptions, Page, WaitOptions};
use crate::cdp::Event;

/// A page's request for files.
#[derive(Clone)]
pub struct FileChooser {
    page: Page,
    opened: Opened,
    /// Which of the frame's documents asked.
    document: Arc<dyn Send + Sync>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opened {
    frame_id: String,
    mode: String,
    backend_node_id: Option<i64>,
}

impl FileChooser {
    /// Whether it takes several files.
    pub fn is_multiple(&self) -> bool {
        self.opened.mode == "selectMultiple"
    }

    /// Answers it, as [`Locator::set_input_files`](crate::browser::Locator::set_input_files) does an input.
    pub async fn set_files(&self, paths: &[PathBuf], options: ActionOptions) -> Result<()> {
        let Opened { frame_id, backend_node_id, .. } = &self.opened;
        let node = backend_node_id.ok_or_else(|| {
            Error::new(ErrorKind::Rejected, "the page asked through showOpenFilePicker, which only a person can answer")
        })?;
        let deadline = WaitOptions { timeout: options.timeout }.deadline();
        let world = World::of(&self.page.tab, frame_id, deadline).await?;
        if !std::ptr::addr_eq(Arc::as_ptr(&self.document), Arc::as_ptr(world.document())) {
            return Err(Error::new(ErrorKind::Stale, "the page that asked for files is gone"));
        }
        self.page.find(world.hold(node, "the file chooser", deadline).await?).set_input_files(paths, options).await
    }
}

impl Tab {
    pub fn on_file_chooser(self: &Arc<Self>, event: &Event<'_>) {
        self.emit(EventKind::FileChooser, || {
            let opened: Opened = event.params()?;
            let document = self.state.borrow().frames.get(&opened.frame_id)?.world.clone();
            Some(PageEvent::FileChooser(FileChooser { page: self.page()?, opened, document }))
        });
    }
}
