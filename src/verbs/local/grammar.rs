//! Every way in which an instruction can be read as one step. The page decides among them.

use super::phrase::{Phrase, Place, leading_places, phrases, places};
use super::tokens::{Run, Tokens};
use crate::browser::is_key;
use crate::verbs::Method;

/// No plain step has more words, and the readings grow with their cube.
const MOST_TOKENS: usize = 40;

/// What the verb of an instruction asks for. Some settle their method only when the element is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verb {
    Does(Method),
    /// Press something that leads somewhere.
    Open,
    /// Check it, press it, or choose it in the dropdown that offers it.
    Choose,
    /// Fill it, choose in it, or turn it on or off.
    Set,
    Toggle,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub verb: Verb,
    /// None for the page itself.
    pub element: Option<Phrase>,
    /// With its placeholders.
    pub value: Option<String>,
    pub destination: Option<Phrase>,
}

impl Reading {
    /// The reading with its element in each of some places, unless it has a place already.
    fn in_each(self, places: Vec<Place>) -> Vec<Self> {
        let Some(element @ Phrase { place: None, .. }) = &self.element else { return Vec::new() };
        places
            .into_iter()
            .map(|place| Self { element: Some(Phrase { place: Some(place), ..element.clone() }), ..self.clone() })
            .collect()
    }
}

/// Verbs that take an element and nothing else.
const SIMPLE: [(Verb, &str); 12] = [
    (Verb::Does(Method::Click), "click|click on|tap|tap on|press|push|hit|left-click|left click"),
    (Verb::Does(Method::DoubleClick), "double-click|double-click on|double click|double click on|doubleclick|dblclick"),
    (Verb::Does(Method::RightClick), "right-click|right-click on|right click|right click on"),
    (Verb::Does(Method::MiddleClick), "middle-click|middle-click on|middle click|middle click on"),
    (
        Verb::Does(Method::Hover),
        "hover|hover over|hover on|mouse over|mouseover|move the mouse over|move the mouse to|point at",
    ),
    (Verb::Does(Method::Check), "check|tick|check off|tick off|enable|turn on|switch on|toggle on"),
    (
        Verb::Does(Method::Uncheck),
        "uncheck|untick|un-check|deselect|unselect|clear|disable|turn off|switch off|toggle off",
    ),
    (Verb::Does(Method::ScrollIntoView), "scroll to|scroll down to|scroll up to"),
    (Verb::Open, "open|follow|go to|switch to|visit|navigate to"),
    (Verb::Choose, "select|choose|pick"),
    (Verb::Toggle, "toggle|flip"),
    (Verb::Does(Method::Fill), "clear|empty|clear out|erase"),
];

/// Verbs that take a value, a joining word and an element, in that order.
const VALUE_FIRST: [(Verb, &str, &str); 5] = [
    (Verb::Does(Method::Type), "type|type in|key in", "into|in|in to|inside|on|as|for"),
    (Verb::Does(Method::Fill), "enter|write|input|put|insert|paste|fill|fill in", "into|in|in to|inside|as|for"),
    (Verb::Set, "use", "as|for"),
    (Verb::Does(Method::Select), "select|choose|pick", "from|in|as|for|on|under"),
    (Verb::Does(Method::Upload), "upload|attach", "to|into|in|as|for|using|via"),
];

/// Verbs that take an element, a joining word and a value.
const ELEMENT_FIRST: [(Verb, &str, &str); 2] = [
    (Verb::Does(Method::Fill), "fill|fill in|fill out|populate|complete|replace", "with|as|="),
    (Verb::Set, "set|change|update|switch", "to|as|="),
];

/// Keys that are not also the names of buttons.
const PLAIN_KEYS: &str =
    "enter|return|tab|escape|esc|space|backspace|arrowup|arrowdown|arrowleft|arrowright|pageup|pagedown";

/// A value with no quotes must be the very text to enter. These words make it a description of one, or add a step.
const DESCRIBING_START: &str =
    "a|an|the|my|your|our|his|her|their|its|some|any|this|that|these|those|it|what|whatever|in";
const DESCRIBING: &str = "and|or|then|not|but|if|unless|when|except|instead|without|into|in the|from the|of the|\
    random|valid|invalid|something|anything|nothing|everything|today|today's|tomorrow|tomorrow's|yesterday|next|\
    current|same|twice|again|empty|blank|please|slowly|quickly|carefully|backwards|uppercase|lowercase|capitals|first|\
    second|last";

