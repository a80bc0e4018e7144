//! A page as a model is shown it.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use super::variables::Variables;
use super::words::Haystack;
use crate::browser::{Control, Outline, ref_number};

pub struct Shown {
    pub outline: Outline,
    /// The page's real address.
    pub address: String,
    /// Its address and title, masked.
    pub heading: String,
    /// Its outline, masked.
    pub text: String,
    haystack: OnceLock<Haystack>,
}

enum Piece<'a> {
    /// The page's own text.
    Text(&'a str),
    /// A name or a value inside a control.
    Quoted(String),
    /// The outline's syntax.
    Syntax(&'a str),
    Ref(&'a str),
}

/// Splits one control off the start of `text`, if that is what it starts with.
fn control(text: &str) -> Option<(Vec<Piece<'_>>, &str)> {
    let role = text.strip_prefix('[')?.split_once(' ')?.0;
    let (mut pieces, mut rest) = (Vec::new(), role.bytes().all(|byte| byte.is_ascii_lowercase()).then_some(text)?);
    loop {
        let end = rest.find(['"', ']', '\n'])?;
        let (syntax, after) = rest.split_at(end);
        if after.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(after).into_iter::<String>();
            pieces.extend([Piece::Syntax(syntax), Piece::Quoted(strings.next()?.ok()?)]);
            rest = &after[strings.byte_offset()..];
            continue;
        }
        let after = after.strip_prefix(']')?;
        match syntax.rsplit_once(' ').filter(|(_, last)| ref_number(last).is_some()) {
            Some((states, r#ref)) => {
                pieces.extend([Piece::Syntax(states), Piece::Syntax(" "), Piece::Ref(r#ref), Piece::Syntax("]")]);
                return Some((pieces, after));
            }
            // The end of a list of options.
            None if text[..text.len() - after.len()].contains(" options=[") && after.starts_with([' ', '+']) => {
                pieces.push(Piece::Syntax(&rest[..=end]));
                rest = after;
            }
            None => return None,
        }
    }
}

fn pieces(outline: &str) -> Vec<Piece<'_>> {
    let (mut all, mut done) = (Vec::new(), 0);
    for (at, _) in outline.match_indices('[') {
        if at >= done
            && !outline[..at].ends_with('\\')
            && let Some((own, rest)) = control(&outline[at..])
        {
            all.push(Piece::Text(&outline[done..at]));
            all.extend(own);
            done = outline.len() - rest.len();
        }
    }
    all.push(Piece::Text(&outline[done..]));
    all
}

/// Rewrites the page's text in an outline, and leaves roles, states and refs alone.
fn map_text(outline: &str, rewrite: impl Fn(&str) -> String) -> String {
    let write = |piece| match piece {
        Piece::Text(text) => rewrite(text),
        Piece::Quoted(text) => serde_json::Value::from(rewrite(&text)).to_string(),
        Piece::Syntax(text) | Piece::Ref(text) => text.to_owned(),
    };
    pieces(outline).into_iter().map(write).collect()
}

pub fn without_refs(outline: &str) -> String {
    let mut text = String::new();
    for piece in pieces(outline) {
        match piece {
            Piece::Text(part) | Piece::Syntax(part) => text.push_str(part),
            Piece::Quoted(part) => text.push_str(&serde_json::Value::from(part).to_string()),
            Piece::Ref(_) => _ = text.pop(),
        }
    }
    text
}

pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    hex::encode(&hash[..16])
}

impl Shown {
    pub fn new(outline: Outline, address: String, variables: &Variables) -> Self {
        // A `data:` address is the whole page over again.
        let short = if address.starts_with("data:") { "data:" } else { &address };
        let heading = format!("Address: {}\nTitle: {}", variables.mask(short), variables.mask(&outline.title));
        let text = map_text(&outline.text, |text| variables.mask(text));
        Self { outline, address, heading, text, haystack: OnceLock::new() }
    }

    /// Stands for the page's unmasked content and the request's own values, whatever refs this visit gave out.
    pub fn digest(&self, filled_instruction: &str) -> String {
        let pieces = pieces(&self.outline.text);
        let content = pieces.iter().map(|piece| match piece {
            Piece::Text(text) | Piece::Syntax(text) => text,
            Piece::Quoted(text) => text.as_str(),
            Piece::Ref(_) => "",
        });
        let own = [filled_instruction, &self.outline.title, &self.address];
        digest(own.into_iter().chain(content))
    }

    /// The words that the model could have copied.
    pub fn haystack(&self) -> &Haystack {
        self.haystack.get_or_init(|| {
            let words = pieces(&self.text).into_iter().map(|piece| match piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Quoted(text) => format!(" {text} "),
                Piece::Syntax(_) | Piece::Ref(_) => String::new(),
            });
            Haystack::new(&format!("{}\n{}", words.collect::<String>(), self.heading))
        })
    }

    /// The lines of its heading and its outline, without the refs, which differ from visit to visit.
    pub fn lines(&self) -> Vec<String> {
        let whole = format!("{}\n{}", self.heading, without_refs(&self.text));
        whole.lines().map(crate::base::text::squeeze).collect()
    }

    pub fn control(&self, r#ref: &str) -> Option<&Control> {
        self.outline.controls.iter().find(|control| control.r#ref == r#ref)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_pages_own_text_is_rewritten() {
        let outline = r#"a \[link "a" e1] [a] [combobox "a \"]" value="a" options=["a","b"]+2 f1e2] a [button e3]"#;
        let rewritten = r#"A \[LINK "A" E1] [A] [combobox "A \"]" value="A" options=["A","B"]+2 f1e2] A [button e3]"#;
        assert_eq!(map_text(outline, str::to_uppercase), rewritten);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn splitting_loses_nothing(outline in r#"(\[|\]|"|link | e1|options=\[|é|\n| ){0,16}"#) {
            prop_assert_eq!(map_text(&outline, str::to_owned), outline);
        }
    }
}
