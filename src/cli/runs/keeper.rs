//! Writing a run to disk as it goes, so that even one that is killed has left its steps.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use moonhand::base::Location;
use moonhand::base::files::{self, Readers};
use moonhand::base::text::{json_size, map_strings};
use moonhand::journal::{Event, Occasion, Recorded, milliseconds};
use moonhand::secrets::SecretRegistry;
use moonhand::{Error, Result, Script};
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::remask::remask_events;
use super::store::{self, EVENTS, MOST_RUNS, Run, Summary, VERSION};
use super::{trace, video};
use crate::cli::output::tell;
use crate::cli::redact::without_strings;
use crate::cli::views::{Verdict, describe};

/// What one run may take on disk, before only its failures and the events just before them are kept.
const MOST_BYTES: usize = 32 << 20;
const MOST_RECORDED_BYTES: usize = 1 << 30;
const LATEST_EVENTS: usize = 100;
const MOST_FAILURES: usize = 50;

const LONGEST_VALUE: usize = 4 << 10;
const LONGEST_TEXT: usize = 256 << 10;

pub struct Keeper {
    run: Run,
    events: File,
    secrets: SecretRegistry,
    /// How many values were masked when the run started.
    initial_secret_count: usize,
    script: Option<Script>,
    /// Where a recording's files go, if there is one.
    recording: Option<PathBuf>,
    /// Set if the run is there only for its recording.
    scratch: Option<tempfile::TempDir>,
    room: usize,
    latest: VecDeque<String>,
    left_out: u64,
    failures: usize,
    /// The names of the files and the sources that it has.
    names: HashSet<String>,
    sources: HashSet<String>,
    last_picture: Option<Vec<u8>>,
    has_evidence: bool,
    fault: Option<std::io::Error>,
}

pub fn sha1(bytes: &[u8]) -> String {
    hex::encode(Sha1::digest(bytes))
}

fn cut(text: &str, most: usize) -> String {
    if text.len() <= most { text.to_owned() } else { format!("{}... (cut)", &text[..text.floor_char_boundary(most)]) }
}

fn shorten(value: &mut Value) {
    if json_size(value) > LONGEST_VALUE {
        *value = cut(&value.to_string(), LONGEST_VALUE).into();
    }
}

