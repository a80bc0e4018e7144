//! A locator's actions with the mouse.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ask::Found;
use super::gesture::{Armed, Conclusion, Verdict};
use super::input::Input;
use super::relay::{Plan, Report};
use super::world::Setback;
use super::{ACTION_TIMEOUT, ActionOptions, DialogAnswer, Locator, Modifier, MouseButton, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Millis, Result};
use crate::cdp::Call;

/// How long an element that moved from under its press gets to be ready for the release.
const AFTER_PRESS: std::time::Duration = std::time::Duration::from_secs(1);

/// A place, in CSS pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// How to click.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ClickOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// The answer to a `confirm` or `prompt`.
    pub dialog: Option<DialogAnswer>,
    /// The left one unless given.
    pub button: MouseButton,
    /// 2 for a double click.
    pub click_count: Option<NonZeroU8>,
    /// Keys to hold.
    pub modifiers: Vec<Modifier>,
    /// Where to aim, from the element's top left corner.
    pub position: Option<Point>,
    /// Press at the element's place even if it is covered or disabled.
    pub force: bool,
}

impl From<ActionOptions> for ClickOptions {
    fn from(ActionOptions { timeout, dialog }: ActionOptions) -> Self {
        Self { timeout, dialog, ..Self::default() }
    }
}

impl ClickOptions {
    pub(super) fn action(&self) -> ActionOptions {
        ActionOptions { timeout: self.timeout, dialog: self.dialog }
    }

    fn aim(&self, purpose: &str) -> Value {
        json!({ "purpose": purpose, "position": self.position, "force": self.force, "attempt": 0 })
    }

    fn aim_press(&self, checked: Option<bool>) -> Value {
        let mut request = self.aim("press");
        request["checked"] = checked.into();
        request
    }
}

/// Where the mouse should go: in the element's own frame, and in the page.
pub(super) struct Aim {
    pub local: Found<Point>,
    pub point: Point,
}

impl Locator {
    /// Clicks, once the element is visible, enabled, still and uncovered.
    pub async fn click(&self, options: ClickOptions) -> Result<()> {
        self.run_step("click", None, self.click_with(None, &options, None)).await
    }

    /// Double-clicks.
    pub async fn dblclick(&self, options: ClickOptions) -> Result<()> {
        self.run_step("dblclick", None, self.click(ClickOptions { click_count: NonZeroU8::new(2), ..options })).await
    }

    /// Makes sure that a checkbox, radio button or switch is in this state.
    pub async fn set_checked(&self, checked: bool, options: ClickOptions) -> Result<()> {
        let method = if checked { "check" } else { "uncheck" };
        self.run_step(method, None, self.click_with(Some(checked), &options, None)).await
    }

    /// Moves the mouse onto the element.
    pub async fn hover(&self, options: ClickOptions) -> Result<()> {
        self.run_step("hover", None, self.page.act(options.action(), |deadline| self.rest_pointer(&options, deadline)))
            .await
    }

    async fn rest_pointer(&self, options: &ClickOptions, deadline: Deadline) -> Result<()> {
        let mut request = options.aim("hover");
        loop {
            let Some(Aim { local, point }) = self.aim(&mut request, deadline).await? else { return Ok(()) };
            let input = self.page.keyboard().holding(&options.modifiers, || vec![self.page.mouse().move_event(point)]);
            self.page.delivered(self.page.dispatch(input), deadline).await?;
            let steps = &self.query.steps()[local.depth..];
            let check = local.world.start("under_pointer", steps, &json!(local.value), Default::default());
            match local.world.finish(check, deadline.at_least(REPLY_GRACE)).await {
                Ok(true) | Err(Setback::Left) => return Ok(()),
                Ok(false) => {
                    self.before_retry(Error::new(ErrorKind::Timeout, "the element kept moving away"), deadline).await?
                }
                Err(other) => return Err(other.into()),
            }
            next_attempt(&mut request);
        }
    }

