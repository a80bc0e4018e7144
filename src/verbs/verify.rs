//! `verify`: a claim about the page, judged by a model and held to its evidence.

use serde::Deserialize;
use serde_json::{Value, json};

use super::decide::too_large;
use super::shown::{Shown, without_refs};
use super::variables::Variables;
use super::verb_call::{MOST_ASKS, Question, VerbCall, strict_object};
use super::words::{Haystack, chooses, negates, sweeps, words};
use super::{VerbOptions, Verbs};
use crate::base::text::{estimate_tokens, squeeze};
use crate::base::{Error, ErrorKind, Result};
use crate::browser::{Detail, Page};
use crate::journal::{Meta, Operation};
use crate::secrets::MASK;

#[derive(Deserialize)]
struct Verdict {
    holds: bool,
    evidence: Option<String>,
    reason: Option<String>,
    conclusive: Option<bool>,
}

/// Evidence is whole lines, and at most this many in a row.
const MOST_LINES: usize = 4;

/// The one run of lines that has the quote, if that would settle the claim on another day too. The model's word is not
/// enough: it must have each number, variable and quotation of the claim, and it cannot show an absence, an order,
/// a count, or what holds of all rows.
fn settling_lines(claim: &str, quote: &str, shown: &Shown, variables: &Variables) -> Option<String> {
    let (quote, lines) = (without_refs(quote), shown.lines());
    let places = |count: usize| -> Vec<_> {
        let starts = lines.windows(count).enumerate().filter(|(_, run)| Haystack::new(&run.join(" ")).holds(&quote));
        starts.map(|(at, _)| at..at + count).collect()
    };
    let [mut place] = <[_; 1]>::try_from((1..MOST_LINES).map(places).find(|found| !found.is_empty())?).ok()?;
    // A lone number or word means what the line before it says.
    if words(&lines[place.clone()].join(" ")).len() < 2 {
        place.start = place.start.checked_sub(1)?;
    }
    let is_row = |line: &&String| line.starts_with(['|', '-']);
    let (line, rows) = (lines[place.clone()].join(" "), lines[place].iter().filter(is_row).count());
    let (numbers, in_line) = (Haystack::new(claim), Haystack::new(&line));
    let is_whole = numbers.numbers().all(|number| in_line.holds(&number))
        && claim.split('"').skip(1).step_by(2).all(|quoted| in_line.holds(quoted))
        && variables.used_in(claim).iter().all(|name| variables.used_in(&line).contains(name));
    let is_denial = negates(claim) && !negates(&line);
    (is_whole && rows < 2 && !sweeps(claim, &in_line) && !is_denial && !chooses(claim, &line) && !line.contains(MASK))
        .then_some(line)
}

/// As many words of the page as were wanted, from the line that is most like them.
fn closest_line(wanted: &str, lines: Vec<String>) -> Option<String> {
    let wanted = words(wanted);
    let shared = |at: &usize| words(&lines[*at]).iter().filter(|word| wanted.contains(word)).count();
    let at =
        (0..lines.len()).rev().filter(|at| lines[*at].len() < 500).max_by_key(shared).filter(|at| shared(at) > 0)?;
    let next = lines.get(at + 1).filter(|next| words(&lines[at]).len() < wanted.len() && next.len() < 500);
    Some(next.iter().fold(lines[at].clone(), |line, next| format!("{line} {next}")))
}

impl Verbs {
    /// Fails with an assertion error unless the page bears the claim out. A pass is reused only on an unchanged page.
    pub async fn verify(&self, page: &Page, claim: &str, options: &VerbOptions) -> Result<Meta> {
        let verbs = self.with_secrets_of(page);
        let check = async { Ok(((), verbs.check_claim(page, claim, options).await?)) };
        Ok(verbs.run_step("verify", Some(claim), options, Box::pin(check)).await?.1)
    }

