//! A recorded run as a Playwright trace, in version 8 of that format, which every current viewer reads.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use moonhand::base::files::{Readers, draft_for};
use moonhand::journal::Recorded;
use moonhand::{Error, Result};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::keeper::sha1;
use super::store::{Run, time_of};

struct Trace<'a> {
    run: &'a Run,
    /// When the run began. The trace's clock starts there.
    start: f64,
    /// For each step with documents, its tab and the moments that it has them for.
    documents: HashMap<u64, (String, BTreeSet<bool>)>,
    /// For each step, its prompts and answers.
    exchanges: HashMap<u64, Vec<String>>,
    viewport: Option<(u32, u32)>,
}

fn recorded(event: &Value) -> Option<(Recorded, &Value)> {
    let part = event.get("recording")?;
    Some((Recorded::deserialize(part).ok()?, part))
}

fn snapshot_name(step: u64, is_after: bool) -> String {
    format!("{}@call@{step}", if is_after { "after" } else { "before" })
}

fn line(out: &mut impl Write, mut event: Value) -> io::Result<()> {
    event.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    out.write_all(format!("{event}\n").as_bytes())
}

pub fn write(run: &Run, path: &Path) -> Result<()> {
    let start = time_of(&json!(run.summary), "started");
    let mut trace = Trace { run, start, documents: HashMap::new(), exchanges: HashMap::new(), viewport: None };
    for event in run.events() {
        if let Some((Recorded::Document { step, is_after, width, height, .. }, part)) = recorded(&event) {
            trace.viewport.get_or_insert((width, height));
            let page = part["page"].as_str().unwrap_or_default().to_owned();
            trace.documents.entry(step).or_insert((page, BTreeSet::new())).1.insert(is_after);
        } else if let Some(step) = event["exchange"]["step"].as_u64() {
            trace.exchanges.entry(step).or_default().push(sha1(exchange_text(&event).as_bytes()));
        }
    }
    let write = || -> io::Result<()> {
        let mut draft = draft_for(path, Readers::Owner)?;
        trace.pack(ZipWriter::new(BufWriter::new(draft.as_file_mut())))?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::file("write", path, cause))
}

fn exchange_text(event: &Value) -> String {
    let it = &event["exchange"];
    let messages = it["messages"].as_array().into_iter().flatten();
    let parts: Vec<_> =
        [&it["system"]].into_iter().chain(messages).chain([&it["answer"]]).filter_map(Value::as_str).collect();
    parts.join("\n\n----------\n\n")
}

