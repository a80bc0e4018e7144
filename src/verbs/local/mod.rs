//! The local resolver. It reads a plain instruction in every way that its grammar allows, and acts
//! only if the page leaves one step: every word accounted for, and one element fitting by its whole name.

mod grammar;
mod matching;
mod names;
mod phrase;
mod refusal;
mod tokens;

pub use grammar::{Reading, Verb, read};
pub use matching::Finding;
pub use phrase::Kind;
