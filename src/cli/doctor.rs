//! `moonhand doctor`.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fmt};

use clap::Args;
use moonhand::browser::{BrowserSettings, NAVIGATION_TIMEOUT};
use moonhand::model::{ModelSettings, Models, SETUP_HINT};
use moonhand::{Error, ErrorKind, Result, Runtime, Script};

use super::flags::{Flags, project_settings};
use super::output::Output;
use super::{COULD_NOT_RUN, PASSED, drive, home};

const SETTINGS_FILE: &str = "moonhand.toml";

/// As long as a run gives the browser to start.
const PATIENCE: Duration = NAVIGATION_TIMEOUT;
const POLL: Duration = Duration::from_millis(50);

/// A test, because that has a context of its own, and loads a saved login without writing it back.
const OPEN_A_PAGE: &str = r#"test("a page opens", function()
  page:navigate("data:text/html,<title>Moonhand</title>")
  expect(page):to_have_title("Moonhand")
end)"#;

#[derive(Args)]
pub struct Arguments {
    /// First download Chrome for Testing's headless shell into the data folder
    #[arg(long)]
    install_browser: bool,
    #[command(flatten)]
    flags: Flags,
}

/// One line of the report.
struct Finding {
    subject: &'static str,
    verdict: Verdict,
}

enum Verdict {
    Found(String),
    /// Scripts run without it.
    Note(Error),
    Failure(Error),
}

pub fn run(Arguments { install_browser, flags }: Arguments) -> Result<u8> {
    if install_browser {
        super::install::browser()?;
    }
    let mut findings = vec![settings_file()];
    // A file has no settings inside it, so where those here are broken the flags are checked alone.
    let folder = Path::new(if findings[0].is_failure() { SETTINGS_FILE } else { "" });
    match flags.runtime(folder) {
        Ok((runtime, _)) => {
            let (browser, model) = drive(&runtime, async { tokio::join!(browser(&runtime), model(&runtime)) })?;
            if let Some(signalled) = runtime.stop().exit_code() {
                return Ok(signalled);
            }
            findings.extend(browser);
            findings.push(model);
        }
        Err(error) => {
            let error = error.with_note("the browser and the model cannot be checked until this is fixed");
            findings.push(Finding::required("options", Err(or_hint(error, "correct the flag, variable or setting"))));
        }
    }
    findings.push(Finding::optional("data", data_folder()));

    let output = Output::new(false);
    findings.iter().for_each(|finding| output.line(&finding.to_string()));
    let can_run = !findings.iter().any(Finding::is_failure);
    output.line(if can_run { "\nScripts can run." } else { "\nScripts cannot run." });
    Ok(if can_run { PASSED } else { COULD_NOT_RUN })
}

fn settings_file() -> Finding {
    if !Path::new(SETTINGS_FILE).exists() {
        let absent = Error::usage(format!("there is no {SETTINGS_FILE} in this folder, so the defaults hold"));
        return Finding::optional("settings", Err(absent.with_hint("`moonhand init` writes one")));
    }
    let read = project_settings(Path::new("")).map(|_| format!("{SETTINGS_FILE} is valid"));
    Finding::required("settings", read.map_err(|error| or_hint(error, "correct the file")))
}

async fn browser(runtime: &Runtime) -> Vec<Finding> {
    let settings = runtime.settings();
    if settings.cdp.is_some() {
        // Its address may hold a key, and its sandbox and window are not ours to see.
        let opened = open_a_page(runtime).await.map(|version| format!("{version} at the cdp address opened a page"));
        let hint = "check that a browser listens at the cdp address, as one does with --remote-debugging-port";
        return vec![Finding::required("browser", opened.map_err(|error| or_hint(error, hint)))];
    }
    let launch = BrowserSettings {
        executable: settings.browser.clone(),
        headed: settings.headed.unwrap_or_default(),
        args: settings.browser_args.clone().unwrap_or_default(),
        ..BrowserSettings::default()
    };
    let program = match launch.program() {
        Ok(program) => program.display().to_string(),
        Err(error) => return vec![Finding::required("browser", Err(error))],
    };
    let hint = match display() {
        Err(_) if launch.headed => "leave out --headed, or give it a display",
        _ => "see that it starts by itself, or name another with --browser PATH",
    };
    let opened = match open_a_page(runtime).await {
        Ok(version) => Ok(format!("{program} ({version}) launched and opened a page")),
        Err(error) if error.kind() == ErrorKind::Usage => Err(or_hint(error, "correct the flag or setting")),
        Err(error) => Err(or_hint(error.with_note(format!("the program is {program}")), hint)),
    };
    vec![
        Finding::required("browser", opened),
        Finding::optional("sandbox", sandbox(&launch)),
        Finding::optional(
            "headed",
            launch.headed_program().map(|path| format!("{} can show a window", path.display())),
        ),
        Finding::optional("display", display()),
    ]
}

