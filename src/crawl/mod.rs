//! Following links through a site: each page once, within a scope, at a pace that the site can bear.

mod frontier;
mod manners;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

pub use self::frontier::remove_state;
use self::frontier::{Frontier, Link};
use self::manners::Manners;
use crate::base::{Error, ErrorKind, Millis, Pattern, Result, address};
use crate::browser::{Context, LoadState, NavigateOptions, Page, Response, UrlPattern, WaitOptions};
use crate::journal::{CrawlEvent, Event, Journal, Level};
use crate::net::http;

/// It runs in the page's own world, since the helper would cost more than the rest of the visit. There an element with
/// the name `title` would stand in for the document's own.
const READ_PAGE: &str = "[Reflect.get(Document.prototype, 'title', document), [...new Set(Array.from(\
    Document.prototype.querySelectorAll.call(document, 'a[href]:not([download]), area[href]'), \
    (link) => String(link.href).split('#')[0]))].join(' ')]";

const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// A page whose server asks for a longer pause has failed.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

tokio::task_local!(static CURRENT_PAGE_ID: Option<String>);

/// Returns the [page id](CrawlEvent::PageVisited) if the caller runs inside the visitor of a crawl with a `state`. An
/// event subscriber uses it to attribute an emitted record to its page.
pub fn get_current_page_id() -> Option<String> {
    CURRENT_PAGE_ID.try_with(Clone::clone).ok().flatten()
}

/// How to crawl.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct CrawlOptions {
    /// The addresses to follow links to. Unless given, those in and under the folder of each start.
    pub scope: Vec<Pattern>,
    /// Those to leave out all the same.
    pub exclude: Vec<Pattern>,
    /// The most pages to open.
    pub max_pages: Option<usize>,
    /// The most links away from a start.
    pub max_depth: Option<u32>,
    /// How many tabs work at once: 4 unless given.
    pub limit: Option<NonZeroUsize>,
    /// The least time between two pages of one host: 250 ms unless given, and none on this machine.
    pub delay: Option<Millis>,
    /// Whether to obey robots.txt, as it does unless told otherwise.
    pub robots: Option<bool>,
    /// How often to try again a page that failed in a way that may pass: 2 unless given.
    pub retries: Option<u32>,
    /// A file to keep the progress in, and to go on from.
    pub state: Option<PathBuf>,
    /// How far each page must have loaded.
    pub wait_until: LoadState,
    /// For each page: 30 seconds unless given.
    pub timeout: Option<Millis>,
}

/// A page that has been opened.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Visit {
    /// After any redirects.
    pub url: String,
    pub title: String,
    pub status: u16,
    pub depth: u32,
    /// The page whose link led here.
    pub from: Option<String>,
}

/// A page that was not visited, and why.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Miss {
    pub url: String,
    pub from: Option<String>,
    pub reason: String,
}

/// What a crawl came to.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    /// How many pages were visited.
    pub visited: usize,
    /// Those that did not load, or answered with an error.
    pub failed: Vec<Miss>,
    /// Those that robots.txt forbids, downloads, and redirects out of the scope.
    pub skipped: Vec<Miss>,
    /// How many were found and not opened, because of `max_pages`.
    pub left: usize,
}

/// One crawl, which several tabs can work on at once.
pub struct Crawl {
    options: CrawlOptions,
    scope: Mutex<Vec<UrlPattern>>,
    exclude: Vec<UrlPattern>,
    context: Context,
    frontier: Frontier,
    manners: Manners,
    summary: Mutex<Summary>,
    journal: Journal,
}

/// Why a page is not visited.
enum Obstacle {
    Skipped(String),
    /// With whether a later run might do better.
    Failed(String, bool),
    /// It is a page that has been had under another address.
    Duplicate,
}

impl Crawl {
    /// Sets one up. `rules` are for fetching robots.txt.
    pub fn new(
        context: &Context,
        starts: &[Url],
        options: CrawlOptions,
        rules: http::Rules,
        journal: Journal,
    ) -> Result<Self> {
        if let Some(other) = starts.iter().find(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err(Error::usage(format!("a crawl starts at an http(s) address, and not at {other}")));
        }
        let compile = |patterns: &[Pattern]| {
            patterns.iter().map(|it| context.scope().url_pattern(it.clone())).collect::<Result<_>>()
        };
        let crawl = Self {
            scope: Mutex::new(compile(&options.scope)?),
            exclude: compile(&options.exclude)?,
            context: context.clone(),
            frontier: Frontier::new(starts, options.max_pages, options.state.as_deref())?,
            manners: Manners::new(options.robots.unwrap_or(true).then_some(rules), options.delay.map(|it| it.0)),
            summary: Mutex::default(),
            options,
            journal,
        };
        crawl.frontier.starts().iter().try_for_each(|start| crawl.widen_to(start))?;
        let state_path = crawl.options.state.clone();
        crawl.journal.record(Event::Crawl(CrawlEvent::Started { state_path, is_resumed: crawl.frontier.is_resumed }));
        Ok(crawl)
    }

