//! Which setting wins: `configure`, then flags, then the environment, then `moonhand.toml`.

use crate::support::chat::Chat;
use crate::support::running::Running;
use crate::support::test_directory::{TestDirectory, run_script};

const ASK: &str = "page:navigate('data:text/html,<button>Checkout</button>') act('finish my purchase')";

#[test]
fn each_source_beats_those_below_it() {
    let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
    // The file is the one beside the script, and not the one in the working folder.
    directory.write("moonhand.toml", "not TOML");
    directory.write("job/moonhand.toml", &format!("model = 'file'\nmodel_url = '{}'\ncache = false", chat.url()));
    directory.write("job/ask.lua", &format!("configure({{ model = args.model }}) {ASK}"));
    let mut command = directory.command(&["run", "job/ask.lua"]);

    Running::start(command.env_remove("MOONHAND_MODEL")).finish().exits(0);
    Running::start(command.env("MOONHAND_MODEL", "environment")).finish().exits(0);
    Running::start(command.args(["--model", "flag"])).finish().exits(0);
    Running::start(command.args(["--arg", "model=script"])).finish().exits(0);

    let models: Vec<_> = chat.requests().into_iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(models, ["file", "environment", "flag", "script"]);
}

#[test]
fn a_script_can_tighten_a_budget_and_cannot_loosen_it() {
    let chat = Chat::clicking("Checkout");
    let script = format!(
        "local function is_refused() return select(2, pcall(function() {ASK} end)).message:match('budget of %d+') end
        configure({{ budget_tokens = 1000000, model = 'openai/another' }}) print(is_refused())
        configure({{ budget_tokens = 10 }}) print(is_refused())
        configure({{ budget_tokens = 20 }}) print(is_refused())"
    );
    let outcome = run_script(&script, &chat.flags(&["--budget-tokens", "20"]));
    outcome.exits(0).prints("budget of 20\nbudget of 10\nbudget of 10\n");
    assert_eq!(chat.calls(), 0);
}

#[test]
fn a_script_can_tighten_the_time_limit_and_cannot_loosen_it() {
    for (seconds, milliseconds) in [("0.2", "3600000"), ("3600", "200")] {
        let script = format!("configure({{ timeout = {milliseconds} }}) sleep(60000)");
        run_script(&script, &["--timeout", seconds]).exits(3);
    }
}

#[test]
fn the_file_counts_its_time_limit_in_seconds() {
    let directory = TestDirectory::new();
    directory.write("moonhand.toml", "timeout = 100").start_script("sleep(300)", &[]).finish().exits(0);
    directory.write("moonhand.toml", "timeout = 0.2").start_script("sleep(60000)", &[]).finish().exits(3);
}

#[test]
fn a_misspelt_key_in_the_file_names_the_file_and_the_key() {
    let directory = TestDirectory::new();
    directory.write("job/moonhand.toml", "budget_token = 5").write("job/script.lua", "print('ran')");
    directory.run(&["run", "job/script.lua"]).exits(2).prints("").says("job/moonhand.toml").says("`budget_token`");
}

#[test]
fn an_env_file_gives_settings_too_and_an_empty_address_to_notify_is_none() {
    let directory = TestDirectory::new();
    directory.write("a.env", "MOONHAND_PROXY=ftp://127.0.0.1:1\n").write("b.env", "MOONHAND_NOTIFY=\n");
    directory.run(&["run", "-e", "return 1", "--env-file", "a.env"]).exits(2).says("proxy");
    directory.run(&["run", "-e", "return 1", "--env-file", "b.env"]).exits(0).prints("1\n");
}

#[test]
fn the_files_browser_and_a_module_above_the_script_are_found_from_their_folder() {
    let directory = TestDirectory::new();
    directory.write("job/moonhand.toml", "browser = 'bin/missing'").write("shared.lua", "return 7");
    directory.write("job/a.lua", "print(require('../shared')) page:title()");
    let outcome = Running::start(directory.command(&["run", "job/a.lua"]).env_remove("MOONHAND_BROWSER")).finish();
    outcome.exits(2).prints("7\n").says("job/bin/missing");
}
