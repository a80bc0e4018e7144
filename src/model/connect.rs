//! From a choice to a model that can be asked.

use std::sync::Arc;

use url::Url;

use super::Model;
use super::api::{chat, ollama};
use super::budget::Budget;
use super::catalog::Catalog;
use super::choice::Choice;
use super::endpoint::Endpoint;
use super::provider::{Environment, OLLAMA, OPENAI, OPENROUTER, PROVIDERS, Provider};
use super::remote::{Billing, Profile, Remote};
use crate::base::{Error, ErrorKind, Result};

/// The contexts of models that the catalog lacks.
const HOSTED_CONTEXT: usize = 128_000;
const COMPATIBLE_CONTEXT: usize = 32_768;

/// What connecting draws on.
pub struct Connector<'a> {
    pub environment: &'a Environment,
    pub catalog: &'a Catalog,
    pub budget: &'a Arc<Budget>,
}

impl Connector<'_> {
    /// Finds the model, and says which it is if the user did not name it.
    pub async fn connect(&self, choice: Choice) -> Result<Option<Remote>> {
        let is_picked =
            !matches!(choice, Choice::Provider { id: Some(_), .. } | Choice::Compatible { id: Some(_), .. });
        let model = self.find(choice).await?;
        if let Some(model) = model.as_ref().filter(|_| is_picked) {
            tracing::info!("using the model {}", model.name());
        }
        Ok(model)
    }

    /// The model, or `None` if `auto` finds none.
    pub async fn find(&self, choice: Choice) -> Result<Option<Remote>> {
        Ok(match choice {
            Choice::Auto => self.first_available().await?,
            Choice::Provider { provider, id, url } => Some(self.provider(provider, id, url).await?),
            Choice::Compatible { name, id, url } => Some(self.compatible(name, id, url).await?),
        })
    }

    async fn first_available(&self) -> Result<Option<Remote>> {
        let endpoint = self.endpoint(&OLLAMA, None)?;
        match ollama::pick(&endpoint, self.catalog.default_of(&OLLAMA)).await {
            Ok(profile) => return Ok(Some(self.remote(endpoint, profile))),
            Err(error) => tracing::debug!("passing over Ollama: {}", error.summary()),
        }
        match PROVIDERS.into_iter().find(|provider| **provider != OLLAMA && self.environment.has_key(provider)) {
            Some(provider) => self.provider(provider, None, None).await.map(Some),
            None => Ok(None),
        }
    }

    async fn provider(&self, provider: &Provider, id: Option<String>, url: Option<Url>) -> Result<Remote> {
        let endpoint = self.endpoint(provider, url)?;
        let profile = match id.as_deref().or(self.catalog.default_of(provider)) {
            Some(id) if *provider == OLLAMA => ollama::describe(&endpoint, id).await?,
            Some(id) => Profile {
                name: format!("{}/{id}", provider.name),
                id: id.to_owned(),
                usual_context: HOSTED_CONTEXT,
                largest_context: None,
                billing: if *provider == OPENROUTER { Billing::Reported } else { Billing::ByCatalog },
                thinking_level: None,
            },
            // The catalog has a default for every other provider.
            None => ollama::pick(&endpoint, None).await?,
        };
        Ok(self.remote(endpoint, profile))
    }

    async fn compatible(&self, name: String, id: Option<String>, url: Url) -> Result<Remote> {
        let endpoint = Endpoint::new(&chat::API, self.environment.access_at(url, &OPENAI))?;
        let (name, id) = match id {
            Some(id) => (name, id),
            None => only_model(&endpoint).await.map(|id| (id.clone(), id))?,
        };
        let profile = Profile {
            name,
            id,
            usual_context: COMPATIBLE_CONTEXT,
            largest_context: None,
            billing: Billing::ByCatalog,
            thinking_level: None,
        };
        Ok(self.remote(endpoint, profile))
    }

    fn endpoint(&self, provider: &Provider, url: Option<Url>) -> Result<Endpoint> {
        let access = match url {
            None => self.environment.access(provider)?,
            Some(url) => {
                let access = self.environment.access_at(url, provider);
                // At the provider's usual host a missing key is still named before any request.
                if access.key.is_none() && provider.owns(&access.url) {
                    self.environment.access(provider)?;
                }
                access
            }
        };
        Endpoint::new(provider.api, access)
    }

    fn remote(&self, endpoint: Endpoint, profile: Profile) -> Remote {
        let entry = self.catalog.entry(&profile.name);
        Remote::new(endpoint, profile, entry, self.budget.clone())
    }
}

/// The model of a server that has just one. Among several the first could be the dearest, so none is guessed.
async fn only_model(endpoint: &Endpoint) -> Result<String> {
    match chat::list_models(endpoint).await?.as_slice() {
        // A server that lists nothing has one model, and takes any id for it.
        [] => Ok("default".to_owned()),
        [only] => Ok(only.clone()),
        several => Err(Error::new(ErrorKind::Model, format!("{endpoint} has {} models", several.len()))
            .with_note(endpoint.quote(&several.join(", ")))
            .with_hint("name one with --model")),
    }
}
