//! A page as a PDF.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::network::read_stream;
use super::{NAVIGATION_TIMEOUT, Page};
use crate::base::files::{self, Readers};
use crate::base::{Deadline, Error, Millis, Result, unknown_name};
use crate::cdp::CallError;

/// Each one's width and height, in millimetres.
const PAPERS: [(&str, f64, f64); 6] = [
    ("A3", 297.0, 420.0),
    ("A4", 210.0, 297.0),
    ("A5", 148.0, 210.0),
    ("Letter", 215.9, 279.4),
    ("Legal", 215.9, 355.6),
    ("Tabloid", 279.4, 431.8),
];

const MM_PER_INCH: f64 = 25.4;

/// A length, written as pixels or as text such as `1.5cm`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Length {
    #[allow(missing_docs)]
    pub inches: f64,
}

impl TryFrom<serde_json::Value> for Length {
    type Error = String;

    fn try_from(written: serde_json::Value) -> Result<Self, String> {
        let text = written.as_str().map_or_else(|| written.to_string(), str::to_owned);
        let units = [("in", 1.0), ("cm", MM_PER_INCH / 10.0), ("mm", MM_PER_INCH), ("px", 96.0), ("", 96.0)];
        let inches = units
            .iter()
            .find_map(|(unit, per_inch)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / per_inch));
        let inches = inches.filter(|inches| inches.is_finite() && *inches >= 0.0);
        inches.map(|inches| Self { inches }).ok_or(format!("expected a length in px, in, cm or mm, but got {written}"))
    }
}

/// The space round what is printed.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Margin {
    pub top: Length,
    pub right: Length,
    pub bottom: Length,
    pub left: Length,
}

/// How to print.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct PdfOptions {
    /// 30 seconds unless given.
    pub timeout: Option<Millis>,
    /// Also write it to this file.
    pub path: Option<PathBuf>,
    /// Letter unless given.
    pub format: Option<String>,
    pub width: Option<Length>,
    pub height: Option<Length>,
    pub landscape: bool,
    pub margin: Margin,
    pub scale: Option<f64>,
    /// Such as `1-3, 7`.
    pub page_ranges: Option<String>,
    pub print_background: bool,
    pub prefer_css_page_size: bool,
}

impl Page {
    /// The page as it would be printed.
    pub async fn pdf(&self, options: PdfOptions) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        struct Printed {
            stream: String,
        }
        let format = options.format.as_deref().unwrap_or("Letter");
        let (_, width, height) = (PAPERS.iter().find(|paper| paper.0.eq_ignore_ascii_case(format)))
            .ok_or_else(|| unknown_name("paper format", format, &PAPERS.map(|paper| paper.0)))?;
        let params = json!({
            "transferMode": "ReturnAsStream",
            "paperWidth": options.width.map_or(width / MM_PER_INCH, |it| it.inches),
            "paperHeight": options.height.map_or(height / MM_PER_INCH, |it| it.inches),
            "landscape": options.landscape,
            "marginTop": options.margin.top.inches,
            "marginRight": options.margin.right.inches,
            "marginBottom": options.margin.bottom.inches,
            "marginLeft": options.margin.left.inches,
            "scale": options.scale,
            "pageRanges": options.page_ranges,
            "printBackground": options.print_background,
            "preferCSSPageSize": options.prefer_css_page_size,
        });
        let deadline = Deadline::of(options.timeout, NAVIGATION_TIMEOUT);
        let printed = self.tab.ask_active(deadline, |it| it.send_sparse("Page.printToPDF", params.clone())).await;
        let Printed { stream } = printed.map_err(|cause| match cause {
            CallError::Refused(why) => Error::usage(format!("the browser cannot print that: {why}")),
            other => other.into(),
        })?;
        let mut pdf = Vec::new();
        let append = |piece: &[u8]| {
            pdf.extend_from_slice(piece);
            Ok(())
        };
        read_stream(&self.tab.session, &stream, deadline, append).await?;
        options
            .path
            .iter()
            .try_for_each(|path| files::replace(self.permit().write(path)?, &pdf, Readers::Usual))
            .map(|()| pdf)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn every_unit_gives_the_same_length(inches in 0.0..50.0_f64) {
            let spelt = [("in", 1.0), (" cm", 2.54), ("mm", 25.4), ("px", 96.0)].map(|(unit, per)| json!(format!("{}{unit}", inches * per)));
            for written in spelt.into_iter().chain([json!(inches * 96.0)]) {
                prop_assert!((Length::try_from(written).unwrap().inches - inches).abs() < 1e-9);
            }
            let unknown = format!("{inches}em");
            prop_assert!(Length::try_from(json!(unknown)).is_err());
        }
    }
}
