//! A kept run as one HTML file. It has no script and loads nothing, and all that came from a page is escaped.

use std::collections::{HashMap, VecDeque};

use maud::{DOCTYPE, Html, html};
use moonhand::base::Usage;
use moonhand::model::Image;
use serde::Deserialize;
use serde_json::{Value, json};

use super::store::{Run, time_of};
use crate::cli::views::{duration, spending};

/// Of a longer timeline the start and the end are shown, and only the latest steps have their picture.
const FIRST_ROWS: usize = 300;
const LAST_ROWS: usize = 1200;
const MOST_PICTURES: usize = 200;

/// A frame that comes this soon after a step still shows its effect.
const DRAWING_MS: f64 = 500.0;

#[derive(Default)]
struct Report {
    start: f64,
    sources: HashMap<String, String>,
    /// Each failure, and what its page showed.
    failures: Vec<(Value, Value)>,
    first: Vec<Value>,
    last: VecDeque<Value>,
    left_out: u64,
    exchanges: HashMap<u64, Vec<Value>>,
    sights: HashMap<u64, Value>,
    /// The tab of each recorded step, and each tab's frames.
    tabs: HashMap<u64, String>,
    frames: HashMap<String, Vec<Value>>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn start_of(row: &Value) -> f64 {
    row.get("step").map_or(row["time"].as_f64().unwrap_or_default(), |step| time_of(step, "timestamp"))
}

fn picture(run: &Run, event: &Value) -> Html {
    html! { @if let Some(bytes) = run.file_of(event) { img src=(Image::new(&bytes).url()) alt="The page" loading="lazy"; } }
}

fn folded(title: &str, content: &str) -> Html {
    html! { @if !content.is_empty() { details.part { summary { (title) } pre { (content) } } } }
}

fn exchange(it: &Value) -> Html {
    let prompt: Vec<_> = items(&it["messages"]).map(text).collect();
    html! {
        p.quiet { (text(&it["model"])) ", " (spending(&Usage::deserialize(&it["usage"]).unwrap_or_default())) }
        (folded("Instructions", text(&it["system"])))
        (folded("Prompt", &prompt.join("\n\n")))
        pre.answer { (text(&it["answer"])) }
    }
}

pub fn render(run: &Run) -> String {
    let summary = &run.summary;
    let mut report = Report { start: time_of(&json!(summary), "started"), ..Report::default() };
    run.events().for_each(|event| report.read(event));
    if let Some(error) = summary.error.as_ref().filter(|_| report.failures.is_empty()) {
        report.failures.push((json!({ "error": error }), Value::Null));
    }
    let mut rows: Vec<_> = report.first.iter().chain(&report.last).collect();
    rows.sort_by(|a, b| {
        start_of(a)
            .floor()
            .total_cmp(&start_of(b).floor())
            .then(a["step"]["id"].as_u64().cmp(&b["step"]["id"].as_u64()))
    });
    let whole = rows
        .iter()
        .filter_map(|row| row["time"].as_f64())
        .fold(summary.duration_ms as f64, |end, time| end.max(time - report.start));
    let figures = [
        ("Started", summary.started.get(..19).unwrap_or_default().replace('T', " ") + " UTC"),
        ("Time", duration(whole as u64)),
        ("Steps", summary.steps.to_string()),
        ("Model calls", summary.model_calls.to_string()),
        ("Spent", spending(&summary.usage)),
        ("Cache hits", summary.cache_hits.to_string()),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
            title { (summary.status) ": " (summary.title) }
            style { (Html::from_already_escaped_const(include_str!("report.css"))) }
            header {
                h1 { span.status.(summary.status) { (summary.status) } " " (summary.title) }
                @if summary.summary != summary.status { p { (summary.summary) } }
                dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
                p.quiet { "moonhand " (summary.command) ", run " (summary.id) @if let Some(url) = &summary.test_url { ", at " (url) } }
            }
            @for (failure, sight) in &report.failures { (report.failure(run, failure, sight)) }
            h2 { "Timeline" }
            @if report.left_out > 0 { p.quiet { (report.left_out) " events in the middle are left out." } }
            @for (at, row) in rows.iter().enumerate() { (report.row(run, row, whole.max(1.0), rows.len() - at <= MOST_PICTURES)) }
        }
    };
    page.into_string()
}

impl Report {
    fn read(&mut self, event: Value) {
        let (part, sight) = (&event["recording"], &event["sight"]);
        match text(&event["type"]) {
            "source" => drop(self.sources.insert(text(&event["name"]).into(), text(&event["text"]).into())),
            "gap" => self.left_out += event["events"].as_u64().unwrap_or_default(),
            "failure" => self.failures.push((event["failure"].clone(), Value::Null)),
            "sight" if sight["occasion"] == "failure" => {
                if let Some((_, own)) = self.failures.iter_mut().rfind(|(failure, _)| failure["case"] == sight["case"])
                {
                    *own = event;
                }
            }
            "sight" => self.sights.extend(sight["occasion"]["step"].as_u64().map(|id| (id, event.clone()))),
            "recording" if part["of"] == "frame" => {
                self.frames.entry(text(&part["page"]).into()).or_default().push(event)
            }
            "recording" => self.tabs.extend(part["step"].as_u64().map(|id| (id, text(&part["page"]).into()))),
            "exchange" if event["exchange"]["step"].is_u64() => {
                self.exchanges.entry(event["exchange"]["step"].as_u64().unwrap_or_default()).or_default().push(event);
            }
            _ => {
                // An agent's plans stand between the steps that they lead to.
                let agent = event["step"]["id"].as_u64().filter(|_| event["step"]["method"] == "agent");
                agent
                    .and_then(|id| self.exchanges.remove(&id))
                    .into_iter()
                    .flatten()
                    .chain([event])
                    .for_each(|row| self.add_row(row));
            }
        }
    }

