//! Records an action that a Rust program calls directly as a step in the journal.

use serde_json::Value;

use super::{Locator, Page};
use crate::base::Result;
use crate::journal::ApiCall;
use crate::secrets::{SensitiveArguments, SensitiveText};

impl Page {
    pub(super) fn run_step<'a, T>(
        &'a self,
        method: &'static str,
        argument: Option<&'a str>,
        work: impl Future<Output = Result<T>> + 'a,
    ) -> impl Future<Output = Result<T>> + 'a
    where
        T: 'a,
    {
        let describe_call =
            move || ApiCall { method, parameters: Vec::from_iter(argument.map(Value::from)), ..ApiCall::default() };
        self.journal().run_api_step(describe_call, |_| None, Box::pin(work))
    }
}

impl Locator {
    /// An empty query stands for the raw keyboard.
    pub(super) fn run_step<'a, T>(
        &'a self,
        method: &'static str,
        input: Option<&'a SensitiveText>,
        work: impl Future<Output = Result<T>> + 'a,
    ) -> impl Future<Output = Result<T>> + 'a
    where
        T: 'a,
    {
        let describe_call = move || ApiCall {
            method,
            subject: (!self.query.steps().is_empty()).then(|| self.query.to_string()),
            parameters: Vec::from_iter(input.map(|text| text.reveal().into())),
            sensitive_arguments: SensitiveArguments { inputs: Vec::from_iter(input.cloned()), ..Default::default() },
        };
        self.page.journal().run_api_step(describe_call, |_| None, Box::pin(work))
    }
}
