//! Turning what a person did into lines of Lua. A line is held back until it is sure that nothing more belongs to it.

use moonhand::browser::{Download, Gesture, Page, Point, Recorded, Recorder, Reply, WaitOptions};
use moonhand::{Console, Result};

use moonhand::base::lua_tokens::quoted;
use moonhand::secrets::is_sensitive_name;

pub struct Recording {
    pub recorder: Recorder,
    held: Vec<Held>,
    downloads: Vec<Download>,
}

/// Something done to one element, or to a page.
struct Held {
    page: String,
    step: Step,
    /// The answers to the dialogs that it led to, as Lua.
    replies: Vec<String>,
    /// The start of a call that waits for what it opened.
    awaited: Option<String>,
}

enum Step {
    OnElement(String, Gesture),
    /// A method with its arguments.
    OnPage(String),
}

impl Recording {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, held: Vec::new(), downloads: Vec::new() }
    }

    /// Takes the next thing, and gives the lines that are now final.
    pub fn add(&mut self, console: &Console, page: &Page, recorded: Recorded) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        let name = match console.name_of(page) {
            Some(name) => name,
            // A tab that a person opened by hand.
            None => {
                lines = self.release(console)?;
                let name = give_name(console, page, "tab")?;
                lines.push(format!("local {name} = context:new_page()"));
                name
            }
        };
        let mut hold = |held: &mut Vec<Held>, step| {
            let mut next = Held { page: name.clone(), step, replies: Vec::new(), awaited: None };
            while held.pop_if(|earlier| next.takes_place_of(earlier)).is_some() {}
            if !held.last().is_some_and(|earlier| next.may_join(earlier)) {
                lines.extend(held.drain(..).map(|held| held.line(console)).collect::<Result<Vec<_>>>()?);
            }
            held.extend((!next.is_empty()).then_some(next));
            Ok::<_, moonhand::Error>(())
        };
        match (recorded, self.held.last_mut()) {
            (Recorded::Gesture(query, gesture), _) => {
                hold(&mut self.held, Step::OnElement(query.to_string(), gesture))?
            }
            (Recorded::Navigation(url), _) if url.starts_with("chrome:") => {}
            (Recorded::Navigation(url), _) => {
                hold(&mut self.held, Step::OnPage(format!("navigate({})", quoted(&url))))?
            }
            (Recorded::Reload, _) => hold(&mut self.held, Step::OnPage("reload()".into()))?,
            (Recorded::Dialog(question, reply), Some(cause)) => cause.replies.push(match reply {
                Reply::Button(is_ok) => is_ok.to_string(),
                Reply::Text(text) => literal(console, &text, is_sensitive_name(&question))?,
            }),
            (Recorded::Popup(popup), Some(cause)) if cause.awaited.is_none() => {
                cause.awaited =
                    Some(format!("local {} = {}:expect_popup", give_name(console, &popup, "popup")?, cause.page));
            }
            (Recorded::Download(download), cause) => {
                cause.into_iter().for_each(|cause| cause.awaited = Some(format!("{}:expect_download", cause.page)));
                self.downloads.push(download);
            }
            (Recorded::Dialog(..) | Recorded::Popup(_), _) => {}
        }
        Ok(lines)
    }

    /// Gives the last lines, and keeps the files that the person downloaded.
    pub async fn finish(mut self, console: &Console) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        // What the page told before it answers this has arrived by then.
        for page in console.open_page().iter().flat_map(|page| page.context().pages()) {
            let _ = page.title(WaitOptions { timeout: Some(moonhand::base::Millis(Default::default())) }).await;
        }
        while let Some((page, recorded)) = self.recorder.take() {
            lines.extend(self.add(console, &page, recorded)?);
        }
        lines.extend(self.release(console)?);
        for download in &self.downloads {
            let _ = download.path(WaitOptions::default()).await;
        }
        Ok(lines)
    }

    fn release(&mut self, console: &Console) -> Result<Vec<String>> {
        self.held.drain(..).map(|held| held.line(console)).collect()
    }
}

fn give_name(console: &Console, page: &Page, stem: &str) -> Result<String> {
    let taken = console.names();
    let mut names = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}{number}") });
    let name = names.find(|name| !taken.contains_key(name)).unwrap_or_default();
    console.name_page(&name, page).map(|()| name)
}

