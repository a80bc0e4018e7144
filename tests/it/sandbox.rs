//! The sandbox, through the Rust API. Every address and file that is tried is the test's own.

mod grants;
mod inheritance;
mod limits;

use std::env;

use moonhand::{Error, ErrorKind, Runtime, RuntimeBuilder, Sandbox, Script, Settings};
use serde_json::Value;

use crate::support::chromium::LOOPBACK_ONLY;
use crate::support::test_directory::TestDirectory;

pub fn builder() -> RuntimeBuilder {
    Runtime::builder().settings(Settings {
        browser: env::var_os("MOONHAND_BROWSER").map(Into::into),
        browser_args: Some(vec![LOOPBACK_ONLY.into()]),
        model: Some("none".into()),
        ..Settings::default()
    })
}

pub fn under(runtime: &Runtime, sandbox: Sandbox) -> Runtime {
    runtime.child().sandbox(sandbox).build().unwrap()
}

pub async fn run(runtime: &Runtime, source: &str) -> Value {
    runtime.run(&Script::new("plugin.lua", source)).await.unwrap_or_else(|error| panic!("{source}\n{error}"))
}

/// The script fails with this kind, and the next one runs.
pub async fn fails(runtime: &Runtime, kind: ErrorKind, source: &str) -> Error {
    let outcome = runtime.run(&Script::new("plugin.lua", source)).await;
    let error = outcome.map(|value| panic!("{source}\ngave {value}")).unwrap_err();
    assert_eq!(error.kind(), kind, "{source}\n{error}");
    assert_eq!(run(runtime, "return 1 + 1").await, 2);
    error
}

#[test]
fn the_flags_grant_and_the_settings_beside_the_script_are_not_read() {
    let directory = TestDirectory::new();
    directory
        .write("moonhand.toml", "browser = 'nonsense'")
        .write("in/a.txt", "moon")
        .write("script/own.lua", "return 7");
    let source = r#"local fs = require("fs")
        fs.write("out/b.txt", fs.read("in/a.txt") .. require("script.own") .. page:title() .. #secret("WORD"):reveal())
        fs.write("in/a.txt", "")"#;
    let flags = ["--sandbox", "--allow-read", "in", "--allow-write", "out", "--secret", "WORD"];
    let mut command = directory.write("script.lua", source).command(&["run", "script.lua"]);
    let outcome = crate::support::running::Running::start(command.args(flags).env("WORD", "light")).finish();
    outcome.exits(1).says("error[permission]: the sandbox may not write in/a.txt").says("script.lua:3");
    assert_eq!(std::fs::read_to_string(directory.path("out/b.txt")).unwrap(), "moon75");

    directory.run(&["run", "--sandbox", "--timeout", "1", "-e", "while true do end"]).exits(3);
    directory.write("a_test.lua", "test('t', function() os.exit() end)").run(&["test", "--sandbox"]).exits(1);
    TestDirectory::new().run(&["run", "--allow-write", "out", "-e", "print(1)"]).exits(2).says("add --sandbox");
}