    fn add_row(&mut self, row: Value) {
        if self.first.len() < FIRST_ROWS {
            return self.first.push(row);
        }
        self.last.push_back(row);
        if self.last.len() > LAST_ROWS {
            self.last.pop_front();
            self.left_out += 1;
        }
    }

    fn source(&self, at: &Value) -> Html {
        let number = at["line"].as_u64().unwrap_or_default() as usize;
        let line = self.sources.get(text(&at["file"])).and_then(|source| source.lines().nth(number.checked_sub(1)?));
        html! { @if at.is_object() { p.source { span.quiet { (text(&at["file"])) ":" (number) } " " code { (line.unwrap_or_default().trim()) } } } }
    }

    fn failure(&self, run: &Run, failure: &Value, event: &Value) -> Html {
        let (error, sight) = (&failure["error"], &event["sight"]);
        html! {
            section.failure {
                div {
                    h2 { (text(&error["message"])) }
                    p.quiet { (text(&error["kind"])) @if failure["case"].is_object() { ", in " (text(&failure["case"]["script"])) ": " (text(&failure["case"]["name"])) } }
                    @for note in items(&error["notes"]) { p.note { (text(note)) } }
                    @if let Some(hint) = error["hint"].as_str() { p.note { "Help: " (hint) } }
                    @if items(&error["trace"]).next().is_some() { h3 { "Lua traceback" } }
                    @for at in items(&error["trace"]) { (self.source(at)) }
                    @if sight.is_object() {
                        h3 { "Address" }
                        p { code { (text(&sight["url"])) } }
                        h3 { "Console errors" }
                        @for line in items(&sight["console"]) { pre { (text(line)) } }
                        @if items(&sight["console"]).next().is_none() { p.quiet { "None" } }
                        (folded("Outline", text(&sight["outline"])))
                    }
                }
                div { (picture(run, event)) }
            }
        }
    }

    fn picture_after(&self, step: &Value) -> Option<&Value> {
        let (id, end) = (step["id"].as_u64()?, time_of(step, "end_time"));
        let filmed = || {
            let frames = self.frames.get(self.tabs.get(&id)?)?;
            let since = |frame: &&Value| frame["recording"]["time"].as_f64().unwrap_or_default() - end;
            frames
                .iter()
                .find(|it| (0.0..DRAWING_MS).contains(&since(it)))
                .or(frames.iter().rfind(|it| since(it) < 0.0))
        };
        self.sights.get(&id).or_else(filmed)
    }

    fn row(&self, run: &Run, row: &Value, whole: f64, has_picture: bool) -> Html {
        let (step, start) = (&row["step"], start_of(row) - self.start);
        let when = html! { span.when { (duration(start as u64)) } };
        if row["type"] == "exchange" {
            let usage = Usage::deserialize(&row["exchange"]["usage"]).unwrap_or_default();
            return html! { details.row.plan { summary { (when) span.what { "The model answers" } span.quiet { (spending(&usage)) } } div.body { (exchange(&row["exchange"])) } } };
        } else if !step.is_object() {
            let said =
                row.get("text").or(row.get("message")).map_or_else(|| row["record"].to_string(), |it| text(it).into());
            return html! { div.row.said { (when) span.quiet { (text(row.get("level").unwrap_or(&row["type"]))) } pre { (said) } } };
        }
        let length = time_of(step, "end_time") - time_of(step, "timestamp");
        let usage = Usage::deserialize(&step["token_usage"]).ok().filter(|usage| usage.tokens() > 0);
        let facts = [
            Some(duration(length as u64)),
            step["meta"]["source"].as_str().map(Into::into),
            usage.as_ref().map(spending),
        ];
        let result = Some(&step["result"]).filter(|it| !it.is_null()).map(|it| format!("{it:#}")).unwrap_or_default();
        html! {
            details.row.failed[step["error"].is_string()].inner[step["parent"].is_u64()] open[step["error"].is_string() && self.failures.is_empty()] {
                summary {
                    (when)
                    span.what { code { (text(&step["description"])) } @if let Some(name) = step["case"]["name"].as_str() { " " span.quiet { (name) } } }
                    span.quiet { (facts.into_iter().flatten().collect::<Vec<_>>().join(", ")) }
                    span.bar { i style=(format!("margin-left:{:.1}%;width:{:.1}%", start / whole * 100.0, length / whole * 100.0)) {} }
                    @if let Some(event) = self.picture_after(step).filter(|_| has_picture) { (picture(run, event)) }
                }
                div.body {
                    (self.source(&step["location"]))
                    @if let Some(error) = step["error"].as_str() { pre.error { (error) } }
                    (folded("Result", &result))
                    @for event in step["id"].as_u64().and_then(|id| self.exchanges.get(&id)).into_iter().flatten() { (exchange(&event["exchange"])) }
                }
            }
        }
    }
}
