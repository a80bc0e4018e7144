//! A tab's film. Nothing in a frame can be covered, so in a run with secrets the frames are held back, and are kept
//! only if the page showed none both before and after them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use crate::base::Deadline;
use crate::browser::network::decode_base64;
use crate::browser::tab::Tab;
use crate::browser::{ImageType, Page};
use crate::cdp::Event;
use crate::journal::{self, Recorded, Recording, milliseconds};

/// The browser sends the next frame once it has heard back.
const BETWEEN_FRAMES: Duration = Duration::from_millis(80);

/// How old a frame may be when it comes.
const LATEST: Duration = Duration::from_millis(500);

const MOST_HELD: usize = 400;

#[derive(Default)]
pub(in crate::browser) struct Film {
    held: Vec<Recording>,
    /// Whether the page showed a secret when it was last looked at, and when it was first seen to have stopped.
    is_exposed: bool,
    cleared: Option<Instant>,
    size: (u32, u32),
}

impl Film {
    fn is_tainted(&self) -> bool {
        self.is_exposed || self.cleared.is_some_and(|at| at.elapsed() < LATEST)
    }
}

impl Tab {
    pub fn on_film_frame(self: &Arc<Self>, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Frame {
            data: String,
            session_id: i64,
            metadata: Size,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Size {
            device_width: f64,
            device_height: f64,
        }
        let mut film = self.film.lock();
        let (film, Frame { data, session_id, metadata }) = (film.as_mut()?, event.params()?);
        let session = self.session.clone();
        tokio::spawn(async move {
            tokio::time::sleep(BETWEEN_FRAMES).await;
            drop(session.send_raw("Page.screencastFrameAck", &json!({ "sessionId": session_id })));
        });
        film.size = (metadata.device_width as u32, metadata.device_height as u32);
        let (frame, journal) = (self.frame(film.size, decode_base64(&data).ok()?), &self.context.environment.journal);
        if journal.secrets().is_empty() {
            journal.record(journal::Event::Recording(Box::new(frame)));
        } else if !film.is_tainted() {
            if film.held.len() == MOST_HELD {
                film.held = std::mem::take(&mut film.held).into_iter().step_by(2).collect();
            }
            film.held.push(frame);
        }
        Some(())
    }

    fn frame(&self, (width, height): (u32, u32), content: Vec<u8>) -> Recording {
        let (page, time) = (Some(self.id.clone()), milliseconds(jiff::Timestamp::now()));
        Recording { page, time, what: Recorded::Frame { width, height }, content }
    }
}

impl Page {
    pub(super) fn start_film(&self) {
        let mut film = self.tab.film.lock();
        if film.is_none() {
            *film = Some(Film::default());
            drop(self.tab.session.send_raw("Page.startScreencast", &json!({ "format": "jpeg", "quality": 70 })));
        }
    }

    /// Keeps or drops the frames since the last look. While they are dropped, a covered picture stands in if `fills_in`.
    pub(super) async fn develop_film(&self, typed_secret: bool, fills_in: bool, deadline: Deadline) {
        let is_secret = |text: &str| self.secrets().contains_secret(text);
        if self.secrets().is_empty() {
            return;
        }
        let seen = self.tab.film.lock().as_mut().map(|film| std::mem::take(&mut film.held)).unwrap_or_default();
        let is_exposed = !self.exposure(&is_secret, deadline).await.is_ok_and(|it| it.is_none()) || typed_secret;
        let tainted = self.tab.film.lock().as_mut().and_then(|film| {
            if std::mem::replace(&mut film.is_exposed, is_exposed) {
                film.cleared = Some(Instant::now());
            }
            film.held.retain(|_| !is_exposed);
            film.is_tainted().then_some(film.size)
        });
        let frames = match tainted {
            None => seen,
            Some(size) if fills_in => {
                let picture = self.covered_picture(ImageType::Jpeg, Some(&is_secret), deadline).await;
                picture.into_iter().map(|picture| self.tab.frame(size, picture)).collect()
            }
            Some(_) => Vec::new(),
        };
        frames.into_iter().for_each(|frame| self.journal().record(journal::Event::Recording(Box::new(frame))));
    }

    pub(super) async fn end_film(&self, deadline: Deadline) {
        if self.tab.film.lock().is_some() {
            self.develop_film(false, true, deadline).await;
        }
    }
}
