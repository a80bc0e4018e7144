//! Type-checks a generated project with lua-language-server.

use std::process::Command;

use super::project;
use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::test_directory::TestDirectory;

fn check_types(directory: &TestDirectory) -> Outcome {
    let installed = repository().join(".tools/lua-language-server/bin/lua-language-server");
    let server = which::which("lua-language-server").or_else(|_| which::which(installed));
    let mut command = Command::new(server.expect("lua-language-server was not found: run `make test-interop`"));
    let scratch = TestDirectory::new();
    command.args(["--check", ".", "--checklevel", "Warning"]).current_dir(directory.path(""));
    command.arg("--logpath").arg(scratch.path("log")).arg("--metapath").arg(scratch.path("meta"));
    Running::start(&mut command).finish()
}

#[test]
#[ignore = "needs lua-language-server: run make test-interop"]
fn the_language_server_passes_the_starter_the_globals_and_the_modules() {
    let directory = project();
    let source = r#"
        local csv, fs, http = require("csv"), require("fs"), require("http")
        local json, parse, url = require("json"), require("parse"), require("url")
        print(csv.read("a.csv"), fs.read("a.txt"), http.get("a").status)
        print(json.encode({}), parse.date("1 May 2030"), url.parse("a").host)
        expect(page):to_have_title(extract("the title", schema.string():optional()))
    "#;
    let outcome = check_types(directory.write("modules.lua", source));
    assert!(outcome.exits(0).stdout.contains("no problems found"), "{outcome}");
}

#[test]
#[ignore = "needs lua-language-server: run make test-interop"]
fn the_language_server_flags_misspelt_methods() {
    let directory = project();
    let source = r#"
        page:navigat("index.html")
        locator("a"):clck()
        expect(page):to_have_titel("Shop")
        require("csv").raed("a.csv")
    "#;
    let outcome = check_types(directory.write("misspelt.lua", source));
    for name in ["navigat", "clck", "to_have_titel", "raed"] {
        assert!(outcome.exits(1).stdout.contains(&format!("Undefined field `{name}`")), "{name}: {outcome}");
    }
}
