//! The providers: where each one is, and which key may go where.

use std::collections::HashMap;

use url::Url;

use super::api::{self, Api};
use crate::base::{Error, ErrorKind, Result, unknown_name};

/// The only key that is sent to an address which is not a provider's.
const CUSTOM_KEY_VARIABLE: &str = "MOONHAND_MODEL_KEY";

/// A service that has a name of its own in `PROVIDER/NAME`.
pub struct Provider {
    pub name: &'static str,
    pub api: &'static Api,
    usual_address: &'static str,
    address_variable: &'static str,
    /// The first that is set wins.
    key_variables: &'static [&'static str],
}

pub static OLLAMA: Provider = Provider {
    name: "ollama",
    api: &api::ollama::API,
    usual_address: "http://127.0.0.1:11434",
    address_variable: "OLLAMA_BASE_URL",
    key_variables: &["OLLAMA_API_KEY"],
};

static ANTHROPIC: Provider = Provider {
    name: "anthropic",
    api: &api::anthropic::API,
    usual_address: "https://api.anthropic.com",
    address_variable: "ANTHROPIC_BASE_URL",
    key_variables: &["ANTHROPIC_API_KEY"],
};

pub static OPENAI: Provider = Provider {
    name: "openai",
    api: &api::openai::API,
    usual_address: "https://api.openai.com/v1",
    address_variable: "OPENAI_BASE_URL",
    key_variables: &["OPENAI_API_KEY"],
};

pub static GEMINI: Provider = Provider {
    name: "gemini",
    api: &api::gemini::API,
    usual_address: "https://generativelanguage.googleapis.com",
    address_variable: "GOOGLE_GEMINI_BASE_URL",
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
};

pub static OPENROUTER: Provider = Provider {
    name: "openrouter",
    api: &api::openrouter::API,
    usual_address: "https://openrouter.ai/api/v1",
    address_variable: "OPENROUTER_BASE_URL",
    key_variables: &["OPENROUTER_API_KEY"],
};

/// In the order that `auto` tries them.
pub static PROVIDERS: [&Provider; 5] = [&OLLAMA, &ANTHROPIC, &OPENAI, &GEMINI, &OPENROUTER];

impl Provider {
    pub fn named(name: &str) -> Result<&'static Self> {
        let known = PROVIDERS.into_iter().find(|provider| provider.name == name);
        known.ok_or_else(|| unknown_name("model provider", name, &PROVIDERS.map(|provider| provider.name)))
    }

    /// Whether `url` is on the provider's usual host.
    pub fn owns(&self, url: &Url) -> bool {
        Url::parse(self.usual_address).is_ok_and(|usual| usual.origin() == url.origin())
    }
}

impl PartialEq for Provider {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// An address, and the key that may be sent to it.
pub struct Access {
    pub url: Url,
    pub key: Option<String>,
    /// Where the key came from, or would have.
    pub key_variable: &'static str,
}

/// The environment's variables. A blank one counts as not set.
#[derive(Clone)]
pub struct Environment(HashMap<String, String>);

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        Self(variables.into_iter().collect())
    }
}

impl Environment {
    pub fn has_key(&self, provider: &Provider) -> bool {
        provider.key_variables.iter().any(|name| self.get(name).is_some())
    }

    /// How to reach `provider` at its own address.
    pub fn access(&self, provider: &Provider) -> Result<Access> {
        if *provider != OLLAMA && !self.has_key(provider) {
            let names = provider.key_variables.join(" or ");
            return Err(Error::new(ErrorKind::Model, format!("{} needs an API key", provider.name))
                .with_hint(format!("set {names}")));
        }
        Ok(self.with_key(self.address(provider)?, provider.key_variables))
    }

    /// How to reach an address that the user gave. A provider's key goes only to that provider's own address,
    /// so a mistyped or borrowed `--model-url` never receives one.
    pub fn access_at(&self, url: Url, provider: &Provider) -> Access {
        let is_home = |owner: &&Provider| self.address(owner).is_ok_and(|home| home.origin() == url.origin());
        let owner = [provider].into_iter().chain(PROVIDERS).filter(|owner| self.has_key(owner)).find(is_home);
        self.with_key(url, owner.map_or(&[CUSTOM_KEY_VARIABLE], |owner| owner.key_variables))
    }

    fn with_key(&self, url: Url, variables: &[&'static str]) -> Access {
        let key_variable = variables.iter().copied().find(|name| self.get(name).is_some()).unwrap_or(variables[0]);
        Access { url, key: self.get(key_variable).map(str::to_owned), key_variable }
    }

    fn address(&self, provider: &Provider) -> Result<Url> {
        match (self.get(provider.address_variable), self.get("OLLAMA_HOST")) {
            (None, Some(host)) if *provider == OLLAMA => parse_address(&ollama_address(host), "OLLAMA_HOST"),
            (address, _) => parse_address(address.unwrap_or(provider.usual_address), provider.address_variable),
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

/// `OLLAMA_HOST` may leave out the scheme, the host or the port, and may name every interface.
fn ollama_address(setting: &str) -> String {
    if setting.contains("://") {
        return setting.to_owned();
    }
    let split = setting.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let (host, port) = split.unwrap_or((setting, "11434"));
    let host = if matches!(host, "" | "0.0.0.0" | "[::]") { "127.0.0.1" } else { host };
    format!("http://{host}:{port}")
}

/// The error names the `source` and not the text, which may hold a password.
pub fn parse_address(text: &str, source: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::usage(format!("{source} is not an http or https address"))
            .with_hint("write it in full, such as http://localhost:8080/v1")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_host_is_read_as_ollama_reads_it() {
        for (setting, address) in [
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("box.example", "http://box.example:11434"),
            ("[::1]", "http://[::1]:11434"),
            ("https://box.example", "https://box.example"),
        ] {
            assert_eq!(ollama_address(setting), address);
        }
    }
}