impl Keeper {
    pub fn start(
        verdict: &Verdict,
        script: Option<&Script>,
        secrets: &SecretRegistry,
        record: Option<Option<PathBuf>>,
        is_kept: bool,
    ) -> Result<Self> {
        if !is_kept && record == Some(None) {
            return Err(Error::usage("a recording goes with its run, which is not to be kept")
                .with_hint("give it a folder: --record=DIR"));
        }
        let scratch = (!is_kept)
            .then(tempfile::tempdir)
            .transpose()
            .map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))?;
        let id = store::new_id(verdict.started);
        let folder = scratch.as_ref().map_or_else(store::root, |it| Ok(it.path().to_owned()))?.join(&id);
        let create = || {
            store::make_private(&folder)?;
            let events = File::create_new(folder.join(EVENTS))?;
            // Some file systems have no locks, and a run there only looks killed while it lasts.
            let _ = events.try_lock();
            Ok(events)
        };
        let events = create().map_err(|cause: std::io::Error| Error::file("write in", &folder, cause))?;
        let summary = Summary {
            moonhand_run: VERSION,
            id,
            command: verdict.command.into(),
            title: verdict.title.clone(),
            started: verdict.started.to_string(),
            status: "running".into(),
            ..Summary::default()
        };
        let recording = record.map(|place| place.unwrap_or_else(|| folder.clone()));
        recording
            .iter()
            .try_for_each(|place| fs::create_dir_all(place).map_err(|cause| Error::file("write in", place, cause)))?;
        let run = Run { folder, summary };
        run.save()?;
        Ok(Self {
            room: if recording.is_some() { MOST_RECORDED_BYTES } else { MOST_BYTES },
            run,
            events,
            secrets: secrets.clone(),
            initial_secret_count: secrets.count_values(),
            script: script.cloned(),
            recording,
            scratch,
            latest: VecDeque::new(),
            left_out: 0,
            failures: 0,
            names: HashSet::new(),
            sources: HashSet::new(),
            last_picture: None,
            has_evidence: false,
            fault: None,
        })
    }

    pub fn hear(&mut self, event: &Event) {
        let (mut content, mut is_evidence) = (None, false);
        match event {
            Event::Start(_) | Event::ModelCall { .. } | Event::Crawl(_) => return,
            Event::Step(step) => step.location.iter().for_each(|at| self.keep_source(at)),
            Event::Failure(failure) => {
                failure.error.trace().iter().for_each(|at| self.keep_source(at));
                self.failures += 1;
                is_evidence = true;
            }
            Event::Sight(sight) => {
                let is_of_step = matches!(sight.occasion, Occasion::Step(_));
                is_evidence = sight.occasion == Occasion::Failure;
                self.has_evidence |= is_evidence;
                content = sight.picture.as_deref().map(|bytes| (bytes, if is_of_step { "jpeg" } else { "png" }));
                if !is_of_step && self.recording.is_some() {
                    self.last_picture = sight.picture.clone();
                }
            }
            Event::Recording(part) if !part.content.is_empty() => {
                content =
                    Some((&part.content, if matches!(part.what, Recorded::Frame { .. }) { "jpeg" } else { "dat" }));
            }
            _ => {}
        }
        let mut line = json!(event);
        match event {
            Event::Step(step) => {
                line["step"]["description"] = describe(step).into();
                ["parameters", "result"].iter().for_each(|field| shorten(&mut line["step"][field]));
                line["step"]["meta"].as_object_mut().into_iter().for_each(|meta| drop(meta.remove("sources")));
            }
            Event::Emit(_) => shorten(&mut line["record"]),
            _ => map_strings(&mut line, &|text| cut(text, LONGEST_TEXT)),
        }
        line["time"] = milliseconds(jiff::Timestamp::now()).into();
        let is_kept = self.room > 0 || (is_evidence && self.failures <= MOST_FAILURES);
        if let Some((bytes, extension)) = content.filter(|_| is_kept) {
            line["file"] = self.keep_file(bytes, extension).into();
        }
        if is_kept {
            self.write_latest();
            return self.write(&format!("{line}\n"));
        }
        if self.latest.len() == LATEST_EVENTS {
            self.latest.pop_front();
            self.left_out += 1;
        }
        self.latest.push_back(format!("{line}\n"));
    }

    fn write(&mut self, line: &str) {
        self.room = self.room.saturating_sub(line.len());
        self.fault = self.fault.take().or_else(|| self.events.write_all(line.as_bytes()).err());
    }

    fn write_latest(&mut self) {
        if self.left_out > 0 {
            let gap = json!({ "type": "gap", "events": std::mem::take(&mut self.left_out), "time": milliseconds(jiff::Timestamp::now()) });
            self.write(&format!("{gap}\n"));
        }
        std::mem::take(&mut self.latest).iter().for_each(|line| self.write(line));
    }

    fn keep_file(&mut self, bytes: &[u8], extension: &str) -> String {
        let name = format!("{}.{extension}", sha1(bytes));
        if self.names.insert(name.clone()) {
            self.room = self.room.saturating_sub(bytes.len());
            self.fault = self.fault.take().or_else(|| fs::write(self.run.folder.join(&name), bytes).err());
        }
        name
    }

    /// A script may have been changed by the time that somebody looks. A sandboxed one may claim any file's name.
    fn keep_source(&mut self, at: &Location) {
        if self.sources.contains(&at.file) {
            return;
        }
        self.sources.insert(at.file.clone());
        let is_lua = at.file.ends_with(".lua");
        let script = self
            .script
            .clone()
            .filter(|it| it.name() == at.file)
            .or_else(|| Script::from_file(&at.file).ok().filter(|_| is_lua));
        if let Some(text) = script.map(|script| cut(&self.secrets.mask(&without_strings(&script.text())), LONGEST_TEXT))
        {
            self.write(&format!("{}\n", json!({ "type": "source", "name": at.file, "text": text })));
        }
    }

    /// Fails only if a recording that was asked for cannot be written.
    pub fn finish(mut self, verdict: &mut Verdict) -> Result<()> {
        verdict.error.iter().flat_map(Error::trace).for_each(|at| self.keep_source(at));
        self.write_latest();
        if self.secrets.count_values() > self.initial_secret_count {
            // Windows cannot read a locked file.
            let _ = self.events.unlock();
            self.fault = self.fault.take().or(remask_events(&self.run.folder.join(EVENTS), &self.secrets).err());
        }
        let metrics = &verdict.totals.metrics;
        self.run.summary = Summary {
            title: verdict.title.clone(),
            status: verdict.status().into(),
            summary: verdict.summary.clone(),
            duration_ms: verdict.duration_ms,
            steps: verdict.totals.step_count(),
            model_calls: metrics.total.0,
            cache_hits: metrics.cache_hits,
            usage: metrics.total.1,
            test_url: verdict.test_url.clone(),
            error: verdict.error.as_ref().filter(|_| verdict.status() != "passed").map(|error| json!(error)),
            ..self.run.summary.clone()
        };
        let fault = self.fault.take().map(|cause| Error::file("write in", &self.run.folder, cause));
        if let Some(error) = self.run.save().err().or(fault) {
            crate::cli::output::warn(&format!("this run is not kept whole: {}", error.summary()));
        }
        if self.scratch.is_none() {
            (verdict.run, verdict.has_evidence) = (Some(self.run.summary.id.clone()), self.has_evidence);
            self.run.folder.parent().iter().for_each(|root| _ = store::prune(root, MOST_RUNS));
        }
        let Some(place) = &self.recording else { return Ok(()) };
        self.last_picture
            .iter()
            .try_for_each(|bytes| files::replace(&place.join("final.png"), bytes, Readers::Owner))?;
        trace::write(&self.run, &place.join("trace.zip"))?;
        if let Err(error) = video::write(&self.run, place) {
            crate::cli::output::warn(&format!("there is no video: {}", error.summary()));
        }
        self.names
            .iter()
            .filter(|name| name.ends_with(".dat"))
            .for_each(|name| drop(fs::remove_file(self.run.folder.join(name))));
        tell(&format!("the recording is in {}", place.display()));
        Ok(())
    }
}
