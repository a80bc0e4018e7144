//! A tab, as its users see it.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page::BringToFrontParams;
use serde_json::Value;

use super::hooks::{EventKind, PageEvent, Watch};
use super::tab::{Role, Tab};
use super::{
    ACTION_TIMEOUT, Browser, Context, Keyboard, Locator, Mouse, NAVIGATION_TIMEOUT, Query, Viewport, WaitOptions,
};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::secrets::SecretRegistry;

/// A tab. Clones are handles to the same one.
#[derive(Clone)]
pub struct Page {
    pub(super) tab: Arc<Tab>,
    pub(super) browser: Browser,
}

/// Waits for a tab that a page opens from now on.
pub struct PopupWatch(Watch);

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tab, &other.tab)
    }
}

impl Page {
    /// The elements of this page that `query` describes.
    pub fn find(&self, query: Query) -> Locator {
        Locator { page: self.clone(), query, chosen_by_verb: false }
    }

    /// The elements that a selector describes.
    pub fn locator(&self, selector: &str) -> Result<Locator> {
        Ok(self.find(Query::default().locator(selector)?))
    }

    /// The cookie jar that it belongs to.
    pub fn context(&self) -> Context {
        Context { browser: self.browser.clone(), shared: self.tab.context.clone() }
    }

    /// The raw keyboard.
    pub fn keyboard(&self) -> Keyboard<'_> {
        Keyboard(self)
    }

    /// The raw mouse.
    pub fn mouse(&self) -> Mouse<'_> {
        Mouse(self)
    }

    /// The current address.
    pub fn url(&self) -> Result<String> {
        self.tab.check_open().map(|()| self.tab.state.borrow().url.clone())
    }

    /// Whether the tab has closed or crashed.
    pub fn is_closed(&self) -> bool {
        self.tab.check_open().is_err()
    }

    /// The document's title.
    pub async fn title(&self, options: WaitOptions) -> Result<String> {
        self.find(Query::default()).read("title", Value::Null, options).await
    }

    /// The document as HTML.
    pub async fn content(&self, options: WaitOptions) -> Result<String> {
        self.find(Query::default()).read("content", Value::Null, options).await
    }

    /// Makes this the front tab.
    pub async fn bring_to_front(&self) -> Result<()> {
        Ok(self.tab.session.send(BringToFrontParams {}).done(Deadline::after(ACTION_TIMEOUT)).await?)
    }

    /// Resizes the viewport.
    pub async fn set_viewport(&self, size: Viewport) -> Result<()> {
        Ok(self
            .tab
            .session
            .send(self.tab.context.options().screen(Some(size)))
            .done(Deadline::after(ACTION_TIMEOUT))
            .await?)
    }

    /// Sends a raw DevTools command to the tab.
    pub async fn cdp(&self, method: &str, params: &Value, options: WaitOptions) -> Result<Value> {
        self.permit().cdp("send raw DevTools commands")?;
        Ok(self.tab.session.send_raw(method, params).reply(options.deadline()).await?)
    }

    /// How many DevTools commands its main frame has been sent.
    pub(crate) fn commands_sent(&self) -> u64 {
        self.tab.session.commands_sent()
    }

    /// As [`Self::close`], for a caller that cannot wait.
    pub(crate) fn close_soon(&self) {
        drop(self.browser.0.send_close(&self.tab));
    }

    /// Closes the tab, if it is still open.
    pub async fn close(&self) -> Result<()> {
        self.context().outlast(&self.tab).await?;
        let deadline = Deadline::after(ACTION_TIMEOUT);
        while self.browser.0.targets.lock().tabs.iter().any(|tab| Arc::ptr_eq(tab, &self.tab))
            && !self.browser.is_closed()
        {
            if deadline.has_passed() {
                return Err(Error::new(ErrorKind::Timeout, format!("the page did not close within {deadline}")));
            }
            // A navigation that commits at the same moment makes the browser forget the request.
            let _ = self.browser.0.send_close(&self.tab).done(deadline).await;
            let _ = self.tab.wait_until(deadline.at_most(std::time::Duration::from_secs(1)), |_| false).await;
        }
        Ok(())
    }

    /// Starts watching for a popup. Call it before whatever opens one.
    pub async fn watch_popup(&self) -> PopupWatch {
        PopupWatch(self.watch(EventKind::Popup).await)
    }

    /// Closes a tab of ours, and lets go of one that is somebody else's.
    pub(super) async fn release(&self) -> Result<()> {
        if !matches!(self.tab.role, Role::Borrowed) {
            return self.close().await;
        }
        // It may have closed already.
        let _ = self.browser.0.send_detach(self.tab.session.id()).done(Deadline::after(ACTION_TIMEOUT)).await;
        Ok(())
    }

    /// For a popup. It may close again at once, or never load, and is a popup all the same.
    pub(crate) async fn await_first_document(&self, deadline: Deadline) {
        if self.catch_up(deadline).await.is_ok() {
            self.learn_missed_document(deadline).await;
            let _ = self.settle_navigation(deadline).await;
        }
    }

    /// Page text for a message: masked, and then shortened.
    pub(crate) fn quote(&self, text: &str) -> String {
        self.tab.quote(text)
    }

    pub(super) fn permit(&self) -> &crate::base::Permit {
        self.tab.context.permit()
    }

    pub(crate) fn secrets(&self) -> &SecretRegistry {
        self.tab.context.environment.journal.secrets()
    }
}

impl PopupWatch {
    /// The newest tab that has been opened since the watch began, if any.
    pub fn opened(&mut self) -> Option<Page> {
        if let PageEvent::Popup(popup) = std::iter::from_fn(|| self.0.take()).last()? { Some(popup) } else { None }
    }

    /// Waits for the tab, and for the first address that it was sent to.
    pub async fn wait(&mut self, options: WaitOptions) -> Result<Page> {
        loop {
            if let PageEvent::Popup(first) = self.0.next(options.deadline(), "no popup opened").await? {
                let popup = self.opened().unwrap_or(first);
                popup.await_first_document(Deadline::of(options.timeout, NAVIGATION_TIMEOUT)).await;
                return Ok(popup);
            }
        }
    }
}
