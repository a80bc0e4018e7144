//! The cache, as separate runs of the binary meet it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use crate::support::chat::Chat;
use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::test_directory::TestDirectory;

const CACHE: &str = ".moonhand/cache";

/// Takes a step that only a model could work out, and prints how it was found.
const BUY: &str = r#"
    page:navigate([[data:text/html,<button>Leave</button><button onclick="document.title='Paid'">Checkout</button>]])
    local _, meta = act("finish my purchase", { meta = true, timeout = tonumber(args.wait) })
    expect(page):to_have_title("Paid")
    print(meta.source .. " " .. (meta.cache.miss_reason or meta.cache.status))"#;

fn buy(directory: &TestDirectory, chat: &Chat, flags: &[&str]) -> Outcome {
    directory.start_script(BUY, &chat.flags(flags)).finish()
}

/// The text of each file in a folder, which need not exist.
fn files(directory: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn a_second_process_calls_no_model_and_the_cache_is_beside_the_script() {
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    let args = [&["run", "shop/buy.lua"], &chat.flags(&[])[..]].concat();
    directory.write("shop/buy.lua", BUY).run(&args).exits(0).prints("model no_entry\n");
    directory.run(&args).exits(0).prints("cache HIT\n");
    assert_eq!(chat.calls(), 1);
    assert_eq!(files(&directory.path("shop").join(CACHE)).len(), 1);
    assert!(!directory.path(".moonhand").exists());
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    buy(&directory, &chat, &[]).exits(0);
    let before = files(&directory.path(CACHE));
    buy(&directory, &chat, &["--no-cache"]).exits(0).prints("model DISABLED\n");
    assert_eq!(chat.calls(), 2);
    assert_eq!(files(&directory.path(CACHE)), before);
}

#[test]
fn a_frozen_cache_fails_on_a_miss_whatever_the_script_configures() {
    for preface in ["", "configure({ frozen_cache = false })"] {
        let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
        let flags = chat.flags(&["--frozen-cache", "--arg", "wait=300"]);
        directory.start_script(&format!("{preface}{BUY}"), &flags).finish().exits(1).says("allows no model call");
        assert!(chat.requests().is_empty());
        assert!(!directory.path(".moonhand").exists());
    }
}

#[test]
fn the_cache_command_lists_entries_and_clears_nothing_else() {
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    directory.run(&["cache"]).exits(0).prints("0 entries in .moonhand/cache\n");
    directory.write(".moonhand/cache/notes.txt", "mine").write(".moonhand/cache/act-one.json", "{}");
    let others = files(&directory.path(CACHE));
    buy(&directory, &chat, &[]).exits(0);

    let listing = directory.run(&["cache"]);
    for part in ["act", "\"finish my purchase\"", "2050 tokens", "\n1 entry in .moonhand/cache\n"] {
        assert!(listing.exits(0).stdout.contains(part), "the listing lacks {part:?}\n{listing}");
    }
    directory.run(&["cache", "clear"]).exits(0).prints("removed 1 entry from .moonhand/cache\n");
    assert_eq!(files(&directory.path(CACHE)), others);
}

#[test]
fn processes_that_share_a_folder_leave_every_file_valid() {
    // The threshold is never reached, so every step writes to one of the same two files.
    let script = r#"
        page:navigate("data:text/html,<button>Checkout</button>")
        print("ready")
        repeat sleep(10) until io.open("go")
        for round = 1, 8 do
          local cache = { threshold = tonumber(args.threshold) }
          local _, meta = act(round % 2 == 0 and "finish my purchase" or "settle up", { cache = cache, meta = true })
          assert(meta.cache.miss_reason ~= "damaged", "an entry was read half written")
        end"#;
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    directory.write("script.lua", script);
    let start = |flags| Running::start(directory.command(&["run", "script.lua"]).args(chat.flags(flags)));
    let writers = [(); 3].map(|()| start(&["--arg", "threshold=100"])).map(Running::ready);
    directory.write("go", "");
    for writer in writers {
        writer.finish().exits(0).never_says("not cached");
    }
    let entries = files(&directory.path(CACHE));
    assert_eq!(entries.len(), 2, "{entries:#?}");
    for text in entries.values() {
        assert_eq!(serde_json::from_str::<Value>(text).unwrap()["version"], 1);
    }
    start(&["--arg", "threshold=1", "--frozen-cache"]).finish().exits(0);
    assert_eq!(chat.calls(), 3 * 8);
}

#[test]
fn an_entry_of_a_later_version_is_a_miss_and_is_kept() {
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    buy(&directory, &chat, &[]).exits(0);
    let (path, text) = files(&directory.path(CACHE)).pop_first().unwrap();
    let mut entry: Value = serde_json::from_str(&text).unwrap();
    entry["version"] = json!(entry["version"].as_u64().unwrap() + 1);
    fs::write(&path, entry.to_string()).unwrap();

    buy(&directory, &chat, &[]).exits(0).prints("model newer_version\n");
    assert_eq!(files(&directory.path(CACHE)), BTreeMap::from([(path, entry.to_string())]));
}

#[test]
fn a_folder_that_cannot_be_written_does_not_fail_the_step() {
    // Permissions would not stop root.
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    let outcome = buy(directory.write("a-file", ""), &chat, &["--cache-dir", "a-file/cache"]);
    outcome.exits(0).prints("model no_entry\n").says("the step was not cached");
}

#[test]
fn stored_entries_of_version_1_replay() {
    let (stored, directory, chat) =
        (repository().join("tests/stored/cache-v1"), TestDirectory::new(), Chat::hanging_up());
    let before = files(&stored.join("entries"));
    let mut command = directory.command(&["run", "--arg", "customer=Linus"]);
    command.arg(stored.join("replay.lua")).args(chat.flags(&["--frozen-cache", "--cache-dir"]));
    command.arg(stored.join("entries")).arg("--base-url");
    command.arg(Url::from_directory_path(stored.join("pages")).unwrap().as_str());

    let outcome = Running::start(&mut command).finish();
    let answers: Vec<_> = outcome.exits(0).stdout.lines().filter_map(|line| line.strip_prefix("cache\t")).collect();
    assert_eq!(answers.len(), 3, "{outcome}");
    let orders =
        [("Ada", 12.5), ("Grace", 8.25), ("Linus", 30.75)].map(|(who, paid)| json!({ "who": who, "paid": paid }));
    assert_eq!(serde_json::from_str::<Value>(answers[0]).unwrap(), json!(orders));
    assert_eq!(answers[1..], ["Refunded Linus", "Globe"]);
    assert!(chat.requests().is_empty());
    assert_eq!(files(&stored.join("entries")), before);
}
