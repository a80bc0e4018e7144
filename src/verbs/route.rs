//! The cache's part in `agent`: the route that a goal took before.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::variables::lift_secrets;
use super::verb_call::VerbCall;
use super::words::date_for;
use super::{VerbOptions, Verbs};
use crate::base::{Error, Result};
use crate::browser::Page;
use crate::journal::{Meta, OpenStep, Operation, Source};

/// What the agent's loop starts from.
#[derive(Serialize)]
pub(crate) struct Objective {
    /// With placeholders in place of any secret that was joined into it.
    goal: String,
    variables: BTreeMap<String, String>,
    /// For each variable that is a secret, that secret's name.
    secrets: BTreeMap<String, String>,
    today: Option<String>,
    route: Option<Value>,
}

impl Verbs {
    /// Has `pursue` reach a goal. It gives its result, and the route if that is new. `terms` is whatever else the route
    /// depends on.
    pub(crate) async fn follow_route<T, F: Future<Output = Result<(T, Option<Value>)>>>(
        &self,
        page: &Page,
        goal: &str,
        terms: Value,
        options: &VerbOptions,
        pursue: impl FnOnce(Objective) -> F,
    ) -> Result<(T, Meta)> {
        if goal.trim().is_empty() {
            return Err(Error::usage("agent needs a goal"));
        }
        let secrets = self.journal.secrets();
        let (goal, options) = &lift_secrets(goal, options, secrets);
        let mut verb_call = VerbCall::open(self, Operation::Agent, page, goal, options).await?;
        if let Some(host) = url::Url::parse(&page.url()?).ok().as_ref().and_then(url::Url::host_str) {
            options.variables.values().for_each(|value| secrets.pin_to_host(value, host));
        }
        // A route for "tomorrow" holds for one day.
        let (kept, today) = (verb_call.recall(&terms)?.into_iter().next(), date_for(goal));
        let kept = kept.filter(|answer| answer.page == today);
        let named = |(name, value): (&String, &String)| Some((name.clone(), secrets.find_declared_name(value)?));
        let objective = Objective {
            goal: goal.clone(),
            variables: options.variables.clone(),
            secrets: options.variables.iter().filter_map(named).collect(),
            today: today.clone(),
            route: kept.as_ref().map(|answer| answer.value["route"].clone()),
        };
        let (result, route) = pursue(objective).await?;
        verb_call.meta.usage = OpenStep::current().and_then(|step| *step.usage.lock()).unwrap_or_default();
        match (route, &kept) {
            (None, Some(answer)) => verb_call.note_hit(answer),
            (route, _) => {
                (verb_call.meta.source, verb_call.meta.cache.healed) = (Source::Model, kept.is_some());
                let mut route = json!({ "route": route });
                secrets.mask_json(&mut route);
                verb_call.keep(route, today);
            }
        }
        Ok((result, verb_call.meta))
    }
}