    async fn check_claim(&self, page: &Page, claim: &str, options: &VerbOptions) -> Result<Meta> {
        if claim.trim().is_empty() {
            return Err(Error::usage("verify needs a claim"));
        }
        let mut verb_call = VerbCall::open(self, Operation::Verify, page, claim, options).await?;
        let answers = verb_call.recall(&Value::Null)?;
        let question = Question {
            task: include_str!("prompts/verify.txt"),
            schema: strict_object(json!({
                "evidence": { "type": "string" },
                "reason": { "type": "string" },
                "holds": { "type": "boolean" },
                "conclusive": { "type": "boolean" },
            })),
        };
        let mut asks = 0;
        loop {
            let shown = verb_call.show(Detail::Text).await?;
            let plain = |line: &str| squeeze(&verb_call.variables.fill(line)).to_lowercase();
            let evidence = options.evidence.as_deref().map(plain).filter(|line| !line.is_empty());
            let has_lines = |wanted: String| {
                let lines: Vec<_> = shown.lines().iter().map(|line| plain(line)).collect();
                (1..=MOST_LINES)
                    .any(|count| lines.windows(count).any(|run| wanted.starts_with(&run[0]) && run.join(" ") == wanted))
            };
            if evidence.is_some_and(has_lines) {
                return Ok(Meta { evidence: options.evidence.clone(), ..Meta::default() });
            }
            let digest = Some(verb_call.digest(&shown));
            if let Some(answer) = answers.iter().find(|answer| answer.page == digest) {
                verb_call.note_hit(answer);
                return Ok(Meta { evidence: answer.value["evidence"].as_str().map(Into::into), ..verb_call.meta });
            }
            if (!answers.is_empty() || options.evidence.is_some()) && asks == 0 && verb_call.may_look_again().await? {
                continue;
            }
            if let (Some(line), None) = (&options.evidence, verb_call.model().await?) {
                let error = Error::new(ErrorKind::Assertion, format!("the page does not bear out {claim:?}"));
                let near = closest_line(line, shown.lines()).map(|near| format!("the nearest is: {near}"));
                return Err(near
                    .into_iter()
                    .fold(error.with_note(format!("it does not have: {line}")), Error::with_note));
            }
            let model = verb_call.require_model().await?;
            if estimate_tokens(&shown.text) > verb_call.room(&*model, &question, &shown) {
                return Err(too_large(&*model, "a part of it cannot settle a claim"));
            }
            let is_on_page = |quote: &str| {
                shown.haystack().holds(quote)
                    || shown.text.contains(quote)
                    || Haystack::new(&shown.lines().join(" ")).holds(&without_refs(quote))
            };
            let read = |verdict: Verdict, _: &Variables| match verdict.evidence.as_deref().unwrap_or_default() {
                quote if verdict.holds && words(quote).is_empty() && !negates(claim) => {
                    Err("`evidence` is empty".to_owned())
                }
                quote if verdict.holds && !is_on_page(quote) => {
                    Err(format!("the evidence {quote:?} is not on the page"))
                }
                _ => Ok(verdict),
            };
            let verdict =
                verb_call.ask(&*model, &question, format!("{}\n\n{}", shown.heading, shown.text), read).await?;
            if verdict.holds {
                let quote = verdict.evidence.filter(|_| verdict.conclusive == Some(true));
                let evidence = quote.and_then(|quote| settling_lines(claim, &quote, &shown, &verb_call.variables));
                verb_call.keep(json!({ "holds": true, "evidence": evidence }), digest);
                return Ok(Meta { evidence, ..verb_call.meta });
            }
            asks += 1;
            if asks == MOST_ASKS || !verb_call.page_changes(&shown).await? {
                let notes = [("evidence", verdict.evidence), ("the model said", verdict.reason)];
                let notes = notes.into_iter().filter_map(|(label, text)| {
                    Some(format!("{label}: {}", verb_call.variables.fill(&text.filter(|it| !it.is_empty())?)))
                });
                return Err(notes.fold(
                    Error::new(ErrorKind::Assertion, format!("the page does not bear out {claim:?}")),
                    Error::with_note,
                ));
            }
        }
    }
}
