//! Patterns for addresses.

use url::Url;

use crate::base::{Matcher, Pattern, Permit, Regex, Result, address};

/// A whole address, a glob or a regular expression. In a glob `**` is anything, `*` anything but `/`, and
/// `{a,b}` either.
#[derive(Clone)]
pub struct UrlPattern {
    pub(in crate::browser) pattern: Pattern,
    compiled: Option<Matcher>,
}

impl UrlPattern {
    pub(in crate::browser) fn new(given: Pattern, base: Option<&Url>, permit: &Permit) -> Result<Self> {
        let pattern = match given {
            // A port of `*` would not parse.
            Pattern::Text(glob) if glob.starts_with('*') || glob.contains(":*") => Pattern::Regex(glob_regex(&glob)?),
            Pattern::Text(glob) if glob.contains('*') || has_choices(&glob) => Pattern::Regex(glob_regex(
                &address::resolve(base, &glob)?.as_str().replace("%7B", "{").replace("%7D", "}"),
            )?),
            Pattern::Text(whole) => Pattern::Text(address::resolve(base, &whole)?.into()),
            regex => regex,
        };
        let compiled = if let Pattern::Regex(regex) = &pattern { Some(regex.matcher(permit)?) } else { None };
        Ok(Self { pattern, compiled })
    }

    /// Whether an address fits.
    pub fn matches(&self, url: &str) -> bool {
        match (&self.compiled, &self.pattern) {
            (Some(regex), _) => regex.is_match(url).unwrap_or_default(),
            (None, whole) => matches!(whole, Pattern::Text(text) if text == url),
        }
    }
}

/// A query may well hold JSON, so only the part before it counts.
fn has_choices(glob: &str) -> bool {
    let braced = glob.split('?').next().and_then(|path| path.split_once('{')?.1.split_once('}'));
    braced.is_some_and(|(choices, _)| choices.contains(','))
}

fn glob_regex(glob: &str) -> Result<Regex> {
    let segment = |text: &str| text.split('*').map(regress::escape).collect::<Vec<_>>().join("[^/]*");
    let plain = |text: &str| text.split("**").map(segment).collect::<Vec<_>>().join(".*");
    let (mut source, mut rest) = (String::new(), glob);
    while let Some((before, (choices, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        source += &match choices.contains(',') {
            true => format!("{}(?:{})", plain(before), choices.split(',').map(plain).collect::<Vec<_>>().join("|")),
            false => plain(&format!("{before}{{{choices}}}")),
        };
        rest = after;
    }
    Regex::new(format!("^{source}{}$", plain(rest)), "")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fits(glob: &str, url: &str) -> bool {
        UrlPattern::new(glob.into(), Some(&"https://a.example/shop/".parse().unwrap()), &Permit::default())
            .unwrap()
            .matches(url)
    }

    #[test]
    fn globs_have_stars_and_choices() {
        assert!(
            fits("**/*.{png,jpg}", "https://b.example/x/y.jpg") && !fits("**/*.{png,jpg}", "https://b.example/y.gif")
        );
        assert!(fits("api/{pay,refund}", "https://a.example/shop/api/refund"));
        assert!(fits("img/*.{png,jpg}", "https://a.example/shop/img/y.png"));
        assert!(!fits("/api/*", "https://a.example/api/a/b") && fits("/api/**", "https://a.example/api/a/b"));
        assert!(fits("http://localhost:*/a", "http://localhost:81/a") && fits("cart", "https://a.example/shop/cart"));
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn all_else_is_literal(text in r"[a.?+(\[\\$^|{}]{0,10}") {
            let glob = format!("**/{text}");
            prop_assert!(fits(&glob, &["https://b.example/", &text].concat()));
            prop_assert!(!fits(&glob, &["https://b.example/", &text, "x"].concat()));
        }
    }
}
