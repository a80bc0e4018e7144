//! `moonhand doctor --install-browser`: Chrome for Testing's headless shell, from Google.

use std::env::{self, consts};
use std::fs;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use moonhand::{Error, Result};
use serde_json::Value;

use super::output::tell;
use super::{create_http_client, home};

const RELEASES: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const PROGRAM: &str = "chrome-headless-shell";

fn platform() -> String {
    match (consts::OS, consts::ARCH) {
        ("linux", "x86_64") => "linux64".into(),
        ("windows", _) => "win64".into(),
        (os, arch) => {
            format!("{}-{}", os.replace("macos", "mac"), arch.replace("aarch64", "arm64").replace("x86_64", "x64"))
        }
    }
}

pub fn browser() -> Result<()> {
    let root =
        home::browsers().ok_or_else(|| Error::usage("this user has no data folder").with_hint("set MOONHAND_HOME"))?;
    let failed = |cause: &dyn std::fmt::Display| Error::usage(format!("cannot get the browser: {cause}"));
    let get = |url: &str| {
        let response = create_http_client(url)?.get(url).send();
        response.and_then(|response| response.error_for_status()).map_err(|cause| failed(&cause))
    };
    let releases = env::var("MOONHAND_BROWSER_RELEASES").unwrap_or_else(|_| RELEASES.into());
    let releases: Value = get(&releases)?.json().map_err(|cause| failed(&cause))?;
    let (stable, platform) = (&releases["channels"]["Stable"], platform());
    let version = stable["version"].as_str().filter(|it| it.split('.').all(|part| part.parse::<u32>().is_ok()));
    let download = stable["downloads"][PROGRAM].as_array().into_iter().flatten().find(|it| it["platform"] == platform);
    let (version, url) = version.zip(download.and_then(|it| it["url"].as_str())).ok_or_else(|| {
        failed(&format!("Chrome for Testing has none for {platform}")).with_hint("install your system's Chromium")
    })?;
    let place = root.join(version);
    if place.exists() {
        tell(&format!("{PROGRAM} {version} is in {} already", place.display()));
        return Ok(());
    }
    let unwritable = |cause| Error::file("write in", &root, cause);
    let mut archive = fs::create_dir_all(&root).and_then(|()| tempfile::tempfile_in(&root)).map_err(unwritable)?;
    let reply = get(url)?;
    let look = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
    let bar = ProgressBar::new(reply.content_length().unwrap_or_default())
        .with_style(look.unwrap_or_else(|_| ProgressStyle::default_bar()));
    std::io::copy(&mut bar.wrap_read(reply), &mut archive).map_err(|cause| failed(&cause))?;
    bar.finish_and_clear();
    unpack(archive, &format!("{PROGRAM}-{platform}"), &root, &place).map_err(|cause| failed(&cause))?;
    tell(&format!("installed {PROGRAM} {version} in {}", place.display()));
    Ok(())
}

/// The folder gets its name only when all of it is there.
fn unpack(archive: fs::File, inner: &str, root: &Path, place: &Path) -> std::io::Result<()> {
    let draft = tempfile::tempdir_in(root)?;
    zip::ZipArchive::new(archive)?.extract(draft.path())?;
    let unpacked = draft.path().join(inner);
    which::which(unpacked.join(PROGRAM)).map_err(|_| std::io::Error::other(format!("the archive has no {PROGRAM}")))?;
    // Another install may have got there first.
    fs::rename(unpacked, place).or_else(|cause| if place.exists() { Ok(()) } else { Err(cause) })
}
