//! The integration tests, in one binary so that they link once. They run the built `moonhand` on a real browser.

mod cache;
mod cleanup;
mod completions;
mod demo;
mod docs;
mod doctor;
mod embedding;
mod errors;
mod handlers;
mod init;
mod limits;
mod logins;
mod models;
mod policy;
mod proxies;
mod reference;
mod remote;
mod repl;
mod run;
mod scripts;
mod secrets;
mod settings;
mod sharing;
mod specs;
mod support;
mod test_command;