    /// How many tabs should work on it.
    pub fn limit(&self) -> usize {
        self.options.limit.map_or(4, NonZeroUsize::get)
    }

    /// Takes pages until none is left, in a `tab` that is to be a new one once the last has closed.
    /// `visit` says whether to follow a page's links. Its error ends the crawl.
    pub async fn work<Tab, Visited>(&self, tab: impl Fn() -> Tab, visit: impl Fn(Visit) -> Visited) -> Result<()>
    where
        Tab: Future<Output = Result<Page>>,
        Visited: Future<Output = Result<bool>>,
    {
        while let Some(link) = self.frontier.next().await {
            self.take(&tab, &link, &visit).await.inspect_err(|_| self.frontier.close())?;
        }
        Ok(())
    }

    /// What it came to. A state file that has nothing left in it is removed.
    pub fn finish(self) -> Summary {
        let left = self.frontier.finish();
        self.journal.record(Event::Crawl(CrawlEvent::Finished { is_paused: left > 0 && self.options.state.is_some() }));
        Summary { left, ..self.summary.into_inner() }
    }

    /// A digest, because the URL may contain a secret.
    fn get_page_id(&self, link: &Link) -> String {
        let state_path = self.options.state.clone().unwrap_or_default();
        let hasher = Sha256::new().chain_update(state_path.as_os_str().as_encoded_bytes());
        hex::encode(&hasher.chain_update(link.url.as_str()).finalize()[..16])
    }

    fn widen_to(&self, start: &Url) -> Result<()> {
        if self.options.scope.is_empty() {
            let folder = address::resolve(Some(start), ".")?;
            let source = format!("^{}", regress::escape(folder.as_str()));
            self.scope
                .lock()
                .push(self.context.scope().url_pattern(Pattern::Regex(crate::base::Regex::new(source, "")?))?);
        }
        Ok(())
    }

    fn covers(&self, url: &Url) -> bool {
        let fits = |pattern: &UrlPattern| pattern.matches(url.as_str());
        matches!(url.scheme(), "http" | "https") && self.scope.lock().iter().any(fits) && !self.exclude.iter().any(fits)
    }

    async fn take<Tab: Future<Output = Result<Page>>, F: Future<Output = Result<bool>>>(
        &self,
        tab: &impl Fn() -> Tab,
        link: &Link,
        visit: &impl Fn(Visit) -> F,
    ) -> Result<()> {
        let from = link.from.as_deref().map(str::to_owned);
        let miss = |reason| Miss { url: link.url.to_string(), from: from.clone(), reason };
        let opened = match self.open(tab, link).await? {
            Ok((page, url, status)) => self.read(&page).await?.map(|(title, links)| (page, url, status, title, links)),
            Err(obstacle) => Err(obstacle),
        };
        let page_id = self.get_page_id(link);
        let fail = |reason| {
            self.journal.record(Event::Crawl(CrawlEvent::PageFailed { page_id: page_id.clone() }));
            self.journal.log(Level::Warn, format!("{} was not crawled: {reason}", link.url));
            self.summary.lock().failed.push(miss(reason));
        };
        let (page, url, status, title, mut links) = match opened {
            Ok(opened) => opened,
            Err(Obstacle::Failed(reason, _) | Obstacle::Skipped(reason))
                if link.from.is_none() && self.frontier.starts().len() == 1 =>
            {
                return Err(Error::new(ErrorKind::Navigation, format!("cannot crawl {}: {reason}", link.url)));
            }
            Err(Obstacle::Failed(reason, may_pass)) => {
                fail(reason);
                if !may_pass {
                    return self.frontier.done(link, None, Vec::new());
                }
                self.frontier.put_off();
                return Ok(());
            }
            Err(Obstacle::Skipped(reason)) => {
                self.summary.lock().skipped.push(miss(reason));
                return self.frontier.done(link, None, Vec::new());
            }
            Err(Obstacle::Duplicate) => return self.frontier.done(link, None, Vec::new()),
        };
        let commands = page.commands_sent();
        let visiting = visit(Visit { url: url.to_string(), title, status, depth: link.depth, from: from.clone() });
        let follows = CURRENT_PAGE_ID.scope(self.options.state.is_some().then(|| page_id.clone()), visiting).await?;
        // This precedes the write to the state file, so that a kill in between cannot lose the page's records.
        self.journal.record(Event::Crawl(CrawlEvent::PageVisited { page_id: page_id.clone() }));
        let follows = follows && self.options.max_depth.is_none_or(|most| link.depth < most);
        // The visitor may have waited for more links, or shown them.
        if follows
            && page.commands_sent() > commands
            && page.url().is_ok_and(|now| now.split('#').next() == Some(url.as_str()))
        {
            match self.read(&page).await? {
                Ok((_, shown)) => links.extend([" ", &shown]),
                Err(Obstacle::Failed(reason, _)) => fail(format!("after its visit {reason}, so links may be missing")),
                Err(_) => {}
            }
        }
        let found =
            links.split(' ').filter(|_| follows).filter_map(|it| Url::parse(it).ok()).filter(|url| self.covers(url));
        self.summary.lock().visited += 1;
        self.frontier.done(link, Some(&url), found.collect())
    }

