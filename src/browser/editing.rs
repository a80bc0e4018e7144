//! A locator's actions on fields: filling, typing, choosing and attaching files.

use std::path::{Path, PathBuf};

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use chromiumoxide::cdp::browser_protocol::input::InsertTextParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::gesture::{Conclusion, Verdict, unaccounted};
use super::input::{Chord, Input, InputDestination, KEYS_PER_BURST, is_field_separator};
use super::relay::{Plan, Report};
use super::{ACTION_TIMEOUT, ActionOptions, KeyOptions, Locator, REPLY_GRACE, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::journal::Detail;
use crate::secrets::SensitiveText;

/// An option of a `<select>`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected an option's text, or a table with label, value or index")]
pub enum Choice {
    /// Its label or its value.
    Text(String),
    /// Whichever of these are given. `index` counts from 1.
    #[allow(missing_docs)]
    By { label: Option<String>, value: Option<String>, index: Option<std::num::NonZeroUsize> },
}

/// What keys are for.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Pressing,
    Adding,
    /// The field should end up with this text and no other.
    Replacing,
}

/// The page's answer to `ready_to_fill`.
#[derive(Deserialize)]
#[serde(untagged)]
enum FillReadiness {
    /// The field needed no input, and has this value.
    Filled(String),
    Ready(InputDestination),
}

impl Locator {
    /// Replaces a field's text, and gives the value that it then holds.
    pub async fn fill(&self, text: &str, options: ActionOptions) -> Result<String> {
        let text = SensitiveText::new(text);
        self.run_step("fill", Some(&text), self.fill_with(&text, options, None)).await
    }

    pub(super) async fn fill_with(
        &self,
        text: &SensitiveText,
        options: ActionOptions,
        handed_back: Option<Report>,
    ) -> Result<String> {
        let fill = |mut deadline| async move {
            let first =
                self.page.first_try(&self.query, || self.plan_fill(text, options), handed_back, &mut deadline).await?;
            self.replace_text(text, deadline, first).await
        };
        let outcome = self.page.act(options, fill).await;
        self.check_rejected_input(text, outcome).await
    }

    fn replacement(&self, text: &SensitiveText) -> Vec<Input> {
        match text.reveal() {
            "" => "Delete".parse().map(|delete| self.page.keyboard().chord(&delete)).unwrap_or_default(),
            text => vec![Input::Text(InsertTextParams::new(text))],
        }
    }

    /// Returns `None` if the host must see the field before the input is sent: to authorize a declared secret, or to
    /// mask a password before a recording captures the page's reaction.
    pub(super) fn plan_fill(&self, text: &SensitiveText, options: ActionOptions) -> Option<Plan> {
        if self.page.secrets().contains_declared_secret(text.reveal())
            || self.page.journal().detail() == Detail::Recorded
        {
            return None;
        }
        let timeout = options.timeout.map_or(ACTION_TIMEOUT, |it| it.0);
        let plan = Plan::ask(&self.query, "ready_to_fill", &json!({ "text": text.reveal() }), timeout)?;
        Some(plan.then(&self.replacement(text)).with_typed_text(text, text.reveal()))
    }

    async fn replace_text(
        &self,
        text: &SensitiveText,
        deadline: Deadline,
        mut first: Option<Conclusion>,
    ) -> Result<String> {
        let request = json!({ "text": text.reveal(), "cleared": self.authorize_input(text, deadline).await? });
        loop {
            let conclusion = match first.take() {
                Some(conclusion) => conclusion,
                None => {
                    let ready = self.page.ask(&self.query, "ready_to_fill", request.clone(), deadline).await?;
                    match &ready.value {
                        FillReadiness::Filled(value) => {
                            text.record_field(false);
                            return Ok(value.clone());
                        }
                        FillReadiness::Ready(destination) => {
                            self.page.record_destination(text, text.reveal(), destination)?
                        }
                    }
                    let typing = self.page.type_guarded(ready, deadline, || self.page.dispatch(self.replacement(text)));
                    typing.await.map_err(|it| self.page.about(&self.query, it))?
                }
            };
            if conclusion.verdict == Verdict::Landed {
                let value = conclusion.value.as_str().unwrap_or(text.reveal());
                self.page.secrets().add_reformatted(text.reveal(), value)?;
                return Ok(value.to_owned());
            }
            self.before_retry(self.obstacle(&conclusion), deadline).await?;
        }
    }

