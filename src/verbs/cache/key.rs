//! What an entry is the answer to.

use std::path::Path;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::verbs::shown::digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub verb: String,
    /// With its placeholders, so that it has the variables' names and none of their values.
    pub instruction: String,
    pub address: String,
    /// The scope and what is ignored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<String>,
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub schema: serde_json::Value,
    /// The version of the prompts.
    pub prompt: u32,
}

const DIGITS_IN_NAME: usize = 16;

impl Key {
    pub(super) fn file_name(&self) -> String {
        let whole = serde_json::json!(self).to_string();
        format!("{}-{}.json", self.verb, &digest([whole.as_str()])[..DIGITS_IN_NAME])
    }
}

pub(super) fn is_entry_name(path: &Path) -> bool {
    let parts = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json")?.split_once('-'));
    parts.is_some_and(|(verb, hash)| {
        matches!(verb, "act" | "observe" | "extract" | "verify" | "agent")
            && hash.len() == DIGITS_IN_NAME
            && hash.bytes().all(|it| it.is_ascii_hexdigit())
    })
}

/// An address less what differs between pages of one make: ids, slugs, the query, and whatever `hide` changes.
pub fn address_shape(address: &str, hide: impl Fn(&str) -> String) -> String {
    let Some(url) = Url::parse(address).ok().filter(|url| !url.cannot_be_a_base()) else {
        return address.split_inclusive(':').next().unwrap_or_default().to_owned();
    };
    let shape = |path: &str| {
        let segment = |(depth, part): (usize, &str)| {
            let is_slug = depth > 1 && part.contains(['-', '_', '%']);
            if is_slug || part.contains(|c: char| c.is_ascii_digit()) || hide(part) != part {
                "*".to_owned()
            } else {
                part.to_owned()
            }
        };
        path.split('/').enumerate().map(segment).collect::<Vec<_>>().join("/")
    };
    // A single-page application may keep its route in the fragment.
    let route = url
        .fragment()
        .and_then(|fragment| fragment.trim_start_matches('!').split('?').next())
        .filter(|it| it.starts_with('/'));
    let route = route.map(|route| format!("#{}", shape(route))).unwrap_or_default();
    match url.scheme() {
        // The folder differs from one machine to the next.
        "file" => format!("file:{}{route}", shape(url.path().rsplit('/').next().unwrap_or_default())),
        _ => format!("{}{}{route}", hide(&url.origin().ascii_serialization()), shape(url.path())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_one_make_share_a_shape() {
        let shape = |address| address_shape(address, |text| text.replace("ann", "%user%"));
        assert_eq!(shape("https://u:p@a.example/sign-in?next=1#top"), "https://a.example/sign-in");
        assert_eq!(shape("https://a.example/orders/1042/moon-lamp"), "https://a.example/orders/*/*");
        assert_eq!(shape("https://a.example/#/users/ann?tab=2"), "https://a.example/#/users/*");
        assert_eq!(shape("file:///srv/shop/cart.html"), "file:cart.html");
        assert_eq!(shape("data:text/html,<p>hunter2"), "data:");
    }
}
