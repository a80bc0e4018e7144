//! What the verbs see of a page's controls, and the fingerprints by which they find one again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A control, in enough detail to choose it by name.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Control {
    pub r#ref: String,
    pub role: String,
    pub name: String,
    /// What else people may call it: its visible text, its placeholder, the text beside it.
    pub labels: Vec<String>,
    /// An input's type, or any other element's tag.
    pub input_type: String,
    pub editable: bool,
    pub opens_menu: bool,
    pub is_list_of_dropdown: bool,
    pub looks_like_button: bool,
    pub checked: bool,
    /// The labels of a native `<select>`.
    pub options: Option<Vec<String>>,
    pub address: Option<String>,
}

/// A control and its surroundings.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Sighting {
    #[serde(flatten)]
    pub control: Control,
    /// Its name, or with none the text beside it.
    pub label: String,
    /// The label less a count in brackets.
    pub uncounted: String,
    pub attributes: BTreeMap<String, Option<String>>,
    /// The text of its row or card.
    pub chunks: Vec<Anchor>,
    /// The titles over it, nearest first.
    pub sections: Vec<Section>,
    /// The role of the dialog or landmark round it.
    pub region: String,
    pub in_modal: bool,
    pub visible: bool,
    /// Whether its row or card is one of several.
    pub repeated: bool,
    /// How many controls have its role and label, itself included, and which of them it is.
    pub twins: usize,
    pub place: usize,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Section {
    pub title: String,
    pub uncounted: String,
    /// The page's own heading.
    pub top: bool,
    pub inside_item: bool,
}

/// A piece of the text of a row or card.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// The whole piece.
    pub text: String,
    /// The header of its column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Whether it is what the row goes by: its heading, or its first text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lead: bool,
}

/// A fingerprint of one element. It says what the element is, and not where it stands in the markup.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    /// The frames that lead to it, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Target>,
    /// Its role.
    pub role: String,
    /// Its name, or with none the text beside it.
    pub label: String,
    /// These only decide between elements that fit equally, or follow a reworded link or field.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    /// Text that its row or card must have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<Anchor>,
    /// Titles that it must stand under. An empty one means under none but the page's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<String>,
    /// The role of the dialog or landmark that it must be in; empty for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Which of how many identical controls it is, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<(usize, usize)>,
}

impl Target {
    /// Rewrites each piece of page text in it.
    pub(crate) fn map_text(mut self, rewrite: &impl Fn(&str) -> String) -> Self {
        let anchors =
            self.anchors.iter_mut().flat_map(|anchor| std::iter::once(&mut anchor.text).chain(&mut anchor.column));
        for text in std::iter::once(&mut self.label)
            .chain(anchors)
            .chain(&mut self.sections)
            .chain(self.attributes.values_mut())
        {
            *text = rewrite(text);
        }
        Self { frames: self.frames.into_iter().map(|frame| frame.map_text(rewrite)).collect(), ..self }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?}", self.role, self.label)?;
        let place = self.anchors.iter().map(|anchor| &anchor.text).chain(&self.sections).find(|text| !text.is_empty());
        place.map_or(Ok(()), |place| write!(f, " at {place:?}"))
    }
}

impl Sighting {
    /// A fingerprint that says only what the control is, and nothing of its surroundings.
    pub fn bare_target(&self) -> Target {
        let attributes =
            self.attributes.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))).collect();
        Target { role: self.control.role.clone(), label: self.label.clone(), attributes, ..Target::default() }
    }
}
