//! `moonhand do`, against a scripted model.

use std::fs;
use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use parking_lot::Mutex;
use serde_json::json;

use crate::support::repository;
use crate::support::running::Outcome;
use crate::support::shopper::{GOAL, shopper};
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

const LOGIN: [&str; 5] = ["--arg", "email=ada@example.com", "--secret", "PASSWORD", "--agent"];

fn run(directory: &TestDirectory, command: &[&str], flags: &[&str]) -> Outcome {
    directory.run_at_home(&[command, &LOGIN, flags].concat(), &[("PASSWORD", "moonlight")])
}

#[test]
fn each_engine_finds_the_route_once_and_a_false_claim_fails() {
    let site = Site::start();
    let url = site.url("/shop/index.html");
    let measured = run_script(
        "local function middle(it) local box = it:bounding_box() return { box.x + box.width / 2, box.y + box.height / 2 } end
        page:navigate(args.url)
        local points = { middle(locator('#email')), middle(locator('#password')), middle(locator('button')) }
        locator('#email'):fill('a@example.com') locator('#password'):fill('moonlight') locator('button'):click()
        return { points[1], points[2], points[3], middle(locator('li button'):first()) }",
        &["--arg", &format!("url={url}")],
    );
    for engine in ["verbs", "tools", "vision"] {
        let (directory, chat) =
            (TestDirectory::new(), shopper(serde_json::from_str(&measured.exits(0).stdout).unwrap()));
        let command = ["do", GOAL, "--url", &url, "--engine", engine];
        let first = run(&directory, &command, &chat.flags(&["--save-script", "buy.lua", "--record=recording"]));
        let (end, calls) = (first.exits(0).last_event(), chat.calls());
        assert_eq!(
            (&end["status"], &end["cache"], &end["steps_executed"]),
            (&json!("passed"), &json!("miss"), &json!(6)),
            "{first}"
        );
        assert!(directory.path("recording/trace.zip").exists());

        let second = run(&directory, &command, &chat.flags(&[]));
        assert_eq!((&second.exits(0).last_event()["cache"], chat.calls()), (&json!("hit"), calls), "{second}");
        assert_eq!(second.events().iter().filter(|it| it["status"] == "passed" && it["cached"] == true).count(), 5);
        run(&directory, &["run", "buy.lua"], &chat.flags(&[])).exits(0);
        assert_eq!(chat.calls(), calls);
        let script = fs::read_to_string(directory.path("buy.lua")).unwrap();
        assert!(
            script.contains("PASSWORD = secret(\"PASSWORD\")") && script.contains("act(\"click Sign in\""),
            "{script}"
        );
        let sent = format!("{script}{:?}", chat.requests());
        assert!(!sent.contains("moonlight") && !sent.contains("ada@example.com"), "{script}");

        let false_goal = GOAL.replace("shows 1", "shows 2");
        let command = ["do", &false_goal, "--url", &url, "--engine", engine];
        let failed = run(&directory, &command, &chat.flags(&[]));
        assert_eq!(failed.exits(1).says("does not bear out").last_event()["assertions"]["failed"], 1);
    }
}

#[test]
fn a_replay_and_its_script_read_changed_data_and_fail_on_a_broken_shop() {
    let change = Arc::new(Mutex::new(("", "")));
    let served = change.clone();
    let file = move |axum::extract::Path(name): axum::extract::Path<String>| {
        let (text, (old, new)) =
            (fs::read_to_string(repository().join("scripts/shop").join(&name)).unwrap(), *served.lock());
        let kind = mime_guess::from_path(&name).first_or_text_plain().to_string();
        async move { ([("content-type", kind)], text.replace(old, new)) }
    };
    let (site, directory, chat) =
        (Site::with(Router::new().route("/own/{name}", get(file))), TestDirectory::new(), shopper(Default::default()));
    let url = site.url("/own/index.html");
    let command = [
        "do",
        "Find the total: log in, add a Moon Lamp, confirm that the badge shows 1, then open the cart",
        "--url",
        &url,
    ];
    let total = |outcome: Outcome| outcome.exits(0).last_event()["final_state"].clone();
    assert_eq!(
        total(run(&directory, &command, &chat.flags(&["--save-script", "total.lua"]))),
        json!({ "total": "$39.00" })
    );
    run(&directory, &command, &chat.flags(&["--save-script", "total.lua"])).exits(2).says("there already");

    let calls = chat.calls();
    *change.lock() = ("cents: 3900", "cents: 4250");
    for command in [&command[..], &["run", "total.lua"]] {
        assert_eq!(total(run(&directory, command, &chat.flags(&[]))), json!({ "total": "$42.50" }));
    }
    assert_eq!(chat.calls(), calls);
    *change.lock() = ("store.add(name);", "");
    for command in [&command[..], &["run", "total.lua"]] {
        run(&directory, command, &[]).exits(1).says("does not bear out");
    }
}

#[test]
fn the_limits_and_the_wrong_settings_have_their_exit_codes() {
    let (site, directory, chat) = (Site::start(), TestDirectory::new(), shopper(Default::default()));
    let url = site.url("/shop/index.html");
    let command = ["do", GOAL, "--url", &url];
    run(&directory, &command, &chat.flags(&["--max-steps", "2"])).exits(1).says("not reached in 2 steps");
    run(&directory, &command, &chat.flags(&["--budget-tokens", "2100"])).exits(1).says("budget");
    run(&directory, &command, &[]).exits(1).says("needs a model");
    assert_eq!(
        run(&directory, &command, &["--engine", "builtin"]).exits(2).says("verbs, tools, vision").last_event()["status"],
        "error"
    );

    let command = [&command[..], &LOGIN[..4], &chat.flags(&[])].concat();
    let outcome = directory.run_at_home(&command, &[("PASSWORD", "moonlight")]);
    outcome.exits(0).says("ok    4 act(\"click Sign in\")").says("passed in ").says("6 steps").says("tokens");
}