impl Trace<'_> {
    fn pack(&self, mut zip: ZipWriter<impl Write + Seek>) -> io::Result<()> {
        let squeezed =
            SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).compression_level(Some(1));
        zip.start_file("trace.trace", squeezed)?;
        let (width, height) = self.viewport.unwrap_or((1280, 720));
        let opening = json!({
            "type": "context-options", "version": 8, "origin": "library", "browserName": "chromium",
            "platform": std::env::consts::OS, "wallTime": self.start, "monotonicTime": 0, "sdkLanguage": "javascript",
            "options": { "viewport": { "width": width, "height": height } }, "title": self.run.summary.title,
        });
        line(&mut zip, opening)?;
        // A snapshot is linked only to an action that comes before it.
        self.run
            .events()
            .filter(|event| event["type"] == "step")
            .try_for_each(|event| self.action(&mut zip, &event["step"]))?;
        let mut page = Value::Null;
        self.run.events().try_for_each(|event| self.other(&mut zip, &event, &mut page))?;

        zip.start_file("trace.network", squeezed)?;
        self.run.events().try_for_each(|event| self.request(&mut zip, &event))?;

        let mut names = BTreeSet::new();
        for event in self.run.events() {
            let (name, content) = match (event["type"].as_str(), recorded(&event)) {
                (Some("source"), _) => {
                    let [name, text] = ["name", "text"].map(|field| event[field].as_str().unwrap_or_default());
                    (format!("src@{}.txt", sha1(name.as_bytes())), Some(text.into()))
                }
                (Some("exchange"), _) => {
                    let text = exchange_text(&event);
                    (sha1(text.as_bytes()), Some(text.into()))
                }
                (_, Some((Recorded::Frame { .. } | Recorded::Request { .. }, _))) => {
                    (event["file"].as_str().unwrap_or_default().to_owned(), self.run.file_of(&event))
                }
                _ => continue,
            };
            if let Some(content) = content.filter(|_| names.insert(name.clone())) {
                let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
                zip.start_file(format!("resources/{name}"), if name.ends_with(".jpeg") { stored } else { squeezed })?;
                zip.write_all(&content)?;
            }
        }
        zip.finish()?.flush()
    }

    fn action(&self, out: &mut impl Write, step: &Value) -> io::Result<()> {
        let id = step["id"].as_u64().unwrap_or_default();
        let (call, documents) = (format!("call@{id}"), self.documents.get(&id));
        let snapshot = |is_after| {
            documents.filter(|(_, moments)| moments.contains(&is_after)).map(|_| snapshot_name(id, is_after))
        };
        let at = step.get("location").filter(|at| at.is_object());
        let before = json!({
            "type": "before", "callId": call, "startTime": time_of(step, "timestamp") - self.start,
            // The viewer fills a title in from the parameters, so a description's own braces are safe only there.
            "class": "Moonhand", "method": step["method"], "title": "{step}",
            "params": { "step": step["description"], "arguments": step["parameters"] },
            "pageId": documents.map(|(page, _)| page), "parentId": step["parent"].as_u64().map(|id| format!("call@{id}")),
            "beforeSnapshot": snapshot(false),
            "stack": at.map(|at| json!([{ "file": at["file"], "line": at["line"], "column": 1 }])),
        });
        line(out, before)?;
        let attachment = |(number, name)| json!({ "name": format!("prompt and answer {number}"), "contentType": "text/plain", "sha1": name });
        let after = json!({
            "type": "after", "callId": call, "endTime": time_of(step, "end_time") - self.start,
            "error": step["error"].as_str().map(|message| json!({ "name": "Error", "message": message })),
            "result": Some(&step["result"]).filter(|it| !it.is_null()).map(|it| json!({ "value": it })),
            "afterSnapshot": snapshot(true),
            "attachments": self.exchanges.get(&id).map(|names| (1..).zip(names).map(attachment).collect::<Value>()),
        });
        line(out, after)
    }

    /// `page` is the tab that was last heard of, to which a console message most likely belongs.
    fn other(&self, out: &mut impl Write, event: &Value, page: &mut Value) -> io::Result<()> {
        let Some((what, part)) = recorded(event) else {
            let time = event["time"].as_f64().unwrap_or_default() - self.start;
            return match event["type"].as_str() {
                Some("print") => line(out, json!({ "type": "stdout", "timestamp": time, "text": event["text"] })),
                Some("log") => line(out, json!({ "type": "stderr", "timestamp": time, "text": event["message"] })),
                _ => Ok(()),
            };
        };
        let (wall, time) = (&part["time"], part["time"].as_f64().unwrap_or_default() - self.start);
        if part["page"].is_string() {
            *page = part["page"].clone();
        }
        match what {
            Recorded::Frame { width, height } if event["file"].is_string() => line(
                out,
                json!({ "type": "screencast-frame", "pageId": page, "sha1": event["file"], "width": width, "height": height, "timestamp": time }),
            ),
            Recorded::Document { step, is_after, frame, url, width, height } => {
                // It may be nested deeper than JSON is read here, so it is only checked.
                let tree = self
                    .run
                    .file_of(event)
                    .and_then(|bytes| RawValue::from_string(String::from_utf8(bytes).ok()?).ok());
                let snapshot = json!({
                    "callId": format!("call@{step}"), "snapshotName": snapshot_name(step, is_after), "pageId": page,
                    "frameId": frame, "frameUrl": url, "doctype": "html", "viewport": { "width": width, "height": height },
                    "timestamp": time, "wallTime": wall, "collectionTime": 0, "resourceOverrides": [], "isMainFrame": *page == frame,
                });
                let fields = snapshot.to_string();
                tree.map_or(Ok(()), |tree| {
                    writeln!(out, r#"{{"type":"frame-snapshot","snapshot":{{"html":{tree},{}}}"#, &fields[1..])
                })
            }
            Recorded::Console { kind, text, url, line: number } => {
                let location = json!({ "url": url, "lineNumber": number.saturating_sub(1), "columnNumber": 0 });
                line(
                    out,
                    json!({ "type": "console", "pageId": page, "time": time, "messageType": kind, "text": text, "args": [], "location": location }),
                )
            }
            Recorded::PageError { message, stack } => {
                let params = json!({ "error": { "error": { "name": "Error", "message": message, "stack": stack } } });
                line(
                    out,
                    json!({ "type": "event", "class": "BrowserContext", "method": "pageError", "time": time, "pageId": page, "params": params }),
                )
            }
            _ => Ok(()),
        }
    }

    fn request(&self, out: &mut impl Write, event: &Value) -> io::Result<()> {
        let Some((
            Recorded::Request {
                method,
                url,
                resource_type,
                request_headers,
                status,
                response_headers,
                failure,
                milliseconds,
            },
            part,
        )) = recorded(event)
        else {
            return Ok(());
        };
        let listed = |headers: &std::collections::BTreeMap<String, String>| {
            headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect::<Value>()
        };
        let wall = part["time"].as_f64().unwrap_or_default();
        let mut content =
            json!({ "size": -1, "mimeType": response_headers.get("content-type").map_or("x-unknown", |it| it) });
        if event["file"].is_string() {
            content["_sha1"] = event["file"].clone();
        }
        let entry = json!({
            "pageref": part["page"], "_frameref": part["page"], "_monotonicTime": wall - self.start, "_resourceType": resource_type,
            "startedDateTime": jiff::Timestamp::from_millisecond(wall as i64).unwrap_or_default().to_string(), "time": milliseconds,
            "request": {
                "method": method, "url": url, "httpVersion": "", "headers": listed(&request_headers), "cookies": [],
                "queryString": [], "headersSize": -1, "bodySize": -1,
            },
            "response": {
                "status": status.map_or(-1, i32::from), "statusText": "", "httpVersion": "", "headers": listed(&response_headers),
                "cookies": [], "content": content, "headersSize": -1, "bodySize": -1, "redirectURL": "", "_failureText": failure,
            },
            "cache": {}, "timings": { "send": -1, "wait": -1, "receive": -1 },
        });
        line(out, json!({ "type": "resource-snapshot", "snapshot": entry }))
    }
}
