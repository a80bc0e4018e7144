//! LambdaTest and BrowserStack. The order is in the address, and the browser goes with the connection.

use serde_json::json;

use super::{BrowserSettings, Lease, merge, variable};
use crate::base::{Result, address};

#[derive(Clone, Copy)]
pub(in crate::browser) enum TestingCloud {
    LambdaTest,
    BrowserStack,
}

impl TestingCloud {
    pub(super) fn open(self, user: &str, key: &str, settings: &BrowserSettings) -> Result<Lease> {
        let (stand_in, usual, parameter, mut order) = match self {
            Self::LambdaTest => (
                "LT_CDP_URL",
                "wss://cdp.lambdatest.com/puppeteer",
                "capabilities",
                json!({
                    "browserName": "Chrome",
                    "browserVersion": "latest",
                    "LT:Options": { "platform": "Windows 11", "build": "Moonhand", "user": user, "accessKey": key },
                }),
            ),
            Self::BrowserStack => (
                "BROWSERSTACK_CDP_URL",
                "wss://cdp.browserstack.com/puppeteer",
                "caps",
                json!({
                    "browser": "chrome",
                    "browser_version": "latest",
                    "os": "Windows",
                    "os_version": "11",
                    "build": "Moonhand",
                    "browserstack.username": user,
                    "browserstack.accessKey": key,
                }),
            ),
        };
        merge(&mut order, &settings.provider_options);
        let base = variable(stand_in).unwrap_or_else(|| usual.into());
        let mut lease = Lease::at(format!("{base}?{parameter}={}", address::encode(&order.to_string())), Vec::new());
        lease.cloud = Some(self);
        Ok(lease)
    }

    /// The text that the vendor's proxy looks for among the arguments of a call into a page.
    pub fn verdict(self, has_passed: bool, reason: &str) -> String {
        let (status, reason) =
            (if has_passed { "passed" } else { "failed" }, reason.chars().take(250).collect::<String>());
        match self {
            Self::LambdaTest => format!(
                "lambdatest_action: {}",
                json!({ "action": "setTestStatus", "arguments": { "status": status, "remark": reason } })
            ),
            Self::BrowserStack => format!(
                "browserstack_executor: {}",
                json!({ "action": "setSessionStatus", "arguments": { "status": status, "reason": reason } })
            ),
        }
    }
}
