//! Trying an instruction's readings on the page.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::grammar::{Reading, Verb};
use super::names::{Fit, bare, fit, labels_of, names_piece};
use super::phrase::{Kind, Phrase, Place};
use crate::base::{Error, Result};
use crate::browser::{Control, Detail, Moment, Outline, Sighting, Target};
use crate::verbs::Method;
use crate::verbs::action::{Picked, Step};
use crate::verbs::verb_call::VerbCall;

/// Once there are this many steps, telling which of them are the same no longer matters.
const MANY: usize = 50;

pub enum Finding {
    Sure(Box<Step>),
    /// Nothing fits, or several things do.
    Unsure(Error),
    /// The instruction is not a plain step.
    Unread,
}

/// What a reading would do to a control, if it can be done to it: the method and its value.
fn operation(verb: Verb, value: Option<&String>, control: &Control) -> Option<(Method, Option<String>)> {
    let role = control.role.as_str();
    let is_toggle = matches!(role, "checkbox" | "switch" | "menuitemcheckbox");
    let is_radio = matches!(role, "radio" | "menuitemradio");
    let is_dropdown = matches!(role, "combobox" | "listbox") || control.opens_menu;
    let method = match verb {
        Verb::Does(Method::Fill | Method::Type) if !control.editable => return None,
        // Emptying a dropdown's search box leaves its choice as it was.
        Verb::Does(Method::Fill) if is_dropdown && value.is_some_and(String::is_empty) => return None,
        Verb::Does(Method::Check) if !is_toggle && !is_radio => return None,
        Verb::Does(Method::Uncheck) if !is_toggle => return None,
        Verb::Does(Method::Select) if !is_dropdown => return None,
        Verb::Does(Method::Upload) if control.input_type != "file" => return None,
        Verb::Does(Method::Press) if matches!(role, "text" | "img") => return None,
        Verb::Does(Method::Click | Method::DoubleClick) if matches!(role, "img" | "scrollable") => return None,
        Verb::Does(method) => method,
        Verb::Open if matches!(role, "link" | "tab" | "button" | "menuitem" | "treeitem" | "clickable" | "text") => {
            Method::Click
        }
        Verb::Choose if is_toggle || is_radio => Method::Check,
        Verb::Choose
            if matches!(role, "option" | "tab" | "menuitem" | "treeitem" | "button" | "link" | "clickable") =>
        {
            Method::Click
        }
        Verb::Toggle if is_toggle => {
            if control.checked {
                Method::Uncheck
            } else {
                Method::Check
            }
        }
        Verb::Set if is_toggle => match value?.to_lowercase().as_str() {
            "on" | "true" | "yes" | "checked" | "enabled" => Method::Check,
            "off" | "false" | "no" | "unchecked" | "disabled" => Method::Uncheck,
            _ => return None,
        },
        Verb::Set if is_dropdown => Method::Select,
        Verb::Set if control.editable => Method::Fill,
        _ => return None,
    };
    Some((method, value.filter(|_| method.takes_value()).cloned()))
}

/// Keeps only the items that pass `test`, if any do.
fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}

/// Some controls' refs, and a word that their row must have.
type Candidates<'a> = (Vec<&'a str>, Option<String>);

struct Search<'a> {
    verb_call: &'a VerbCall<'a>,
    outline: &'a Outline,
    /// Readings share most of their candidates, which are described once.
    sighted: Mutex<HashMap<Candidates<'a>, Vec<Sighting>>>,
}

impl<'a> Search<'a> {
    async fn sight(&self, refs: Vec<&'a str>, place: Option<&Place>) -> Result<Vec<Sighting>> {
        let last_word = |text: &str| {
            self.wanted(text)
                .rsplit([' ', '#'])
                .next()
                .filter(|it| it.is_ascii() && !it.contains(['\'', '"']))
                .map(str::to_owned)
        };
        let candidates =
            (refs, if let Some(Place::Near(text) | Place::Holding(text)) = place { last_word(text) } else { None });
        if let Some(known) = self.sighted.lock().get(&candidates) {
            return Ok(known.clone());
        }
        let now = Moment::Now { near: candidates.1.as_deref() };
        let sightings =
            self.verb_call.view.sight_refs(self.outline, &candidates.0, now, self.verb_call.deadline).await?;
        self.sighted.lock().insert(candidates, sightings.clone());
        Ok(sightings)
    }

    fn wanted(&self, text: &str) -> String {
        bare(&self.verb_call.variables.fill(text))
    }

    fn name_fit(&self, phrase: &Phrase, control: &Control, wanted: Option<&str>) -> Option<Fit> {
        if !phrase.kind.is_none_or(|kind| kind.fits(control)) {
            return None;
        }
        // A link or a button passes for a tab only by its name.
        if wanted.is_none() && phrase.kind == Some(Kind::Tab) && control.role != "tab" {
            return None;
        }
        wanted.map_or(Some(Fit::Exact), |wanted| labels_of(control).filter_map(|label| fit(wanted, label)).max())
    }

