//! Reading web addresses and putting them together.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Error, Result};

/// All but what RFC 3986 calls unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The names and values of a query, a form or some headers. Each is written as text, a number, a boolean or a list
/// of those.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Fields(pub Vec<(String, Vec<String>)>);

impl TryFrom<Value> for Fields {
    type Error = Error;

    fn try_from(written: Value) -> Result<Self> {
        let field = |(name, value): (String, Value)| {
            let text = |value: Value| match value {
                Value::String(text) => Ok(text),
                Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
                _ => Err(Error::usage(format!("`{name}` must be text, a number, a boolean or a list of those"))),
            };
            let values = if let Value::Array(items) = value { items } else { vec![value] };
            let values = values.into_iter().map(text).collect::<Result<_>>()?;
            Ok((name, values))
        };
        match written {
            Value::Object(fields) => fields.into_iter().map(field).collect::<Result<_>>().map(Self),
            Value::Array(items) if items.is_empty() => Ok(Self::default()),
            _ => Err(Error::usage("expected a table of names and values")),
        }
    }
}

impl Fields {
    /// A name and a value for each value.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(name, values)| values.iter().map(move |value| (&**name, &**value)))
    }

    /// As `application/x-www-form-urlencoded`.
    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(self.pairs()).finish()
    }
}

/// The whole address that `address` stands for, on a page at `base`.
pub fn resolve(base: Option<&Url>, address: &str) -> Result<Url> {
    // `localhost:3000` reads as a scheme and a path, as `tel:5550100` does.
    let has_port = |url: &Url| url.path().starts_with(|c: char| c.is_ascii_digit());
    let lacks_scheme = |url: &Url| (url.scheme() == "localhost" || url.scheme().contains('.')) && has_port(url);
    match Url::options().base_url(base).parse(address) {
        Ok(url) if !lacks_scheme(&url) => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err(Error::usage(format!("{address:?} is not a whole address")).with_hint("start it with https://"))
        }
        Err(cause) => Err(Error::usage(format!("{address:?} is not an address: {cause}"))),
    }
}

/// Replaces the parameters that `fields` names. The others keep their very spelling, which a signature may cover.
pub fn set_query(url: &mut Url, fields: &Fields) {
    if fields.0.is_empty() {
        return;
    }
    let names: std::collections::HashSet<_> = fields.0.iter().map(|(name, _)| &**name).collect();
    let is_kept = |pair: &&str| !form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| names.contains(&*name));
    let added = fields.encoded();
    let kept = url.query().unwrap_or_default().split('&').filter(is_kept);
    let query = kept.chain([&*added]).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("&");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
}

/// `text` as one segment of a path or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Undoes `%XX` escapes. A `+` stays.
pub fn decode(text: &str) -> Result<String> {
    let plain = percent_decode_str(text).decode_utf8();
    plain.map(Into::into).map_err(|_| Error::usage(format!("the escapes in {text:?} are not UTF-8")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn any_text_survives_encoding(text in ".{0,12}") {
            prop_assert_eq!(decode(&encode(&text)).unwrap(), text);
        }

        #[test]
        fn a_parameter_is_set_without_touching_the_others(name in "[a-c&= +%é]{1,4}", value in ".{0,8}") {
            let mut url = resolve(None, "https://a.test/?sig=x%2fy%20z&flag#top").unwrap();
            for value in ["earlier", &value] {
                set_query(&mut url, &Fields(vec![(name.clone(), vec![value.to_owned()])]));
            }
            prop_assert!(url.query().unwrap().starts_with("sig=x%2fy%20z&flag&"));
            prop_assert_eq!(url.query_pairs().into_owned().skip(2).collect::<Vec<_>>(), [(name, value)]);
            prop_assert_eq!(url.fragment(), Some("top"));
        }
    }
}
