//! The DevTools protocol: transports, calls and events. This layer knows nothing of pages.

mod bridge;
mod connection;
mod message;
#[cfg(unix)]
pub mod pipe;
mod session;
pub mod websocket;

pub use bridge::Bridge;
pub use connection::{Connection, Listener};
pub use message::{Event, parse_json};
pub use session::{Call, CallError, Session};
