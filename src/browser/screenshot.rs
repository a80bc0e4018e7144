//! Pictures of a page or an element.

use std::path::PathBuf;

use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams, Viewport,
};
use serde::Deserialize;

use super::network::decode_base64;
use super::{Locator, Page, Rect, WaitOptions};
use crate::base::files::{self, Readers};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};

/// A picture's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ImageType {
    Png,
    Jpeg,
}

/// How to take a picture of an element.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ImageOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// Also write the picture to this file.
    pub path: Option<PathBuf>,
    /// Taken from `path`, else PNG.
    pub r#type: Option<ImageType>,
    /// From 0 to 100, for JPEG.
    pub quality: Option<u8>,
}

/// How to take a picture of a page: as [`ImageOptions`], and which part.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct ScreenshotOptions {
    pub timeout: Option<Millis>,
    pub path: Option<PathBuf>,
    pub r#type: Option<ImageType>,
    pub quality: Option<u8>,
    /// The whole page, not just the viewport.
    pub full_page: bool,
    /// Just this part of the viewport, or of the page with `full_page`.
    pub clip: Option<Rect>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    css_content_size: Rect,
    css_visual_viewport: Scrolled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scrolled {
    page_x: f64,
    page_y: f64,
    client_width: f64,
    client_height: f64,
    /// The page's zoom factor, which is below 1 for a desktop layout on a mobile device.
    scale: f64,
}

#[derive(Deserialize)]
struct Captured {
    data: String,
}

/// A PNG of the viewport.
pub(crate) struct ScaledScreenshot {
    pub png: Vec<u8>,
    /// Image pixels per CSS pixel.
    pub scale: f64,
}

/// Returns the factor that scales a width and a height down to the size limit of an image, or 1 if they are within it.
pub(crate) type ComputeScale = fn(f64, f64) -> f64;

impl ScreenshotOptions {
    fn format(&self) -> Result<CaptureScreenshotFormat> {
        let extension =
            self.path.as_ref().and_then(|path| path.extension()).map(|it| it.to_string_lossy().to_lowercase());
        match (self.r#type, extension.as_deref(), self.quality) {
            (_, _, Some(101..)) => Err(Error::usage("quality goes from 0 to 100")),
            (Some(ImageType::Jpeg), ..) | (None, Some("jpg" | "jpeg"), _) => Ok(CaptureScreenshotFormat::Jpeg),
            (_, _, Some(_)) => Err(Error::usage("quality is for jpeg only")),
            (Some(ImageType::Png), ..) | (None, Some("png") | None, _) => Ok(CaptureScreenshotFormat::Png),
            (None, Some(other), _) => {
                Err(Error::usage(format!("cannot write a .{other} picture")).with_hint("use .png or .jpg"))
            }
        }
    }
}

impl Page {
    /// A picture of the page.
    pub async fn screenshot(&self, options: ScreenshotOptions) -> Result<Vec<u8>> {
        let deadline = WaitOptions { timeout: options.timeout }.deadline();
        let mut capture = CaptureScreenshotParams {
            format: Some(options.format()?),
            quality: options.quality.map(Into::into),
            optimize_for_speed: Some(true),
            ..Default::default()
        };
        if options.full_page || options.clip.is_some() {
            let layout: Layout = self.tab.session.send(GetLayoutMetricsParams {}).reply(deadline).await?;
            let seen = layout.css_visual_viewport;
            let Rect { mut x, mut y, width, height } = options.clip.unwrap_or(layout.css_content_size);
            if width <= 0.0 || height <= 0.0 {
                return Err(Error::usage("clip needs a width and a height above 0"));
            }
            let fits = x >= 0.0 && y >= 0.0 && x + width <= seen.client_width && y + height <= seen.client_height;
            capture.capture_beyond_viewport = Some(options.full_page || !fits);
            if !options.full_page {
                (x, y) = (x + seen.page_x, y + seen.page_y);
            }
            capture.clip = Some(Viewport { x, y, width: width.ceil(), height: height.ceil(), scale: 1.0 });
        }
        let picture = self.capture_screenshot(capture, deadline).await?;
        if let Some(path) = &options.path {
            files::replace(self.permit().write(path)?, &picture, Readers::Usual)?;
        }
        Ok(picture)
    }

    /// Captures the viewport, scaled down by the factor that `compute_scale` returns for its size in device pixels.
    pub(super) async fn capture_scaled_viewport(
        &self,
        compute_scale: ComputeScale,
        deadline: Deadline,
    ) -> Result<ScaledScreenshot> {
        let layout: Layout = self.tab.session.send(GetLayoutMetricsParams {}).reply(deadline).await?;
        let viewport = layout.css_visual_viewport;
        let capture = |factor: f64| {
            let clip = Viewport {
                x: viewport.page_x,
                y: viewport.page_y,
                width: viewport.client_width,
                height: viewport.client_height,
                scale: viewport.scale * factor,
            };
            let params = CaptureScreenshotParams {
                format: Some(CaptureScreenshotFormat::Png),
                clip: Some(clip),
                optimize_for_speed: Some(true),
                ..Default::default()
            };
            self.capture_screenshot(params, deadline)
        };
        // The layout metrics lack the device scale factor, so the size in device pixels is read from a first capture.
        let mut png = capture(1.0).await?;
        let (width, height) = read_png_size(&png)?;
        let factor = compute_scale(width, height);
        if factor < 1.0 {
            png = capture(factor).await?;
        }
        Ok(ScaledScreenshot { scale: read_png_size(&png)?.0 / viewport.client_width, png })
    }

    async fn capture_screenshot(&self, params: CaptureScreenshotParams, deadline: Deadline) -> Result<Vec<u8>> {
        decode_base64(&self.tab.ask_active::<Captured>(deadline, |session| session.send(params.clone())).await?.data)
    }
}

/// Reads the width and the height from the IHDR chunk, which is at a fixed offset.
fn read_png_size(png: &[u8]) -> Result<(f64, f64)> {
    match png.as_chunks::<4>().0 {
        [_, _, _, _, width, height, ..] => Ok((u32::from_be_bytes(*width).into(), u32::from_be_bytes(*height).into())),
        _ => Err(Error::browser_lost("the browser returned a truncated PNG")),
    }
}

impl Locator {
    /// A picture of the element.
    pub async fn screenshot(&self, ImageOptions { timeout, path, r#type, quality }: ImageOptions) -> Result<Vec<u8>> {
        let wait = WaitOptions { timeout };
        self.scroll_into_view(wait).await?;
        let clip = self.measure(wait.deadline()).await?;
        let clip = clip
            .ok_or_else(|| self.page.about(&self.query, Error::new(ErrorKind::Timeout, "the element has no size")))?;
        self.page
            .screenshot(ScreenshotOptions { timeout, path, r#type, quality, full_page: false, clip: Some(clip) })
            .await
    }
}