fn value_in(run: Run<'_>) -> Vec<String> {
    let introduced = run
        .after("the text|text|the value|the word|the words|the option|option|the file|file")
        .chain(run.before("option").flat_map(|it| it.maybe_after("the")));
    let quoted: Vec<String> = introduced.chain([run]).filter_map(Run::quoted).map(str::to_owned).collect();
    let is_literal = !run.has_quotation()
        && !run.has(DESCRIBING)
        && (run.len() == 1 || run.after(DESCRIBING_START).next().is_none());
    match quoted.is_empty() && is_literal && !run.is("it|this|that|in") {
        true => vec![run.text().to_owned()],
        false => quoted,
    }
}

/// An option's label must be among the dropdown's own, so it may have any words.
fn option_in(run: Run<'_>) -> Vec<String> {
    let mut labels = value_in(run);
    labels.extend(
        run.after("the").flat_map(|it| it.before("option")).filter(|it| !it.is_empty()).map(|it| it.text().to_owned()),
    );
    if labels.is_empty() && !run.has_quotation() && run.after(DESCRIBING_START).next().is_none() {
        labels.push(run.text().to_owned());
    }
    labels
}

fn key_in(run: Run<'_>, is_aimed: bool) -> Option<String> {
    let marked = run.maybe_after("the").flat_map(|it| it.before("key")).last();
    let run = marked.or_else(|| run.after("the").next()).unwrap_or(run);
    let key = match run.before("arrow").chain(run.after("arrow")).next() {
        Some(direction) => format!("arrow{}", direction.text()),
        None => run.text().replace(' ', ""),
    };
    let is_plain =
        PLAIN_KEYS.split('|').any(|it| it.eq_ignore_ascii_case(&key)) || (key.len() > 1 && key.contains('+'));
    (is_key(&key) && (is_plain || is_aimed || marked.is_some())).then_some(key)
}

fn scroll_in(run: Run<'_>) -> Option<String> {
    let runs = || {
        run.maybe_after("the page")
            .flat_map(|it| it.maybe_after("down|up|back"))
            .flat_map(|it| it.after("to|to the"))
            .flat_map(|it| it.before("of the page").chain([it]))
    };
    let is_percentage = |it: &Run| {
        it.text().strip_suffix('%').is_some_and(|number| number.parse::<u8>().is_ok_and(|number| number <= 100))
    };
    match () {
        () if run.maybe_after("the page").any(|it| it.is("down|up")) => {
            run.text().rsplit(' ').next().map(str::to_lowercase)
        }
        () if runs().any(|it| it.is("top|start|beginning")) => Some("0".into()),
        () if runs().any(|it| it.is("bottom|end")) => Some("100".into()),
        () => runs().find(is_percentage).map(|it| it.text().to_owned()),
    }
}

fn steps(run: Run<'_>) -> Vec<Reading> {
    let mut found = Vec::new();
    let mut add = |verb, element: Option<Run<'_>>, value: Option<String>| match element {
        Some(run) => found.extend(phrases(run).into_iter().map(|it| Reading {
            verb,
            element: Some(it),
            value: value.clone(),
            destination: None,
        })),
        None => found.push(Reading { verb, element: None, value, destination: None }),
    };
    for (verb, words) in SIMPLE {
        let value = (verb == Verb::Does(Method::Fill)).then(String::new);
        run.after(words).for_each(|element| add(verb, Some(element), value.clone()));
    }
    for (verb, words, joiners) in VALUE_FIRST {
        for (value, element) in run.after(words).flat_map(|rest| rest.around(joiners)) {
            let values = if verb == Verb::Does(Method::Select) { option_in(value) } else { value_in(value) };
            values.into_iter().for_each(|value| add(verb, Some(element), Some(value)));
        }
    }
    for (verb, words, joiners) in ELEMENT_FIRST {
        for (element, value) in run.after(words).flat_map(|rest| rest.around(joiners)) {
            value_in(value).into_iter().for_each(|value| add(verb, Some(element), Some(value)));
        }
    }
    for (method, state) in [(Method::Check, "on"), (Method::Uncheck, "off")] {
        run.after("turn|switch|toggle")
            .flat_map(|rest| rest.before(state))
            .for_each(|element| add(Verb::Does(method), Some(element), None));
    }
    for rest in run.after("press|hit|push|tap") {
        key_in(rest, false).into_iter().for_each(|key| add(Verb::Does(Method::Press), None, Some(key)));
        for (key, element) in rest.around("in|on|inside|into") {
            key_in(key, true).into_iter().for_each(|key| add(Verb::Does(Method::Press), Some(element), Some(key)));
        }
    }
    for rest in run.after("scroll") {
        rest.before("into view").for_each(|element| add(Verb::Does(Method::ScrollIntoView), Some(element), None));
        scroll_in(rest).into_iter().for_each(|place| add(Verb::Does(Method::ScrollTo), None, Some(place)));
    }
    // "press Tab" means the key, even on a page that has one tab.
    if run.after("press|hit").any(|rest| rest.is(PLAIN_KEYS)) {
        found.retain(|reading| reading.element.as_ref().is_none_or(|it| it.name.is_some()));
    }
    // "fill City with Rome in the Shipping section"
    for (step, place) in run
        .around("in the")
        .filter(|(step, _)| ELEMENT_FIRST.iter().any(|(_, words, _)| step.after(words).next().is_some()))
    {
        if !step.has("in the") {
            found.extend(steps(step).into_iter().flat_map(|reading| reading.in_each(places(place))));
        }
    }
    for (element, destination) in
        run.after("drag|drag and drop").flat_map(|rest| rest.around("to|onto|into|on to|over to"))
    {
        for (element, destination) in phrases(element)
            .iter()
            .flat_map(|it| phrases(destination).into_iter().map(move |other| (it.clone(), other)))
        {
            found.push(Reading {
                verb: Verb::Does(Method::Drag),
                element: Some(element),
                value: None,
                destination: Some(destination),
            });
        }
    }
    found
}