    /// The fingerprint of a control that stands in the place, holding what shows that it does.
    fn placed(&self, sighting: &Sighting, place: Option<&Place>) -> Option<Target> {
        let mut target = sighting.bare_target();
        let title = |wanted: &str| {
            sighting.sections.iter().find(|it| fit(wanted, &it.title).is_some()).map(|it| it.title.clone())
        };
        match place {
            None => {}
            Some(Place::Region(role, name)) => {
                target.region = Some(Some(sighting.region.clone()).filter(|region| region == role)?);
                target.sections.extend(name.as_ref().map_or(Some(None), |name| title(&self.wanted(name)).map(Some))?);
            }
            Some(Place::Near(text) | Place::Holding(text)) => {
                let wanted = self.wanted(text);
                let with_column = |chunk: &&crate::browser::Anchor| {
                    chunk.column.as_ref().is_some_and(|it| names_piece(&wanted, &format!("{it} {}", chunk.text)))
                };
                // A lone control's surroundings are the page round it, where only a title says what it is for.
                let pieces = || sighting.chunks.iter().filter(|chunk| sighting.repeated || chunk.lead);
                // In "the row for Bob", a Bob in another column, such as the manager's, is somebody else's row.
                let is_code = |text: &str| text.contains(|c: char| c.is_ascii_digit() || c == '@');
                let has_name = pieces().any(|chunk| chunk.lead && !is_code(&chunk.text));
                let anywhere = matches!(place, Some(Place::Holding(_))) || is_code(&wanted) || !has_name;
                match pieces()
                    .find(|chunk| (chunk.lead || anywhere) && names_piece(&wanted, &chunk.text))
                    .or_else(|| pieces().find(with_column))
                {
                    Some(chunk) => target.anchors.push(chunk.clone()),
                    None => target.sections.push(title(&wanted)?),
                }
            }
        }
        Some(target)
    }

