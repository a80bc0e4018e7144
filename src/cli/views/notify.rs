//! `--notify`. The address is often a key, so it is in no message.

use moonhand::{Error, Result};
use serde_json::{Value, json};
use url::Url;

use super::{Verdict, create_http_client, duration};

pub fn check(address: &str) -> Result<Url> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::usage("--notify needs an http or https address"))
}

fn body(url: &Url, verdict: &Verdict) -> Value {
    if url.host_str() == Some("hooks.slack.com") {
        let text = format!(
            "{}: {} in {}\n{}",
            verdict.title,
            verdict.status(),
            duration(verdict.duration_ms),
            verdict.summary
        );
        // Or a page's text could ping a channel, or pose as a link.
        return json!({ "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;") });
    }
    let event = if verdict.command == "test" { "suite_end" } else { "run_end" };
    json!({ "event": event, "status": verdict.status(), "title": verdict.title, "summary": verdict.summary, "data": verdict.to_json() })
}

pub fn post(address: &str, verdict: &Verdict) -> Result<()> {
    let url = check(address)?;
    let sent = create_http_client(address)?.post(url.clone()).json(&body(&url, verdict)).send();
    sent.and_then(|reply| reply.error_for_status()).map(drop).map_err(|cause| Error::host(cause.without_url()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slack_gets_text_alone_in_which_a_page_can_ping_nobody() {
        let verdict =
            Verdict { title: "a.lua".into(), summary: "<!channel> & co".into(), exit_code: 1, ..Verdict::new("run") };
        let sent = body(&check("https://hooks.slack.com/services/T/B/X").unwrap(), &verdict);
        assert_eq!(sent, json!({ "text": "a.lua: failed in 0 ms\n&lt;!channel&gt; &amp; co" }));
    }
}