fn literal(console: &Console, text: &str, is_secret: bool) -> Result<String> {
    if !is_secret || text.is_empty() {
        return Ok(quoted(text));
    }
    console.secrets().add_password(text)?;
    let registered = console.secrets().find_first_secret(text).filter(|(span, _)| span.len() == text.len());
    Ok(format!("secret({})", quoted(&registered.map_or("SHORT_PASSWORD".into(), |(_, name)| name))))
}

impl Held {
    /// The earlier gesture and this one, if they are on one element and nothing came of the earlier.
    fn after<'a>(&'a mut self, earlier: &'a Self) -> Option<(&'a Gesture, &'a mut Gesture)> {
        let is_plain = self.page == earlier.page && earlier.replies.is_empty() && earlier.awaited.is_none();
        match (&earlier.step, &mut self.step) {
            (Step::OnElement(there, first), Step::OnElement(here, second)) if is_plain && there == here => {
                Some((first, second))
            }
            _ => None,
        }
    }

    /// Whether this does all that the earlier did, or has been made to.
    fn takes_place_of(&mut self, earlier: &Self) -> bool {
        use Gesture::*;
        match self.after(earlier) {
            Some((Type { text: start, .. }, Type { text, .. })) => {
                text.insert_str(0, start);
                true
            }
            Some((Click { focuses: true, .. } | Fill { .. } | Press { may_edit: true, .. }, Fill { .. }))
            | Some((Click { .. }, Dblclick { .. }) | (Select { .. }, Select { .. })) => true,
            _ => false,
        }
    }

    /// Whether the two may yet turn out to be one.
    fn may_join(&mut self, earlier: &Self) -> bool {
        self.is_empty()
            || matches!(self.after(earlier), Some((_, Gesture::Click { .. } | Gesture::Press { may_edit: true, .. })))
    }

    fn is_empty(&self) -> bool {
        matches!(&self.step, Step::OnElement(_, Gesture::Type { text, .. }) if text.is_empty())
    }

    fn line(self, console: &Console) -> Result<String> {
        let Self { page, step, replies, awaited } = &self;
        let mut line = match step {
            Step::OnPage(call) => format!("{page}:{call}"),
            Step::OnElement(locator, gesture) => {
                let is_by_position = locator.ends_with(":first()") || locator.contains("):nth(");
                let warning = if is_by_position { " -- by its position, which may change" } else { "" };
                let line = format!("{page}:{locator}:{}{warning}", call(gesture, console)?);
                match gesture {
                    // What moved the caret may not have been recorded.
                    Gesture::Type { holds: Some(text), .. } => {
                        format!("{line}\nexpect({page}:{locator}):to_have_text({})", quoted(text))
                    }
                    _ => line,
                }
            }
        };
        let inside = |start: String, line: &str| format!("{start}function()\n  {}\nend)", line.replace('\n', "\n  "));
        if !replies.is_empty() {
            line = inside(format!("{page}:expect_dialogs({{ {} }}, ", replies.join(", ")), &line);
        }
        Ok(awaited.as_ref().map_or(line.clone(), |start| inside(format!("{start}("), &line)))
    }
}

/// A locator's method, with its arguments.
fn call(gesture: &Gesture, console: &Console) -> Result<String> {
    let table =
        |items: Vec<String>| if items.is_empty() { String::new() } else { format!("{{ {} }}", items.join(", ")) };
    let list = |texts: &[String]| match texts {
        [] => "{}".to_owned(),
        [only] => quoted(only),
        _ => table(texts.iter().map(|text| quoted(text)).collect()),
    };
    let at = |position: &Option<Point>| position.map(|Point { x, y }| format!("position = {{ x = {x}, y = {y} }}"));
    let (method, argument) = match gesture {
        Gesture::Click { button, modifiers, position, .. } => {
            let keys = table(modifiers.iter().map(|key| quoted(key)).collect());
            let button = (button != "left").then(|| format!("button = {}", quoted(button)));
            let keys = (!keys.is_empty()).then(|| format!("modifiers = {keys}"));
            ("click", table([button, keys, at(position)].into_iter().flatten().collect()))
        }
        Gesture::Dblclick { position } => ("dblclick", table(at(position).into_iter().collect())),
        Gesture::Check { checked } => (if *checked { "check" } else { "uncheck" }, String::new()),
        Gesture::Press { key, .. } => ("press", quoted(key)),
        Gesture::Fill { text, is_secret } => ("fill", literal(console, text, *is_secret)?),
        Gesture::Type { text, .. } => ("type", quoted(text)),
        Gesture::Select { labels } => ("select_option", list(labels)),
        Gesture::Upload { names } => ("set_input_files", list(names)),
    };
    Ok(format!("{method}({argument})"))
}
