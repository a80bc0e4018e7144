//! Decides where a declared secret may be sent.

use serde_json::Value;
use url::Url;

use super::SecretRegistry;
use crate::base::{DomainRule, Error, ErrorKind, Result};

impl SecretRegistry {
    /// Fails if a declared secret in `text` is restricted to domains that do not include `origin`.
    pub(crate) fn authorize_destination(&self, text: &str, origin: &str) -> Result<()> {
        self.authorize(text, origin, None)
    }

    /// Like [`Self::authorize_destination`], for a field that a verb chose on the page at `page_url`. A secret without
    /// domains is then pinned to the host of the first such page.
    pub(crate) fn authorize_verb_destination(&self, text: &str, origin: &str, page_url: &str) -> Result<()> {
        self.authorize(text, origin, Some(page_url))
    }

    /// Calls [`Self::authorize_destination`] for every string in `value`.
    pub(crate) fn authorize_json_destination(&self, value: &Value, origin: &str) -> Result<()> {
        match value {
            Value::String(text) => self.authorize_destination(text, origin),
            Value::Array(items) => items.iter().try_for_each(|item| self.authorize_json_destination(item, origin)),
            Value::Object(fields) => {
                fields.values().try_for_each(|field| self.authorize_json_destination(field, origin))
            }
            _ => Ok(()),
        }
    }

    /// Returns whether every declared secret in `text` has domains, or `None` if `text` has no declared secret.
    pub(crate) fn is_restricted_to_domains(&self, text: &str) -> Option<bool> {
        let values = self.list_values_in(text);
        (!values.is_empty()).then(|| values.iter().all(|value| !self.list_restrictions(value).is_empty()))
    }

    /// Lets verbs type the declared secrets in `text` only on `host`, unless they are already pinned or have domains.
    pub(crate) fn pin_to_host(&self, text: &str, host: &str) {
        for secret in self.state.write().declared.iter_mut().filter(|secret| text.contains(&secret.value)) {
            secret.pinned_host.get_or_insert_with(|| host.to_owned());
        }
    }

    fn iterate_lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |registry| registry.parent.as_deref())
    }

    /// Returns each non-empty list of domains for `value`, from this registry up to its outermost ancestor. A
    /// destination must match all of them.
    pub(super) fn list_restrictions(&self, value: &str) -> Vec<Vec<DomainRule>> {
        let mut restrictions = Vec::new();
        for registry in self.iterate_lineage() {
            let state = registry.state.read();
            let restricted = state.declared.iter().filter(|secret| secret.value == value && !secret.domains.is_empty());
            restrictions.extend(restricted.map(|secret| secret.domains.clone()));
        }
        restrictions
    }

    /// Returns true if `text` contains a secret that this registry declares, or that an ancestor restricts to domains.
    pub(crate) fn contains_declared_secret(&self, text: &str) -> bool {
        !self.list_values_in(text).is_empty()
    }

    /// Returns the declared secrets in `text`, except those that occur only as a part of a longer one.
    fn list_values_in(&self, text: &str) -> Vec<String> {
        let mut values = Vec::new();
        for (depth, registry) in self.iterate_lineage().enumerate() {
            let state = registry.state.read();
            let applicable = state.declared.iter().filter(|secret| depth == 0 || !secret.domains.is_empty());
            values.extend(applicable.filter(|secret| text.contains(&secret.value)).map(|secret| secret.value.clone()));
        }
        let occurs_alone = |value: &&String| {
            let longer_values = values.iter().filter(|other| other != value && other.contains(*value));
            longer_values.fold(text.to_owned(), |rest, other| rest.replace(other, "\0")).contains(*value)
        };
        values.iter().filter(occurs_alone).cloned().collect()
    }

    fn authorize(&self, text: &str, origin: &str, verb_page_url: Option<&str>) -> Result<()> {
        for value in self.list_values_in(text) {
            let url = Url::parse(origin).ok();
            let restrictions = self.list_restrictions(&value);
            let allowed_hosts = match verb_page_url.filter(|_| restrictions.is_empty()) {
                Some(page_url) => self.pin_value(&value, &get_host(page_url)).filter(|host| *host != get_host(origin)),
                None => restrictions
                    .iter()
                    .find(|rules| !url.iter().any(|url| rules.iter().any(|rule| rule.matches(url))))
                    .map(|rules| rules.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
            };
            if let Some(allowed_hosts) = allowed_hosts {
                let name =
                    self.iterate_lineage().find_map(|registry| registry.find_declared_name(&value)).unwrap_or_default();
                return Err(Error::new(ErrorKind::Permission, format!("the secret {name} may not go to {origin}"))
                    .with_note(format!("it may go to: {allowed_hosts}"))
                    .with_hint(format!("name its sites: secret({name:?}, {{ domains = {{ ... }} }})")));
            }
        }
        Ok(())
    }

    /// Pins the secret with `value` to `host` unless it is already pinned, and returns the host that it is pinned to.
    fn pin_value(&self, value: &str, host: &str) -> Option<String> {
        let mut state = self.state.write();
        let secret = state.declared.iter_mut().find(|secret| secret.value == value)?;
        Some(secret.pinned_host.get_or_insert_with(|| host.to_owned()).clone())
    }
}

fn get_host(url: &str) -> String {
    Url::parse(url).ok().and_then(|url| Some(url.host_str()?.to_owned())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_ORIGIN: &str = "https://a.example";
    const SECOND_ORIGIN: &str = "https://b.example";

    #[test]
    fn a_verb_is_pinned_to_the_first_host() {
        let secrets = SecretRegistry::default();
        secrets.add("KEY", "hunter2", Vec::new()).unwrap();
        assert!(secrets.authorize_destination("hunter2", SECOND_ORIGIN).is_ok());
        assert!(secrets.authorize_verb_destination("hunter2", FIRST_ORIGIN, FIRST_ORIGIN).is_ok());
        for page_url in [FIRST_ORIGIN, SECOND_ORIGIN] {
            let error = secrets.authorize_verb_destination("hunter2", SECOND_ORIGIN, page_url).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Permission);
        }
    }

    #[test]
    fn a_child_cannot_widen_the_domains_of_its_parent() {
        let parent = SecretRegistry::default();
        let child = parent.create_child(false);
        child.add("KEY", "hunter2", vec!["a.example".parse().unwrap(), "b.example".parse().unwrap()]).unwrap();
        parent.add("KEY", "hunter2", vec!["a.example".parse().unwrap()]).unwrap();
        child.add_reformatted("hunter2", "hunter-2").unwrap();
        for text in ["hunter2", "hunter-2"] {
            assert!(child.authorize_destination(text, FIRST_ORIGIN).is_ok());
            assert!(child.authorize_destination(text, SECOND_ORIGIN).is_err());
        }
    }
}
