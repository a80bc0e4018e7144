//! Checks that a child runtime's sandbox is no wider than its parent's.

use url::Url;

use super::Sandbox;
use crate::base::{DomainPolicy, DomainRule, Error, Permit, Result};

impl Sandbox {
    /// Returns an error that names the first grant or limit of `child` that exceeds this sandbox. `child` is `None` for
    /// a trusted runtime. `permit` holds this sandbox's paths as they were resolved when its runtime was built.
    pub(in crate::lua) fn check_child(&self, permit: &Permit, child: Option<&Self>) -> Result<()> {
        let violation = match child {
            Some(child) => self.find_extra_grant(permit, child)?.or_else(|| self.find_higher_limit(child)),
            None => Some("trusted() removes the sandbox".to_owned()),
        };
        let Some(violation) = violation else { return Ok(()) };
        Err(Error::usage(format!("a child runtime cannot exceed its parent's sandbox: {violation}"))
            .with_hint("narrow the child's sandbox, or build the child from a runtime on which sandbox() is not set"))
    }

    fn find_extra_grant(&self, permit: &Permit, child: &Self) -> Result<Option<String>> {
        let has_budget = |sandbox: &Self| sandbox.budget_usd.is_some() || sandbox.budget_tokens.is_some();
        let mut grants = vec![
            ("any_domain()".to_owned(), self.any_domain || !child.any_domain),
            ("private_addresses()".to_owned(), self.private_addresses || !child.private_addresses),
            ("cdp()".to_owned(), self.cdp || !child.cdp),
            ("clipboard()".to_owned(), self.clipboard || !child.clipboard),
            ("a model budget".to_owned(), has_budget(self) || !has_budget(child)),
        ];
        for rule in &child.domains {
            grants.push((format!("domain({rule:?})"), self.covers_domain(&rule.parse()?)?));
        }
        for path in &child.readable {
            grants.push((format!("read({path:?})"), permit.read(path).is_ok()));
        }
        for path in &child.writable {
            grants.push((format!("write({path:?})"), permit.write(path).is_ok()));
        }
        for secret @ (name, _) in &child.secrets {
            grants.push((format!("secret({name:?}) with this value"), self.secrets.contains(secret)));
        }
        let extra_grant = grants.into_iter().find(|(_, is_covered)| !is_covered);
        Ok(extra_grant.map(|(grant, _)| format!("the parent does not grant {grant}")))
    }

    /// Returns true if this sandbox grants every host that `rule` matches.
    fn covers_domain(&self, rule: &DomainRule) -> Result<bool> {
        // The host `*.a.example` represents all subdomains: only a wildcard rule can match it.
        let Ok(url) = Url::parse(&format!("http://{rule}/")) else { return Ok(false) };
        let is_named = self.parse_domain_rules()?.iter().any(|parent_rule| parent_rule.matches(&url));
        let policy_without_rules = Self { domains: Vec::new(), ..self.clone() }.policy()?;
        Ok(is_named || DomainPolicy::check_all([&policy_without_rules], &url).is_ok())
    }

    fn find_higher_limit(&self, child: &Self) -> Option<String> {
        let limit_violation = compare_limit("time", child.time, self.time)
            .or_else(|| compare_limit("memory", child.memory, self.memory))
            .or_else(|| compare_limit("output", child.output, self.output))
            .or_else(|| compare_limit("tabs", child.tabs, self.tabs));
        // A child without any budget has no access to the model.
        if child.budget_usd.is_none() && child.budget_tokens.is_none() {
            return limit_violation;
        }
        // `max` maps NaN to 0, as the model budget does.
        let get_budget_usd = |sandbox: &Self| sandbox.budget_usd.map(|dollars| dollars.max(0.0));
        limit_violation
            .or_else(|| compare_budget("budget_usd", get_budget_usd(child), get_budget_usd(self)))
            .or_else(|| compare_budget("budget_tokens", child.budget_tokens, self.budget_tokens))
    }
}

fn compare_limit<T: PartialOrd + std::fmt::Debug>(name: &str, child_limit: T, parent_limit: T) -> Option<String> {
    (child_limit > parent_limit).then(|| format!("{name} is {child_limit:?}, and the parent's is {parent_limit:?}"))
}

fn compare_budget<T: PartialOrd + std::fmt::Debug>(
    name: &str,
    child_budget: Option<T>,
    parent_budget: Option<T>,
) -> Option<String> {
    let parent_budget = parent_budget?;
    match child_budget {
        Some(child_budget) => compare_limit(name, child_budget, parent_budget),
        None => Some(format!("{name} is not set, and the parent's is {parent_budget:?}")),
    }
}
