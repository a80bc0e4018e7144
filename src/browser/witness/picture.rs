//! Pictures in which some of the page's text is covered, and where the controls are in them.

use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Deadline, Error, ErrorKind, Millis, Result};
use crate::browser::gesture::Armed;
use crate::browser::query::Step;
use crate::browser::screenshot::{ComputeScale, ScaledScreenshot};
use crate::browser::selector::parse_ref;
use crate::browser::world::{Setback, World};
use crate::browser::{ImageType, NAVIGATION_TIMEOUT, Outline, Page, Point, ScreenshotOptions};

const JPEG_QUALITY: u8 = 70;

/// Whether a text must not be seen.
pub(crate) type IsPrivate<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// Where a control is in the viewport.
#[derive(Debug, Serialize)]
pub(crate) struct Place {
    pub r#ref: String,
    pub role: String,
    pub name: String,
    pub editable: bool,
    pub focused: bool,
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// What there is to cover.
pub(super) struct Exposure {
    /// Each document that answered, the main one first, and which of its texts are private.
    documents: Vec<(World, Vec<usize>)>,
    /// Whether a frame did not answer, and so may show anything.
    has_unread_frames: bool,
}

impl Exposure {
    pub fn is_none(&self) -> bool {
        !self.has_unread_frames && self.documents.iter().all(|(_, places)| places.is_empty())
    }
}

impl World {
    pub(super) async fn witness<T: serde::de::DeserializeOwned>(
        &self,
        operation: &str,
        steps: &[Step],
        params: Value,
        deadline: Deadline,
    ) -> Result<T, Setback> {
        self.search(operation, steps, &params, Duration::ZERO, deadline).await
    }
}

impl Page {
    pub(super) async fn exposure(&self, is_private: IsPrivate<'_>, deadline: Deadline) -> Result<Exposure> {
        let (frames, briefly) =
            (self.tab.state.borrow().frames.children().count(), deadline.at_most(deadline.remaining() / 2));
        let read = async |world: World| {
            // A count brings the closed shadow roots to light.
            let nothing = [Step::Css { selector: ":not(*)".into() }];
            world.witness::<u64>("count", &nothing, Value::Null, briefly).await.ok();
            let texts: Vec<String> = world.witness("list_texts", &[], Value::Null, briefly).await.ok()?;
            let places: Vec<_> = (0..texts.len()).filter(|&at| is_private(&texts[at])).collect();
            drop(world.start("note_private", &[], &json!(places), Duration::ZERO));
            Some((world, places))
        };
        let worlds = self.worlds_except(None, briefly).await;
        let documents: Vec<_> = join_all(worlds.into_iter().map(read)).await.into_iter().flatten().collect();
        match documents.first().is_some_and(|(world, _)| world.frame == self.tab.id) {
            true => Ok(Exposure { has_unread_frames: documents.len() <= frames, documents }),
            false => Err(Error::new(ErrorKind::Timeout, "the page did not say what it shows")),
        }
    }

    /// A screenshot for somebody else's eyes, with whatever shows a secret blacked out.
    pub async fn screenshot_without_secrets(&self, options: ScreenshotOptions) -> Result<Vec<u8>> {
        let (deadline, has_secrets) = (Deadline::of(options.timeout, NAVIGATION_TIMEOUT), !self.secrets().is_empty());
        let is_secret = |text: &str| self.secrets().contains_secret(text);
        self.covered_screenshot(options, has_secrets.then_some(&is_secret), deadline).await
    }

    /// A picture of the viewport. There is none if what is private cannot be found and covered.
    pub(crate) async fn covered_picture(
        &self,
        format: ImageType,
        is_private: Option<IsPrivate<'_>>,
        deadline: Deadline,
    ) -> Result<Vec<u8>> {
        let quality = (format == ImageType::Jpeg).then_some(JPEG_QUALITY);
        let options = ScreenshotOptions { r#type: Some(format), quality, ..ScreenshotOptions::default() };
        self.covered_screenshot(options, is_private, deadline).await
    }

    /// Like [`Page::covered_picture`], as a PNG that is scaled down by `compute_scale`.
    pub(crate) async fn capture_masked_viewport(
        &self,
        compute_scale: ComputeScale,
        is_private: Option<IsPrivate<'_>>,
        deadline: Deadline,
    ) -> Result<ScaledScreenshot> {
        self.capture_with_mask(self.capture_scaled_viewport(compute_scale, deadline), is_private, deadline).await
    }

    async fn covered_screenshot(
        &self,
        options: ScreenshotOptions,
        is_private: Option<IsPrivate<'_>>,
        deadline: Deadline,
    ) -> Result<Vec<u8>> {
        let capture = async {
            self.screenshot(ScreenshotOptions { timeout: Some(Millis(deadline.remaining())), ..options }).await
        };
        self.capture_with_mask(capture, is_private, deadline).await
    }

    /// Runs `capture` while the text that matches `is_private` is masked.
    async fn capture_with_mask<T>(
        &self,
        capture: impl Future<Output = Result<T>>,
        is_private: Option<IsPrivate<'_>>,
        deadline: Deadline,
    ) -> Result<T> {
        let mut covered = Armed(Vec::new(), "uncover");
        if let Some(is_private) = is_private {
            let Exposure { documents, has_unread_frames: mut frames } = self.exposure(is_private, deadline).await?;
            // The main document comes last, and covers every frame if one has not drawn its own cover in time.
            for (world, places) in documents.into_iter().rev() {
                let is_main = world.frame == self.tab.id;
                if !places.is_empty() || (frames && is_main) {
                    covered.0.push(world.clone());
                    let request = json!({ "places": places, "frames": frames && is_main });
                    frames |= !world.witness::<bool>("cover", &[], request, deadline).await?;
                }
            }
        }
        let picture = capture.await?;
        match covered.0.iter().all(World::is_current) {
            true => Ok(picture),
            false => Err(Setback::Left.into()),
        }
    }

    /// Where those of an outline's controls are that are in view.
    pub(crate) async fn places(&self, outline: &Outline, deadline: Deadline) -> Vec<Place> {
        #[derive(Deserialize)]
        struct Placed {
            number: u64,
            corners: [Point; 2],
            focused: bool,
        }
        let mut places = Vec::new();
        for (world, own_frame) in &outline.frames {
            let controls = outline.controls.iter().filter_map(|control| match parse_ref(&control.r#ref)? {
                Step::Ref { frame, number } if frame == *own_frame => Some((number, control)),
                _ => None,
            });
            let controls: std::collections::BTreeMap<_, _> = controls.collect();
            let numbers = controls.keys().copied().collect();
            let placed: Vec<Placed> = world.witness("place_controls", &[], numbers, deadline).await.unwrap_or_default();
            let corners = placed.iter().flat_map(|it| it.corners).collect();
            let corners = self.lift(world, corners, false, deadline).await.unwrap_or_default();
            for (Placed { number, focused, .. }, corners) in placed.into_iter().zip(corners.as_chunks::<2>().0) {
                places.extend(controls.get(&number).map(|control| Place {
                    r#ref: control.r#ref.clone(),
                    role: control.role.clone(),
                    name: control.name.clone(),
                    editable: control.editable,
                    focused,
                    left: corners[0].x,
                    top: corners[0].y,
                    right: corners[1].x,
                    bottom: corners[1].y,
                }));
            }
        }
        places
    }
}
