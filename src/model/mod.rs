//! Language models. This layer knows nothing of pages.

mod api;
mod billing_error;
mod budget;
mod catalog;
mod choice;
mod connect;
mod endpoint;
mod models;
mod provider;
mod remote;
mod retry;
mod schema;

use std::path::PathBuf;

use futures_util::future::BoxFuture;
use serde::Serialize;

pub use self::models::{Description, Models, SETUP_HINT};
use crate::base::{Result, Usage};

/// The most tokens in a prompt for a model that states no limit.
pub const USUAL_PROMPT_LIMIT: usize = 100_000;

/// Something that answers a prompt with JSON.
pub trait Model: Send + Sync {
    /// The name that logs and the price table know it by, such as `openai/gpt-6.1-terra`.
    fn name(&self) -> &str;

    /// The most tokens that a prompt may have, with room left for the answer.
    fn prompt_limit(&self) -> usize {
        USUAL_PROMPT_LIMIT
    }

    /// Answers one request.
    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>>;
}

/// One question for a model.
#[derive(Debug, Clone, Serialize)]
pub struct Request {
    /// The system prompt. It is the only part that a provider is asked to cache.
    pub system: String,
    /// The conversation. Two user messages may follow each other.
    pub messages: Vec<Message>,
    /// The JSON Schema of the answer. Its root is an object.
    pub schema: serde_json::Value,
    /// Whether the last picture is a screen to act on. A provider's own computer-use tool is then offered, and the
    /// calls of it come back as the `steps` of the vision engine.
    #[serde(skip)]
    pub is_screen: bool,
}

/// A picture. It serialises as `{ "media_type": ..., "data": ... }`, with the data in base64.
#[derive(Debug, Clone, Serialize)]
pub struct Image {
    media_type: &'static str,
    data: String,
}

impl Image {
    /// About what one of a viewport's size costs.
    pub(crate) const TOKENS: usize = 1500;

    /// Within the limits of Claude's standard tier, with a margin for its rounding to 28-pixel tiles. A provider
    /// resizes a larger image, and the model then answers in the coordinates of the resized one.
    const MAX_EDGE_PIXELS: f64 = 1568.0;
    const MAX_PIXEL_COUNT: f64 = 1_100_000.0;

    /// Returns the factor, at most 1, that scales `width` and `height` to a size within the limits above.
    pub(crate) fn compute_fit_scale(width: f64, height: f64) -> f64 {
        let edge_scale = Self::MAX_EDGE_PIXELS / width.max(height);
        let area_scale = (Self::MAX_PIXEL_COUNT / (width * height)).sqrt();
        edge_scale.min(area_scale).min(1.0)
    }

    /// Takes a JPEG or a PNG.
    pub fn new(bytes: &[u8]) -> Self {
        let media_type = if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
        Self { media_type, data: base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes) }
    }

    /// Such as `image/jpeg`.
    pub fn media_type(&self) -> &str {
        self.media_type
    }

    /// Its bytes, in base64.
    pub fn data(&self) -> &str {
        &self.data
    }

    /// It as a `data:` address.
    pub fn url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.data)
    }
}

/// One turn of a [`Request`].
#[derive(Debug, Clone, Serialize)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: String,
    /// A picture that goes with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
}

impl Message {
    /// One of text alone.
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), image: None }
    }
}

/// Who speaks a [`Message`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The program.
    User,
    /// The model.
    Assistant,
}

/// A model's answer.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// The answer, which should be JSON. The caller checks it.
    pub text: String,
    /// What the call consumed.
    pub usage: Usage,
}

/// Which model to use, and how much may be spent on it.
#[derive(Debug, Clone, Default)]
pub struct ModelSettings {
    /// `auto` (the default), `none` or `PROVIDER/NAME`.
    pub model: Option<String>,
    /// The provider's address, in place of its usual one.
    pub url: Option<String>,
    /// The most US dollars that a run may spend.
    pub budget_usd: Option<f64>,
    /// The most tokens that a run may spend.
    pub budget_tokens: Option<u64>,
    /// A file whose model ids, prices and context sizes override the built-in ones.
    pub catalog: Option<PathBuf>,
}
