//! The script that `make demo` runs, on the bundled shop.

use url::Url;

use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

fn run_demo(shop: &str, password: Option<&str>) -> Outcome {
    let directory = TestDirectory::new();
    // A copy, so that nothing is cached in the repository.
    directory.write("demo.lua", include_str!("../../scripts/demo.lua"));
    let mut command = directory.command(&["run", "demo.lua", "--base-url", shop]);
    command.env_remove("SHOP_PASSWORD").envs(password.map(|password| ("SHOP_PASSWORD", password)));
    Running::start(&mut command).finish()
}

#[track_caller]
fn assert_lists_the_orders(outcome: &Outcome) {
    let rows: Vec<Vec<_>> = outcome.exits(0).stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows.len(), 6, "{outcome}");
    assert!(matches!(rows[1][..], ["A-1004", _today, "39.00", "Processing"]), "{outcome}");
    assert_eq!(rows[2], ["A-1003", "2025-03-14", "1249.00", "Shipped"]);
    assert_eq!(rows[5].join(" "), "4 orders, $1383.25 in all");
}

#[test]
fn works_from_files() {
    let shop = Url::from_directory_path(repository().join("scripts/shop")).unwrap();
    assert_lists_the_orders(&run_demo(shop.as_str(), None));
}

#[test]
fn works_over_http() {
    let site = Site::start();
    assert_lists_the_orders(&run_demo(&site.url("/shop/"), None));
}

#[test]
fn a_wrong_password_fails_it() {
    let site = Site::start();
    run_demo(&site.url("/shop/"), Some("sunlight")).exits(1).prints("").says("to_have_url");
}
