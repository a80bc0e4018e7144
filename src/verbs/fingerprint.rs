//! Making the fingerprint of an element that a model chose, and judging whether it holds on other data.

use std::collections::HashSet;

use super::action::Picked;
use super::verb_call::VerbCall;
use super::words::{Haystack, chooses, telling_words};
use crate::base::Result;
use crate::browser::{Anchor, Section, Sighting, Target};

/// The words of an instruction.
struct Said {
    all: HashSet<String>,
    /// Those with a digit, or a capital that does not just start the sentence.
    names: HashSet<String>,
}

impl Said {
    fn new(instruction: &str) -> Self {
        let is_name = |word: &&str| word.len() > 1 && word.contains(|c: char| c.is_uppercase() || c.is_ascii_digit());
        let names = instruction.split_whitespace().skip(1).filter(is_name).flat_map(telling_words).collect();
        Self { all: telling_words(instruction), names }
    }

    /// Whether it speaks of a piece of the page's text: by a name in it, or by most of its words.
    fn mentions(&self, text: &str) -> bool {
        const SHORT: usize = 8;
        let own = telling_words(text);
        own.intersection(&self.all).count() * 2 > own.len() || (own.len() <= SHORT && !own.is_disjoint(&self.names))
    }
}

impl VerbCall<'_> {
    /// Gives the fingerprint, and whether the instruction alone sets its element apart. `values` are the step's arguments.
    pub async fn fingerprint(
        &self,
        sighting: Sighting,
        frames: Vec<Target>,
        values: &[String],
    ) -> Result<(Picked, bool)> {
        // What is to be typed says nothing of where.
        let subject = values
            .iter()
            .filter(|value| !value.is_empty())
            .fold(self.instruction.to_owned(), |text, value| text.replacen(value, " ", 1));
        let steering = self.variables.used_in(&subject);
        let said = Said::new(&self.variables.fill(&subject));
        let has_variable =
            |text: &str| self.variables.used_in(&self.variables.mask(text)).iter().any(|name| steering.contains(name));
        let is_named = |text: &str| has_variable(text) || said.mentions(text);

        let is_steered = sighting.chunks.iter().any(|chunk| has_variable(&chunk.text));
        let (named, others): (Vec<Anchor>, Vec<Anchor>) =
            sighting.chunks.iter().cloned().partition(|chunk| is_named(&chunk.text));
        let lasting = |whole: &str, uncounted: &str| {
            if whole.strip_prefix(uncounted).is_none_or(is_named) { whole.to_owned() } else { uncounted.to_owned() }
        };
        let title_of = |section: &Section| lasting(&section.title, &section.uncounted);
        let outer = || sighting.sections.iter().filter(|section| !section.inside_item);
        let named_sections: Vec<String> = outer().filter(|section| is_named(&section.title)).map(title_of).collect();
        let by_instruction = Target {
            frames,
            label: lasting(&sighting.label, &sighting.uncounted),
            anchors: named,
            sections: named_sections,
            ..sighting.bare_target()
        };

        // A row also has to go by the same name as before, unless the instruction gives its name.
        let mut target = by_instruction.clone();
        let is_known = is_steered
            || target.anchors.iter().any(|anchor| anchor.lead)
            || (sighting.twins == 1 && is_named(&sighting.label));
        target.anchors.extend(others.into_iter().find(|chunk| chunk.lead && sighting.repeated && !is_known));
        let is_anchor = |title: &str| target.anchors.iter().any(|anchor| anchor.text == title);
        let nearest =
            outer().find(|section| !section.top && !is_anchor(&section.title)).map(title_of).unwrap_or_default();
        if !target.sections.contains(&nearest) {
            target.sections.push(nearest);
        }
        target.region = Some(sighting.region.clone());

        let plain = |target: &Target| Target { attributes: Default::default(), ..target.clone() };
        let is_alone =
            sighting.twins == 1 || self.view.sight(&plain(&by_instruction), None, self.deadline).await?.len() == 1;
        if sighting.twins > 1 && self.view.sight(&target, None, self.deadline).await?.len() > 1 {
            target.position = Some((sighting.place, sighting.twins));
        }

        let texts = || {
            std::iter::once(&target.label)
                .chain(target.anchors.iter().map(|anchor| &anchor.text))
                .chain(&target.sections)
        };
        let known = texts().cloned().collect::<Vec<_>>().join(" ");
        let is_followed = |name: &&str| self.variables.used_in(&self.variables.mask(&known)).contains(name);
        // One of a list of links, or the one row that a list has today, may have been picked for its data.
        let is_unexplained = sighting.repeated
            && !sighting.control.editable
            && by_instruction.anchors.is_empty()
            && by_instruction.sections.is_empty()
            && {
                let is_row_of_data = sighting.chunks.iter().any(|chunk| chunk.column.is_some());
                is_row_of_data
                    || (!is_named(&sighting.label)
                        && matches!(&*sighting.control.role, "link" | "clickable" | "option" | "text"))
            };
        let is_general = is_alone
            && target.position.is_none()
            && !is_unexplained
            && !chooses(&subject, &known)
            && steering.iter().all(is_followed);
        Ok((Picked { target, sighting }, is_general))
    }

    /// Whether a value is in the instruction, and so is the same whatever the page shows.
    pub fn is_given(&self, value: &str) -> bool {
        Haystack::new(self.instruction).holds(value)
    }
}
