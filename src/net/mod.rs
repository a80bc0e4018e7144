//! Network clients that do not go through the browser.

pub mod http;
