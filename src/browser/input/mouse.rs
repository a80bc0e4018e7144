//! The raw mouse.

use std::num::{NonZeroU8, NonZeroU16};

use chromiumoxide::cdp::browser_protocol::input::{self, DispatchMouseEventParams, DispatchMouseEventType};
use serde::Deserialize;

use super::Input;
use crate::base::{Deadline, Millis, Result};
use crate::browser::{ActionOptions, DialogAnswer, Page, Point};
use crate::cdp::Call;

/// The pen pressure by which the page's guard knows a press that it must check.
const GUARD_SIGNATURE: f64 = 1.0 / 1024.0;

/// A button of the mouse.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum MouseButton {
    #[default]
    Left,
    Right,
    Middle,
}

impl MouseButton {
    const ALL: [Self; 3] = [Self::Left, Self::Right, Self::Middle];

    fn bit(self) -> i64 {
        1 << self as u8
    }

    fn on_wire(self) -> input::MouseButton {
        match self {
            Self::Left => input::MouseButton::Left,
            Self::Right => input::MouseButton::Right,
            Self::Middle => input::MouseButton::Middle,
        }
    }
}

/// Which button to press, and how.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct ButtonOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// The answer to a `confirm` or `prompt`.
    pub dialog: Option<DialogAnswer>,
    /// The left one unless given.
    pub button: MouseButton,
    /// 2 for a double click.
    pub click_count: Option<NonZeroU8>,
}

/// How to move.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct MoveOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// The answer to a `confirm` or `prompt`.
    pub dialog: Option<DialogAnswer>,
    /// How many moves make up the way.
    pub steps: Option<NonZeroU16>,
}

/// The raw mouse, in the viewport's CSS pixels. Nothing checks what is under it.
#[derive(Clone, Copy)]
pub struct Mouse<'a>(pub(in crate::browser) &'a Page);

impl Mouse<'_> {
    /// Moves to a point and clicks there.
    pub async fn click(self, point: Point, options: ButtonOptions) -> Result<()> {
        self.use_button(options, |count| self.clicks(point, options.button, count, false)).await
    }

    /// Presses a button.
    pub async fn down(self, options: ButtonOptions) -> Result<()> {
        self.use_button(options, |count| vec![self.button(options.button, true, count, false)]).await
    }

    /// Releases a button.
    pub async fn up(self, options: ButtonOptions) -> Result<()> {
        self.use_button(options, |count| vec![self.button(options.button, false, count, false)]).await
    }

    async fn use_button(self, options: ButtonOptions, input: impl FnOnce(u8) -> Vec<Input>) -> Result<()> {
        let ButtonOptions { timeout, dialog, click_count, button } = options;
        self.check_paste(button)?;
        self.0
            .send_input(ActionOptions { timeout, dialog }, || {
                self.0.dispatch(input(click_count.map_or(1, NonZeroU8::get)))
            })
            .await
    }

    /// On Linux the middle button pastes what was last selected, in any context.
    pub(in crate::browser) fn check_paste(self, button: MouseButton) -> Result<()> {
        let why = |error: crate::base::Error| {
            error.with_note("the middle button pastes; to open a link in a tab, hold ControlOrMeta")
        };
        if button == MouseButton::Middle { self.0.permit().clipboard().map_err(why) } else { Ok(()) }
    }

    /// Moves to a point.
    pub async fn move_to(self, point: Point, MoveOptions { timeout, dialog, steps }: MoveOptions) -> Result<()> {
        let steps = steps.map_or(1, NonZeroU16::get);
        self.0.act(ActionOptions { timeout, dialog }, |deadline| self.glide(point, steps, deadline)).await
    }

    /// Turns the wheel.
    pub async fn wheel(self, delta_x: f64, delta_y: f64) -> Result<()> {
        let turn = DispatchMouseEventParams {
            delta_x: Some(delta_x),
            delta_y: Some(delta_y),
            ..self.event(DispatchMouseEventType::MouseWheel)
        };
        self.0.send_input(ActionOptions::default(), || vec![self.0.tab.session.send(turn)]).await
    }

    pub(in crate::browser) fn position(self) -> Point {
        self.0.tab.input.lock().position
    }

    /// Each move is awaited, because the browser merges moves that come together.
    pub(in crate::browser) async fn glide(self, to: Point, steps: u16, deadline: Deadline) -> Result<()> {
        let from = self.position();
        for step in 1..=steps {
            let part = f64::from(step) / f64::from(steps);
            let point = Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
            self.0.delivered(self.0.dispatch([self.move_event(point)]), deadline).await?;
        }
        Ok(())
    }

    pub(in crate::browser) fn clicks(self, point: Point, button: MouseButton, count: u8, guarded: bool) -> Vec<Input> {
        let clicks = (1..=count).flat_map(|nth| [true, false].map(|down| self.button(button, down, nth, guarded)));
        [self.move_event(point)].into_iter().chain(clicks).collect()
    }

    pub(in crate::browser) fn move_event(self, point: Point) -> Input {
        self.0.tab.input.lock().position = point;
        let button = self.held().next().map_or(input::MouseButton::None, MouseButton::on_wire);
        Input::Mouse(DispatchMouseEventParams {
            button: Some(button),
            ..self.event(DispatchMouseEventType::MouseMoved)
        })
    }

    pub(in crate::browser) fn button(self, button: MouseButton, down: bool, nth: u8, guarded: bool) -> Input {
        {
            let held = &mut self.0.tab.input.lock().buttons;
            *held = if down { *held | button.bit() } else { *held & !button.bit() };
        }
        let kind = if down { DispatchMouseEventType::MousePressed } else { DispatchMouseEventType::MouseReleased };
        Input::Mouse(DispatchMouseEventParams {
            button: Some(button.on_wire()),
            click_count: Some(nth.into()),
            tangential_pressure: (guarded && down).then_some(GUARD_SIGNATURE),
            ..self.event(kind)
        })
    }

    pub(in crate::browser) fn send_release_all(self) -> Vec<Call> {
        self.0.dispatch(self.held().map(|button| self.button(button, false, 1, false)))
    }

    /// Notes where a drop or the relay has left the pointer, with no button held.
    pub(in crate::browser) fn let_go_at(self, point: Point) {
        let mut input = self.0.tab.input.lock();
        (input.position, input.buttons) = (point, 0);
    }

    fn held(self) -> impl Iterator<Item = MouseButton> {
        let buttons = self.0.tab.input.lock().buttons;
        MouseButton::ALL.into_iter().filter(move |button| buttons & button.bit() != 0)
    }

    fn event(self, kind: DispatchMouseEventType) -> DispatchMouseEventParams {
        let input = self.0.tab.input.lock();
        DispatchMouseEventParams {
            modifiers: Some(input.modifiers),
            buttons: Some(input.buttons),
            force: (input.buttons != 0).then_some(0.5),
            ..DispatchMouseEventParams::new(kind, input.position.x, input.position.y)
        }
    }
}
