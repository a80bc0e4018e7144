//! Model ids, context sizes and prices: `catalog.json`, and the user's file over it.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;

use serde::{Deserialize, Deserializer, de};

use super::provider::Provider;
use crate::base::{Error, Result, Usage};

/// What is known about models.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    /// The model that a provider's name alone stands for.
    #[serde(default)]
    defaults: HashMap<String, String>,
    #[serde(default)]
    models: HashMap<String, Entry>,
}

/// What is known about one model.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Tokens, for the prompt and the answer together.
    pub context: Option<NonZeroUsize>,
    pub max_output: Option<NonZeroUsize>,
    pub timeout_seconds: Option<NonZeroU32>,
    price: Option<Price>,
    /// A prompt of more tokens than this puts the whole call at `long_prompt_price`.
    long_prompt: Option<u64>,
    long_prompt_price: Option<Price>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    input: Rate,
    output: Rate,
    cached_input: Option<Rate>,
    cache_write: Option<Rate>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy)]
struct Rate(f64);

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let dollars = f64::deserialize(deserializer)?;
        if dollars < 0.0 { Err(de::Error::custom("a price cannot be negative")) } else { Ok(Self(dollars)) }
    }
}

impl Catalog {
    /// The built-in catalog, with the file at `overrides` laid over it.
    pub async fn load(overrides: Option<&Path>) -> Result<Self> {
        let mut catalog = Self::parse(include_str!("catalog.json"), Path::new("catalog.json"))?;
        if let Some(path) = overrides {
            let text = tokio::fs::read_to_string(path).await.map_err(|cause| Error::file("read", path, cause))?;
            let own = Self::parse(&text, path)?;
            catalog.defaults.extend(own.defaults);
            for (name, entry) in own.models {
                let known = catalog.entry(&name);
                catalog.models.insert(name, entry.over(known));
            }
        }
        Ok(catalog)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let catalog: Self = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|cause| Error::file("use the model catalog", path, cause))?;
        for name in catalog.defaults.keys() {
            Provider::named(name).map_err(|error| error.with_note(format!("in `defaults` of {}", path.display())))?;
        }
        Ok(catalog)
    }

    /// The id of the model that `provider` alone stands for.
    pub fn default_of(&self, provider: &Provider) -> Option<&str> {
        self.defaults.get(provider.name).map(String::as_str)
    }

    /// The entry for `name`, which is empty if there is none. There is no matching by prefix:
    /// a `-pro` model can cost ten times as much as its namesake.
    pub fn entry(&self, name: &str) -> Entry {
        [name, without_version(name)].iter().find_map(|name| self.models.get(*name)).copied().unwrap_or_default()
    }
}

/// `name` less Ollama's `:latest`, or a snapshot's `-20251001` or `-2025-10-01`.
fn without_version(name: &str) -> &str {
    let undated = ["-00000000", "-0000-00-00"].iter().find_map(|shape| {
        let (stem, tail) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
        (tail.replace(|c: char| c.is_ascii_digit(), "0") == *shape).then_some(stem)
    });
    undated.or(name.strip_suffix(":latest")).unwrap_or(name)
}

impl Entry {
    fn over(self, known: Self) -> Self {
        // A user's price holds for every prompt, unless they give one for long prompts too.
        let known_long_price = known.long_prompt_price.filter(|_| self.price.is_none());
        Self {
            context: self.context.or(known.context),
            max_output: self.max_output.or(known.max_output),
            timeout_seconds: self.timeout_seconds.or(known.timeout_seconds),
            price: self.price.or(known.price),
            long_prompt: self.long_prompt.or(known.long_prompt),
            long_prompt_price: self.long_prompt_price.or(known_long_price),
        }
    }

    pub fn is_priced(&self) -> bool {
        self.price.is_some()
    }

    /// What a call cost in US dollars. `cache_write_tokens` are a part of its input.
    pub fn cost(&self, usage: &Usage, cache_write_tokens: u64) -> Option<f64> {
        let is_long = self.long_prompt.is_some_and(|least| usage.input_tokens > least);
        let price = self.long_prompt_price.filter(|_| is_long).or(self.price)?;
        let fresh = usage.input_tokens.saturating_sub(usage.cached_input_tokens).saturating_sub(cache_write_tokens);
        let parts = [
            (fresh, price.input),
            (usage.cached_input_tokens, price.cached_input.unwrap_or(price.input)),
            (cache_write_tokens, price.cache_write.unwrap_or(price.input)),
            (usage.output_tokens, price.output),
        ];
        Some(parts.iter().map(|(tokens, rate)| *tokens as f64 * rate.0).sum::<f64>() / 1e6)
    }
}
