//! The one locator, and its readers. Its actions are in `clicking`, `dragging` and `editing`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Page, Point, Query, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};

/// Elements of a page, looked up afresh by every call.
#[derive(Clone)]
pub struct Locator {
    pub(super) page: Page,
    pub(super) query: Query,
    /// A verb picked the element itself, so it may type a secret in fewer places.
    pub(super) chosen_by_verb: bool,
}

/// A rectangle, in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Locator {
    /// What it looks for.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Where it looks.
    pub fn page(&self) -> &Page {
        &self.page
    }

    pub(crate) fn chosen_by_verb(self) -> Self {
        Self { chosen_by_verb: true, ..self }
    }

    /// Runs one of the page helper's operations on the matches.
    pub(crate) async fn read<T: DeserializeOwned>(
        &self,
        operation: &str,
        params: Value,
        options: WaitOptions,
    ) -> Result<T> {
        Ok(self.page.ask(&self.query, operation, params, options.deadline()).await?.value)
    }

    /// How many elements match now.
    pub async fn count(&self, options: WaitOptions) -> Result<usize> {
        self.read("count", Value::Null, options).await
    }

    /// A locator for each match there is now.
    pub async fn all(&self, options: WaitOptions) -> Result<Vec<Locator>> {
        (1..=self.count(options).await?).map(|nth| Ok(self.page.find(self.query.nth(nth as i64)?))).collect()
    }

    /// The element's `textContent`.
    pub async fn text_content(&self, options: WaitOptions) -> Result<String> {
        self.read("text_content", Value::Null, options).await
    }

    /// The element's text as it is shown.
    pub async fn inner_text(&self, options: WaitOptions) -> Result<String> {
        self.read("inner_text", Value::Null, options).await
    }

    /// The HTML inside the element.
    pub async fn inner_html(&self, options: WaitOptions) -> Result<String> {
        self.read("inner_html", Value::Null, options).await
    }

    /// A field's current value.
    pub async fn input_value(&self, options: WaitOptions) -> Result<String> {
        self.read("input_value", Value::Null, options).await
    }

    /// An attribute as written.
    pub async fn get_attribute(&self, name: &str, options: WaitOptions) -> Result<Option<String>> {
        self.read("attribute", name.into(), options).await
    }

    /// Whether the element is there and visible now.
    pub async fn is_visible(&self, options: WaitOptions) -> Result<bool> {
        Ok(self.state_now("visible", options).await?.unwrap_or_default())
    }

    /// Whether the element is enabled now.
    pub async fn is_enabled(&self, options: WaitOptions) -> Result<bool> {
        self.state_now("enabled", options).await?.ok_or_else(|| self.missing())
    }

    /// Whether the element is checked now.
    pub async fn is_checked(&self, options: WaitOptions) -> Result<bool> {
        self.state_now("checked", options).await?.ok_or_else(|| self.missing())
    }

    async fn state_now(&self, state: &str, options: WaitOptions) -> Result<Option<bool>> {
        self.read("holds", json!({ "is": state }), options).await
    }

    fn missing(&self) -> Error {
        let error = Error::new(ErrorKind::NotFound, "nothing matched");
        self.page.about(&self.query, error).with_hint("this call does not wait; expect(...) does")
    }

    /// The element's box in the page's viewport, if it is visible.
    pub async fn bounding_box(&self, options: WaitOptions) -> Result<Option<Rect>> {
        self.measure(options.deadline()).await
    }

    pub(super) async fn measure(&self, deadline: Deadline) -> Result<Option<Rect>> {
        let corners = self.page.ask::<Vec<Point>>(&self.query, "corners", Value::Null, deadline).await?;
        let corners = self.page.lift(&corners.world, corners.value, false, deadline).await?;
        let span = |along: fn(&Point) -> f64| {
            let (least, most) =
                (corners.iter().map(along).reduce(f64::min)?, corners.iter().map(along).reduce(f64::max)?);
            Some((least, most - least))
        };
        Ok(span(|point| point.x).zip(span(|point| point.y)).map(|((x, width), (y, height))| Rect {
            x,
            y,
            width,
            height,
        }))
    }

    /// Scrolls until the element is in view.
    pub async fn scroll_into_view(&self, options: WaitOptions) -> Result<()> {
        self.read("scroll_into_view", Value::Null, options).await
    }

    /// Scrolls the element's own content, from 0 (the top) to 100 (the bottom).
    pub async fn scroll_to(&self, percent: f64, options: WaitOptions) -> Result<()> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(Error::usage(format!("scroll_to takes a percentage from 0 to 100, not {percent}")));
        }
        self.read("scroll_to", percent.into(), options).await
    }

    /// Outlines every match for two seconds.
    pub async fn highlight(&self, options: WaitOptions) -> Result<()> {
        self.read("highlight", Value::Null, options).await
    }
}
