//! The automations in `scripts/`, on the bundled shop.

use std::fs;

use url::Url;

use crate::support::repository;
use crate::support::running::{Outcome, Running};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

/// The shop, and a working folder that lasts from run to run.
struct Shop {
    site: Site,
    directory: TestDirectory,
}

impl Shop {
    fn new() -> Self {
        Self { site: Site::start(), directory: TestDirectory::new() }
    }

    fn signed_in() -> Self {
        let shop = Self::new();
        shop.log_in("moonlight").exits(0);
        shop
    }

    fn log_in(&self, password: &str) -> Outcome {
        self.run_with_password("login.lua", &[], password)
    }

    fn run(&self, script: &str, args: &[&str]) -> Outcome {
        self.run_with_password(script, args, "unused")
    }

    fn run_with_password(&self, script: &str, args: &[&str], password: &str) -> Outcome {
        // A copy, so that nothing is cached in the repository.
        self.directory.write(script, &fs::read_to_string(repository().join("scripts").join(script)).unwrap());
        let shop = self.site.url("/shop/");
        let mut command = self.directory.command(&["run", script, "--base-url", &shop, "--state", "login.json"]);
        command.args(args.iter().flat_map(|arg| ["--arg", arg])).env("SHOP_PASSWORD", password);
        Running::start(&mut command).finish()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path(name)).unwrap()
    }

    /// The address of a page with this markup.
    fn page(&self, html: &str) -> String {
        Url::parse_with_params(&self.site.url("/markup"), [("html", html)]).unwrap().into()
    }
}

#[test]
fn login_signs_in_only_when_it_must() {
    let shop = Shop::new();
    shop.log_in("moonlight").exits(0).says("Signed in as ada@example.com");
    assert!(shop.read("login.json").contains("ada@example.com"));
    shop.log_in("a wrong one").exits(0).says("Already signed in");
}

#[test]
fn login_keeps_nothing_when_it_is_refused() {
    let shop = Shop::new();
    shop.log_in("sunlight").exits(1).says("Sign out").never_says("sunlight");
    assert!(!shop.directory.path("login.json").exists());
}

#[test]
fn table_to_csv_saves_the_orders() {
    let shop = Shop::signed_in();
    shop.run("table_to_csv.lua", &[]).exits(0).says("Wrote 3 rows to orders.csv");
    assert_eq!(
        shop.read("orders.csv").lines().collect::<Vec<_>>(),
        [
            "Order,Date,Total,Status,Invoice",
            "A-1003,2025-03-14,\"$1,249.00\",Shipped,View invoice",
            "A-1002,2025-02-13,$31.25,Delivered,View invoice",
            "A-1001,2025-01-20,$64.00,Delivered,View invoice",
        ]
    );
}

#[test]
fn download_invoices_fetches_only_what_is_missing() {
    let shop = Shop::signed_in();
    shop.run("download_invoices.lua", &[])
        .exits(0)
        .prints("invoices/A-1003.txt\ninvoices/A-1002.txt\ninvoices/A-1001.txt\n");
    let invoice = "Invoice A-1002\nDate: 2025-02-13\nCustomer: ada@example.com\nTotal: $31.25\n";
    assert_eq!(shop.read("invoices/A-1002.txt"), invoice);

    fs::remove_file(shop.directory.path("invoices/A-1002.txt")).unwrap();
    shop.directory.write("invoices/A-1001.txt", "Mine");
    shop.run("download_invoices.lua", &[]).exits(0).prints("invoices/A-1002.txt\n").says("1 saved, 2 already there");
    assert_eq!(shop.read("invoices/A-1002.txt"), invoice);
    assert_eq!(shop.read("invoices/A-1001.txt"), "Mine");
}

#[test]
fn watch_price_reports_a_change_once() {
    let shop = Shop::signed_in();
    shop.run("watch_price.lua", &[]).exits(0).prints("").says("Watching Moon Lamp, now 39.00");

    let sale = format!("url={}", shop.page("<div class=product><h2>Moon Lamp</h2><p class=price>$29.50</div>"));
    shop.run("watch_price.lua", &[&sale]).exits(0).prints("Moon Lamp went down from 39.00 to 29.50\n");
    shop.run("watch_price.lua", &[&sale]).exits(0).prints("").says("Moon Lamp is still 29.50");
}

#[test]
fn check_links_passes_the_shop() {
    // Products, orders, the cart and three invoices.
    Shop::signed_in().run("check_links.lua", &[]).exits(0).prints("").says("All 6 links work");
}

#[test]
fn check_links_lists_the_broken_ones_within_the_host() {
    let shop = Shop::new();
    let inner = shop.page("<a href=/status/500>Fails</a> <a href=/status/404#again>Missing</a>");
    let start = shop.page(&format!(
        "<a href=/status/404>Missing</a> <a href='{inner}'>More</a> <a href=/attachment>A download</a> \
         <a href=/status/200>A page with no links</a> <a href=/logout>Leave</a> \
         <a href=mailto:ada@example.com>Write</a> <a href={}/status/410>Elsewhere</a>",
        shop.site.other_site()
    ));
    let (missing, failing) = (shop.site.url("/status/404"), shop.site.url("/status/500"));
    shop.run("check_links.lua", &[&format!("url={start}")])
        .exits(1)
        .prints(&format!("{missing}: HTTP 404, linked from {start}\n{failing}: HTTP 500, linked from {inner}\n"))
        .says("2 of 6 links are broken");
}
