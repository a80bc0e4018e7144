//! Going somewhere, and knowing when the page has arrived. A navigation ends in a new document, in
//! the same document, or in nothing (a download, no content, a cancellation).

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams, StopLoadingParams,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Deserialize;
use url::Url;

use super::{Condition, EventKind, NAVIGATION_TIMEOUT, Page, Query, REPLY_GRACE, Response};
use crate::base::{Deadline, Error, ErrorKind, Millis, Pattern, Result};
use crate::cdp::{Call, CallError, Session};

/// How far a document has loaded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoadState {
    /// It has replaced the one before.
    Commit,
    /// Its markup is parsed and its deferred scripts have run.
    DomContentLoaded,
    /// Its pictures, styles and frames are there too.
    #[default]
    Load,
}

/// How long a navigation waits, and for what.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct NavigateOptions {
    /// 30 seconds unless given.
    pub timeout: Option<Millis>,
    /// How far the page must have loaded.
    pub wait_until: LoadState,
}

impl NavigateOptions {
    pub(super) fn deadline(&self) -> Deadline {
        Deadline::of(self.timeout, NAVIGATION_TIMEOUT)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Started {
    error_text: Option<String>,
    is_download: bool,
}

/// A tab's counts before a navigation, which tell what that has done.
pub(super) struct Departure {
    arrivals: u64,
    loader: String,
    stays: u64,
    proxy_refusals: u64,
}

/// A navigation whose caller has gone would hold back every later call, and no event may have told of it yet.
struct StopOnDrop<'a>(Option<&'a Page>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|page| page.tab.session.notify(StopLoadingParams {}));
    }
}

/// How long a navigation that has been asked for gets to start, before the browser is asked whether it did.
const START_GRACE: Duration = Duration::from_millis(25);

/// A page that is stuck must not keep a navigation from leaving it.
const WATCH_PATIENCE: Duration = Duration::from_secs(1);

/// How long a document that has only just arrived gets to run its scripts before it is left.
const PARSING_PATIENCE: Duration = Duration::from_millis(1000);

/// How long the browser's history gets to agree with the page's address. Some addresses are written differently there.
const HISTORY_LAG: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
struct HistoryEntry {
    id: i64,
    url: String,
}

impl Page {
    /// Opens an address. Gives no response if no document was fetched.
    pub async fn navigate(&self, address: &str, options: NavigateOptions) -> Result<Option<Response>> {
        let navigation = async {
            let url = self.destination(address)?;
            self.fetch(url.as_str(), options, |session| session.send(NavigateParams::new(url.as_str()))).await
        };
        self.run_step("navigate", Some(address), navigation).await
    }

    /// The whole address, if the tab may go there.
    pub(super) fn destination(&self, address: &str) -> Result<Url> {
        let url = self.absolute(address)?;
        self.secrets().add_url_credentials(url.as_str())?;
        self.permit().open(&url)?;
        if !self.tab.role.is_scratch() {
            self.admit(&url)?;
        }
        Ok(url)
    }

    /// Loads the page again.
    pub async fn reload(&self, options: NavigateOptions) -> Result<Option<Response>> {
        let navigation = async {
            self.history(options.deadline()).await?;
            self.fetch(&self.url()?, options, |session| session.send(ReloadParams::default())).await
        };
        self.run_step("reload", None, navigation).await
    }

    /// Goes one step back.
    pub async fn go_back(&self, options: NavigateOptions) -> Result<()> {
        self.run_step("go_back", None, self.traverse(-1, options)).await
    }

    /// Goes one step forward.
    pub async fn go_forward(&self, options: NavigateOptions) -> Result<()> {
        self.run_step("go_forward", None, self.traverse(1, options)).await
    }

    /// Waits until the current document has loaded this far.
    pub async fn wait_for_load_state(&self, wanted: LoadState, timeout: Option<Millis>) -> Result<()> {
        self.arrive(wanted, Deadline::of(timeout, NAVIGATION_TIMEOUT)).await
    }

