//! The secrets of a run: which values are secret, how they are masked, and where they may be sent.
//!
//! There are two classes. A *declared secret* comes from `secret(name)`, `--secret` or a grant, and may be restricted
//! to some domains. A *password* is a value that was typed into a sensitive field, or that appeared as a credential in
//! a URL, a header or an instruction. Both are masked for the rest of the run.

mod authorization;
mod detection;
mod encodings;
mod redactor;
mod registry;
mod sensitive_text;
mod totp;

pub(crate) use detection::is_password_name;
pub use detection::is_sensitive_name;
pub use registry::SecretRegistry;
pub use sensitive_text::SensitiveText;
pub(crate) use sensitive_text::{SensitiveArguments, StepState};

/// The text that replaces a secret.
pub const MASK: &str = "***";
