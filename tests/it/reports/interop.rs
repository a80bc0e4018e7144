//! Validates the output of `--metrics` with Prometheus's promtool.

use std::fs;
use std::process::Command;

use super::OPEN;
use crate::support::chat::Chat;
use crate::support::repository;
use crate::support::test_directory::TestDirectory;

#[test]
#[ignore = "needs promtool: run make test-interop"]
fn promtool_accepts_the_metrics_file() {
    let directory = TestDirectory::new();
    let chat = Chat::clicking("Go");
    // The quotes must be escaped in the `script` label.
    let script_name = "a \"b\".lua";
    directory.write(script_name, &format!("{OPEN} act('get going') locator('a'):click({{ timeout = 50 }})"));
    directory.run(&[&["run", script_name, "--metrics", "m.prom"], &chat.flags(&[])[..]].concat()).exits(1);

    let metrics = fs::read_to_string(directory.path("m.prom")).unwrap();
    assert!(metrics.contains(r#"operation="act",kind="input"} 2000"#), "{metrics}");
    let output = Command::new(repository().join(".tools/promtool"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(directory.path("m.prom")).unwrap())
        .output()
        .expect("promtool was not found: run `make test-interop`");
    assert!(output.status.success(), "{output:?}\n{metrics}");
}
