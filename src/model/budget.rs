//! What a run may spend on models, and what it has spent.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::{Error, ErrorKind, Result, Usage};

/// The limits and the spend of one run, and the budget that it is a part of.
#[derive(Default)]
pub struct Budget(Mutex<Ledger>, Option<Arc<Budget>>);

#[derive(Default)]
struct Ledger {
    usd: Option<f64>,
    tokens: Option<u64>,
    spent: Usage,
    /// What the calls under way will consume at the least, so that calls made side by side share the budget.
    held_tokens: u64,
    held_usd: f64,
    /// The models whose cost has turned out to be unknown.
    unpriced: HashSet<String>,
}

/// A part of the budget that is set aside until a call ends.
pub struct Hold<'a> {
    budget: &'a Budget,
    tokens: u64,
    usd: f64,
    _of_whole: Option<Box<Hold<'a>>>,
}

impl Budget {
    pub fn part_of(whole: &Arc<Self>) -> Self {
        Self(Mutex::default(), Some(whole.clone()))
    }

    /// Lowers the limits. It never raises one.
    pub fn tighten(&self, usd: Option<f64>, tokens: Option<u64>) {
        let mut ledger = self.0.lock();
        // `max` also turns NaN into 0, where comparing with it would let every call through.
        ledger.usd = ledger.usd.into_iter().chain(usd.map(|usd| usd.max(0.0))).reduce(f64::min);
        ledger.tokens = ledger.tokens.into_iter().chain(tokens).min();
    }

    /// Sets aside the least that a call will consume, or refuses the call.
    pub fn hold(&self, model: &str, least: &Usage) -> Result<Hold<'_>> {
        let _of_whole = self.1.as_ref().map(|whole| whole.hold(model, least).map(Box::new)).transpose()?;
        let mut ledger = self.0.lock();
        let (tokens, usd) = (least.tokens(), least.cost.unwrap_or(0.0));
        if let Some(limit) = ledger.tokens {
            let spent = ledger.spent.tokens();
            if spent >= limit || spent.saturating_add(ledger.held_tokens + tokens) > limit {
                let amounts = [limit, spent, tokens].map(|count| format!("{count} tokens"));
                return Err(exceeded(spent >= limit, amounts, "--budget-tokens"));
            }
        }
        if let Some(limit) = ledger.usd {
            if ledger.unpriced.contains(model) {
                return Err(unpriced(model, limit));
            }
            let spent = ledger.spent.cost.unwrap_or(0.0);
            if spent >= limit || spent + ledger.held_usd + usd > limit {
                return Err(exceeded(spent >= limit, [limit, spent, usd].map(dollars), "--budget-usd"));
            }
        }
        ledger.held_tokens += tokens;
        ledger.held_usd += usd;
        Ok(Hold { budget: self, tokens, usd, _of_whole })
    }

    /// Refuses a model whose cost is unknown, now and from now on, if there is a limit in dollars.
    pub fn allow_unpriced(&self, model: &str) -> Result<()> {
        let mut ledger = self.0.lock();
        ledger.unpriced.insert(model.to_owned());
        ledger.usd.map_or(Ok(()), |limit| Err(unpriced(model, limit)))?;
        self.1.iter().try_for_each(|whole| whole.allow_unpriced(model))
    }

    pub fn charge(&self, usage: Usage) {
        self.0.lock().spent += usage;
        self.1.iter().for_each(|whole| whole.charge(usage));
    }

    pub fn spent(&self) -> Usage {
        self.0.lock().spent
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.0.lock();
        ledger.held_tokens -= self.tokens;
        ledger.held_usd -= self.usd;
    }
}

fn exceeded(is_spent: bool, [limit, spent, needed]: [String; 3], flag: &str) -> Error {
    let summary = if is_spent {
        format!("the model budget of {limit} is spent")
    } else {
        format!("a prompt of at least {needed} would pass the model budget of {limit}")
    };
    Error::new(ErrorKind::Budget, summary)
        .with_note(format!("spent so far: {spent}"))
        .with_hint(format!("raise {flag}"))
}

fn unpriced(model: &str, limit: f64) -> Error {
    let summary = format!("cannot keep to a budget of {}: the price of {model} is unknown", dollars(limit));
    Error::new(ErrorKind::Budget, summary)
        .with_hint("give its price in a --model-catalog file, or use --budget-tokens instead")
}

fn dollars(amount: f64) -> String {
    format!("${}", (amount * 1e6).round() / 1e6)
}
