//! The models of one run.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Mutex, OnceCell};

use super::budget::Budget;
use super::catalog::Catalog;
use super::choice::Choices;
use super::connect::Connector;
use super::provider::Environment;
use super::{Model, ModelSettings, Reply, Request};
use crate::base::permit::denied;
use crate::base::text::estimate_tokens;
use crate::base::{Error, Result, Usage};

/// How to set a model up, for an error's hint.
pub const SETUP_HINT: &str = "to set a model up, start Ollama and pull one, or set ANTHROPIC_API_KEY, OPENAI_API_KEY, \
    GEMINI_API_KEY or OPENROUTER_API_KEY; --model chooses among them";

/// Which model a run would ask, and how it would reach it. It holds no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    /// Such as `openai/gpt-6.1-terra`.
    pub name: String,
    /// The origin of its server.
    pub server: String,
    /// The environment variable whose key would be sent, if one would.
    pub key_variable: Option<&'static str>,
}

/// Finds models by name, calls them, and holds them to the budget. It does no I/O until it is used.
pub struct Models {
    settings: ModelSettings,
    choices: Choices,
    environment: Arc<Environment>,
    budget: Arc<Budget>,
    catalog: OnceCell<Catalog>,
    /// The host program's own, which is asked unless another is named.
    usual: Option<Arc<dyn Model>>,
    access: Access,
    found: Mutex<HashMap<String, Option<Arc<dyn Model>>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Any,
    /// A sandbox with a budget has the usual model, and one without has none.
    UsualOnly,
    Denied,
}

struct ChargeOnDrop<'a>(&'a Budget, Option<Usage>);

impl Drop for ChargeOnDrop<'_> {
    fn drop(&mut self) {
        self.1.into_iter().for_each(|usage| self.0.charge(usage));
    }
}

impl Models {
    /// Checks the settings, and takes keys and addresses from the process's environment.
    pub fn new(settings: ModelSettings) -> Result<Self> {
        let readable =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self::with_env(settings, readable)
    }

    /// Like [`Models::new`], with these variables as the whole environment.
    pub fn with_env(
        settings: ModelSettings,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let environment = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self::within(Budget::default(), settings, Arc::new(environment))
    }

    fn within(budget: Budget, settings: ModelSettings, environment: Arc<Environment>) -> Result<Self> {
        if let Some(usd) = settings.budget_usd.filter(|usd| usd.is_nan() || *usd < 0.0) {
            return Err(Error::usage(format!("a budget must be 0 dollars or more, not {usd}")));
        }
        budget.tighten(settings.budget_usd, settings.budget_tokens);
        Ok(Self {
            choices: Choices::new(&settings)?,
            environment,
            usual: None,
            access: Access::Any,
            budget: Arc::new(budget),
            catalog: OnceCell::new(),
            found: Mutex::default(),
            settings,
        })
    }

    /// Other settings under the same budget, with what has been spent of it.
    pub fn reconfigured(&self, settings: ModelSettings) -> Result<Self> {
        let usual = self.usual.clone().filter(|_| settings.model.is_none() || settings.model == self.settings.model);
        Ok(Self { budget: self.budget.clone(), usual, access: self.access, ..self.child(settings)? })
    }

    /// Other settings, with a budget of their own that is a part of this one.
    pub(crate) fn child(&self, settings: ModelSettings) -> Result<Self> {
        Self::within(Budget::part_of(&self.budget), settings, self.environment.clone())
    }

    pub(crate) fn with_usual(self, usual: Option<Arc<dyn Model>>) -> Self {
        Self { usual, ..self }
    }

    /// A sandbox's share.
    pub(crate) fn granted(&self, budget_usd: Option<f64>, budget_tokens: Option<u64>) -> Result<Self> {
        let access = if budget_usd.is_some() || budget_tokens.is_some() { Access::UsualOnly } else { Access::Denied };
        let share = self.child(ModelSettings { budget_usd, budget_tokens, ..self.settings.clone() })?;
        Ok(Self { usual: self.usual.clone(), access, ..share })
    }

    /// Whether these are a sandbox's that has been granted no budget.
    pub(crate) fn are_denied(&self) -> bool {
        self.access == Access::Denied
    }

