//! Runs each `*_test.lua` file under this directory as one test, on a real browser.
//!
//! `cargo test --test specs forms` selects files by name, and `-- --nocapture` prints their output.

mod durations;
mod relay_usage;
#[expect(dead_code, reason = "most of the module is for tests/it")]
#[path = "../it/support/mod.rs"]
mod support;

use std::cmp::Reverse;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};
use std::time::Instant;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use self::durations::Durations;
use self::relay_usage::{LOG_FLAGS, check_relay_usage, test_fallback_detection};
use self::support::site::Site;

const SPEC_DIRECTORY: &str = "tests/specs";

/// Files with these path prefixes run a second time, with the relay on. The other specs are about finding an element or
/// about a module, and repeat the same few actions.
const RELAY_PREFIXES: [&str; 4] = ["api/", "faults/", "real/widgets/", "verbs/act_"];

static SITE: LazyLock<Site> = LazyLock::new(Site::start);

#[derive(Clone, Copy, PartialEq)]
enum Suite {
    Direct,
    Relay,
}

struct Spec {
    /// Relative to `SPEC_DIRECTORY`.
    path: String,
    suite: Suite,
}

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    // Unlike libtest, libtest-mimic does not read this variable.
    arguments.test_threads = arguments.test_threads.or_else(|| env::var("RUST_TEST_THREADS").ok()?.parse().ok());
    let prints_output = arguments.nocapture || arguments.show_output;
    let durations = Arc::new(Durations::load());

    let mut specs = discover_specs();
    specs.sort_by_cached_key(|spec| Reverse(durations.get_previous(&spec.format_name())));
    let create_trial = |spec: Spec| {
        let durations = durations.clone();
        Trial::test(spec.format_name(), move || {
            let start = Instant::now();
            let result = spec.run();
            durations.record(spec.format_name(), start.elapsed());
            result.map(|output| {
                if prints_output {
                    println!("{output}");
                }
            })
        })
    };
    let mut trials: Vec<_> = specs.into_iter().map(create_trial).collect();
    trials.push(Trial::test("relay::a_fallback_to_the_direct_path_is_detected", test_fallback_detection));
    let conclusion = libtest_mimic::run(&arguments, trials);
    durations.print_and_save();
    conclusion.exit_code()
}

fn discover_specs() -> Vec<Spec> {
    let root = support::repository().join(SPEC_DIRECTORY);
    let mut specs = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry.unwrap().path().strip_prefix(&root).unwrap().display().to_string();
        if !path.ends_with("_test.lua") {
            continue;
        }
        specs.push(Spec { path: path.clone(), suite: Suite::Direct });
        if RELAY_PREFIXES.iter().any(|prefix| path.starts_with(prefix)) {
            specs.push(Spec { path, suite: Suite::Relay });
        }
    }
    for prefix in RELAY_PREFIXES {
        assert!(specs.iter().any(|spec| spec.path.starts_with(prefix)), "no spec file starts with {prefix}");
    }
    specs
}

impl Spec {
    fn format_name(&self) -> String {
        match self.suite {
            Suite::Direct => format!("direct::{}", self.path),
            Suite::Relay => format!("relay::{}", self.path),
        }
    }

    /// Runs the file with `moonhand test`, and returns its output.
    fn run(&self) -> Result<String, Failed> {
        let temporary_directory = tempfile::tempdir()?;
        let path = format!("{SPEC_DIRECTORY}/{}", self.path);
        let mut command = support::moonhand();
        command
            .current_dir(support::repository())
            // A separate home, so that the runs of tests/it do not evict a failed spec's run from the history.
            .env("MOONHAND_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/specs-home"))
            .env("SPEC_SECRET", "m4rker-S3cret/+x")
            .env("SPEC_SECRET_ELSEWHERE", "f0r-another-site")
            .env("SPEC_SECRET_LONG", "m4rker-S3cret/+x-and-more")
            .args(["test", &path])
            .args(["--base-url", &SITE.url("/")])
            .args(["--arg", &format!("other_site={}", SITE.other_site())])
            .args(["--arg", &format!("tmp={}", temporary_directory.path().display())])
            .arg("--downloads")
            .arg(temporary_directory.path().join("downloads"));
        if self.suite == Suite::Relay {
            command.env("MOONHAND_RELAY", "on").args(LOG_FLAGS);
        }
        let output = command.output()?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            // Omits the tests that passed and the JSON log's record of each step.
            let is_relevant = |line: &&str| !line.starts_with("ok  ") && !line.contains(r#""level":"info""#);
            let lines: Vec<_> = stderr.lines().chain(stdout.lines()).filter(is_relevant).collect();
            return Err(format!("{}\n{}", output.status, lines.join("\n")).into());
        }
        if self.suite == Suite::Relay {
            check_relay_usage(&fs::read_to_string(support::repository().join(path))?, &stderr)?;
        }
        Ok(format!("{stderr}{stdout}"))
    }
}
