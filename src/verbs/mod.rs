//! The plain-English verbs. Each is answered by the cheapest step that is sure: the cache, then the
//! page alone, then a model.

mod act;
mod action;
mod cache;
mod decide;
mod direct;
mod excerpt;
mod extract;
mod fingerprint;
mod local;
mod observe;
mod perform;
mod resolve;
mod route;
mod sensitive;
mod shown;
mod variables;
mod verb_call;
mod verify;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use act::{ActResult, Instruction};
pub use action::{Action, Method};
pub use cache::{Cache, CacheEntry};
pub(crate) use decide::Proposal;
pub(crate) use direct::ViewOptions;
pub(crate) use sensitive::classify_arguments;
pub use variables::TypedVariables;
pub(crate) use verb_call::PAGE_PROMPT;
pub(crate) use words::chooses;

use crate::base::Millis;
use crate::browser::{DialogAnswer, Query};
use crate::journal::Journal;
use crate::model::{Model, Models};

/// What the verbs work with.
#[derive(Clone)]
pub struct Verbs {
    /// The models, and their budget.
    pub models: Arc<Models>,
    /// Where answers are kept, if they are.
    pub cache: Option<Cache>,
    /// Whether no model may be called and nothing may be written to the cache.
    pub frozen: bool,
    /// The variables that earlier steps typed. Pages go on showing them, so later calls mask them too.
    pub typed: TypedVariables,
    /// Where model calls are counted, and whose secrets are kept from models and the cache.
    pub journal: Journal,
}

impl Verbs {
    /// Verbs with no cache.
    pub fn new(models: Arc<Models>, journal: Journal) -> Self {
        Self { models, cache: None, frozen: false, typed: TypedVariables::default(), journal }
    }
}

/// Which model one call uses.
#[derive(Clone, Default)]
pub enum ModelChoice {
    /// The one in the settings.
    #[default]
    Usual,
    /// `none`, `auto` or `PROVIDER/NAME`.
    Named(String),
    /// One of the caller's own.
    Custom(Arc<dyn Model>),
}

/// How one call uses the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheUse {
    /// It neither reads nor writes.
    Off,
    /// An answer is served once a model has given it this many times running.
    Threshold(u32),
}

impl Default for CacheUse {
    fn default() -> Self {
        Self::Threshold(1)
    }
}

/// The options of the verbs.
#[derive(Clone, Default)]
pub struct VerbOptions {
    /// Values for `%name%` in the instruction. They never reach the model or the cache.
    pub variables: BTreeMap<String, String>,
    /// Look inside this element only.
    pub scope: Option<Query>,
    /// Leave these elements out.
    pub ignore: Vec<Query>,
    /// Which model to ask.
    pub model: ModelChoice,
    /// How long to wait for the page. The time that a model takes does not count.
    pub timeout: Option<Millis>,
    /// How to use the cache.
    pub cache: CacheUse,
    /// For `act`: give nothing, in place of an error, if the target is not there.
    pub optional: bool,
    /// For `act`: the answer to a `confirm` or `prompt`.
    pub dialog: Option<DialogAnswer>,
    /// For `extract`: how to read numbers and dates, in place of the page's language.
    pub locale: Option<String>,
    /// For `act`: the only files that it may upload, where the instruction is not one's own.
    pub uploads: Option<Vec<String>>,
    /// For `verify`: whole lines of the outline, less their refs, that settle the claim with no model.
    pub evidence: Option<String>,
}