    /// The model of this name, or else the one in the settings. It is `None` for `none`, and when `auto`
    /// finds nothing. Each name is looked up once.
    pub async fn get(&self, name: Option<&str>) -> Result<Option<Arc<dyn Model>>> {
        match (self.access, name.filter(|name| *name != "none")) {
            (Access::UsualOnly | Access::Denied, Some(name)) => {
                return Err(denied(format_args!("choose the model {name}")));
            }
            (Access::Denied, None) => return Ok(None),
            _ if name.is_none() && self.usual.is_some() => return Ok(self.usual.clone()),
            _ => {}
        }
        let name = name.unwrap_or(self.choices.setting());
        let Some(choice) = self.choices.read(name)? else { return Ok(None) };
        // Locked throughout, so that calls which start together share one probe.
        let mut found = self.found.lock().await;
        if let Some(model) = found.get(name) {
            return Ok(model.clone());
        }
        let model = self.connector().await?.connect(choice).await?.map(|remote| Arc::new(remote) as Arc<dyn Model>);
        found.insert(name.to_owned(), model.clone());
        Ok(model)
    }

    /// What [`Models::get`] would give for the settings. A server may be asked for its models, but gets no prompt.
    pub async fn describe(&self) -> Result<Option<Description>> {
        let Some(choice) = self.choices.read(self.choices.setting())? else { return Ok(None) };
        Ok(self.connector().await?.find(choice).await?.map(|remote| remote.describe()))
    }

    /// Asks `model`, fills in the reply's time and cost, and adds the call to the spend.
    ///
    /// Fails with [`ErrorKind::Budget`](crate::base::ErrorKind::Budget) once a budget is spent, if this prompt
    /// would clearly pass it, or if it is in dollars and the model's cost cannot be known.
    pub async fn generate(&self, model: &dyn Model, request: &Request) -> Result<Reply> {
        let entry = self.catalog().await?.entry(model.name());
        // A sandboxed script's own model costs the host nothing, whatever it claims.
        let unlimited = Budget::default();
        let budget = if self.access == Access::Any || self.gave(model).await { &*self.budget } else { &unlimited };
        let estimate = |input: usize, output: usize| {
            let usage = Usage { input_tokens: input as u64, output_tokens: output as u64, ..Usage::default() };
            Usage { cost: entry.cost(&usage, 0), ..usage }
        };
        let prompt_tokens = estimate_tokens(&request.system)
            + request.messages.iter().map(|message| estimate_tokens(&message.content)).sum::<usize>()
            + request.messages.iter().filter(|message| message.image.is_some()).count() * super::Image::TOKENS;
        // The estimate is on the high side; half of it is on the low side.
        let _hold = budget.hold(model.name(), &estimate(prompt_tokens / 2, 0))?;

        let started = Instant::now();
        // A provider may bill a call that fails or is given up, and a sandbox's budget has to hold all the same.
        let mut unanswered = ChargeOnDrop(budget, (self.access != Access::Any).then(|| estimate(prompt_tokens, 0)));
        let mut reply = model.generate(request).await?;
        unanswered.1 = None;
        let usage = &mut reply.usage;
        usage.inference_time_ms = started.elapsed().as_millis() as u64;
        // A model that counts no tokens must not be free to run for ever.
        let counted = if usage.tokens() > 0 { *usage } else { estimate(prompt_tokens, estimate_tokens(&reply.text)) };
        usage.cost = usage.cost.filter(|cost| *cost >= 0.0).or(entry.cost(&counted, 0));
        budget.charge(Usage { cost: usage.cost, inference_time_ms: usage.inference_time_ms, ..counted });
        if usage.cost.is_none() {
            budget.allow_unpriced(model.name())?;
        }
        Ok(reply)
    }

    /// Lowers the run's budgets to these, where they are lower. What is already spent still counts.
    pub fn tighten_budget(&self, usd: Option<f64>, tokens: Option<u64>) {
        self.budget.tighten(usd, tokens);
    }

    /// What counts against the budgets so far, refused and cut-off answers included.
    pub fn spent(&self) -> Usage {
        self.budget.spent()
    }

    async fn gave(&self, model: &dyn Model) -> bool {
        self.found.lock().await.values().flatten().chain(&self.usual).any(|it| std::ptr::addr_eq(&**it, model))
    }

    async fn connector(&self) -> Result<Connector<'_>> {
        Ok(Connector { environment: &self.environment, catalog: self.catalog().await?, budget: &self.budget })
    }

    async fn catalog(&self) -> Result<&Catalog> {
        self.catalog.get_or_try_init(|| Catalog::load(self.settings.catalog.as_deref())).await
    }
}

impl fmt::Debug for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Models").field("model", &self.choices.setting()).finish_non_exhaustive()
    }
}
