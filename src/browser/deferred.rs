//! Steps as data, so that many can go to a far browser in one trip.

use std::time::Duration;

use super::action::Listening;
use super::relay::{Plan, Relay, Report};
use super::{
    ActionOptions, ClickOptions, Condition, EXPECT_TIMEOUT, KeyOptions, LoadState, Locator, NAVIGATION_TIMEOUT,
    NavigateOptions, Page, Response, StateOptions,
};
use crate::base::{Deadline, Millis, Result};
use crate::secrets::SensitiveText;

/// A step that has not been taken yet. Each does what the method of that name does.
#[allow(missing_docs)]
pub enum Deferred {
    /// With a state, it is `set_checked`.
    Click(Locator, Option<bool>, ClickOptions),
    Fill(Locator, SensitiveText, ActionOptions),
    Clear(Locator, ActionOptions),
    Press(Locator, SensitiveText, KeyOptions),
    /// A condition, and whether it should hold.
    Expect(Locator, Condition, bool, Option<Millis>),
    WaitFor(Locator, StateOptions),
    WaitForLoadState(Page, LoadState, Option<Millis>),
    Navigate(Page, String, NavigateOptions),
    /// By -1 to go back, or 1 to go forward.
    Traverse(Page, isize, NavigateOptions),
}

/// What a step gives.
#[allow(missing_docs)]
pub enum Given {
    Nothing,
    Text(String),
    Response(Box<Response>),
}

impl Deferred {
    /// Takes the step.
    pub async fn run(&self) -> Result<Given> {
        self.resume(None).await
    }

    /// Takes the steps in order, in as few round trips as it can, and gives `done` the outcome of each. It stops at
    /// the first error that `done` gives. A navigation gives no response here.
    pub async fn run_all(mut steps: &[Self], mut done: impl FnMut(Result<Given>) -> Result<()> + Send) -> Result<()> {
        while let [first, later @ ..] = steps {
            let page = first.page();
            // An answer for a dialog that has not come yet stands until the next action.
            let may_hurry =
                !later.is_empty() && page.tab.state.borrow().late_answer.is_none_or(|(_, until)| until.has_passed());
            let relay = if may_hurry { page.relay().await? } else { None };
            let alike = steps.iter().take_while(|step| relay.is_some() && step.page() == page);
            let plans: Vec<_> = alike.map_while(Self::plan).collect();
            let taken = match relay.filter(|_| plans.len() > 1) {
                Some(relay) => page.run_ahead(relay, &steps[..plans.len()], plans, &mut done).await?,
                None => done(first.run().await).map(|()| 1)?,
            };
            steps = &steps[taken..];
        }
        Ok(())
    }

    fn page(&self) -> &Page {
        match self {
            Self::Click(it, ..) | Self::Fill(it, ..) | Self::Press(it, ..) => &it.page,
            Self::Clear(it, _) | Self::Expect(it, ..) | Self::WaitFor(it, _) => &it.page,
            Self::WaitForLoadState(page, ..) | Self::Navigate(page, ..) | Self::Traverse(page, ..) => page,
        }
    }

    /// For one that sends input.
    fn action(&self) -> Option<ActionOptions> {
        match self {
            Self::Click(.., options) => Some(options.action()),
            Self::Fill(.., options) | Self::Clear(_, options) => Some(*options),
            Self::Press(.., options) => Some(options.action()),
            _ => None,
        }
    }

    /// Nothing for one that is wrong, or that needs the host while it runs, as the answer to a dialog does.
    fn plan(&self) -> Option<Plan> {
        let load = |state, timeout: Option<Millis>| Plan::load(state, timeout.map_or(NAVIGATION_TIMEOUT, |it| it.0));
        match self {
            _ if self.action().is_some_and(|it| it.dialog.is_some()) => None,
            Self::Click(it, checked, options) => {
                it.page.mouse().check_paste(options.button).ok().and(it.plan_click(*checked, options))
            }
            Self::Fill(it, text, options) => it.plan_fill(text, *options),
            Self::Clear(it, options) => it.plan_fill(&SensitiveText::new(""), *options),
            Self::Press(it, key, options) => it.plan_press(key, *options),
            Self::Expect(it, condition, holds, timeout) => {
                it.plan_wait(condition, *holds, Deadline::of(*timeout, EXPECT_TIMEOUT))
            }
            Self::WaitFor(it, options) => {
                let (condition, holds, deadline) = options.wait();
                it.plan_wait(&condition, holds, deadline)
            }
            Self::WaitForLoadState(_, state, timeout) => Some(load(*state, *timeout)),
            // The host lets a document that has only just arrived run its scripts first.
            Self::Navigate(page, ..) | Self::Traverse(page, ..)
                if page.tab.state.borrow().load == LoadState::Commit =>
            {
                None
            }
            Self::Navigate(page, address, options) => {
                Some(load(options.wait_until, options.timeout).after_going(&page.destination(address).ok()?))
            }
            Self::Traverse(_, offset, options) => {
                Some(load(options.wait_until, options.timeout).after_history(*offset))
            }
        }
    }