/// The readings of an instruction. There are none if it is not a plain step.
pub fn read(instruction: &str) -> Vec<Reading> {
    let mut found = Vec::new();
    let mut add = |reading| {
        if !found.contains(&reading) {
            found.push(reading);
        }
    };
    // "in the row for Bob, click Delete"
    let clauses = instruction.match_indices([',', ':']).map(|(at, _)| (&instruction[..at], &instruction[at + 1..]));
    for (opening, main) in clauses.take(3).chain([("", instruction)]) {
        let (opening, with_stop) = (Tokens::new(opening), Tokens::new(main));
        let places = leading_places(opening.all());
        if with_stop.all().len() + opening.all().len() > MOST_TOKENS || (places.is_empty() && !opening.all().is_empty())
        {
            continue;
        }
        let without_stop = Tokens::new(main.trim_end().trim_end_matches(['.', '!']));
        // A full stop after a value may be a part of it, so that reading is left to a model.
        let ends_in_value = |reading: &Reading| {
            reading
                .value
                .as_ref()
                .is_some_and(|value| !value.is_empty() && without_stop.all().text().ends_with(value.as_str()))
        };
        let has_stop = without_stop.all().text().len() < with_stop.all().text().len();
        let runs = without_stop.all().maybe_after("please|now|then").flat_map(|run| run.before("please").chain([run]));
        // "in the Notes box, type Hello"
        for (verb, words, _) in VALUE_FIRST.into_iter().filter(|_| !has_stop) {
            for value in without_stop.all().after(words).flat_map(value_in) {
                for element in opening.all().after("in|into").flat_map(phrases) {
                    add(Reading { verb, element: Some(element), value: Some(value.clone()), destination: None });
                }
            }
        }
        for reading in runs
            .flat_map(steps)
            .filter(|it| !(has_stop && ends_in_value(it) && matches!(it.verb, Verb::Set | Verb::Does(Method::Fill))))
        {
            let placed = if places.is_empty() { vec![reading] } else { reading.in_each(places.clone()) };
            placed.into_iter().for_each(&mut add);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values(instruction: &str) -> Vec<String> {
        let mut values: Vec<_> = read(instruction).into_iter().filter_map(|reading| reading.value).collect();
        values.dedup();
        values
    }

    #[test]
    fn a_description_or_a_second_step_is_never_taken_for_a_value() {
        for instruction in [
            "type my email into Email",
            "fill Name with Ada and click Save",
            "enter a random name in Name",
            "set Date to tomorrow",
        ] {
            assert_eq!(values(instruction), [""; 0], "{instruction}");
        }
        assert_eq!(values("type Ada Lovelace into Name."), ["Ada Lovelace"]);
    }

    #[test]
    fn what_does_not_start_with_a_verb_has_no_reading() {
        for instruction in ["don't click Save", "never press Delete", "if it is there, click Save", ""] {
            assert_eq!(read(instruction), [], "{instruction}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_quoted_value_is_taken_whole(value in "(into |the |and |é|'|,|%a%| ){0,8}") {
            prop_assert_eq!(values(&format!("type \"{value}\" into Name")), [value]);
        }

        #[test]
        fn a_reading_has_only_the_instructions_own_words(instruction in "(click |fill |type |in |with |the |row |for |\"|'s |é|,|\\.| ){0,14}") {
            for name in read(&instruction).into_iter().filter_map(|reading| reading.element?.name) {
                prop_assert!(instruction.contains(&name));
            }
        }
    }
}
