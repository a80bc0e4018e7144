//! The relay: `relay.js` in a hidden target of a far browser, where an action's three round trips are short.

mod plan;
mod report;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, RunIfWaitingForDebuggerParams};
use serde::Deserialize;
use serde_json::json;

pub(super) use self::plan::Plan;
pub(super) use self::report::Report;
use super::gesture::{Armed, Conclusion};
use super::instance::Instance;
use super::tab::Role;
use super::world::{self, Evaluated};
use super::{Page, REPLY_GRACE, scripts, shadow};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::{Call, CallError, Event, Listener, Session, parse_json};

/// From this round trip on, the trips that the relay saves outweigh its own cost.
const FAR: Duration = Duration::from_millis(3);

const START_PATIENCE: Duration = Duration::from_secs(10);

/// When to use the relay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RelayUse {
    /// If the browser is far, and allows it.
    #[default]
    Auto,
    /// Always. It is an error if the browser refuses.
    On,
    /// Never.
    Off,
}

pub(super) struct Relay {
    session: Session,
    object: String,
    runs: AtomicU64,
    health: Arc<Health>,
}

#[derive(Default)]
struct Health {
    is_lost: AtomicBool,
}

impl Listener for Health {
    fn on_event(self: Arc<Self>, session: &Session, event: &Event<'_>) {
        if matches!(event.method, "Inspector.targetCrashed" | "Inspector.detached") {
            self.is_lost.store(true, Ordering::Relaxed);
            session.end(Error::new(ErrorKind::Closed, "the relay in the browser was lost"));
        }
    }

    fn on_disconnect(&self, _: &Error) {}
}

impl Instance {
    /// The relay, if this browser is to have one. The first call decides.
    pub async fn relay(&self) -> Result<Option<&Relay>> {
        let start = || async {
            match self.settings.relay {
                RelayUse::On => Relay::start(self).await.map(Some),
                RelayUse::Auto if self.process.is_none() && self.is_far().await => {
                    Ok(Relay::start(self).await.inspect_err(|why| tracing::debug!("there is no relay: {why}")).ok())
                }
                _ => Ok(None),
            }
        };
        Ok(self.relay.get_or_try_init(start).await?.as_ref().filter(|it| !it.health.is_lost.load(Ordering::Relaxed)))
    }

    /// A busy machine is slow now and then, and a distance always.
    async fn is_far(&self) -> bool {
        for _ in 0..3 {
            let start = Instant::now();
            if self.session.send(GetVersionParams {}).done(Deadline::after(START_PATIENCE)).await.is_err()
                || start.elapsed() < FAR
            {
                return false;
            }
        }
        true
    }
}

impl Relay {
    async fn start(browser: &Instance) -> Result<Self> {
        let (deadline, health) = (Deadline::after(START_PATIENCE), Arc::new(Health::default()));
        let (target, session) = browser.open_hidden(deadline).await?;
        let session = browser.session.connection().session(&session, Arc::<Health>::downgrade(&health));
        session.notify(RunIfWaitingForDebuggerParams {});
        let exposing = json!({ "targetId": target, "bindingName": "moonhandWire" });
        browser.session.send_raw("Target.exposeDevToolsProtocol", &exposing).done(deadline).await?;
        let shared = json!({ "world": world::NAME, "helper": *scripts::HELPER, "call": world::CALL, "census": shadow::TOPS_OF_SHADOW_TREES });
        let source = format!("{}\nstartRelay({})", *scripts::RELAY, json!(shared.to_string()));
        let Evaluated { result, exception } = session.send(EvaluateParams::new(source)).reply(deadline).await?;
        let failed = || {
            Error::new(
                ErrorKind::Javascript,
                format!("the relay did not start: {}", result.description.clone().unwrap_or_default()),
            )
        };
        let object = result.id.clone().filter(|_| exception.is_none()).ok_or_else(failed)?;
        Ok(Self { session, object, runs: 0.into(), health })
    }

    fn call(&self, method: &str, arguments: impl serde::Serialize) -> Call {
        let function = format!("function(json){{return this.{method}(json)}}");
        world::invoke(&self.session, Some(&self.object), &function, arguments, true)
    }
}

/// Steps that have gone to the relay together. Dropping it stops those that have not begun.
pub(super) struct Run<'a> {
    page: &'a Page,
    relay: &'a Relay,
    number: u64,
    reports: VecDeque<(Call, Plan)>,
    fences: Option<Armed>,
    is_running: bool,
}

