//! Saying why the page does not settle an instruction.

use super::grammar::Reading;
use super::names::{bare, labels_of};
use crate::base::{Error, ErrorKind};
use crate::browser::Outline;
use crate::verbs::action::{Picked, Step};
use crate::verbs::verb_call::VerbCall;

const LISTED: usize = 5;

impl VerbCall<'_> {
    pub(super) fn ambiguity(&self, steps: &[Step]) -> Error {
        let describe = |step: &Step| {
            let mut shown = step.clone();
            if let Some(Picked { target, sighting }) = &mut shown.element {
                target.anchors.extend(sighting.chunks.iter().filter(|chunk| chunk.lead && sighting.repeated).cloned());
                target.sections.extend(sighting.sections.first().map(|section| section.title.clone()));
            }
            let action = self.action_of(&shown);
            let value = action.arguments.first().map(|value| format!(" with {value:?}")).unwrap_or_default();
            self.view.page.quote(&(action.description + &value))
        };
        let error =
            Error::new(ErrorKind::Ambiguous, format!("{:?} could mean {} things", self.instruction, steps.len()));
        let error = steps.iter().take(LISTED).map(describe).fold(error, Error::with_note);
        error.with_note("say which, as in \"... in the row for Bob\", or pass a scope")
    }

    pub(super) fn absence(&self, outline: &Outline, readings: &[Reading]) -> Error {
        let phrases = readings.iter().filter_map(|reading| reading.element.as_ref()?.name.as_deref());
        let wanted: Vec<String> = phrases.map(|name| bare(&self.variables.fill(name)).to_lowercase()).collect();
        let likeness = |label: &str| {
            wanted.iter().map(|name| strsim::jaro_winkler(name, &label.to_lowercase())).fold(0.0, f64::max)
        };
        let mut nearest: Vec<_> = (outline.controls.iter())
            .filter_map(|control| {
                labels_of(control).next().map(|label| (likeness(label), format!("{} {label:?}", control.role)))
            })
            .collect();
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        nearest.dedup_by(|a, b| a.1 == b.1);
        let error =
            Error::new(ErrorKind::NotFound, format!("nothing on the page is a sure match for {:?}", self.instruction));
        let notes =
            nearest.iter().take(LISTED).map(|(_, control)| format!("nearest: {}", self.view.page.quote(control)));
        let unread = outline.unread.iter().take(LISTED).map(|why| format!("a frame was not read: {}", why.summary()));
        notes.chain(unread).fold(error.with_note(format!("waited {}", self.deadline)), Error::with_note)
    }
}
