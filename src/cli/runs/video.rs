//! A recorded run's frames as a video for each tab, through ffmpeg.

use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use moonhand::base::files::{Readers, draft_for};
use moonhand::{Error, Result};
use serde_json::Value;

use super::store::Run;
use crate::cli::executor;
use crate::cli::output::warn;

const MOST_TABS: usize = 20;

/// A longer wait with nothing to see is cut to this, and the last frame stays for it.
const LONGEST_STILL: f64 = 2.0;

/// Beside a second for each frame.
const LEAST_TIME: Duration = Duration::from_secs(60);

pub fn write(run: &Run, place: &Path) -> Result<()> {
    let mut tabs: Vec<Vec<Value>> = Vec::new();
    for event in run.events().filter(|event| event["recording"]["of"] == "frame" && event["file"].is_string()) {
        match tabs.iter_mut().find(|frames| frames[0]["recording"]["page"] == event["recording"]["page"]) {
            Some(frames) => frames.push(event),
            None => tabs.push(vec![event]),
        }
    }
    if tabs.is_empty() {
        return Err(Error::usage("no page was drawn"));
    }
    let ffmpeg =
        which::which("ffmpeg").map_err(|_| Error::usage("ffmpeg is not on PATH. The trace has the same frames"))?;
    if tabs.len() > MOST_TABS {
        warn(&format!("only the first {MOST_TABS} tabs get a video"));
    }
    let executor = executor()?;
    (1..).zip(tabs).take(MOST_TABS).try_for_each(|(number, frames)| {
        let name = if number == 1 { "video.webm".into() } else { format!("video-{number}.webm") };
        executor.block_on(encode(&ffmpeg, run, frames, &place.join(name)))
    })
}

async fn encode(ffmpeg: &Path, run: &Run, mut frames: Vec<Value>, path: &Path) -> Result<()> {
    let time = |frame: &Value| frame["recording"]["time"].as_f64().unwrap_or_default() / 1000.0;
    frames.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let mut list = String::new();
    // The last file's duration counts only if it is named again.
    for (at, frame) in frames.iter().enumerate().chain(frames.iter().enumerate().next_back()) {
        let seconds = frames
            .get(at + 1)
            .map_or(LONGEST_STILL / 2.0, |next| (time(next) - time(frame)).clamp(0.04, LONGEST_STILL));
        let _ = writeln!(list, "file {}\nduration {seconds:.3}", frame["file"].as_str().unwrap_or_default());
    }
    let largest = |side: &str| {
        frames
            .iter()
            .filter_map(|it| it["recording"][side].as_u64())
            .max()
            .unwrap_or_default()
            .max(2)
            .next_multiple_of(2)
    };
    let (width, height) = (largest("width"), largest("height"));
    let filter =
        format!("scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height}:0:0:gray,fps=15");
    let failed = |cause: &dyn std::fmt::Display| Error::file("write", path, cause);
    let listing = run.folder.join("frames.txt");
    std::fs::write(&listing, list).map_err(|cause| failed(&cause))?;
    let draft = draft_for(path, Readers::Owner).map_err(|cause| failed(&cause))?;
    let mut command = tokio::process::Command::new(ffmpeg);
    command
        .args(["-v", "error", "-y", "-f", "concat", "-i"])
        .arg(std::path::absolute(&listing).map_err(|cause| failed(&cause))?);
    command.args([
        "-vf",
        &filter,
        "-pix_fmt",
        "yuv420p",
        "-c:v",
        "libvpx",
        "-deadline",
        "realtime",
        "-cpu-used",
        "8",
        "-b:v",
        "1M",
        "-f",
        "webm",
    ]);
    let running = command.arg(draft.path()).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(LEAST_TIME + Duration::from_secs(frames.len() as u64), running).await;
    let _ = std::fs::remove_file(listing);
    match output.map_err(|_| failed(&"ffmpeg took too long"))?.map_err(|cause| failed(&cause))? {
        output if output.status.success() => draft.persist(path).map(drop).map_err(|cause| failed(&cause)),
        output => Err(failed(&format!(
            "ffmpeg said: {}",
            String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default()
        ))),
    }
}