    /// Takes the step, or what the relay has left of it.
    async fn resume(&self, report: Option<Report>) -> Result<Given> {
        let spent = report.as_ref().map_or(Duration::ZERO, Report::spent);
        let nothing = |()| Given::Nothing;
        match self {
            Self::Click(it, checked, options) => it.click_with(*checked, options, report).await.map(nothing),
            Self::Fill(it, text, options) => it.fill_with(text, *options, report).await.map(Given::Text),
            Self::Clear(it, options) => {
                it.fill_with(&SensitiveText::new(""), *options, report).await.map(|_| Given::Nothing)
            }
            Self::Press(it, key, options) => it.press_key(key, *options, report).await.map(nothing),
            Self::Expect(it, condition, holds, timeout) => {
                it.assert(condition, *holds, Deadline::of(*timeout, EXPECT_TIMEOUT).shortened(spent)).await.map(nothing)
            }
            Self::WaitFor(it, options) => {
                let (condition, holds, deadline) = options.wait();
                it.require(&condition, holds, deadline.shortened(spent)).await.map(nothing)
            }
            Self::WaitForLoadState(page, state, timeout) => {
                page.arrive(*state, Deadline::of(*timeout, NAVIGATION_TIMEOUT).shortened(spent)).await.map(nothing)
            }
            Self::Navigate(page, address, options) => {
                Ok(page.navigate(address, *options).await?.map_or(Given::Nothing, |it| Given::Response(it.into())))
            }
            Self::Traverse(page, offset, options) => page.traverse(*offset, *options).await.map(nothing),
        }
    }
}

impl Page {
    /// Sends the steps to the relay, finishes the first that it hands back, and says how many have been taken.
    async fn run_ahead(
        &self,
        relay: &Relay,
        steps: &[Deferred],
        plans: Vec<Plan>,
        done: &mut (impl FnMut(Result<Given>) -> Result<()> + Send),
    ) -> Result<usize> {
        let turn = self.take_turn(None).await?;
        // Only a response tells an error status with no body from a failure to load.
        let _watching = steps.iter().any(|it| matches!(it, Deferred::Navigate(..))).then(|| self.watch_requests());
        let (listening, start) = (Listening::start(self, None), self.departure());
        let mut run = self.send_ahead(relay, plans).await;
        for (taken, step) in (1..).zip(steps) {
            let mut report = match run.next().await {
                Ok(report) => report,
                Err(lost) => return done(Err(lost)).map(|()| steps.len()),
            };
            if report.clean {
                done(self.given_by(step, report).await)?;
                continue;
            }
            run.end().await;
            drop(turn);
            let outcome = match (step, step.action()) {
                (Deferred::Navigate(.., options) | Deferred::Traverse(.., options), _) if report.sent => {
                    let (url, deadline) =
                        (report.url.take().unwrap_or_default(), options.deadline().shortened(report.spent()));
                    self.end_travel(&url, &start, report.started, options.wait_until, deadline)
                        .await
                        .map(|_| Given::Nothing)
                }
                (_, Some(options)) => self.after_action(step.resume(Some(report)).await, &listening, options).await,
                (_, None) => {
                    drop(listening);
                    step.resume(Some(report)).await
                }
            };
            return done(outcome).map(|()| taken);
        }
        run.end().await;
        Ok(steps.len())
    }

    async fn given_by(&self, step: &Deferred, report: Report) -> Result<Given> {
        let Deferred::Fill(locator, text, _) = step else { return Ok(Given::Nothing) };
        let conclusion = report.conclusion(self, &locator.query, Deadline::after(Duration::ZERO)).await?;
        Ok(Given::Text(conclusion.as_ref().and_then(|it| it.value.as_str()).unwrap_or(text.reveal()).to_owned()))
    }
}
