//! The raw keyboard.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use serde::Deserialize;

use super::keys::{Chord, Key, META, Modifier, SHIFT};
use super::{Input, is_field_separator};
use crate::base::{Millis, Result};
use crate::browser::{ActionOptions, DialogAnswer, Page, Query, WaitOptions};
use crate::cdp::Call;
use crate::secrets::SensitiveText;

/// How many keys go out before their replies are awaited.
pub(in crate::browser) const KEYS_PER_BURST: usize = 100;

/// How to type.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct KeyOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// The answer to a `confirm` or `prompt`.
    pub dialog: Option<DialogAnswer>,
    /// The time between keys.
    pub delay: Option<Millis>,
}

impl From<ActionOptions> for KeyOptions {
    fn from(ActionOptions { timeout, dialog }: ActionOptions) -> Self {
        Self { timeout, dialog, delay: None }
    }
}

impl KeyOptions {
    pub(in crate::browser) fn action(&self) -> ActionOptions {
        ActionOptions { timeout: self.timeout, dialog: self.dialog }
    }

    pub(in crate::browser) async fn pause(&self) {
        if let Some(Millis(delay)) = self.delay {
            tokio::time::sleep(delay).await;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyDirection {
    Down,
    Up,
}

/// Raw keys, sent to whatever has the focus.
#[derive(Clone, Copy)]
pub struct Keyboard<'a>(pub(in crate::browser) &'a Page);

impl Keyboard<'_> {
    /// Presses and releases a key or a chord.
    pub async fn press(self, key: &str, options: KeyOptions) -> Result<()> {
        let key = SensitiveText::from_key(key);
        self.0.find(Query::default()).run_step("press", Some(&key), self.press_sensitive(&key, options)).await
    }

    pub(crate) async fn press_sensitive(self, key: &SensitiveText, options: KeyOptions) -> Result<()> {
        let chord = key.reveal().parse()?;
        self.check_paste(&chord)?;
        self.check_focused_field(key, key.get_typed_character().unwrap_or_default(), options).await?;
        self.0.send_input(options.action(), || self.send_chord(&chord)).await
    }

    /// Types text key by key.
    pub async fn type_text(self, text: &str, options: KeyOptions) -> Result<()> {
        let text = SensitiveText::new(text);
        self.0.find(Query::default()).run_step("type", Some(&text), self.type_sensitive(&text, options)).await
    }

    pub(crate) async fn type_sensitive(self, text: &SensitiveText, options: KeyOptions) -> Result<()> {
        for segment in text.reveal().replace("\r\n", "\n").split_inclusive(is_field_separator) {
            self.check_focused_field(text, segment.trim_end_matches(is_field_separator), options).await?;
            for burst in Chord::typing(segment).chunks(if options.delay.is_some() { 1 } else { KEYS_PER_BURST }) {
                let send_burst = || burst.iter().flat_map(|chord| self.send_chord(chord)).collect();
                self.0.send_input(options.action(), send_burst).await?;
                options.pause().await;
            }
        }
        Ok(())
    }

    /// Checks and records that `typed_part` of `text` is about to go to the focused element.
    async fn check_focused_field(self, text: &SensitiveText, typed_part: &str, options: KeyOptions) -> Result<()> {
        if typed_part.is_empty() {
            return Ok(());
        }
        let deadline = WaitOptions { timeout: options.timeout }.deadline();
        let destination = self.0.find(Query::default()).describe_destination(deadline).await?;
        self.0.secrets().authorize_destination(text.reveal(), &destination.origin)?;
        self.0.record_destination(text, typed_part, &destination)
    }

    /// Holds a key down.
    pub async fn down(self, key: &str) -> Result<()> {
        self.send_sensitive_key(&SensitiveText::from_key(key), KeyDirection::Down).await
    }

    /// Releases a key.
    pub async fn up(self, key: &str) -> Result<()> {
        self.send_sensitive_key(&SensitiveText::from_key(key), KeyDirection::Up).await
    }

    pub(crate) async fn send_sensitive_key(self, key: &SensitiveText, direction: KeyDirection) -> Result<()> {
        let parsed_key = key.reveal().parse()?;
        let is_down = direction == KeyDirection::Down;
        if is_down {
            self.check_focused_field(key, key.get_typed_character().unwrap_or_default(), KeyOptions::default()).await?;
        }
        self.0.send_input(ActionOptions::default(), || self.0.dispatch([self.key(&parsed_key, is_down)])).await
    }

    pub(in crate::browser) fn check_paste(self, chord: &Chord) -> Result<()> {
        let modifiers = chord.held.iter().fold(self.0.tab.input.lock().modifiers, |all, key| all | key.modifier_bit());
        if pastes(&chord.key, modifiers) { self.0.permit().clipboard() } else { Ok(()) }
    }

    pub(in crate::browser) fn send_chord(self, chord: &Chord) -> Vec<Call> {
        self.0.dispatch(self.chord(chord))
    }

    pub(in crate::browser) fn chord(self, chord: &Chord) -> Vec<Input> {
        self.around(&chord.held, || vec![self.key(&chord.key, true), self.key(&chord.key, false)])
    }

    /// `input` with modifier keys held.
    pub(in crate::browser) fn holding(self, modifiers: &[Modifier], input: impl FnOnce() -> Vec<Input>) -> Vec<Input> {
        self.around(&modifiers.iter().copied().map(Key::of_modifier).collect::<Vec<_>>(), input)
    }

    fn around(self, held: &[Key], input: impl FnOnce() -> Vec<Input>) -> Vec<Input> {
        let mut all: Vec<_> = held.iter().map(|key| self.key(key, true)).collect();
        all.extend(input());
        all.extend(held.iter().rev().map(|key| self.key(key, false)));
        all
    }

    fn key(self, key: &Key, down: bool) -> Input {
        let (modifiers, repeats) = {
            let input = &mut *self.0.tab.input.lock();
            let was_down = if down { !input.keys.insert(key.code) } else { input.keys.remove(key.code) };
            input.modifiers =
                if down { input.modifiers | key.modifier_bit() } else { input.modifiers & !key.modifier_bit() };
            (input.modifiers, down && was_down)
        };
        // However the chord was put together, a sandbox that may not paste only lets the key go.
        let down = down && !(pastes(key, modifiers) && self.0.permit().clipboard().is_err());
        let key = if modifiers & SHIFT == 0 { key } else { &key.shifted() };
        let text = key.text().filter(|_| down && modifiers & !SHIFT == 0).map(str::to_owned);
        let kind = match (down, &text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, None) => DispatchKeyEventType::RawKeyDown,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
        };
        Input::Key(DispatchKeyEventParams {
            modifiers: Some(modifiers),
            auto_repeat: repeats.then_some(true),
            key: Some(key.name.clone()),
            code: Some(key.code.to_owned()),
            windows_virtual_key_code: Some(key.key_code),
            unmodified_text: text.clone(),
            text,
            commands: menu_command(key, modifiers).filter(|_| down).map(|command| vec![command.to_owned()]),
            ..DispatchKeyEventParams::new(kind)
        })
    }
}

