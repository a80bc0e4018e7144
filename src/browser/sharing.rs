//! Sharing a browser with other tools: letting them into ours, and using a tab of theirs.

use chromiumoxide::cdp::browser_protocol::page::GetFrameTreeParams;
use chromiumoxide::cdp::browser_protocol::target::GetTargetsParams;
use serde::Deserialize;

use super::events::{Document, TargetInfo};
use super::{Browser, Context, Page, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Pattern, Result};
use crate::cdp::Bridge;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Root {
    frame_tree: FrameTree,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: Document,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl Browser {
    /// A DevTools address that Playwright and Puppeteer can attach to. Whoever has it can do anything in the browser.
    pub async fn endpoint(&self) -> Result<String> {
        if let Some(address) = &self.0.settings.cdp_url {
            return Ok(address.clone());
        }
        let start = || async {
            // The script may well wait for the other tool inside `os.execute`.
            self.0.session.connection().move_to_background().await;
            Bridge::start(self.0.session.clone())
        };
        Ok(self.0.bridge.get_or_try_init(start).await?.address.clone())
    }
}

impl Context {
    /// Takes up the one tab at an address (whole, a glob or a regex) that somebody else opened. It is left open at the end.
    pub async fn attach(&self, url: Pattern, options: WaitOptions) -> Result<Page> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<TargetInfo>,
        }
        self.shared.permit().cdp("attach to another's tab")?;
        let (pattern, deadline) = (self.scope().url_pattern(url.clone())?, options.deadline());
        let id = self.id().await?;
        let target = loop {
            let Targets { target_infos: mut tabs } = self
                .browser
                .0
                .session
                .send(GetTargetsParams::default())
                .reply(deadline.at_least(super::REPLY_GRACE))
                .await?;
            // A tab in another context would be outside this one's domain policy.
            tabs.retain(|tab| tab.kind == "page" && (id.is_none() || tab.browser_context_id.as_deref() == id));
            let list =
                |error: Error| tabs.iter().fold(error, |error, tab| error.with_note(format!("open: {}", tab.url)));
            match tabs.iter().filter(|tab| pattern.matches(&tab.url)).collect::<Vec<_>>()[..] {
                [only] => break only.target_id.clone(),
                [] if deadline.has_passed() => {
                    return Err(list(Error::new(ErrorKind::NotFound, format!("no tab is at {url}"))));
                }
                [] => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                _ => return Err(list(Error::new(ErrorKind::Ambiguous, format!("several tabs are at {url}")))),
            }
        };
        let page = Page { tab: self.browser.0.borrow_tab(&target, &self.shared).await?, browser: self.browser.clone() };
        page.learn_frames(deadline.at_least(super::REPLY_GRACE)).await.map(|()| page)
    }
}

impl Page {
    /// Full Chromium does not hold a tab that has no opener, so its first document may be there before we listen.
    pub(super) async fn learn_missed_document(&self, deadline: Deadline) {
        if !self.tab.state.borrow().loader.is_empty() {
            return;
        }
        let Ok(Root { frame_tree: FrameTree { frame, .. } }) =
            self.tab.session.send(GetFrameTreeParams {}).reply(deadline).await
        else {
            return;
        };
        self.tab.state.send_modify(|state| {
            if state.loader.is_empty() && !matches!(&*frame.url, "" | ":" | "about:blank") {
                self.tab.note_document(state, frame);
            }
        });
    }

    /// Makes up for the events from before the tab was ours.
    async fn learn_frames(&self, deadline: Deadline) -> Result<()> {
        self.catch_up(deadline).await?;
        let mut asked = Vec::new();
        // A frame in another process announces those inside it only once it has been set up.
        while let Some(session) = self.tab.sessions().into_iter().find(|it| !asked.contains(&it.id().to_owned())) {
            asked.push(session.id().to_owned());
            let root = session.send(GetFrameTreeParams {}).reply::<Root>(deadline).await;
            let mut trees: Vec<_> = root.into_iter().map(|root| root.frame_tree).collect();
            while let Some(FrameTree { frame, child_frames }) = trees.pop() {
                self.tab.state.send_modify(|state| self.tab.note_document(state, frame));
                trees.extend(child_frames);
            }
        }
        Ok(())
    }
}
