//! The Lua layer. Its bindings convert their arguments, call one Rust method, and convert back.

mod api;
mod arguments;
mod binding;
mod console;
mod convert;
mod errors;
mod extension;
mod handle;
mod handlers;
mod host;
mod lazy;
mod plugin;
mod sandbox;
mod script;
mod session;
mod settings;
mod slips;
mod stop;
mod vm;
mod waiting;
mod watch;

pub use api::{Registered, registered};
pub(crate) use console::PauseHandler;
pub use console::{Console, Evaluated, Interruptible, Name, Names, Pause, Shown, Syntax, string_value, syntax_of};
pub(crate) use convert::typed;
pub use extension::HostFunction;
pub(crate) use host::{Host, Setup};
pub use plugin::Plugin;
pub(crate) use plugin::run_apart;
pub use sandbox::Sandbox;
pub use script::Script;
pub use settings::Settings;
pub use stop::Stop;
pub(crate) use vm::Vm;