fn pastes(key: &Key, modifiers: i64) -> bool {
    const INSERT: i64 = 45;
    (key.key_code == i64::from(b'V') && modifiers & !SHIFT != 0)
        || (key.key_code == INSERT && modifiers != 0)
        || key.name == "Paste"
}

/// On macOS the menu bar carries out these shortcuts, and raw key events go past it.
fn menu_command(key: &Key, modifiers: i64) -> Option<&'static str> {
    let commands = [("KeyA", "selectAll"), ("KeyC", "copy"), ("KeyV", "paste"), ("KeyX", "cut"), ("KeyZ", "undo")];
    let (_, command) = commands.into_iter().find(|(code, _)| *code == key.code)?;
    (cfg!(target_os = "macos") && modifiers == META).then_some(command)
}

impl Page {
    /// Sends unguarded input as one action.
    pub(super) async fn send_input(&self, options: ActionOptions, input: impl FnOnce() -> Vec<Call>) -> Result<()> {
        let sending = |deadline: crate::base::Deadline| async move {
            self.tab.check_open()?;
            let handled = async {
                self.delivered(input(), deadline).await?;
                self.catch_up(deadline.at_least(crate::browser::REPLY_GRACE)).await
            };
            self.unless_closed_by_action(handled.await)
        };
        self.act(options, sending).await
    }
}
