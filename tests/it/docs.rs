//! Every Lua example in the README, under docs/ and in the starter's AGENTS.md runs, against the bundled shop.

use std::fs;
use std::path::PathBuf;

use crate::support::chromium::LOOPBACK_ONLY;
use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

/// The written pages. The generated one shows signatures, which are not programs.
fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let written = docs.filter(|path| path.extension().is_some_and(|e| e == "md") && !path.ends_with("reference.md"));
    written.chain(["README.md", "src/cli/starter/guide.md"].map(|page| repository().join(page))).collect()
}

/// Each block's first line number and source.
fn lua_blocks(markdown: &str) -> Vec<(usize, String)> {
    let mut lines = (1..).zip(markdown.lines());
    let mut blocks = Vec::new();
    while let Some((fence, _)) = lines.find(|(_, line)| line.trim() == "```lua") {
        let body: Vec<_> = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```").collect();
        blocks.push((fence + 1, body.join("\n")));
    }
    blocks
}

fn run_example(source: &str, site: &Site) -> Outcome {
    let declares_tests = source.lines().any(|line| line.trim_start().starts_with("test("));
    let args = if declares_tests { ["test", "example_test.lua"] } else { ["run", "example.lua"] };
    let directory = TestDirectory::new();
    let mut command = directory.write(args[1], source).command(&args);
    command.args(["--base-url", &site.url("/shop/"), &format!("--browser-arg={LOOPBACK_ONLY}")]);
    Running::start(command.env("SHOP_PASSWORD", "moonlight")).finish()
}

#[test]
fn every_lua_example_runs() {
    let site = Site::start();
    let (mut count, mut failures) = (0, Vec::new());
    for page in pages() {
        for (line, source) in lua_blocks(&fs::read_to_string(&page).unwrap()) {
            count += 1;
            let outcome = run_example(&source, &site);
            if !outcome.status.success() {
                failures.push(format!("{}:{line}: {outcome}", page.display()));
            }
        }
    }
    assert!(count > 0, "no example was found");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