    /// Focuses the element and types key by key.
    pub async fn type_text(&self, text: &str, options: KeyOptions) -> Result<()> {
        let text = SensitiveText::new(text);
        self.run_step("type", Some(&text), self.type_sensitive(&text, options)).await
    }

    pub(crate) async fn type_sensitive(&self, text: &SensitiveText, options: KeyOptions) -> Result<()> {
        let send_keys = |deadline| self.send_keys(Chord::typing(text.reveal()), text, Keys::Adding, options, deadline);
        let outcome = self.page.act(options.action(), send_keys).await;
        self.check_rejected_input(text, outcome).await
    }

    /// Replaces a field's text key by key, for fields that listen to keys, and checks that it took.
    pub(crate) async fn retype(&self, text: &str, options: ActionOptions) -> Result<()> {
        const MOST_KEYS: usize = 200;
        let wait = WaitOptions { timeout: options.timeout };
        let takes_keys: bool = self.read("takes_keys", Value::Null, wait).await?;
        if !takes_keys || text.contains(char::is_control) || !(1..=MOST_KEYS).contains(&text.chars().count()) {
            return self.fill(text, options).await.map(drop);
        }
        let text = &SensitiveText::new(text);
        let replace = async {
            self.authorize_input(text, wait.deadline()).await?;
            self.fill("", options).await?;
            let chords = Chord::typing(text.reveal());
            self.page
                .act(options, |deadline| self.send_keys(chords, text, Keys::Replacing, options.into(), deadline))
                .await
        };
        self.check_rejected_input(text, replace.await).await
    }

    /// Focuses the element and presses a key or a chord, such as `Enter` or `Control+A`.
    pub async fn press(&self, key: &str, options: KeyOptions) -> Result<()> {
        let key = SensitiveText::from_key(key);
        self.run_step("press", Some(&key), self.press_key(&key, options, None)).await
    }

    pub(super) async fn press_key(
        &self,
        key: &SensitiveText,
        options: KeyOptions,
        handed_back: Option<Report>,
    ) -> Result<()> {
        let chord = key.reveal().parse()?;
        self.page.keyboard().check_paste(&chord)?;
        let press = |mut deadline| async move {
            match self.page.first_try(&self.query, || self.plan_press(key, options), handed_back, &mut deadline).await?
            {
                Some(Conclusion { landed: 1.., .. }) => Ok(()),
                Some(Conclusion { verdict: Verdict::Landed, .. }) if !self.page.is_safe_to_repeat(|| true).await => {
                    Err(unaccounted())
                }
                _ => self.send_keys(vec![chord], key, Keys::Pressing, options, deadline).await,
            }
        };
        self.page.act(options.action(), press).await
    }

    pub(super) fn plan_press(&self, key: &SensitiveText, options: KeyOptions) -> Option<Plan> {
        let request = json!({ "text": false, "left": 1, "resume": false });
        let timeout = options.timeout.map_or(ACTION_TIMEOUT, |it| it.0);
        let chord = key.reveal().parse().ok()?;
        let plan =
            Plan::ask(&self.query, "ready_for_keys", &request, timeout)?.then(&self.page.keyboard().chord(&chord));
        Some(plan.with_typed_text(key, key.get_typed_character().unwrap_or_default()))
    }

