//! The commands that start with a dot.

use std::path::{Path, PathBuf};

use moonhand::base::files::{self, Readers};
use moonhand::browser::{Candidate, Page, ScreenshotOptions, SnapshotOptions, WaitOptions};
use moonhand::{Error, Result, Script};

use super::recording::Recording;
use super::style::{Ink, Style, fitted};
use super::transcript::{Purpose, has_refs};
use super::{Repl, picture};
use crate::cli::output::{counted, harmless};
use moonhand::base::lua_tokens::quoted;

pub const COMMANDS: [(&str, &str); 12] = [
    (".outline [TEXT]", "The page as a model sees it, or just its lines with this text"),
    (".find TEXT", "The elements with this text or name, each with its best locator"),
    (".pick", "Click an element in the window, and get its locator"),
    (".record", "Write your clicks and typing in the window as Lua, until you press Enter here"),
    (".shot [FILE]", "A picture of the page: here if the terminal can show one, else in a file"),
    (".tabs [N]", "List the tabs, or bring one to the front"),
    (".metrics", "Model calls, tokens and cache hits so far"),
    (".load FILE", "Run a file here, and keep its locals"),
    (".save FILE", "Write the lines that worked as a script; .save! replaces a file"),
    (".help [NAME]", "This list, or what a function takes: .help page:navigate"),
    (".continue", "Go on with a script that has paused"),
    (".exit", "Leave; in a script that has paused, end it"),
];

const MOST_CANDIDATES: usize = 10;

impl Repl {
    pub(super) async fn command(&mut self, input: &str) -> Result<()> {
        let (name, argument) = input.split_once(char::is_whitespace).map_or((input, ""), |(a, b)| (a, b.trim()));
        let argument = argument.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(argument);
        // No shell has seen this line.
        let in_home = || Some(std::env::home_dir()?.join(argument.strip_prefix("~/")?).to_string_lossy().into_owned());
        let in_home = in_home().filter(|_| matches!(name, ".save" | ".save!" | ".load" | ".shot"));
        let argument = in_home.as_deref().unwrap_or(argument);
        let usage = COMMANDS
            .iter()
            .map(|(usage, _)| *usage)
            .find(|it| it.split(' ').next() == Some(name.trim_end_matches('!')));
        let usage =
            usage.ok_or_else(|| Error::usage(format!("there is no command {name}")).with_hint(".help lists them"))?;
        if (argument.is_empty() && usage.contains(' ') && !usage.contains('['))
            || (!argument.is_empty() && !usage.contains(' '))
        {
            return Err(Error::usage(format!("write {usage}")));
        }
        let (console, style) = (self.console.clone(), Style::of_stdout());
        let text = match name {
            ".help" if argument.is_empty() => style.overview(),
            ".help" => style.help(argument, &self.knowledge.lock())?,
            ".metrics" => self.metrics(style),
            ".save" | ".save!" => self.save(Path::new(argument), name.ends_with('!'))?,
            ".load" => return self.run(Script::from_file(argument)?).await,
            ".tabs" if !argument.is_empty() => {
                let page = console.attempt(console.page()).await?;
                let (count, name) = (page.context().pages().len(), console.name_of(&page));
                let context = match name.filter(|_| !console.is_in_own_context(&page)) {
                    Some(name) => format!("{name}:context()"),
                    None if console.is_in_own_context(&page) => "context".to_owned(),
                    None => {
                        return Err(
                            Error::usage("these tabs are of another context").with_hint("keep one in a variable first")
                        );
                    }
                };
                let number = argument.parse().ok().filter(|number| (1..=count).contains(number));
                let number: usize = number.ok_or_else(|| Error::usage(format!("the tabs go from 1 to {count}")))?;
                return self.run_line(&format!("{context}:pages()[{number}]:bring_to_front()")).await;
            }
            ".record" => {
                let page = console.attempt(console.page()).await?;
                self.require_window(name)?;
                self.recording = Some(Recording::new(page.context().record().await));
                let url = page.url()?;
                if self.transcript.is_empty() && url != "about:blank" {
                    self.transcript.add(&format!("page:navigate({})", quoted(&url)), Purpose::Doing, false, &[]);
                }
                invitation(
                    "Click and type in the window. A step shows when the next begins. Press Enter here to stop.",
                    style,
                )
            }
            _ => console.attempt(async { self.look(name, argument, &console.page().await?, style).await }).await?,
        };
        self.output.styled(&text);
        Ok(())
    }

