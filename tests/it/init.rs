//! `moonhand init`. The examples in its AGENTS.md are run with those of the docs.

mod interop;

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::chromium::LOOPBACK_ONLY;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

const FILES: [&str; 6] = ["main.lua", "main_test.lua", "moonhand.toml", "AGENTS.md", ".gitignore", ".luarc.json"];

fn project() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.run(&["init"]).exits(0);
    directory
}

fn read(directory: &TestDirectory, name: &str) -> String {
    fs::read_to_string(directory.path(name)).unwrap()
}

/// The names on the lines that start with `verb`.
fn reported<'a>(outcome: &'a Outcome, verb: &str) -> Vec<&'a str> {
    outcome.exits(0).stdout.lines().filter_map(|line| line.strip_prefix(verb)?.split_whitespace().next()).collect()
}

fn run_at(directory: &TestDirectory, base_url: &str, args: &[&str]) -> Outcome {
    directory.run(&[args, &["--base-url", base_url, &format!("--browser-arg={LOOPBACK_ONLY}")]].concat())
}

#[test]
fn it_says_what_it_wrote_and_what_to_type_next() {
    let directory = TestDirectory::new();
    assert_eq!(reported(&directory.run(&["init"]), "wrote"), [&FILES[..], &[".moonhand/types"]].concat());
    let outcome = directory.run(&["init", "new/Ada's shop"]);
    let next = "Next:\n  cd 'new/Ada'\\''s shop'\n  moonhand doctor\n  moonhand run main.lua\n  moonhand test\n";
    assert!(outcome.exits(0).stdout.ends_with(next), "{outcome}");
    for (name, text) in moonhand::definitions::FILES {
        assert!(read(&directory, &format!("new/Ada's shop/.moonhand/types/{name}")).ends_with(text), "{name}");
    }
}

#[test]
fn the_starter_script_and_tests_pass_on_an_ordinary_page() {
    let (directory, site) = (project(), Site::start());
    let linking = site.url("/markup?html=<a href=/about>About us</a>");
    let link = json!({ "text": "About us", "url": site.url("/about") });
    let listed = run_at(&directory, &linking, &["run", "main.lua"]);
    assert_eq!(serde_json::from_str::<Value>(&listed.exits(0).stdout).unwrap(), link);
    run_at(&directory, &site.url("/shop/"), &["run", "main.lua"]).exits(0).prints("").says("Moon Shop");
    for page in [linking, site.url("/shop/")] {
        let outcome = run_at(&directory, &page, &["test"]);
        assert!(outcome.exits(0).stdout.ends_with("2 passed, 0 failed\n"), "{outcome}");
    }
}

#[test]
fn the_starter_script_and_tests_fail_on_an_error_page() {
    let (directory, site) = (project(), Site::start());
    run_at(&directory, &site.url("/"), &["run", "main.lua", "--arg", "path=status/404"]).exits(1).says("answered 404");
    run_at(&directory, &site.url("/status/500"), &["test"]).exits(1);
}

#[test]
fn the_settings_that_are_commented_out_are_valid() {
    let directory = project();
    let original = read(&directory, "moonhand.toml");
    let settings: Vec<_> =
        original.lines().filter(|line| line.contains(" = ")).map(|line| line.trim_start_matches("# ")).collect();
    assert!(settings.len() > 1 && settings[0] == r#"base_url = "https://example.com/""#, "{settings:?}");
    directory.write("moonhand.toml", &settings.join("\n")).run(&["run", "-e", "return 1"]).exits(0).prints("1\n");
}

#[test]
fn the_users_files_are_kept_with_advice_on_what_they_lack() {
    let directory = TestDirectory::new();
    directory.write("main.lua", "mine").write(".gitignore", "/.env\n").write(".luarc.json", "{}");
    std::os::unix::fs::symlink("elsewhere.md", directory.path("AGENTS.md")).unwrap();
    let outcome = directory.run(&["init"]);
    assert_eq!(reported(&outcome, "kept"), ["main.lua", "AGENTS.md", ".gitignore", ".luarc.json"]);
    assert_eq!(["main.lua", ".gitignore", ".luarc.json"].map(|name| read(&directory, name)), ["mine", "/.env\n", "{}"]);
    assert!(!directory.path("elsewhere.md").exists());
    for advice in ["ignores downloads, .moonhand/logins", "workspace.library"] {
        assert!(outcome.stdout.contains(advice), "{outcome}");
    }
}

#[test]
fn a_second_run_refreshes_the_definitions_and_nothing_else() {
    let directory = project();
    let again = directory.run(&["init"]);
    assert_eq!(reported(&again, "kept"), [&FILES[..], &[".moonhand/types"]].concat());
    assert_eq!(again.stdout.matches('(').count(), 1, "its own files need no advice: {again}");

    let current = read(&directory, ".moonhand/types/page.d.lua");
    let older = current.replace("navigate", "visit");
    directory.write(".moonhand/types/page.d.lua", &older).write(".moonhand/types/dropped.d.lua", &older);
    directory.write(".moonhand/types/own.d.lua", "mine").write("main.lua", "mine");
    fs::remove_file(directory.path("main_test.lua")).unwrap();
    let outcome = directory.run(&["init"]);
    assert_eq!(reported(&outcome, "refreshed"), [".moonhand/types"]);
    assert_eq!(reported(&outcome, "left out"), ["main_test.lua"]);
    assert_eq!(read(&directory, ".moonhand/types/page.d.lua"), current);
    assert_eq!([".moonhand/types/own.d.lua", "main.lua"].map(|name| read(&directory, name)), ["mine", "mine"]);
    assert!(!directory.path(".moonhand/types/dropped.d.lua").exists() && !directory.path("main_test.lua").exists());
}

#[test]
fn a_file_in_the_folders_place_is_an_error() {
    TestDirectory::new().write("shop", "mine").run(&["init", "shop"]).exits(2).says("cannot make the folder shop");
}

#[test]
fn git_ignores_secrets_and_downloads_but_not_the_cache() {
    let directory = project();
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        Running::start(git.args(args).current_dir(directory.path(""))).finish()
    };
    let ignored = [".env", "downloads/a.pdf", "state.json", ".moonhand/logins/default.json"];
    let committed = ["main.lua", ".moonhand/cache/a.json", "jobs/.moonhand/cache/a.json", ".moonhand/types/fs.d.lua"];
    git(&["init"]).exits(0);
    git(&[&["check-ignore"], &ignored[..], &committed].concat()).prints(&(ignored.join("\n") + "\n"));
}
