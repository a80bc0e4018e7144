//! Verifies from a run's log that the relay dispatched its actions, and not the direct path that is its fallback.

use libtest_mimic::Failed;
use serde_json::Value;

use crate::support::test_directory::run_script;

pub const LOG_FLAGS: [&str; 3] = ["--verbose", "--log-format", "json"];

/// The debug message in `src/browser/relay/mod.rs`.
const DISPATCH_MESSAGE: &str = "the relay dispatched a step's input";

const RELAYED_METHODS: [&str; 7] = ["click", "dblclick", "check", "uncheck", "fill", "clear", "press"];

/// A spec file with a line that starts with this is exempt. The rest of the line gives the reason.
const EXEMPTION_PREFIX: &str = "-- Bypasses the relay:";

/// Fails if the relay dispatched fewer than a quarter of the successful actions in `log`, which a run of
/// `spec_source` with `LOG_FLAGS` wrote. Some actions are direct by design, such as those in a frame, so the threshold
/// cannot be all of them.
pub fn check_relay_usage(spec_source: &str, log: &str) -> Result<(), String> {
    let mut action_count = 0;
    let mut relayed_count = 0;
    let mut was_dispatched = false;
    for record in log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        was_dispatched |= record["message"] == DISPATCH_MESSAGE;
        // A step is logged when it ends, after its dispatch.
        let Some(method) = record["step"]["method"].as_str() else { continue };
        if RELAYED_METHODS.contains(&method) && record["step"]["error"].is_null() {
            action_count += 1;
            relayed_count += usize::from(was_dispatched);
        }
        was_dispatched = false;
    }
    if relayed_count * 4 >= action_count || spec_source.lines().any(|line| line.starts_with(EXEMPTION_PREFIX)) {
        return Ok(());
    }
    Err(format!(
        "the relay dispatched {relayed_count} of {action_count} actions; expected at least a quarter. \
        If that is by design, add the comment `{EXEMPTION_PREFIX} REASON` to the spec file"
    ))
}

/// Tests `check_relay_usage` itself, which would find no actions and pass if the log format changed.
pub fn test_fallback_detection() -> Result<(), Failed> {
    let script = "page:navigate('data:text/html,<button>Go</button>') locator('button'):click()";
    let check_run = |relay_mode| {
        let outcome = run_script(script, &[&["--relay", relay_mode], &LOG_FLAGS[..]].concat());
        check_relay_usage(script, &outcome.exits(0).stderr)
    };
    check_run("on")?;
    let error = check_run("off").expect_err("a direct click must fail the check");
    assert!(error.contains("0 of 1 actions"), "{error}");
    Ok(())
}