    /// The commands that only look at the page.
    async fn look(&self, name: &str, argument: &str, page: &Page, style: Style) -> Result<String> {
        let mask = |text: &str| harmless(&self.console.secrets().mask(text)).into_owned();
        Ok(match name {
            ".outline" => {
                let outline = mask(&page.snapshot(SnapshotOptions::default()).await?);
                let lines = lines_with(&outline, &argument.to_lowercase());
                if lines.is_empty() { style.paint(Ink::Dim, "no line has that") } else { lines.join("\n") }
            }
            ".find" => {
                let (count, candidates) = page.search(argument, MOST_CANDIDATES).await?;
                let mut lines: Vec<_> = candidates.iter().map(|it| self.candidate(page, it, style)).collect();
                let more = count - candidates.len();
                lines.extend((more > 0).then(|| style.paint(Ink::Dim, &format!("and {more} more"))));
                if count == 0 { style.paint(Ink::Dim, "nothing visible has that text") } else { lines.join("\n") }
            }
            ".pick" => {
                self.require_window(name)?;
                page.bring_to_front().await?;
                self.output.styled(&invitation("Click an element in the window, or press Ctrl-C.", style));
                self.candidate(page, &page.pick().await?, style)
            }
            ".shot" => self.shot(page, argument, style).await?,
            _ => {
                let mut rows = Vec::new();
                for (number, tab) in (1..).zip(page.context().pages()) {
                    let title =
                        tab.title(WaitOptions { timeout: Some(moonhand::base::Millis(Default::default())) }).await;
                    let (mark, name) = (if tab == *page { "*" } else { " " }, self.console.name_of(&tab));
                    let [title, url] = [title, tab.url()].map(|text| mask(&text.unwrap_or_default()));
                    rows.push(vec![format!("{mark}{number}"), name.unwrap_or_default(), title, url]);
                }
                style.table(["", "variable", "title", "address"].map(String::from).into(), rows)
            }
        })
    }

    fn require_window(&self, command: &str) -> Result<()> {
        match self.console.has_window() {
            true => Ok(()),
            false => Err(Error::usage(format!("{command} needs a window to click in"))
                .with_hint("use .find TEXT, or pass --headed where there is a display")),
        }
    }

    /// The locator has a line to itself, whole, so that it can be copied.
    fn candidate(&self, page: &Page, Candidate { query, description }: &Candidate, style: Style) -> String {
        let receiver = self.console.name_of(page).unwrap_or_else(|| "context:active_page()".into());
        let locator = self.console.secrets().mask(&format!("{receiver}:{query}")).into_owned();
        format!("{}\n  {}", fitted(description, style.width.unwrap_or(usize::MAX)), style.lua(&locator))
    }

    async fn shot(&self, page: &Page, file: &str, style: Style) -> Result<String> {
        let named = (!file.is_empty()).then(|| PathBuf::from(file));
        let png = page.screenshot(ScreenshotOptions { path: named.clone(), ..Default::default() }).await?;
        if let Some(drawn) = style.width.filter(|_| named.is_none()).and_then(|_| picture::inline(&png)) {
            return Ok(drawn);
        }
        let mut numbered = (1..).map(|number| PathBuf::from(format!("shot-{number}.png")));
        let path = named.clone().or_else(|| numbered.find(|path| !path.exists())).unwrap_or_default();
        if named.is_none() {
            files::replace(&path, &png, Readers::Usual)?;
        }
        Ok(format!("wrote {}", path.display()))
    }

    fn metrics(&self, style: Style) -> String {
        let all = serde_json::json!(self.console.metrics());
        let is_worth_showing = |(name, value): &(&String, &serde_json::Value)| {
            value.as_f64() != Some(0.0) || matches!(name.as_str(), "total_calls" | "cache_hits" | "cdp_commands")
        };
        let rows = all.as_object().into_iter().flatten().filter(is_worth_showing);
        style.table(
            vec!["metric".into(), "value".into()],
            rows.map(|(name, value)| vec![name.clone(), value.to_string()]).collect(),
        )
    }

    fn save(&mut self, path: &Path, may_replace: bool) -> Result<String> {
        if self.transcript.is_empty() {
            return Err(Error::usage("no line has run yet"));
        }
        if path.exists() && !may_replace && !self.saved.iter().any(|saved| saved == path) {
            return Err(Error::file("write", path, "it is there already")
                .with_hint(format!("to replace it: .save! {}", path.display())));
        }
        let script = self.transcript.script(self.console.secrets());
        files::replace(path, (self.preamble.clone() + &script).as_bytes(), Readers::Usual)?;
        self.saved.push(path.to_owned());
        let mut report = format!("wrote {} to {}", counted(script.lines().count(), "line"), path.display());
        let needed = super::transcript::secrets_used(&script);
        for name in needed.iter().filter(|name| std::env::var_os(name).is_none()) {
            report += &format!("\nit needs the environment variable {name}");
        }
        if self.left_out > 0 {
            report += &format!(
                "\nit leaves out {} that failed, and whatever was done before the error",
                counted(self.left_out, "input")
            );
        }
        if script.contains("***") {
            report += "\nwhere it has ***, a secret stood in a form that could not be replaced";
        }
        if has_refs(&script) {
            report += "\nit still has a ref, which will raise `stale`: .find gives a locator to write in its place";
        }
        Ok(harmless(&report).into_owned())
    }
}

fn invitation(text: &str, style: Style) -> String {
    style.paint(Ink::Dim, &style.wrapped(text, 0))
}

/// The lines that have the text, each under the lines that it is indented beneath.
fn lines_with<'a>(outline: &'a str, lower_case: &str) -> Vec<&'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut kept, mut above): (Vec<&str>, Vec<&str>) = Default::default();
    for line in outline.lines() {
        above.retain(|earlier| indent(earlier) < indent(line));
        above.push(line);
        if line.to_lowercase().contains(lower_case) {
            kept.append(&mut above);
        }
    }
    kept
}