/// Goes the way that a script does, and gives the browser's version.
async fn open_a_page(runtime: &Runtime) -> Result<String> {
    let script = |source| Script::new("(doctor)", source);
    let version = bounded(runtime, async {
        runtime.load_tests(&script(OPEN_A_PAGE)).await?.run(0).await?;
        runtime.run(&script("return browser:version()")).await
    });
    Ok(version.await?.as_str().unwrap_or("a browser").to_owned())
}

fn sandbox(launch: &BrowserSettings) -> Result<String> {
    match (launch.is_sandboxed(), launch.args.iter().any(|argument| argument == "--no-sandbox")) {
        (true, _) => Ok("on".into()),
        (false, true) => {
            Err(Error::usage("off, by --no-sandbox").with_hint("take that out of the browser's arguments"))
        }
        (false, false) => Err(Error::usage("off, since the browser has none as root")
            .with_hint("run as another user to visit sites that you do not trust")),
    }
}

fn display() -> Result<String> {
    if cfg!(any(target_os = "macos", windows)) {
        return Ok("the desktop".into());
    }
    let named = |name| env::var(name).ok().filter(|value| !value.is_empty()).map(|value| format!("{name} is {value}"));
    named("DISPLAY").or_else(|| named("WAYLAND_DISPLAY")).ok_or_else(|| {
        Error::usage("neither DISPLAY nor WAYLAND_DISPLAY is set, and --headed needs one")
            .with_hint("use a desktop session, or put `xvfb-run` before the command")
    })
}

async fn model(runtime: &Runtime) -> Finding {
    let settings = runtime.settings();
    let absent = |why: &str| Error::new(ErrorKind::Model, format!("{why}; most steps need none"));
    let choose = async {
        if settings.frozen_cache == Some(true) {
            return Err(
                absent("the cache is frozen, so none is called").with_hint("leave out --frozen-cache to use one")
            );
        }
        let models = Models::new(ModelSettings {
            model: settings.model.clone(),
            url: settings.model_url.clone(),
            catalog: settings.model_catalog.clone(),
            ..ModelSettings::default()
        })?;
        let chosen = models.describe().await?.ok_or_else(|| match settings.model.as_deref() {
            Some("none") => absent("turned off").with_hint("--model auto looks for one"),
            _ => absent("no model was found").with_hint(SETUP_HINT),
        })?;
        let key = chosen.key_variable.map_or("no key".into(), |name| format!("the key in {name}"));
        Ok(format!("{} at {}, with {key} (no prompt was sent)", chosen.name, chosen.server))
    };
    let chosen = bounded(runtime, choose).await;
    Finding::optional("model", chosen.map_err(|error| or_hint(error, "check its server, or name another with --model")))
}

fn data_folder() -> Result<String> {
    let hint = "set MOONHAND_HOME to a folder that you can write in";
    let folder = home::folder().ok_or_else(|| Error::usage("this user has no data folder").with_hint(hint))?;
    // It is made at its first use, so until then the nearest folder above it is tried.
    let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map_err(|cause| Error::file("write in", &folder, cause.kind()).with_hint(hint))?;
    Ok(format!("{} {}", folder.display(), if nearest == folder { "is writable" } else { "can be made" }))
}

/// Gives `check` up at a signal, at `--timeout`, or when it has had long enough.
async fn bounded<T>(runtime: &Runtime, check: impl Future<Output = Result<T>>) -> Result<T> {
    let given_up = async {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(reason) = runtime.stop().reason() {
                return reason;
            }
            tokio::time::sleep(POLL).await;
        }
        Error::new(ErrorKind::Timeout, format!("it gave no answer in {} s", PATIENCE.as_secs()))
    };
    tokio::select! {
        outcome = check => outcome,
        reason = given_up => Err(reason),
    }
}

fn or_hint(error: Error, hint: &str) -> Error {
    if error.hint().is_some() { error } else { error.with_hint(hint) }
}

impl Finding {
    fn required(subject: &'static str, outcome: Result<String>) -> Self {
        Self { subject, verdict: outcome.map_or_else(Verdict::Failure, Verdict::Found) }
    }

    fn optional(subject: &'static str, outcome: Result<String>) -> Self {
        Self { subject, verdict: outcome.map_or_else(Verdict::Note, Verdict::Found) }
    }

    fn is_failure(&self) -> bool {
        matches!(self.verdict, Verdict::Failure(_))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, error) = match &self.verdict {
            Verdict::Found(text) => return write!(f, "ok   {:<9} {text}", self.subject),
            Verdict::Note(error) => ("note", error),
            Verdict::Failure(error) => ("FAIL", error),
        };
        let heading = format!("{label} {:<9} ", self.subject);
        let fix = error.hint().map(|hint| format!("fix: {hint}"));
        let details = error.notes().iter().chain(&fix).flat_map(|text| text.lines());
        let lines: Vec<_> = error.summary().lines().chain(details).collect();
        write!(f, "{heading}{}", lines.join(&format!("\n{}", " ".repeat(heading.len()))))
    }
}
