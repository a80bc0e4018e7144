//! Fetching a file through the browser, and so with its cookies, logins, proxy and policy, wherever it runs.

use std::io::Write;
use std::path::{Path, PathBuf};

use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;
use url::Url;

use super::{Headers, decode_base64};
use crate::base::address::resolve;
use crate::base::files::{self, Readers};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::browser::download::{LONGEST_DOWNLOAD, check_free, place};
use crate::browser::tab::Role;
use crate::browser::world::Evaluated;
use crate::browser::{Context, NavigateOptions, Page, SaveOptions};
use crate::cdp::{CallError, Session};

/// A response's status and headers, or why there is none.
pub type Outcome = Result<(u16, Headers), String>;

/// Passes one of the browser's streams to `take`, a piece at a time.
pub async fn read_stream(
    session: &Session,
    handle: &str,
    deadline: Deadline,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Piece {
        data: String,
        #[serde(default)]
        base64_encoded: bool,
        eof: bool,
    }
    loop {
        let reading = session.send_raw("IO.read", &json!({ "handle": handle, "size": 1 << 18 }));
        let Piece { data, base64_encoded, eof } = reading.reply(deadline).await?;
        take(&if base64_encoded { decode_base64(&data)? } else { data.into_bytes() })?;
        if eof {
            drop(session.send_raw("IO.close", &json!({ "handle": handle })));
            return Ok(());
        }
    }
}

const MOST_REDIRECTS: usize = 20;

impl Context {
    /// Saves what an address answers with, and gives the file's path. An HTTP error status is an error.
    pub async fn download(&self, address: &str, path: &Path, options: SaveOptions) -> Result<PathBuf> {
        let url = resolve(self.shared.options().base_url.as_ref(), address)?;
        self.shared.environment.journal.secrets().add_url_credentials(url.as_str())?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::usage("download takes an http(s) address").with_hint("for another, use expect_download"));
        }
        check_free(self.shared.permit().write(path)?, options.overwrite)?;
        self.id().await?;
        let (taker, mut heads) = mpsc::unbounded_channel();
        let fetch = |tab: Page| async move {
            let deadline = Deadline::of(options.timeout, LONGEST_DOWNLOAD);
            // A link that a page gave is no reason to trust its host with a login, and with no page there is none.
            if self.pages().is_empty() {
                tab.admit(&url)?;
            }
            let is_page_wanted =
                mime_guess::from_path(path).first().is_none_or(|it| it.subtype().as_str().contains("html"));
            let stream = tab.fetch_whole(url, is_page_wanted, &mut heads, deadline).await?;
            let cannot_write = |cause| Error::file("write", path, cause);
            let mut draft = files::draft_for(path, Readers::Usual).map_err(cannot_write)?;
            read_stream(&tab.tab.session, &stream, deadline, |piece| draft.write_all(piece).map_err(cannot_write))
                .await?;
            place(draft.into_temp_path(), path, options.overwrite)
        };
        self.in_scratch_tab(Role::Capture(taker), fetch).await
    }
}

fn is_page(headers: &Headers) -> bool {
    let starts = |name, start| headers.get(name).is_some_and(|value: &String| value.to_lowercase().starts_with(start));
    starts("content-type", "text/html") && !starts("content-disposition", "attachment")
}

impl Page {
    /// Gives a stream of the body. Each hop is fetched from an empty page of its own origin, so that it has its
    /// cookies. A paused response could be read too, but would not say whether it was cut short.
    async fn fetch_whole(
        &self,
        mut url: Url,
        is_page_wanted: bool,
        heads: &mut mpsc::UnboundedReceiver<Outcome>,
        deadline: Deadline,
    ) -> Result<String> {
        #[derive(Deserialize)]
        struct Blob {
            uuid: String,
        }
        let shown = self.quote(url.as_str());
        let failed = |why: &str| Error::new(ErrorKind::Navigation, format!("cannot download {shown}: {why}"));
        for _ in 0..MOST_REDIRECTS {
            self.check_allowed(&url)?;
            self.navigate(&url.origin().ascii_serialization(), NavigateOptions::default()).await?;
            let source = format!("fetch({}, {{ redirect: 'manual' }}).then((it) => it.blob())", json!(url));
            let fetching =
                self.tab.session.send(EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(source) });
            let Evaluated { result, exception } = fetching.reply(deadline).await.map_err(|cause| match cause {
                CallError::Unanswered(_) => {
                    Error::new(ErrorKind::Timeout, format!("{shown} had not come after {deadline}"))
                }
                other => other.into(),
            })?;
            let outcomes: Vec<_> = std::iter::from_fn(|| heads.try_recv().ok()).collect();
            let last = outcomes.last().cloned();
            match outcomes.into_iter().rfind(Result::is_ok).or(last).unwrap_or(Err("Failed".into())) {
                Err(why) => {
                    return Err(
                        failed(&format!("no answer came ({why})")).with_hint("page:navigate(url) names the cause")
                    );
                }
                Ok((300..400, headers)) if headers.contains_key("location") => {
                    url = resolve(Some(&url), &headers["location"])?
                }
                Ok((200..300, headers)) if !is_page_wanted && is_page(&headers) => {
                    return Err(failed(&format!("it led to the page {}, not to a file", self.quote(url.as_str())))
                        .with_hint("a login may have run out; to save a page, end the path in .html"));
                }
                Ok((200..300, _)) => {
                    let blob = result.id.filter(|_| exception.is_none()).ok_or_else(|| failed("it was cut short"))?;
                    let resolving = self.tab.session.send_raw("IO.resolveBlob", &json!({ "objectId": blob }));
                    return Ok(format!("blob:{}", resolving.reply::<Blob>(deadline).await?.uuid));
                }
                Ok((status, _)) => return Err(failed(&format!("the server answered HTTP {status}"))),
            }
            if !matches!(url.scheme(), "http" | "https") {
                return Err(failed("it redirects away from the web"));
            }
        }
        Err(failed("it redirects too often"))
    }
}
