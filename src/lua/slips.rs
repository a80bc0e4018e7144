//! The right spelling for what people bring from Playwright, Puppeteer and JavaScript.

use mlua::{Lua, Value};

use super::api::BINDINGS;
use super::binding::Owner;
use crate::base::{Error, closest};

/// Names that are no misspelling of ours, without underscores or capitals, and what to write.
const OTHER_NAMES: [(&str, &str); 31] = [
    ("outline", "write snapshot"),
    ("waitforevent", "write expect_popup, expect_download, expect_file_chooser or expect_response"),
    ("waitforresponse", "write expect_response(match, function() ... end)"),
    ("waitforrequest", "write expect_request(match, function() ... end)"),
    ("setextrahttpheaders", "write context:set_extra_headers(headers)"),
    ("removelistener", "write off"),
    ("fulfil", "write fulfill"),
    ("filename", "write suggested_filename"),
    ("body", "write text(), which gives bytes as they are"),
    ("goto", "write navigate"),
    ("open", "write navigate"),
    ("visit", "write navigate"),
    ("framelocator", "a locator enters a frame by itself: page:locator(\"iframe\"):get_by_role(...)"),
    ("contentframe", "a locator enters a frame by itself: page:locator(\"iframe\"):get_by_role(...)"),
    ("waitfortimeout", "write sleep(ms), though calls wait by themselves"),
    (
        "waitfornavigation",
        "an action waits for the navigation that it starts; to wait for an address, write wait_for_url",
    ),
    ("queryselector", "write locator"),
    ("queryselectorall", "write locator(...):all()"),
    ("presssequentially", "write type"),
    ("alltextcontents", "write all_texts"),
    ("allinnertexts", "write all_texts"),
    ("setviewportsize", "write set_viewport"),
    ("scrollintoviewifneeded", "write scroll_into_view"),
    ("ariasnapshot", "write page:snapshot()"),
    ("setchecked", "write check or uncheck"),
    ("ishidden", "write not ...:is_visible()"),
    ("isdisabled", "write not ...:is_enabled()"),
    ("tobedisabled", "write not_to_be_enabled"),
    ("tobe", "write to_equal"),
    ("not", "write not_to_..., as in not_to_be_visible()"),
    ("or", "write or_"),
];

pub(super) fn unknown_member(class: &str, name: &str, own: &[&str], of_locators: &[&str]) -> Error {
    let object = class.to_lowercase();
    let error = Error::usage(format!("{object} has no method `{name}`"));
    let plain = name.replace('_', "").to_lowercase();
    if let Some((_, advice)) = OTHER_NAMES.iter().find(|(other, _)| *other == plain) {
        return error.with_hint(*advice);
    }
    let is_meant = |method: &&&str| method.replace('_', "") == plain;
    let on_locator = of_locators.iter().find(|method| class == "Page" && is_meant(method) && !own.contains(method));
    error.with_hint(
        match (on_locator, own.iter().find(is_meant).copied().or_else(|| closest(name, own.iter().copied()))) {
            (Some(method), _) => format!("it is a locator's: page:locator(selector):{method}(...)"),
            (None, Some(near)) => format!("did you mean `{near}`?"),
            (None, None) => format!("its methods are {}", own.join(", ")),
        },
    )
}

pub(super) fn syntax_hint(line: &str) -> Option<&'static str> {
    let starts = |word: &str| line.trim_start().starts_with(word);
    Some(match line {
        _ if line.contains(":goto") || line.contains(".goto") => "`goto` is a keyword in Lua: write page:navigate(url)",
        _ if line.contains("await ") => "calls wait by themselves: leave out `await`",
        _ if line.contains(":or(") => "`or` is a keyword in Lua: write or_",
        _ if line.contains(".not.") || line.contains(":not") => "write not_to_..., as in not_to_be_visible()",
        _ if line.contains("!=") => "Lua writes `~=` for \"not equal\"",
        _ if starts("const ") || starts("let ") || starts("var ") => "Lua declares variables with `local`",
        _ if starts("//") || starts("# ") => "comments start with `--` in Lua",
        _ if ["click ", "type ", "select ", "press "].into_iter().any(starts) => {
            "plain English goes in a call: act(\"click Save\")"
        }
        _ if line.contains('{') && line.contains(": ") => "a Lua table is written with `=`: { name = \"Save\" }",
        _ => return None,
    })
}

pub(super) fn runtime_hint(lua: &Lua, message: &str) -> Option<String> {
    if message.contains("a function value") {
        return Some("everything is a method, and needs its colon and brackets: page:url()".into());
    }
    if let Some((_, name)) = message
        .split_once("attempt to call a")
        .and_then(|(_, rest)| rest.split_once("(method '"))
        .filter(|_| !message.contains("a nil value"))
    {
        return Some(format!("it is a field: write .{} with no brackets", name.split('\'').next()?));
    }
    let name = message.split_once("a nil value (global '")?.1.split('\'').next()?;
    let globals: Vec<String> = lua.globals().pairs::<String, Value>().flatten().map(|(name, _)| name).collect();
    match name {
        _ if BINDINGS.iter().any(|it| matches!(it.owner, Owner::Module(module) if module == name)) => {
            Some(format!("write `local {name} = require(\"{name}\")` first"))
        }
        "console" => Some("write print(...) or log.info(...)".into()),
        _ => closest(name, globals.iter().map(String::as_str)).map(|near| format!("did you mean `{near}`?")),
    }
}