    /// Waits until the page is at an address (whole, a glob or a regex) and has loaded.
    pub async fn wait_for_url(&self, url: Pattern, options: NavigateOptions) -> Result<()> {
        let deadline = options.deadline();
        let pattern = self.scope().url_pattern(url)?.pattern;
        self.find(Query::default()).require(&Condition::Url(pattern), true, deadline).await?;
        self.arrive(options.wait_until, deadline).await
    }

    pub(super) fn absolute(&self, address: &str) -> Result<Url> {
        crate::base::address::resolve(self.tab.context.options().base_url.as_ref(), address)
    }

    /// Checks an address that the script has named against the policy, and notes that it did.
    pub(super) fn admit(&self, url: &Url) -> Result<()> {
        self.check_allowed(url)?;
        self.tab.context.memory.lock().named_hosts.extend(url.host_str().map(str::to_owned));
        Ok(())
    }

    pub(super) fn check_allowed(&self, url: &Url) -> Result<()> {
        let context = &self.tab.context;
        context.check(url).inspect_err(|_| context.report_block(Some(&self.tab), url, "document"))
    }

    /// Fails if the tab shows the page that stands in for a forbidden one.
    pub(super) fn check_not_blocked(&self) -> Result<()> {
        let url = Url::parse(&self.tab.state.borrow().url).ok().filter(|_| !self.tab.role.is_scratch());
        let blocked = url.and_then(|url| Some((self.tab.context.check(&url).err()?, url)));
        blocked.map_or(Ok(()), |(error, url)| {
            Err(error.with_note(format!("the page went to: {}", self.tab.quote(url.as_str()))))
        })
    }

    /// The browser's name for why a page did not load, with what else is known of that.
    fn explain(&self, mut error: Error, code: &str) -> Error {
        let host = Url::parse(&self.tab.state.borrow().url).ok().and_then(|url| url.host_str().map(str::to_owned));
        if let Some(cause) = self.tab.context.gate().zip(host).and_then(|(gate, host)| gate.failure(&host)) {
            if cause.kind() == ErrorKind::Permission {
                return cause;
            }
            error = error.with_note(format!("the connection failed: {cause}"));
        }
        match code.trim_start_matches("net::ERR_") {
            code if code.starts_with("CERT_") => error.with_hint("to trust it anyway, pass --ignore-https-errors"),
            "INVALID_AUTH_CREDENTIALS" => {
                error.with_hint("it, or the proxy, asks for a login: see http_credentials and proxy")
            }
            _ => error,
        }
    }

    /// The page tells of a new address a moment before the browser's history has it. A step from the entry before
    /// would end on the wrong page.
    async fn history(&self, deadline: Deadline) -> Result<History> {
        let lag = deadline.at_most(HISTORY_LAG);
        loop {
            let history: History = self.tab.ask_active(deadline, |it| it.send(GetNavigationHistoryParams {})).await?;
            let current = history.entries.get(history.current_index);
            if current.is_some_and(|entry| entry.url == self.tab.state.borrow().url) || lag.has_passed() {
                return Ok(history);
            }
            tokio::time::sleep(super::ask::RETRY_PAUSE).await;
        }
    }

    pub(super) async fn traverse(&self, offset: isize, options: NavigateOptions) -> Result<()> {
        let history = self.history(options.deadline()).await?;
        let entry = history.current_index.checked_add_signed(offset).and_then(|index| history.entries.get(index));
        // Every tab starts blank, which is no page to go back to.
        let entry = entry.filter(|entry| entry.url != "about:blank" || entry.id != history.entries[0].id);
        let side = if offset < 0 { "earlier" } else { "later" };
        let entry =
            entry.ok_or_else(|| Error::new(ErrorKind::Navigation, format!("there is no {side} page to go to")))?;
        self.travel(&entry.url, options, |it| it.send(NavigateToHistoryEntryParams::new(entry.id))).await.map(drop)
    }

    /// Travels with the requests watched, so that there is a response to give.
    async fn fetch(
        &self,
        url: &str,
        options: NavigateOptions,
        start: impl Fn(&Session) -> Call,
    ) -> Result<Option<Response>> {
        let watching = self.watch_requests();
        if watching.is_new {
            // The navigation would overtake the order to watch, and the body would not be kept.
            let _ = self.catch_up(options.deadline().at_most(WATCH_PATIENCE)).await;
        }
        self.travel(url, options, start).await
    }

