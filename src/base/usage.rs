//! What model calls consumed.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Tokens, time and money, for one model call or a sum of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// The whole prompt, its cached part included.
    pub input_tokens: u64,
    /// The whole answer, reasoning included.
    pub output_tokens: u64,
    /// The part of `output_tokens` that was reasoning.
    pub reasoning_tokens: u64,
    /// The part of `input_tokens` that the provider read from its cache.
    pub cached_input_tokens: u64,
    /// Time spent waiting for the model.
    pub inference_time_ms: u64,
    /// US dollars, where the model's price is known.
    pub cost: Option<f64>,
}

impl Usage {
    /// Input and output tokens together.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        for (sum, part) in [
            (&mut self.input_tokens, other.input_tokens),
            (&mut self.output_tokens, other.output_tokens),
            (&mut self.reasoning_tokens, other.reasoning_tokens),
            (&mut self.cached_input_tokens, other.cached_input_tokens),
            (&mut self.inference_time_ms, other.inference_time_ms),
        ] {
            *sum = sum.saturating_add(part);
        }
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|a, b| a + b);
    }
}
