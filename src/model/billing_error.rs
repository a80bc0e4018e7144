//! Billing errors. Providers report most of them with the HTTP status of a rate limit or of an invalid request.

use serde_json::Value;

use super::api::error_message;

/// An account state that a retry cannot change.
pub enum BillingError {
    NoCredit,
    SpendLimit,
}

impl BillingError {
    /// Returns the billing error that a response with this HTTP `status` and JSON `body` reports, if any.
    pub fn parse(status: u16, body: &Value) -> Option<Self> {
        let error = &body["error"];
        // OpenAI's field, then Anthropic's.
        let code = error["code"].as_str().or(error["details"]["error_code"].as_str()).unwrap_or_default();
        // Anthropic's HTTP 400 responses have no error code.
        let message = error_message(body).unwrap_or_default();
        if code.contains("spend_limit") || code.contains("usage_limit") || message.contains("API usage limits") {
            Some(Self::SpendLimit)
        } else if status == 402
            || matches!(code, "insufficient_quota" | "credit_balance_exhausted")
            || error["type"] == "insufficient_quota"
            || message.contains("credit balance is too low")
        {
            Some(Self::NoCredit)
        } else {
            None
        }
    }
}