    async fn travel(
        &self,
        url: &str,
        options: NavigateOptions,
        start: impl Fn(&Session) -> Call,
    ) -> Result<Option<Response>> {
        let deadline = options.deadline();
        // A dialog of its inline scripts must not open while it is being left.
        self.tab
            .wait_until(deadline.at_most(PARSING_PATIENCE.min(deadline.remaining() / 4)), |state| {
                state.load > LoadState::Commit
            })
            .await?;
        let (before, mut unanswered) = (self.departure(), StopOnDrop(Some(self)));
        let answer = self.tab.ask_active(deadline, start).await;
        unanswered.0 = None;
        let started = match answer {
            Err(CallError::Refused(why)) => return Err(self.cannot_open(url, &why)),
            Err(CallError::Unanswered(_)) => None,
            other => Some(other?),
        };
        self.end_travel(url, &before, started, options.wait_until, deadline).await
    }

    pub(super) fn departure(&self) -> Departure {
        let state = self.tab.state.borrow();
        Departure {
            arrivals: state.arrivals,
            loader: state.loader.clone(),
            stays: state.stays,
            proxy_refusals: state.proxy_refusals,
        }
    }

    fn cannot_open(&self, url: &str, why: &str) -> Error {
        Error::new(ErrorKind::Navigation, format!("cannot open {}: {why}", self.tab.quote(url)))
    }

    /// Sees a navigation through, from the browser's answer to it. With none, that did not come in time.
    pub(super) async fn end_travel(
        &self,
        url: &str,
        &Departure { arrivals, ref loader, stays, proxy_refusals }: &Departure,
        started: Option<Started>,
        wanted: LoadState,
        deadline: Deadline,
    ) -> Result<Option<Response>> {
        let started = started.ok_or_else(|| self.abandon_navigation(url, deadline))?;
        let failed = |why: &str| self.cannot_open(url, why);
        let has_stayed = |state: &super::tab::TabState| state.stays > stays;
        let check_left = || async {
            if !has_stayed(&self.tab.state.borrow()) {
                return Ok(());
            }
            // Until the page has passed the refusal on, it would cancel the next navigation too.
            let _ = self.catch_up(deadline.at_most(REPLY_GRACE)).await;
            Err(Error::new(ErrorKind::Dialog, "the page asked whether to leave, and its dialog was dismissed"))
        };
        check_left().await?;
        match started.error_text.as_deref() {
            _ if started.is_download && self.tab.is_heard(EventKind::Download) => return Ok(None),
            _ if started.is_download => {
                return Err(failed("it is a download, not a page")
                    .of_download()
                    .with_hint("save it with context:download(url, path)"));
            }
            Some("net::ERR_ABORTED") => {
                // The browser tells of a crash only after the navigation that it has ended.
                let _ = self.catch_up(deadline.at_most(START_GRACE * 10)).await;
                self.tab.check_open()?;
                return Err(failed("no page came (net::ERR_ABORTED)").with_hint(
                    "the server may have sent no content, or the page cancelled the navigation or started another",
                ));
            }
            _ => {}
        }

        let has_arrived = |state: &super::tab::TabState| state.arrivals > arrivals;
        while !self
            .tab
            .wait_until(deadline.at_most(REPLY_GRACE), |it| {
                has_arrived(it) || has_stayed(it) || it.frames.main().leaving.is_some()
            })
            .await?
        {
            if deadline.has_passed() {
                return Err(self.abandon_navigation(url, deadline));
            }
        }
        self.settle_navigation(deadline).await.map_err(|error| match error.kind() {
            ErrorKind::Timeout => self.abandon_navigation(url, deadline),
            _ => error,
        })?;
        if !self.tab.wait_until(deadline.at_most(REPLY_GRACE), |it| has_arrived(it) || has_stayed(it)).await? {
            return Err(failed("no page came"));
        }
        check_left().await?;
        self.arrive(wanted, deadline).await?;

        let is_new = self.tab.state.borrow().loader != *loader;
        let response = self.document_response().filter(|_| is_new);
        self.check_not_blocked()?;
        let is_refused = self.tab.state.borrow().proxy_refusals > proxy_refusals;
        if is_refused && response.as_ref().is_none_or(|response| response.status == 407) {
            return Err(failed("the proxy refused the login"));
        }
        // For an error status with no body the browser shows a page of its own, but the server did answer.
        if self.tab.state.borrow().unreachable && response.as_ref().is_none_or(|response| response.status < 400) {
            let code = started.error_text.as_deref().unwrap_or("the page failed to load");
            return Err(self.explain(failed(code), code));
        }
        Ok(response)
    }

