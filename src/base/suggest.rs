//! "Did you mean" for names.

use super::Error;

/// The known name that `name` is most likely a slip for: in another case style, or misspelt.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let squash = |text: &str| text.replace('_', "").to_lowercase();
    let wanted = squash(name);
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&wanted, &squash(candidate)), candidate))
        .filter(|(likeness, _)| *likeness > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A usage error for an unknown name of some sort (`what`), with the nearest one or else all of them.
pub fn unknown_name(what: &str, name: &str, known: &[&str]) -> Error {
    let hint = match closest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the choices are {}", known.join(", ")),
    };
    Error::usage(format!("unknown {what} `{name}`")).with_hint(hint)
}
