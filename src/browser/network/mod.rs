//! What pages ask of the network: watching it, answering it, and keeping it within the domain policy.

mod capture;
mod gate;
mod interception;
mod message;
mod pattern;
mod route;
mod traffic;

pub(super) use capture::{Outcome, read_stream};
pub(super) use gate::{Gate, PROBE_ADDRESS, proxy_flags};
pub(super) use interception::ExtraHeaders;
use interception::Paused;
pub(super) use message::decode_base64;
pub use message::{Headers, Request, ResourceType, Response};
pub use pattern::UrlPattern;
pub use route::{AbortReason, ContinueOptions, Fulfillment, Route};
pub(super) use traffic::Traffic;

/// What is shown in place of a page that the policy forbids.
fn blocked_page(host: &str) -> String {
    let host = host.replace('&', "&amp;").replace('<', "&lt;");
    format!("<!doctype html><title>Blocked</title><h1>Blocked</h1><p>The domain policy forbids {host}.</p>")
}
