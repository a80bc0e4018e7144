//! Dragging one element onto another.

use chromiumoxide::cdp::browser_protocol::input::{CancelDraggingParams, SetInterceptDragsParams};
use serde_json::{Value, json};

use super::clicking::Aim;
use super::gesture::{Armed, Verdict};
use super::{ActionOptions, Locator, MouseButton, Point, REPLY_GRACE};
use crate::base::{Deadline, Error, ErrorKind, Result};

/// Far enough for the browser, and for libraries, to take a press for a drag.
const LIFT_OFF: f64 = 12.0;

/// Sortable lists need to see the pointer on its way.
const MOVES: u16 = 4;

/// Some look where the pointer is from a timer, and must find it at rest on the target.
const DWELL: std::time::Duration = std::time::Duration::from_millis(120);

const GRABS: usize = 3;

/// What came of a press and a first move.
#[derive(serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Start {
    Html,
    /// The page follows the mouse itself, if anything does.
    Mouse,
    /// An HTML drag should have begun, and has not.
    Lost,
}

impl Locator {
    /// Drags the element onto another, with the mouse or HTML drag and drop.
    pub async fn drag_to(&self, target: &Locator, options: ActionOptions) -> Result<()> {
        if target.page != self.page {
            return Err(Error::usage("drag_to needs both locators to be of one page"));
        }
        let (tab, mouse) = (&self.page.tab, self.page.mouse());
        let dragging = |deadline| async move {
            // Once the button is down, the dragged element may be what covers the target.
            target.aim(&mut json!({ "purpose": "hover", "attempt": 0 }), deadline).await?;
            tab.state.send_modify(|state| state.drag = None);
            tab.session.send(SetInterceptDragsParams::new(true)).done(deadline).await?;
            let outcome = self.carry(target, deadline).await;
            if outcome.is_err() {
                tab.session.notify(CancelDraggingParams {});
                drop(mouse.send_release_all());
            }
            tab.session.notify(SetInterceptDragsParams::new(false));
            outcome
        };
        self.run_step("drag_to", None, self.page.act(options, dragging)).await
    }

    /// Presses the element and moves a little, until the page's own drag or the browser's has begun.
    async fn lift_off(&self, deadline: Deadline) -> Result<()> {
        let (page, mouse) = (&self.page, self.page.mouse());
        page.delivered(mouse.send_release_all(), deadline).await?;
        let grab = |point| page.dispatch([mouse.move_event(point), mouse.button(MouseButton::Left, true, 1, true)]);
        for _ in 0..GRABS {
            let source = page.ask::<()>(&self.query, "watch_drag", Value::Null, deadline).await?.world;
            self.press_with(json!({ "purpose": "press", "attempt": 0 }), deadline, grab, None).await?;
            let start = mouse.position();
            let aside = |distance| Point { x: start.x + distance, y: start.y + distance };
            for point in [aside(LIFT_OFF / 3.0), aside(LIFT_OFF)] {
                page.delivered(page.dispatch([mouse.move_event(point)]), deadline).await?;
            }
            page.catch_up(deadline).await?;
            match source.call("drag_start", &Value::Null, deadline.at_least(REPLY_GRACE)).await {
                // Any move of a real pointer over the window makes the browser forget the press.
                Ok(Start::Lost) => continue,
                Ok(Start::Html)
                    if !page.tab.wait_until(Deadline::after(REPLY_GRACE), |it| it.drag.is_some()).await? =>
                {
                    break;
                }
                _ => return Ok(()),
            }
        }
        Err(Error::new(ErrorKind::Rejected, format!("the browser did not begin to drag {}", self.query)))
    }

    async fn carry(&self, target: &Locator, deadline: Deadline) -> Result<()> {
        let (page, mouse) = (&self.page, self.page.mouse());
        self.lift_off(deadline).await?;
        let request = &mut json!({ "purpose": "drop", "force": true, "attempt": 0 });
        let Some(Aim { local, point }) = target.aim(request, deadline).await? else { return Ok(()) };
        let _armed = Armed(vec![local.world.clone()], "disarm");
        let dragged = || page.tab.state.borrow().drag.clone();
        if dragged().is_none() {
            mouse.glide(point, MOVES, deadline).await?;
        }
        let Some(data) = dragged() else {
            tokio::time::sleep(DWELL).await;
            page.delivered(mouse.send_release_all(), deadline).await?;
            return page.catch_up(deadline).await;
        };
        let drag_event = |kind: &str| {
            page.tab
                .session
                .send_raw("Input.dispatchDragEvent", &json!({ "type": kind, "x": point.x, "y": point.y, "data": data }))
        };
        for kind in ["dragEnter", "dragOver"] {
            page.delivered(vec![drag_event(kind)], deadline).await?;
        }
        let dropped = page.send_guarded(local, deadline, || vec![drag_event("drop")]).await?;
        mouse.let_go_at(point);
        match dropped.verdict {
            Verdict::Landed => Ok(()),
            Verdict::Unseen => {
                Err(Error::new(ErrorKind::Rejected, format!("{} did not accept the drop", target.query)))
            }
            _ => Err(Error::new(ErrorKind::Stale, "the drop missed its target and was cancelled")
                .with_note(page.tab.quote(&dropped.obstacle))),
        }
    }
}
