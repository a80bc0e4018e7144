//! The raw keyboard and mouse. Their events are trusted, as a person's are.

mod destination;
mod event;
mod keyboard;
mod keys;
mod mouse;

pub(super) use destination::{InputDestination, is_field_separator};
pub(super) use keyboard::KEYS_PER_BURST;
pub(crate) use keyboard::KeyDirection;
pub use keyboard::{KeyOptions, Keyboard};
pub(super) use keys::Chord;
pub use keys::Modifier;
pub(crate) use keys::is_key;
pub use mouse::{ButtonOptions, Mouse, MouseButton, MoveOptions};

/// What is held down in a tab, and where its pointer is.
#[derive(Default)]
pub(super) struct InputState {
    position: super::Point,
    /// As the protocol's bit sets.
    buttons: i64,
    modifiers: i64,
    /// The codes of the keys that are down.
    keys: std::collections::HashSet<&'static str>,
}

pub(super) use event::Input;

impl InputState {
    /// Whether no key and no button is held.
    pub fn is_at_rest(&self) -> bool {
        self.keys.is_empty() && self.buttons == 0
    }
}
