//! Running a script's own JavaScript in the page's world.

use std::time::Duration;

use chromiumoxide::cdp::js_protocol::runtime::{CallFunctionOnParams, EvaluateParams};
use serde_json::Value;

use super::scripts::EVALUATE;
use super::world::{Evaluated, Remote};
use super::{Locator, Page, REPLY_GRACE, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::{Call, CallError};

const POLL_PAUSE: Duration = Duration::from_millis(10);

impl Page {
    /// Runs an expression, statements or a function (which is called with `arg`), and awaits a promise.
    pub async fn evaluate(&self, source: &str, arg: &Value, options: WaitOptions) -> Result<Value> {
        self.evaluate_by(source, arg, options.deadline()).await
    }

    /// Runs JavaScript until it gives a truthy value.
    pub async fn wait_for_function(&self, source: &str, arg: &Value, options: WaitOptions) -> Result<Value> {
        let deadline = options.deadline();
        let mut last_result = None;
        loop {
            match self.evaluate_by(source, arg, deadline).await {
                Ok(value) if is_truthy(&value) => return Ok(value),
                Ok(value) => last_result = Some(value.to_string()),
                Err(error) if error.kind() == ErrorKind::Stale => last_result = Some("the page navigated".to_owned()),
                // The deadline usually expires during an evaluation, which does not mean that the function hangs.
                Err(error) if error.kind() == ErrorKind::Timeout && last_result.is_some() => break,
                Err(error) => return Err(error),
            }
            tokio::time::sleep(POLL_PAUSE).await;
            if deadline.has_passed() {
                break;
            }
        }
        Err(Error::new(ErrorKind::Timeout, format!("the function returned no truthy value within {deadline}"))
            .with_note(format!("last result: {}", last_result.unwrap_or_default())))
    }

    async fn evaluate_by(&self, source: &str, arg: &Value, deadline: Deadline) -> Result<Value> {
        let run = |body: String| {
            self.tab.session.send(EvaluateParams {
                await_promise: Some(true),
                return_by_value: Some(true),
                user_gesture: Some(true),
                ..EvaluateParams::new(format!("({})(() => {body}, {arg})", *EVALUATE))
            })
        };
        // The wrapper catches what the source throws, so an exception means that it is no expression.
        let mut evaluated = self.await_result(run(as_expression(source)), deadline).await?;
        if evaluated.exception.is_some() {
            evaluated = self.await_result(run(format!("(0, eval)({})", Value::from(source))), deadline).await?;
        }
        self.unflatten(evaluated)
    }

    async fn await_result(&self, call: Call, deadline: Deadline) -> Result<Evaluated> {
        call.reply(deadline).await.map_err(|error| match error {
            CallError::Refused(why) => {
                Error::new(ErrorKind::Stale, "the page went away before the JavaScript ended").with_note(why)
            }
            CallError::Unanswered(_) => {
                Error::new(ErrorKind::Timeout, format!("the JavaScript did not end within {deadline}"))
            }
            other => other.into(),
        })
    }

    fn unflatten(&self, Evaluated { result, .. }: Evaluated) -> Result<Value> {
        let Remote { value, description, .. } = result;
        if let Some(data) = value["tokens"].as_str().and_then(rebuild) {
            return Ok(data);
        }
        let thrown = value["thrown"].as_str().or(description.as_deref()).unwrap_or("it gave no result");
        Err(Error::new(ErrorKind::Javascript, format!("the JavaScript failed: {}", self.tab.quote(thrown))))
    }
}

impl Locator {
    /// Calls a JavaScript function with the element and `arg`.
    pub async fn evaluate(&self, source: &str, arg: &Value, options: WaitOptions) -> Result<Value> {
        let found = self.page.ask(&self.query, "slot", Value::Null, options.deadline()).await?;
        let (world, deadline) = (found.world, options.deadline().at_least(REPLY_GRACE));
        let element = world.in_page_world(found.value, deadline).await?;
        let function = format!("function() {{ return ({})(() => {}, this, {arg}) }}", *EVALUATE, as_expression(source));
        let call = world.session.send(CallFunctionOnParams {
            object_id: Some(element.clone().into()),
            await_promise: Some(true),
            return_by_value: Some(true),
            user_gesture: Some(true),
            ..CallFunctionOnParams::new(function)
        });
        world.release(element);
        self.page.unflatten(self.page.await_result(call, options.deadline()).await?)
    }
}

/// The line breaks keep a closing comment from swallowing the bracket.
fn as_expression(source: &str) -> String {
    format!("(\n{}\n)", source.trim_end().trim_end_matches(';'))
}

fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}

/// Undoes the flattening that `evaluate.js` describes.
fn rebuild(mut rest: &str) -> Option<Value> {
    // Each open container, with the key that its next value goes under.
    let mut open: Vec<(Value, Option<String>)> = Vec::new();
    loop {
        let mark;
        (mark, rest) = rest.split_at_checked(1)?;
        let value = match mark {
            "[" | "{" => {
                open.push((
                    if mark == "[" { Value::Array(Vec::new()) } else { Value::Object(Default::default()) },
                    None,
                ));
                continue;
            }
            "]" => open.pop()?.0,
            _ => {
                let (head, text);
                (head, rest) = rest.split_once(':')?;
                if mark == "=" {
                    serde_json::from_str(head).ok()?
                } else {
                    (text, rest) = split_at_unit(rest, head.parse().ok()?)?;
                    text.into()
                }
            }
        };
        match open.last_mut() {
            Some((Value::Array(items), _)) => items.push(value),
            Some((Value::Object(fields), key)) => match key.take() {
                Some(key) => drop(fields.insert(key, value)),
                None => *key = Some(serde_json::from_value(value).ok()?),
            },
            _ => return Some(value),
        }
    }
}

/// JavaScript counts a string's length in UTF-16 units.
fn split_at_unit(text: &str, mut units: usize) -> Option<(&str, &str)> {
    let mut characters = text.chars();
    while units > 0 {
        units = units.checked_sub(characters.next()?.len_utf16())?;
    }
    Some(text.split_at(text.len() - characters.as_str().len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn any_text_comes_back_whole_and_no_input_panics(text in "[]\\[{\"=:a1é😀]{0,12}", number in any::<i32>()) {
            let string = format!("\"{}:{text}", text.encode_utf16().count());
            let rebuilt = rebuild(&format!("{{{string}[{string}={number}:=null:]]"));
            prop_assert_eq!(rebuilt, Some(serde_json::json!({ &text: [text, number, null] })));
            rebuild(&text);
        }
    }
}
