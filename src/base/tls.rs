//! The TLS settings of every outgoing connection.

use std::sync::Arc;

use rustls_platform_verifier::BuilderVerifierExt;

use super::{Error, Result};

/// Trusts what the system trusts. The provider is named here so that an embedder's process gets no global default.
pub fn client_config() -> Result<rustls::ClientConfig> {
    rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map(|builder| builder.with_no_client_auth())
        .map_err(|cause| Error::usage(format!("cannot set up TLS: {cause}")))
}
