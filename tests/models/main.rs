//! The model layer, through its public API. Only the tests in `interop` need more than Rust.

mod budgets;
mod choosing;
mod hosted;
mod interop;
mod screenshots;
mod stand_in;
mod transport;

use std::io::Write;

use moonhand::base::{Error, ErrorKind, Result};
use moonhand::model::{Message, ModelSettings, Models, Reply, Request, Role};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

fn named(model: &str) -> ModelSettings {
    ModelSettings { model: Some(model.to_owned()), ..ModelSettings::default() }
}

fn catalog_file(catalog: Value) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    write!(file, "{catalog}").unwrap();
    file
}

fn user(content: &str) -> Message {
    Message::new(Role::User, content)
}

/// A question whose answer has one property, `answer`, of this schema.
fn question_for(answer: Value) -> Request {
    Request {
        system: "Answer from the page.".to_owned(),
        messages: vec![user("Page: The shop is open."), user("Is the shop open?")],
        schema: json!({
            "type": "object",
            "properties": { "answer": answer },
            "required": ["answer"],
            "additionalProperties": false,
        }),
        is_screen: false,
    }
}

fn question() -> Request {
    question_for(json!({ "type": "string", "enum": ["yes", "no"] }))
}

async fn ask(models: &Models, request: &Request) -> Result<Reply> {
    let model = models.get(None).await?.expect("a model");
    models.generate(&*model, request).await
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, phrases: &[&str]) -> Error {
    let Err(error) = outcome else { panic!("expected an error with {phrases:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.message().contains(phrase), "no {phrase:?} in: {error}");
    }
    error
}
