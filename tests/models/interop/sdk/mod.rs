//! Compares the mock providers' exchanges with what the vendors' Python SDKs send and accept.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::get_installed_path;
use crate::stand_in::{EXCHANGE_LOG_VARIABLE, HOSTED, StandIn, canned};
use crate::{ask, question};

/// One Python process for all tests. It exits when its stdin closes.
static CHECKER: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut python = Command::new(get_installed_path("env/bin/python"));
    python.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/interop/sdk/check.py")]);
    // The SDKs must not read the developer's API keys, base URLs or proxies.
    python.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped());
    Mutex::new(python.spawn().unwrap())
});

/// Returns a Python traceback if the vendor's SDK disagrees with the request or the reply of `exchange`.
fn find_mismatch(exchange: &Value) -> Option<String> {
    let mut checker = CHECKER.lock();
    writeln!(checker.stdin.as_mut().unwrap(), "{exchange}").unwrap();
    let mut line = String::new();
    BufReader::new(checker.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    serde_json::from_str(&line).unwrap()
}

/// Runs this binary's non-ignored tests in a child process. Returns each exchange with the name of its test.
fn record_exchanges() -> Vec<(String, Value)> {
    let log = NamedTempFile::new().unwrap();
    let output =
        Command::new(std::env::current_exe().unwrap()).env(EXCHANGE_LOG_VARIABLE, log.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    BufReader::new(log).lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

#[test]
#[ignore = "needs the vendors' Python SDKs: run make test-interop"]
fn the_sdks_match_every_exchange_of_the_mock_provider_tests() {
    let exchanges = record_exchanges();
    for vendor in HOSTED {
        assert!(exchanges.iter().any(|(_, exchange)| exchange["vendor"] == vendor), "no exchange with {vendor}");
    }
    let mismatches: Vec<_> = exchanges
        .iter()
        .filter_map(|(test_name, exchange)| Some(format!("{test_name}: {}in {exchange}", find_mismatch(exchange)?)))
        .collect();
    println!("compared {} exchanges", exchanges.len());
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n\n"));
}

#[tokio::test]
#[ignore = "needs the vendors' Python SDKs: run make test-interop"]
async fn the_sdks_reject_an_invalid_request_or_reply() {
    for vendor in HOSTED {
        let (server, models) = StandIn::of(vendor, &["answer"]).await;
        ask(&models, &question()).await.unwrap();
        let mut valid = json!({ "vendor": vendor, "request": server.requests()[0], "reply": canned(vendor, "answer") });
        valid["reply"]["status"] = 200.into();
        assert_eq!(find_mismatch(&valid), None);
        for (from, to) in [
            (r#""role":"user""#, r#""role":"user","stray":1"#),
            (r#""additionalProperties":false"#, r#""minProperties":1"#),
            (":1000,", r#":"many","#),
            (":300,", r#":"many","#),
        ] {
            let invalid: Value = serde_json::from_str(&valid.to_string().replace(from, to)).unwrap();
            assert!(invalid == valid || find_mismatch(&invalid).is_some(), "{vendor} accepts {to}");
        }
    }
}
