//! The part of an instruction that says which element: its name, its kind and its place.

use super::tokens::Run;
use crate::browser::Control;

/// What people call a sort of control.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Button,
    Link,
    Field,
    SearchField,
    PasswordField,
    TextArea,
    Checkbox,
    Radio,
    Switch,
    Dropdown,
    Tab,
    Option,
    Menu,
    Slider,
    Picture,
    FileInput,
    /// A word such as "card", which says nothing of the role.
    Any,
}

const KINDS: [(Kind, &str); 18] = [
    (Kind::Button, "button|btn|icon button|submit button"),
    (Kind::Link, "link|hyperlink"),
    (
        Kind::Field,
        "field|input|box|text field|text box|textbox|text input|input field|input box|bar|editor|date picker|picker",
    ),
    (Kind::SearchField, "search box|search field|search bar|search input|searchbox"),
    (Kind::PasswordField, "password field|password box|password input"),
    (Kind::TextArea, "textarea|text area"),
    (Kind::Checkbox, "checkbox|check box|tickbox|tick box|box"),
    (Kind::Radio, "radio button|radio option|radio"),
    (Kind::Switch, "switch|toggle"),
    (
        Kind::Dropdown,
        "dropdown|drop-down|drop down|dropdown menu|dropdown list|select|select box|\
         combobox|combo box|list|listbox|selector|picker|menu",
    ),
    (Kind::Tab, "tab"),
    (Kind::Option, "option|menu item|menu entry|menu option|item|entry|choice"),
    (Kind::Menu, "menu"),
    (Kind::Slider, "slider"),
    (Kind::Picture, "image|picture|photo|logo|thumbnail"),
    (Kind::FileInput, "file input|file field|upload field|file picker"),
    (Kind::Any, "icon|card|tile|control|element"),
    (Kind::Any, "header|column header|heading"),
];

const NAMING: &str =
    "labelled|labeled|named|called|titled|marked|that says|saying|with text|with the text|with the label|with label";
const WITHIN: &str = "in|on|inside|within|under|from|of|for|at";
const BESIDE: &str = "next to|beside|by";
const ROWS: &str = "row|table row|line|card|item|list item|entry|tile|record|result|product|listing|post|message|order";
const SECTIONS: &str = "section|form|panel|group|fieldset|area|block|table|list|column|box|menu|tab|toolbar|frame";
const HOLDING: &str = "with|containing|that contains|that has";
const GOING_BY: &str = "for|of|named|called|titled|labelled|labeled";
const REGIONS: [(&str, &str); 5] = [
    ("dialog", "dialog|modal|popup|pop-up|dialog box|modal dialog|confirmation dialog"),
    ("navigation", "nav|navigation|navbar|nav bar|navigation bar|navigation menu"),
    ("banner", "header|page header|top bar"),
    ("contentinfo", "footer|page footer"),
    ("complementary", "sidebar|side bar"),
];

/// Where an element stands.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    /// In a row, a card or a section that goes by this name.
    Near(String),
    /// In a row or a card that has this text anywhere.
    Holding(String),
    /// In a dialog or a landmark of this role, with this title if one is given.
    Region(&'static str, Option<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    /// None for "the text field".
    pub name: Option<String>,
    pub kind: Option<Kind>,
    pub place: Option<Place>,
}

impl Kind {
    pub fn fits(self, control: &Control) -> bool {
        let (role, input) = (control.role.as_str(), control.input_type.as_str());
        match self {
            Self::Button => {
                matches!(role, "button" | "clickable" | "text") || (role == "link" && control.looks_like_button)
            }
            Self::Link => matches!(role, "link" | "clickable" | "text"),
            Self::Field => control.editable || role == "combobox" || input == "file",
            Self::SearchField => role == "searchbox",
            Self::PasswordField => input == "password",
            Self::TextArea => input == "textarea",
            Self::Checkbox | Self::Switch => matches!(role, "checkbox" | "switch" | "menuitemcheckbox"),
            Self::Radio => matches!(role, "radio" | "menuitemradio"),
            Self::Dropdown => matches!(role, "combobox" | "listbox") || control.opens_menu,
            Self::Tab => matches!(role, "tab" | "link" | "button" | "clickable"),
            Self::Option => {
                role.starts_with("menuitem")
                    || matches!(role, "option" | "radio" | "checkbox" | "treeitem" | "clickable")
            }
            Self::Menu => matches!(role, "button" | "menuitem" | "clickable" | "link"),
            Self::Slider => role == "slider",
            Self::Picture => matches!(role, "img" | "clickable"),
            Self::FileInput => input == "file",
            Self::Any => true,
        }
    }
}