    pub(super) async fn click_with(
        &self,
        checked: Option<bool>,
        options: &ClickOptions,
        handed_back: Option<Report>,
    ) -> Result<()> {
        self.page.mouse().check_paste(options.button)?;
        let click = |mut deadline| async move {
            let first = self
                .page
                .first_try(&self.query, || self.plan_click(checked, options), handed_back, &mut deadline)
                .await?;
            let input = |point| self.page.dispatch(self.clicks(point, options));
            self.press_with(options.aim_press(checked), deadline, input, first).await
        };
        self.page.act(options.action(), click).await
    }

    fn clicks(&self, point: Point, options: &ClickOptions) -> Vec<Input> {
        let count = options.click_count.map_or(1, NonZeroU8::get);
        self.page
            .keyboard()
            .holding(&options.modifiers, || self.page.mouse().clicks(point, options.button, count, true))
    }

    pub(super) fn plan_click(&self, checked: Option<bool>, options: &ClickOptions) -> Option<Plan> {
        let plan = Plan::ask(
            &self.query,
            "aim",
            &options.aim_press(checked),
            options.timeout.map_or(ACTION_TIMEOUT, |it| it.0),
        )?;
        Some(plan.then(&self.clicks(self.page.mouse().position(), options)))
    }

    /// Aims and sends `input`, again and again while the guard has to cancel it. `first` is of a try that has been made.
    pub(super) async fn press_with(
        &self,
        mut request: Value,
        deadline: Deadline,
        input: impl Fn(Point) -> Vec<Call>,
        mut first: Option<Conclusion>,
    ) -> Result<()> {
        loop {
            let conclusion = match first.take() {
                Some(conclusion) => conclusion,
                None => {
                    let Some(Aim { local, point }) = self.aim_to_press(&mut request, deadline).await? else {
                        return Ok(());
                    };
                    self.page.send_guarded(local, deadline, || input(point)).await?
                }
            };
            match conclusion {
                Conclusion { verdict: Verdict::Landed, .. } => return Ok(()),
                Conclusion { verdict: Verdict::Slipped, landed: 1, .. } => request["release_only"] = true.into(),
                Conclusion { landed: 0, .. } => {}
                _ => {
                    return Err(Error::new(
                        ErrorKind::Stale,
                        "the first click landed, but the page changed before the next",
                    )
                    .with_note(self.page.tab.quote(&conclusion.obstacle)));
                }
            }
            self.before_retry(self.obstacle(&conclusion), deadline).await?;
            next_attempt(&mut request);
        }
    }

    async fn aim_to_press(&self, request: &mut Value, deadline: Deadline) -> Result<Option<Aim>> {
        if request["release_only"] != true {
            return self.aim(request, deadline).await;
        }
        // An element that is gone soon after its press has acted on that alone.
        self.aim(request, deadline.at_most(AFTER_PRESS)).await.or_else(|error| match error.kind() {
            ErrorKind::NotFound => Ok(None),
            _ => Err(error),
        })
    }

    /// Waits for a point at which the mouse reaches the element through every frame round it.
    /// Gives nothing if the element is in the wanted state already.
    pub(super) async fn aim(&self, request: &mut Value, deadline: Deadline) -> Result<Option<Aim>> {
        loop {
            let Found { value, world, depth, first_verdict } =
                self.page.ask(&self.query, "aim", request.clone(), deadline).await?;
            let Some(value) = value else { return Ok(None) };
            let mut armed = Armed(vec![world.clone()], "disarm");
            // Even a forced press needs its frame scrolled into view, which a first, checked try sees to.
            let check = request["force"] != true || request["attempt"] == 0;
            let obstacle = match self
                .page
                .lift(&world, vec![value], check, deadline)
                .await
                .map(|points| points.first().copied())
            {
                Ok(Some(point)) => {
                    armed.0.clear();
                    return Ok(Some(Aim { local: Found { value, world, depth, first_verdict }, point }));
                }
                Err(Setback::Failed(error)) => return Err(error),
                Err(other) => other.into(),
                Ok(None) => Setback::Left.into(),
            };
            drop(armed);
            self.before_retry(obstacle, deadline).await?;
            next_attempt(request);
        }
    }
}

fn next_attempt(request: &mut Value) {
    request["attempt"] = (request["attempt"].as_u64().unwrap_or_default() + 1).into();
}