    async fn send_keys(
        &self,
        chords: Vec<Chord>,
        text: &SensitiveText,
        keys: Keys,
        options: KeyOptions,
        mut deadline: Deadline,
    ) -> Result<()> {
        let is_text = keys != Keys::Pressing;
        let whole = (keys == Keys::Replacing).then_some(text.reveal());
        let cleared = if is_text { self.authorize_input(text, deadline).await? } else { None };
        // It has one character for each chord, unless a named key is pressed.
        let characters = if is_text { text.reveal() } else { text.get_typed_character().unwrap_or_default() };
        let characters = characters.replace("\r\n", "\n");
        let mut untyped_characters = characters.chars();
        let (keyboard, patience) = (self.page.keyboard(), deadline.remaining());
        let mut rest = &chords[..];
        while !rest.is_empty() {
            let request = json!({
                "text": is_text,
                "left": rest.len(),
                "resume": rest.len() < chords.len(),
                "whole": whole,
                "cleared": cleared,
            });
            let ready = self.page.ask::<InputDestination>(&self.query, "ready_for_keys", request, deadline).await?;
            let field_text = untyped_characters.as_str().split(is_field_separator).next().unwrap_or_default();
            self.page.record_destination(text, field_text, &ready.value)?;
            // Keys may start a navigation or bring up a new frame, and those after them would go there. So
            // Enter, Tab and the last key, which are the likely ones, go alone, and so does each key of a secret.
            let is_careful = ready.value.one_by_one || options.delay.is_some() || cleared.is_some();
            let most = if is_careful { 1 } else { KEYS_PER_BURST.min(rest.len() - 1) };
            let count = rest.iter().take(most).take_while(|chord| !chord.is_field_separator()).count().max(1);
            let world = ready.world.clone();
            let input = || rest[..count].iter().flat_map(|chord| keyboard.send_chord(chord)).collect();
            let conclusion =
                self.page.type_guarded(ready, deadline, input).await.map_err(|it| self.page.about(&self.query, it))?;
            if conclusion.left && rest.len() > 1 {
                return Err(Error::new(ErrorKind::Stale, "the page went away before all of the text was typed"));
            }
            let is_short = conclusion.verdict == Verdict::Landed && conclusion.landed < count;
            if is_short && !self.page.is_safe_to_repeat(|| world.is_current()).await {
                return Err(unaccounted());
            }
            if let Some((text, held)) = whole.zip(conclusion.value.as_str()) {
                self.page.secrets().add_reformatted(text, held)?;
            }
            let landed = conclusion.landed.min(count);
            rest = &rest[landed..];
            untyped_characters.by_ref().take(landed).for_each(drop);
            if landed == 0 {
                self.before_retry(self.obstacle(&conclusion), deadline).await?;
            } else if !rest.is_empty() {
                options.pause().await;
                // The time limit is on waiting, not on the length of the text.
                deadline = deadline.at_least(patience);
            }
        }
        Ok(())
    }

    /// Chooses options of a `<select>`, and gives their values.
    pub async fn select_option(&self, choices: &[Choice], options: ActionOptions) -> Result<Vec<String>> {
        if choices.iter().any(|choice| matches!(choice, Choice::By { label: None, value: None, index: None })) {
            return Err(Error::usage("a choice needs a label, a value or an index"));
        }
        let select = |deadline| self.change("select_options", json!(choices), deadline);
        self.run_step("select_option", None, self.page.act(options, select)).await
    }

    /// Runs an operation that changes a field from inside the page.
    async fn change<T: serde::de::DeserializeOwned>(
        &self,
        operation: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<T> {
        Ok(self.page.ask(&self.query, operation, params, deadline).await?.value)
    }

    /// Attaches files to a file input. No files clears it.
    pub async fn set_input_files(&self, paths: &[PathBuf], options: ActionOptions) -> Result<()> {
        // The browser takes a path that leads nowhere for an empty file.
        let files =
            paths.iter().map(|path| readable_file(self.page.permit().read(path)?)).collect::<Result<Vec<_>>>()?;
        let attach = |deadline: Deadline| async move {
            if self.page.browser.0.process.is_none() || files.is_empty() {
                let contents = files.iter().map(|path| file_contents(path)).collect::<Result<Value>>()?;
                return self.change("attach_files", contents, deadline).await;
            }
            let input = self.page.ask(&self.query, "file_input", files.len().into(), deadline).await?;
            let deadline = deadline.at_least(REPLY_GRACE);
            let node = input.world.node(input.value, deadline).await?;
            let names = files.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            let backend_node_id = Some(BackendNodeId::new(node.backend_node_id));
            Ok(input
                .world
                .session
                .send(SetFileInputFilesParams { backend_node_id, ..SetFileInputFilesParams::new(names) })
                .done(deadline)
                .await?)
        };
        self.run_step("set_input_files", None, self.page.act(options, attach)).await
    }

    /// Gives the element the focus.
    pub async fn focus(&self, options: WaitOptions) -> Result<()> {
        self.read("focus", Value::Null, options).await
    }
}

fn readable_file(path: &Path) -> Result<PathBuf> {
    let check = || match std::fs::File::open(path)?.metadata()?.is_file() {
        true => std::path::absolute(path),
        false => Err(std::io::Error::other("it is not a file")),
    };
    check().map_err(|cause| Error::file("upload", path, cause))
}

/// A browser that we did not launch may not see our files, so it is sent their bytes.
fn file_contents(path: &Path) -> Result<Value> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file("upload", path, cause))?;
    Ok(json!({
        "name": path.file_name().unwrap_or_default().to_string_lossy(),
        "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
        "base64": base64::engine::general_purpose::STANDARD.encode(bytes),
    }))
}