/// A name is all of the run, so one that mixes quoted and bare words is no name.
fn name_in(run: Run<'_>) -> Option<String> {
    (!run.is_empty() && (run.quoted().is_some() || !run.has_quotation())).then(|| run.text().to_owned())
}

/// Every way to read a run as a name and a kind.
fn elements(run: Run<'_>) -> Vec<Phrase> {
    let phrase = |name, kind| Phrase { name, kind, place: None };
    let mut found = Vec::new();
    for run in run.maybe_after("the") {
        found.extend(name_in(run).map(|name| phrase(Some(name), None)));
        for (kind, words) in KINDS {
            if run.maybe_after("only").any(|rest| rest.is(words)) && kind != Kind::Any {
                found.push(phrase(None, Some(kind)));
            }
            let after_kind = run
                .after(words)
                .flat_map(|rest| rest.after(NAMING).chain(rest.after("for|to")).chain(rest.quoted().map(|_| rest)));
            found.extend(
                run.before(words).chain(after_kind).filter_map(name_in).map(|name| phrase(Some(name), Some(kind))),
            );
        }
    }
    found
}

/// Every way to read a run as a place, without the word that leads to it.
pub fn places(run: Run<'_>) -> Vec<Place> {
    let mut found = Vec::new();
    for run in run.maybe_after("the") {
        for (role, words) in REGIONS {
            found.extend(
                run.before(words)
                    .map(|title| Place::Region(role, name_in(title)))
                    .filter(|it| *it != Place::Region(role, None) || run.is(words)),
            );
        }
        found.extend(run.after(ROWS).flat_map(|rest| rest.after(HOLDING)).filter_map(name_in).map(Place::Holding));
        let nouns = [ROWS, SECTIONS].into_iter();
        let named = nouns.flat_map(|nouns| {
            run.before(nouns).chain(
                run.after(nouns).flat_map(|rest| rest.maybe_after(GOING_BY).flat_map(|it| it.maybe_after("the"))),
            )
        });
        for name in named.chain([run]).filter_map(name_in) {
            found.extend(
                ["'s", "’s"]
                    .iter()
                    .filter_map(|owner| name.strip_suffix(owner))
                    .map(|name| Place::Near(name.to_owned())),
            );
            found.push(Place::Near(name));
        }
    }
    found
}

/// The places that an instruction can open with, as in "in the row for Bob, ...".
pub fn leading_places(run: Run<'_>) -> Vec<Place> {
    run.after(WITHIN).chain(run.after(BESIDE)).flat_map(places).collect()
}

/// Every way to read a run as an element.
pub fn phrases(run: Run<'_>) -> Vec<Phrase> {
    let mut found = elements(run);
    let mut add = |element: Run<'_>, places: Vec<Place>| {
        for phrase in elements(element) {
            found.extend(places.iter().map(|place| Phrase { place: Some(place.clone()), ..phrase.clone() }));
        }
    };
    run.around(WITHIN).chain(run.around(BESIDE)).for_each(|(element, place)| add(element, places(place)));
    // "Bob's Delete button"
    for (owner, element) in (1..run.len()).map(|at| run.split_at(at)) {
        let owner = ["'s", "’s"].iter().find_map(|mark| owner.text().strip_suffix(mark));
        add(element, owner.map(|owner| Place::Near(owner.to_owned())).into_iter().collect());
    }
    found
}