    /// Stops a navigation that is open, for a caller that has given it up.
    pub(crate) fn stop_leaving(&self) {
        if self.tab.state.borrow().frames.main().leaving.is_some() {
            self.tab.session.notify(StopLoadingParams {});
        }
    }

    /// While a navigation is open the browser holds back every call to the page, so one that took too long is stopped.
    fn abandon_navigation(&self, url: &str, deadline: Deadline) -> Error {
        self.tab.session.notify(StopLoadingParams {});
        Error::new(ErrorKind::Timeout, format!("{} did not answer within {deadline}", self.tab.quote(url)))
    }

    /// Waits for the newest document to load, through any redirect that its scripts start meanwhile.
    pub(super) async fn arrive(&self, wanted: LoadState, deadline: Deadline) -> Result<()> {
        loop {
            self.settle_navigation(deadline).await?;
            if !self
                .tab
                .wait_until(deadline, |state| state.load >= wanted || state.frames.main().leaving.is_some())
                .await?
            {
                let hint = "if the page is usable sooner, pass { wait_until = \"domcontentloaded\" }";
                let summary = format!("{} did not finish loading within {deadline}", self.tab.quote(&self.url()?));
                return Err(Error::new(ErrorKind::Timeout, summary).with_hint(hint));
            }
            if self.tab.state.borrow().frames.main().leaving.is_none() {
                return Ok(());
            }
        }
    }

    /// Waits until the main frame is not on its way anywhere.
    pub(super) async fn settle_navigation(&self, deadline: Deadline) -> Result<()> {
        loop {
            let Some(departure) = self.tab.state.borrow().frames.main().leaving else { return self.tab.check_open() };
            let moved_on = |state: &super::tab::TabState| state.frames.main().leaving != Some(departure);
            if self.tab.wait_until(deadline.at_most(START_GRACE), moved_on).await? {
                continue;
            }
            // A popup's blank first document answers calls all along, but it has no loads of its own to confuse the events.
            if self.tab.state.borrow().loader.is_empty()
                && !self.tab.wait_until(deadline, |state| moved_on(state) || state.stopped).await?
            {
                return Err(Error::new(ErrorKind::Timeout, format!("the page did not arrive within {deadline}")));
            }
            // No event says for sure that a navigation came to nothing, but the browser holds a call until it ends.
            tokio::select! {
                biased;
                Ok(true) = self.tab.wait_until(deadline, moved_on) => continue,
                held = self.catch_up(deadline) => held?,
            }
            self.tab.state.send_modify(|state| {
                if !moved_on(state)
                    && let Some(main) = state.frames.get_mut(&self.tab.id)
                {
                    main.leaving = None;
                    // A load that the attempt cut short will never finish.
                    if state.stopped {
                        state.load = LoadState::Load;
                    }
                }
            });
        }
    }

    /// Returns once every event that the page has caused so far has been seen, and no navigation is open.
    pub(super) async fn catch_up(&self, deadline: Deadline) -> Result<()> {
        match self.tab.session.send(EvaluateParams::new("0")).done(deadline).await {
            Ok(()) | Err(CallError::Refused(_)) => Ok(()),
            Err(CallError::Unanswered(_)) if self.tab.state.borrow().frames.main().leaving.is_some() => {
                Err(Error::new(ErrorKind::Timeout, format!("the next page did not arrive within {deadline}")))
            }
            Err(other) => Err(other.into()),
        }
    }
}