impl Page {
    /// The relay, if it can take steps on this tab as it is now.
    pub(super) async fn relay(&self) -> Result<Option<&Relay>> {
        let is_plain = matches!(self.tab.role, Role::Own)
            && self.tab.context.gate().is_none()
            && !self.tab.interruptions.are_possible()
            && self.tab.input.lock().is_at_rest()
            && !self.tab.has_open_dialog()
            && self.tab.state.borrow().frames.main().leaving.is_none();
        if is_plain { self.browser.0.relay().await } else { Ok(None) }
    }

    pub(super) async fn send_ahead<'a>(&'a self, relay: &'a Relay, mut plans: Vec<Plan>) -> Run<'a> {
        let fences = match plans.iter().any(Plan::types) {
            true => Some(self.fence_frames_but(&self.tab.id).await),
            false => None,
        };
        let fenced: Vec<_> = fences.iter().flat_map(|it| &it.0).map(|world| world.frame.clone()).collect();
        plans.iter_mut().for_each(|plan| plan.note_fenced(&fenced));
        let (number, count) = (relay.runs.fetch_add(1, Ordering::Relaxed), plans.len());
        let send =
            |(place, plan): (usize, Plan)| (relay.call("step", (number, &self.tab.id, &plan, place == count)), plan);
        Run { page: self, relay, number, reports: (1..).zip(plans).map(send).collect(), fences, is_running: true }
    }

    /// What the relay made of an action's first try: nothing if it sent no input. `handed_back` is from a batch.
    pub(super) async fn first_try(
        &self,
        query: &super::Query,
        plan: impl FnOnce() -> Option<Plan>,
        handed_back: Option<Report>,
        deadline: &mut Deadline,
    ) -> Result<Option<Conclusion>> {
        let report = match handed_back {
            Some(report) => {
                *deadline = deadline.shortened(report.spent());
                report
            }
            None => {
                let Some((relay, plan)) = self.relay().await?.and_then(|relay| Some((relay, plan()?))) else {
                    return Ok(None);
                };
                let mut run = self.send_ahead(relay, vec![plan]).await;
                let report = run.next().await?;
                run.end().await;
                report
            }
        };
        report.conclusion(self, query, *deadline).await
    }
}

impl Run<'_> {
    /// The report of the next step. One that takes too long is halted, and then says how far it got.
    pub async fn next(&mut self) -> Result<Report> {
        let Some((call, Plan { patience, typed_text, .. })) = self.reports.pop_front() else {
            return Ok(Report::default());
        };
        let mut answer = std::pin::pin!(call.reply::<Evaluated>(Deadline::after(patience + REPLY_GRACE * 4)));
        let answer = match Deadline::after(patience).bound(&mut answer).await {
            Some(answer) => answer,
            None => {
                self.halt();
                answer.await
            }
        };
        let read = |it: Evaluated| {
            parse_json::<Report>(it.result.value.as_str().unwrap_or_default())
                .map_err(|cause| CallError::Unreadable(cause.to_string()))
        };
        let report = answer.and_then(read).map_err(|cause| {
            self.relay.health.is_lost.store(true, Ordering::Relaxed);
            let cause = Error::from(cause);
            let summary = format!("outcome unknown: {}", cause.summary());
            let later = if self.reports.is_empty() { "this step" } else { "this step and the later ones of its batch" };
            cause
                .with_summary(summary)
                .with_kind(ErrorKind::Closed)
                .with_note(format!("{later} may have happened, and nothing is sent again"))
        })?;
        if report.sent {
            // tests/specs/relay_usage.rs matches this message.
            tracing::debug!("the relay dispatched a step's input");
        }
        self.is_running = report.clean && !self.reports.is_empty();
        report.note_input(self.page);
        if let Some(((text, typed_part), destination)) = typed_text.zip(report.get_destination()) {
            self.page.record_destination(&text, &typed_part, &destination)?;
        }
        Ok(report)
    }

    /// Lets the other frames take typing again.
    pub async fn end(mut self) {
        if let Some(fences) = self.fences.take() {
            fences.lift().await;
        }
    }

    fn halt(&self) {
        drop(self.relay.call("halt", self.number));
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if self.is_running {
            self.halt();
        }
    }
}
