//! Key names, and what each key sends.

use std::str::FromStr;

use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};
use serde::Deserialize;

use crate::base::{Error, closest};

/// A key that is held while another is pressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[allow(missing_docs)]
pub enum Modifier {
    Alt,
    Control,
    /// Meta on macOS, and Control elsewhere.
    ControlOrMeta,
    Meta,
    Shift,
}

pub(super) const SHIFT: i64 = 8;
pub(super) const META: i64 = 4;
const COMMAND_KEY: &str = if cfg!(target_os = "macos") { "Meta" } else { "Control" };

#[derive(Debug, Clone, PartialEq)]
pub(in crate::browser) struct Key {
    pub name: String,
    pub code: &'static str,
    pub key_code: i64,
}

/// A key, and the keys that are held round it.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::browser) struct Chord {
    pub(super) held: Vec<Key>,
    pub(super) key: Key,
}

impl From<&KeyDefinition> for Key {
    fn from(definition: &KeyDefinition) -> Self {
        let code = if definition.code == "undefined" { "" } else { definition.code };
        Self { name: definition.key.to_owned(), code, key_code: definition.key_code }
    }
}

fn main_keys() -> impl Iterator<Item = &'static KeyDefinition> {
    USKEYBOARD_LAYOUT.iter().filter(|definition| !definition.code.starts_with("Numpad"))
}

impl Key {
    fn typing(character: char) -> Self {
        let name = match character {
            '\n' | '\r' => "Enter".to_owned(),
            '\t' => "Tab".to_owned(),
            other => other.to_string(),
        };
        // The table has `*` and `+` on the number pad only. A key outside it still carries its text.
        let (code, key_code) = match character {
            '*' => ("Digit8", 56),
            '+' => ("Equal", 187),
            _ => ("", 0),
        };
        main_keys().find(|definition| definition.key == name).map_or(Self { name, code, key_code }, Self::from)
    }

    pub(super) fn of_modifier(modifier: Modifier) -> Self {
        let name = if modifier == Modifier::ControlOrMeta { COMMAND_KEY.to_owned() } else { format!("{modifier:?}") };
        main_keys().find(|it| it.key == name).map_or(Self { name, code: "", key_code: 0 }, Self::from)
    }

    /// The key's bit among the protocol's modifiers, or 0.
    pub(super) fn modifier_bit(&self) -> i64 {
        ["Alt", "Control", "Meta", "Shift"].iter().position(|name| *name == self.name).map_or(0, |bit| 1 << bit)
    }

    /// What the key types.
    pub(super) fn text(&self) -> Option<&str> {
        if self.name == "Enter" { Some("\r") } else { (self.name.chars().count() == 1).then_some(&self.name) }
    }

    /// The same key with Shift held. The table lists each key's upper character last.
    pub(super) fn shifted(&self) -> Self {
        match self.name.as_str() {
            "8" | "*" => Self::typing('*'),
            "=" | "+" => Self::typing('+'),
            _ => main_keys()
                .filter(|it| it.code == self.code && it.key.len() == 1)
                .last()
                .map_or_else(|| self.clone(), Self::from),
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        let mut characters = written.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return Ok(Self::typing(character));
        }
        let name = match written.to_ascii_lowercase().as_str() {
            "controlormeta" => COMMAND_KEY,
            "ctrl" => "Control",
            "cmd" | "command" => "Meta",
            "option" => "Alt",
            "return" => "Enter",
            "esc" => "Escape",
            "del" => "Delete",
            "up" => "ArrowUp",
            "down" => "ArrowDown",
            "left" => "ArrowLeft",
            "right" => "ArrowRight",
            "numpadenter" => return Ok(Self { code: "NumpadEnter", ..Self::typing('\n') }),
            _ => written,
        };
        let by_name = main_keys().find(|definition| definition.key.eq_ignore_ascii_case(name));
        let found = by_name.or_else(|| {
            USKEYBOARD_LAYOUT.iter().find(|it| it.code != "undefined" && it.code.eq_ignore_ascii_case(name))
        });
        found.map(Self::from).ok_or_else(|| {
            let hint =
                match closest(written, main_keys().map(|definition| definition.key).filter(|key| key.len() > 1)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "keys have names such as Enter, Tab, ArrowDown and Control+A; to enter text, use type"
                        .to_owned(),
                };
            Error::usage(format!("unknown key `{written}`")).with_hint(hint)
        })
    }
}

/// Whether `press` knows this key or chord.
pub(crate) fn is_key(written: &str) -> bool {
    written.parse::<Chord>().is_ok()
}

impl Chord {
    /// A key for each character of `text`.
    pub fn typing(text: &str) -> Vec<Self> {
        text.replace("\r\n", "\n")
            .chars()
            .map(|character| Self { held: Vec::new(), key: Key::typing(character) })
            .collect()
    }

    /// Returns true for a key that can move the focus to another field or document.
    pub fn is_field_separator(&self) -> bool {
        matches!(self.key.name.as_str(), "Enter" | "Tab")
    }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        // The last key may itself be `+`.
        let before_last = written.char_indices().next_back().map_or("", |(last, _)| &written[..last]);
        let (held, key) = before_last.rfind('+').map_or(("", written), |plus| (&written[..plus], &written[plus + 1..]));
        Ok(Self { held: held.split_terminator('+').map(str::parse).collect::<Result<_, _>>()?, key: key.parse()? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn punctuation_has_the_codes_of_its_own_keys() {
        let codes: Vec<_> = Chord::typing(".-/+*").iter().map(|chord| (chord.key.code, chord.key.key_code)).collect();
        assert_eq!(codes, [("Period", 190), ("Minus", 189), ("Slash", 191), ("Equal", 187), ("Digit8", 56)]);
    }

    #[test]
    fn shift_gives_the_upper_character() {
        let upper: String = "a1=/8;".chars().map(|character| Key::typing(character).shifted().name).collect();
        assert_eq!(upper, "A!+?*:");
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn any_character_can_end_a_chord(character in prop_oneof![Just('+'), prop::char::range(' ', '~'), prop::char::range('¡', '😀')]) {
            let chord: Chord = format!("Control+Shift+{character}").parse().unwrap();
            prop_assert_eq!(chord.held.iter().map(Key::modifier_bit).sum::<i64>(), 10);
            prop_assert_eq!(chord.key.name, character.to_string());
        }
    }
}
