//! Browser automation in Lua: exact steps and plain-English ones, on Chromium over CDP.
//!
//! A [`Runtime`] runs a [`Script`] once, or loads it as a [`Plugin`]. Either is in a [`Sandbox`], unless the runtime is
//! [trusted](RuntimeBuilder::trusted). [`browser`] and [`verbs`] do the same work with no Lua.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> moonhand::Result<()> {
//! use moonhand::{Runtime, Script};
//!
//! let runtime = Runtime::builder().arg("name", "Moon").build()?;
//! let source = r#"
//!     page:navigate("data:text/html,<input>")
//!     return page:get_by_role("textbox"):fill(args.name)
//! "#;
//! assert_eq!(runtime.run(&Script::new("hello.lua", source)).await?, "Moon");
//! runtime.close().await;
//! # Ok(())
//! # }
//! ```

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingPage;

pub mod base;
pub mod browser;
mod cdp;
pub mod crawl;
pub mod definitions;
pub mod journal;
mod lua;
pub mod model;
pub mod net;
mod runtime;
pub mod secrets;
pub mod verbs;

pub use base::{Error, ErrorKind, Result, StopReason};
pub use lua::{
    Console, Evaluated, HostFunction, Interruptible, Name, Names, Pause, Plugin, Registered, Sandbox, Script, Settings,
    Shown, Stop, Syntax, registered, string_value, syntax_of,
};
pub use runtime::{Runtime, RuntimeBuilder, TestFile};
