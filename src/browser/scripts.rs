//! The JavaScript in `injected/`, as it is sent to the browser.

use std::sync::LazyLock;

macro_rules! injected {
    ($($name:literal),+) => { compact(concat!($(include_str!(concat!("injected/", $name, ".js"))),+)) };
}

/// Runs at the start of every document.
pub(super) static GUARD: LazyLock<String> =
    LazyLock::new(|| format!("(()=>{{'use strict';\n{}}})()", injected!("guard")));

/// A function for the page's own world.
pub(super) static EVALUATE: LazyLock<String> = LazyLock::new(|| injected!("evaluate"));

/// A function that installs the helper in an isolated world. Its files share one scope.
pub(super) static HELPER: LazyLock<String> = LazyLock::new(|| {
    let source = [
        injected!("guard", "waiting", "shadow", "dom", "roles", "names", "css", "refs", "query", "geometry"),
        injected!(
            "gesture",
            "sensitive",
            "pointer",
            "typing",
            "filling",
            "choosing",
            "records",
            "scrolling",
            "assertions",
            "controls",
            "outline"
        ),
        injected!(
            "beside",
            "context",
            "sighting",
            "target",
            "dropdown",
            "recipe",
            "learning",
            "labelled",
            "readable",
            "operations"
        ),
    ]
    .concat();
    format!("function(json){{'use strict';if(!this.moonhand){{\n{source}}}this.moonhand.number(...JSON.parse(json))}}")
});

/// A function that adds the operations for exploring and witnessing to the helper.
pub(super) static EXPLORER: LazyLock<String> = LazyLock::new(|| {
    format!(
        "function(){{with(this.moonhand.shared()){{\n{}}}}}",
        injected!("suggesting", "recording", "exploring", "witnessing")
    )
});

/// Declares `startRelay`.
pub(super) static RELAY: LazyLock<String> = LazyLock::new(|| compact(include_str!("relay/relay.js")));

/// Every document is sent its own copy, so whole-line comments and indentation are left at home.
fn compact(source: &str) -> String {
    let is_comment = |line: &&str| ["//", "/**", "* ", "*/"].iter().any(|start| line.starts_with(start));
    let is_cast = |line: &&str| line.starts_with("/**") && line.contains("*/") && !line.ends_with("*/");
    source
        .lines()
        .map(str::trim)
        .filter(|line| !is_comment(line) || is_cast(line))
        .flat_map(|line| [line, "\n"])
        .collect()
}
