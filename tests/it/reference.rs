//! The definitions in `stdlib/types` describe exactly what scripts can call, and `docs/reference.md` is made from them.

mod markdown;

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use moonhand::definitions::{Definitions, FILES, Function};

use crate::support::repository;
use crate::support::site::Site;
use crate::support::test_directory::run_script;

/// The owners of the functions that are written in Lua, and so are not registered.
const IN_LUA: [&str; 2] = ["schema", "Schema"];

/// What Lua 5.4 itself defines.
const STANDARD_GLOBALS: &str = "_G _VERSION assert collectgarbage coroutine debug dofile error getmetatable io ipairs \
    load loadfile math next os package pairs pcall print rawequal rawget rawlen rawset require select setmetatable \
    string table tonumber tostring type utf8 warn xpcall";

/// Each function under the names that it is registered by: a method of `Finders` is one of each class that extends it.
fn host_functions(definitions: &Definitions) -> BTreeMap<String, &Function> {
    let mut all = BTreeMap::new();
    for function in definitions.functions().filter(|function| !IN_LUA.contains(&function.owner())) {
        let heirs: Vec<_> = definitions.classes().filter(|it| it.parent.as_deref() == Some(function.owner())).collect();
        if heirs.is_empty() {
            all.insert(function.name.clone(), function);
        }
        all.extend(heirs.iter().map(|heir| (format!("{}:{}", heir.name, function.member()), function)));
    }
    all
}

#[track_caller]
fn assert_same(defined: BTreeSet<String>, real: BTreeSet<String>) {
    assert!(!defined.is_empty(), "nothing is defined");
    let (missing, undefined): (Vec<_>, Vec<_>) =
        (defined.difference(&real).collect(), real.difference(&defined).collect());
    assert!(defined == real, "defined, but not there: {missing:#?}\nthere, but not defined: {undefined:#?}");
}

/// The words that a script prints.
#[track_caller]
fn printed_by(source: &str) -> BTreeSet<String> {
    run_script(source, &[]).exits(0).stdout.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn every_file_is_built_in_and_read_whole() {
    let files = fs::read_dir(repository().join("stdlib/types")).unwrap();
    let names = files.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_same(names.collect(), FILES.iter().map(|(name, _)| (*name).to_owned()).collect());
    for section in Definitions::load().sections {
        assert!(!section.title.is_empty() && section.unread.is_empty(), "{}: {:#?}", section.title, section.unread);
    }
}

#[test]
fn the_page_is_up_to_date() {
    let (path, fresh) = (repository().join("docs/reference.md"), markdown::render(&Definitions::load()));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    let is_fresh = fs::read_to_string(path).is_ok_and(|stored| stored == fresh);
    assert!(is_fresh, "docs/reference.md is stale: run `UPDATE_DOCS=1 cargo test --test it reference`");
}

#[test]
fn the_defined_functions_are_the_registered_ones() {
    let registered = moonhand::registered().into_iter().map(|function| function.name);
    assert_same(host_functions(&Definitions::load()).into_keys().collect(), registered.collect());
}

#[test]
fn the_defined_options_are_the_registered_ones() {
    let definitions = Definitions::load();
    let defined = host_functions(&definitions).into_iter().flat_map(|(name, function)| {
        let class = function.parameters.last().and_then(|last| definitions.class(&last.kind));
        let lineage = class.filter(|class| !class.has_methods).into_iter().flat_map(|it| definitions.lineage(it));
        lineage.flat_map(|class| &class.fields).map(move |field| format!("{name} {}", field.bare_name()))
    });
    let registered = moonhand::registered().into_iter().flat_map(|function| {
        function.options.into_iter().flatten().map(move |option| format!("{} {option}", function.name))
    });
    assert_same(defined.collect(), registered.collect());
}

#[test]
fn the_defined_schema_functions_are_the_real_ones() {
    let definitions = Definitions::load();
    let defined = definitions.functions().filter(|function| IN_LUA.contains(&function.owner()));
    let real = printed_by(
        "local methods = getmetatable(schema.string()).__index
        for name in pairs(require('schema')) do print('schema.' .. name) end
        for name in pairs(methods) do if not name:find('^__') then print('Schema:' .. name) end end",
    );
    assert_same(defined.map(|function| function.name.clone()).collect(), real);
}

#[test]
fn the_defined_globals_are_the_real_ones() {
    let definitions = Definitions::load();
    let functions = definitions.functions().filter(|function| function.owner().is_empty()).map(|it| it.name.clone());
    let values = definitions.sections.iter().flat_map(|section| &section.values).map(|value| value.name.clone());
    let defined: BTreeSet<_> = functions.chain(values).collect();
    // Some globals are made at their first use.
    let uses: String = defined.iter().map(|name| format!("if {name} ~= nil then print('{name}') end\n")).collect();
    let mut real = printed_by(&format!("{uses} for name in pairs(_G) do print(name) end"));
    real.retain(|name| !STANDARD_GLOBALS.split_whitespace().any(|standard| standard == name));
    assert_same(defined, real);
}

#[test]
fn the_defined_fields_of_objects_are_there() {
    let definitions = Definitions::load();
    let objects = definitions.classes().filter(|class| class.has_methods || class.name == "Error");
    let defined: BTreeSet<_> = objects
        .flat_map(|class| class.fields.iter().map(|field| format!("{}.{}", class.name, field.bare_name())))
        .collect();
    let uses: String = defined.iter().map(|name| format!("if {name} ~= nil then print('{name}') end\n")).collect();
    let site = Site::start();
    let real = printed_by(&format!(
        "local Page, Context, Response, json = page, context, page:navigate('{0}'), require('json')
        local HttpResponse, _, Error = require('http').get('{0}'), pcall(regex, '(')
        local Dialog, Route
        page:on('dialog', function(it) Dialog = it end)
        page:route('**', function(it) Route = it end)
        local Download = page:expect_download(function() page:evaluate('alert(); location = `/attachment`') end)
        page:evaluate([[document.modelContext.registerTool({{ name: 'a', description: 'b', execute() {{}},
          inputSchema: {{ type: 'object' }}, annotations: {{ readOnlyHint: true }} }})]])
        local Tool = page:tools()[1]
        {uses} for name, value in pairs(json) do if type(value) ~= 'function' then print('json.' .. name) end end",
        site.url("/status/200")
    ));
    assert_same(defined, real);
}

#[test]
fn every_named_type_is_defined() {
    let definitions = Definitions::load();
    let aliases = || definitions.sections.iter().flat_map(|section| &section.aliases);
    let entries = (definitions.functions().flat_map(|function| function.parameters.iter().chain(&function.results)))
        .chain(definitions.classes().flat_map(|class| &class.fields))
        .chain(definitions.sections.iter().flat_map(|section| &section.values))
        .chain(aliases());
    let kinds = entries.map(|entry| &entry.kind).chain(definitions.classes().flat_map(|class| &class.parent));
    let unknown: BTreeSet<_> = kinds
        .flat_map(|kind| kind.split('"').step_by(2))
        .flat_map(|unquoted| unquoted.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| word.starts_with(char::is_uppercase) && *word != "T")
        .filter(|name| definitions.class(name).is_none() && !aliases().any(|alias| alias.name == *name))
        .collect();
    assert!(unknown.is_empty(), "not defined: {unknown:?}");
}
