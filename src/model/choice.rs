//! What a model's name and `--model-url` mean together.

use url::Url;

use super::ModelSettings;
use super::provider::{GEMINI, OPENAI, Provider, parse_address};
use crate::base::{Error, Result};

/// Which model is wanted. Where there is no `id`, one is picked.
pub enum Choice {
    /// The first provider that is set up.
    Auto,
    /// A provider's own API, at `url` if that is given.
    Provider { provider: &'static Provider, id: Option<String>, url: Option<Url> },
    /// A Chat Completions server. `name` is the whole name as the user wrote it.
    Compatible { name: String, id: Option<String>, url: Url },
}

/// The settings that names are read against.
pub struct Choices {
    setting: String,
    url: Option<Url>,
}

impl Choices {
    /// Fails on a mistyped provider or address.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        let given = |setting: &Option<String>| setting.clone().filter(|text| !text.trim().is_empty());
        let choices = Self {
            setting: given(&settings.model).unwrap_or_else(|| "auto".to_owned()),
            url: given(&settings.url).map(|url| parse_address(&url, "--model-url")).transpose()?,
        };
        choices.read(&choices.setting)?;
        Ok(choices)
    }

    pub fn setting(&self) -> &str {
        &self.setting
    }

    /// What `name` asks for; `None` if it asks for no model.
    pub fn read(&self, name: &str) -> Result<Option<Choice>> {
        let url = self.url_for(name);
        let (prefix, id) = name.split_once('/').map_or((name, None), |(prefix, id)| (prefix, Some(id.to_owned())));
        if prefix.is_empty() || id.as_deref() == Some("") {
            return Err(Error::usage(format!("`{name}` names no model")).with_hint("write PROVIDER/NAME"));
        }
        Ok(Some(match (Provider::named(prefix), url) {
            _ if name == "none" => return Ok(None),
            (_, None) if name == "auto" => Choice::Auto,
            (Ok(provider), url) if *provider != OPENAI || url.is_none() => Choice::Provider { provider, id, url },
            (known, Some(url)) => {
                let id = if known.is_ok() || name == "auto" { id } else { Some(name.to_owned()) };
                if OPENAI.owns(&url) {
                    Choice::Provider { provider: &OPENAI, id, url: Some(url) }
                } else {
                    Choice::Compatible { name: name.to_owned(), id, url }
                }
            }
            // Only without an address: on other servers `google/` starts the ids of open models.
            _ if prefix == "google" => Choice::Provider { provider: &GEMINI, id, url: None },
            (Err(unknown), _) if id.is_some() => return Err(unknown),
            _ => {
                return Err(Error::usage(format!("the model `{name}` names no provider")).with_hint(format!(
                    "write PROVIDER/{name}, with ollama, anthropic, openai, gemini or openrouter; or give --model-url"
                )));
            }
        }))
    }

    /// The address belongs to the setting's provider: a call that names another does not go there.
    fn url_for(&self, name: &str) -> Option<Url> {
        let provider_of = |name: &str| Provider::named(name.split('/').next().unwrap_or(name)).unwrap_or(&OPENAI);
        let is_for_any = matches!(self.setting.as_str(), "auto" | "none");
        self.url.clone().filter(|_| is_for_any || provider_of(name) == provider_of(&self.setting))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(setting: &str, url: &str, name: &str) -> String {
        let settings = ModelSettings { model: Some(setting.into()), url: Some(url.into()), ..ModelSettings::default() };
        match Choices::new(&settings).unwrap().read(name).unwrap().unwrap() {
            Choice::Auto => "auto".to_owned(),
            Choice::Provider { provider, id, url } => {
                format!("{} {} {}", provider.name, id.unwrap_or_default(), if url.is_some() { "there" } else { "home" })
            }
            Choice::Compatible { id, .. } => format!("chat {}", id.unwrap_or_default()),
        }
    }

    #[test]
    fn a_name_and_an_address_pick_the_api() {
        let (other, openai) = ("http://box.example/v1", "https://api.openai.com/v1");
        for (name, url, expected) in [
            ("auto", "", "auto"),
            ("google/gemini-x", "", "gemini gemini-x home"),
            ("openrouter/vendor/x", "", "openrouter vendor/x home"),
            ("anthropic/x", other, "anthropic x there"),
            ("openai/x", other, "chat x"),
            ("google/gemma", other, "chat google/gemma"),
            ("x", other, "chat x"),
            ("auto", other, "chat "),
            ("x", openai, "openai x there"),
            ("auto", openai, "openai  there"),
        ] {
            assert_eq!(meaning(name, url, name), expected, "{name} at {url}");
        }
    }

    #[test]
    fn the_address_stays_with_its_provider() {
        let url = "http://box.example";
        assert_eq!(meaning("ollama/a", url, "ollama/b"), "ollama b there");
        assert_eq!(meaning("ollama/a", url, "anthropic/b"), "anthropic b home");
        assert_eq!(meaning("a", url, "b"), "chat b");
    }
}