    /// The elements that a phrase means, among those that `can` be used.
    async fn elements(&self, phrase: &Phrase, can: impl Fn(&Control) -> bool, text_too: bool) -> Result<Vec<Picked>> {
        let (view, deadline) = (&self.verb_call.view, self.verb_call.deadline);
        let wanted = phrase.name.as_deref().map(|name| self.wanted(name));
        let fit_of = |control: &Control| self.name_fit(phrase, control, wanted.as_deref()).filter(|_| can(control));
        let refs: Vec<&str> =
            self.outline.controls.iter().filter(|it| fit_of(it).is_some()).map(|it| it.r#ref.as_str()).collect();
        let sightings = match &phrase.name {
            Some(name) if text_too => {
                view.sight_text(self.outline, &self.verb_call.variables.fill(name), deadline).await?
            }
            _ if text_too => Vec::new(),
            _ => self.sight(refs, phrase.place.as_ref()).await?,
        };
        let pick = |sighting: Sighting| {
            Some((
                fit_of(&sighting.control)?,
                Picked { target: self.placed(&sighting, phrase.place.as_ref())?, sighting },
            ))
        };
        let mut found: Vec<_> = sightings.into_iter().filter(|it| it.visible).filter_map(pick).collect();
        prefer(&mut found, |(_, it)| it.sighting.in_modal);
        prefer(&mut found, |(fit, _)| *fit == Fit::Exact);
        prefer(&mut found, |(_, it)| phrase.kind != Some(Kind::Tab) || it.sighting.control.role == "tab");
        // A link and the picture in it are one thing, and so are two links to one place.
        prefer(&mut found, |(_, it)| it.sighting.control.role != "img");
        let address =
            |picked: &Picked| picked.sighting.control.address.clone().filter(|_| picked.target.role == "link");
        if found
            .first()
            .and_then(|(_, it)| address(it))
            .is_some_and(|first| found.iter().all(|(_, it)| address(it).as_ref() == Some(&first)))
        {
            found.truncate(1);
        }
        let mut found: Vec<Picked> = found.into_iter().map(|(_, picked)| picked).collect();
        if let [only] = &mut found[..] {
            only.target.frames = view.frames_to(self.outline, &only.sighting.control.r#ref, deadline).await?;
        }
        Ok(found)
    }

    /// The steps that a reading could mean. `text_too` looks at plain text in place of controls.
    async fn steps(&self, reading: &Reading, text_too: bool) -> Result<Vec<Step>> {
        let Reading { verb, value, .. } = reading;
        let Some(phrase) = &reading.element else {
            let Verb::Does(method) = *verb else { return Ok(Vec::new()) };
            return Ok(vec![Step::new(method, value.clone(), None)]);
        };
        let mut elements =
            self.elements(phrase, |control| operation(*verb, value.as_ref(), control).is_some(), text_too).await?;
        // "Click Search" means the button, not the field of that name.
        prefer(&mut elements, |it| *verb != Verb::Does(Method::Click) || !it.sighting.control.editable);
        // An open dropdown's list often has the dropdown's name.
        prefer(&mut elements, |it| !it.sighting.control.is_list_of_dropdown);
        let mut steps: Vec<Step> = (elements.into_iter())
            .filter_map(|it| {
                operation(*verb, value.as_ref(), &it.sighting.control)
                    .map(|(method, value)| Step::new(method, value, Some(it)))
            })
            .collect();
        if text_too && let [Step { method: Method::Click | Method::DoubleClick, element: Some(text), .. }] = &steps[..]
        {
            let takes_clicks = self.verb_call.locator_of(text).takes_clicks(self.verb_call.deadline).await?;
            steps.retain(|_| takes_clicks);
        }
        if !text_too {
            steps.extend(self.choices(reading, phrase).await?);
        }
        let Some(destination) = reading.destination.as_ref().filter(|_| !steps.is_empty()) else { return Ok(steps) };
        let mut ends = self.elements(destination, |_| true, false).await?;
        if ends.is_empty() {
            ends = self.elements(destination, |_| true, true).await?;
        }
        Ok(steps
            .iter()
            .flat_map(|step| ends.iter().map(|end| Step { destination: Some(end.clone()), ..step.clone() }))
            .collect())
    }

    /// "Choose Large" may mean an option of a dropdown that it does not name, and "set Size to Large" a radio button.
    async fn choices(&self, reading: &Reading, phrase: &Phrase) -> Result<Vec<Step>> {
        match (reading.verb, &phrase.name, &reading.value) {
            (Verb::Choose, Some(label), None) if phrase.kind.is_none_or(|kind| kind == Kind::Option) => {
                let wanted = self.wanted(label).to_lowercase();
                let offers =
                    |control: &Control| control.options.iter().flatten().any(|option| option.to_lowercase() == wanted);
                let dropdowns = self
                    .elements(&Phrase { name: None, kind: None, place: phrase.place.clone() }, offers, false)
                    .await?;
                Ok(dropdowns.into_iter().map(|it| Step::new(Method::Select, Some(label.clone()), Some(it))).collect())
            }
            (Verb::Set, Some(group), Some(value)) if phrase.kind.is_none() && phrase.place.is_none() => {
                let radio = Phrase {
                    name: Some(value.clone()),
                    kind: Some(Kind::Radio),
                    place: Some(Place::Near(group.clone())),
                };
                Ok(self
                    .elements(&radio, |_| true, false)
                    .await?
                    .into_iter()
                    .map(|it| Step::new(Method::Check, None, Some(it)))
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }
}

impl VerbCall<'_> {
    pub(in crate::verbs) async fn resolve_locally(&self, readings: &[Reading]) -> Result<Finding> {
        if readings.is_empty() {
            return Ok(Finding::Unread);
        }
        let search = Search {
            verb_call: self,
            outline: &self.view.outline(Detail::Controls, self.deadline).await?,
            sighted: Mutex::default(),
        };
        let is_for_text = |reading: &&Reading| {
            let is_pointed = matches!(
                reading.verb,
                Verb::Open
                    | Verb::Does(
                        Method::Click
                            | Method::DoubleClick
                            | Method::RightClick
                            | Method::Hover
                            | Method::ScrollIntoView
                            | Method::Drag
                    )
            );
            is_pointed
                && reading
                    .element
                    .as_ref()
                    .is_some_and(|it| it.kind.is_none_or(|kind| matches!(kind, Kind::Link | Kind::Button | Kind::Any)))
        };
        let mut steps: Vec<Step> = Vec::new();
        for text_too in [false, true] {
            for reading in readings.iter().filter(|reading| !text_too || is_for_text(reading)) {
                let meant = search.steps(reading, text_too).await?;
                let earlier = steps.len();
                for step in meant {
                    if !steps[..earlier.min(MANY)].iter().any(|other| other.is_same(&step)) {
                        steps.push(step);
                    }
                }
            }
            // In "select India from Markets" a chip may be called India too, but the dropdown is what is meant.
            if readings.iter().any(|reading| reading.verb == Verb::Does(Method::Select)) {
                prefer(&mut steps, |step| step.method == Method::Select);
            }
            match steps.len() {
                0 => {}
                1 => return Ok(Finding::Sure(Box::new(steps.remove(0)))),
                _ => return Ok(Finding::Unsure(self.ambiguity(&steps))),
            }
        }
        Ok(Finding::Unsure(self.absence(search.outline, readings)))
    }
}