    /// The title, and the links with spaces between.
    async fn read(&self, page: &Page) -> Result<Result<(String, String), Obstacle>> {
        let unread = |why: String| Obstacle::Failed(format!("it could not be read: {why}"), false);
        match page.wait_for_function(READ_PAGE, &Value::Null, WaitOptions { timeout: self.options.timeout }).await {
            Ok(read) => Ok(serde_json::from_value(read).map_err(|cause| unread(cause.to_string()))),
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Javascript) => {
                page.close().await?;
                Ok(Err(unread(error.summary().into())))
            }
            Err(error) => Err(error),
        }
    }

    /// Gives the tab, the address after redirects, and the status.
    async fn open<Tab: Future<Output = Result<Page>>>(
        &self,
        tab: &impl Fn() -> Tab,
        link: &Link,
    ) -> Result<Result<(Page, Url, u16), Obstacle>> {
        let host = self.manners.host_of(&link.url);
        match self.manners.allows(&host, &link.url).await {
            Ok(true) => {}
            Ok(false) => return Ok(Err(Obstacle::Skipped("robots.txt forbids it".into()))),
            Err(why) => return Ok(Err(Obstacle::Failed(why, true))),
        }
        let (options, mut tries) =
            (NavigateOptions { timeout: self.options.timeout, wait_until: self.options.wait_until }, 0);
        loop {
            let page = tab().await?;
            host.take_turn().await;
            let (reason, asked, is_too_fast) = match page.navigate(link.url.as_str(), options).await {
                Ok(Some(Response { status: status @ (408 | 429 | 500..), headers, .. })) => (
                    format!("HTTP {status}"),
                    headers.get("retry-after").and_then(|it| http::retry_after(it, jiff::Timestamp::now())),
                    status == 429,
                ),
                Ok(Some(Response { status: status @ 400.., .. })) => {
                    return Ok(Err(Obstacle::Failed(format!("HTTP {status}"), false)));
                }
                Ok(response) => {
                    let status = response.map_or(200, |it| it.status);
                    return Ok(self.arrival(&page, link).await?.map(|url| (page, url, status)));
                }
                Err(error) if error.is_of_download() => {
                    return Ok(Err(Obstacle::Skipped("it is a download".into())));
                }
                Err(error) => match error.kind() {
                    ErrorKind::Navigation => (error.summary().to_owned(), None, false),
                    // A page that hangs would hold up its tab's next one too.
                    ErrorKind::Timeout => page.close().await.map(|()| (error.summary().to_owned(), None, false))?,
                    ErrorKind::Blocked | ErrorKind::Permission if link.from.is_some() => {
                        return Ok(Err(Obstacle::Skipped(error.summary().into())));
                    }
                    _ => return Err(error),
                },
            };
            let pause = asked.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries.min(8)));
            if tries >= self.options.retries.unwrap_or(2) || pause > LONGEST_PAUSE {
                // The next page of that host is no more welcome.
                asked.into_iter().for_each(|pause| host.hold_off(pause.min(LONGEST_PAUSE)));
                return Ok(Err(Obstacle::Failed(reason, true)));
            }
            match asked.is_some() || is_too_fast {
                true => host.hold_off(pause),
                false => tokio::time::sleep(pause).await,
            }
            tries += 1;
        }
    }

    async fn arrival(&self, page: &Page, link: &Link) -> Result<Result<Url, Obstacle>> {
        let mut url = address::resolve(None, &page.url()?)?;
        url.set_fragment(None);
        if url == link.url {
            return Ok(Ok(url));
        }
        // A start such as `http://a.example` often leads to `https://www.a.example/`.
        if link.from.is_none() {
            self.widen_to(&url)?;
        } else if !self.covers(&url) {
            return Ok(Err(Obstacle::Skipped(format!("it leads to {url}, which is out of the scope"))));
        }
        match self.manners.allows(&self.manners.host_of(&url), &url).await {
            Ok(true) => {}
            Ok(false) => return Ok(Err(Obstacle::Skipped(format!("it leads to {url}, which robots.txt forbids")))),
            Err(why) => return Ok(Err(Obstacle::Failed(format!("it leads to {url}, and {why}"), true))),
        }
        Ok(if self.frontier.claim(&url) { Ok(url) } else { Err(Obstacle::Duplicate) })
    }
}
