//! The video that ffmpeg encodes from a recording.

use std::fs;

use super::{MARKER, newest, record_failing_run};
use crate::support::test_directory::TestDirectory;

#[test]
#[ignore = "needs ffmpeg: run make test-interop"]
fn a_recorded_video_plays_in_the_browser() {
    let directory = TestDirectory::new();
    record_failing_run(&directory, &[]).exits(1).never_says("there is no video");
    let video_path = newest(&directory).join("video.webm");
    assert!(!String::from_utf8_lossy(&fs::read(&video_path).unwrap()).contains(MARKER));

    let script = "page:navigate(args.video) page:wait_for_function('document.querySelector(`video`).currentTime > 0.1')
        return locator('video'):evaluate('(video) => video.videoWidth')";
    let video_argument = format!("video=file://{}", video_path.display());
    directory.start_script(script, &["--arg", &video_argument]).finish().exits(0).prints("1280\n");
}
