//! Checks the columns of `--each` against the script and the `--arg` values before any row runs.

use std::collections::BTreeSet;

use moonhand::base::argument_usage::ArgumentUsage;
use moonhand::base::closest;
use moonhand::base::csv::loose_name;
use moonhand::{Error, Result, Script};

use crate::cli::flags::Argument;

pub fn check_columns(column_names: &BTreeSet<String>, script: &Script, args: &[Argument]) -> Result<()> {
    let find_column = |name: &str| column_names.iter().find(|column| loose_name(column) == loose_name(name));
    if let Some((name, column)) = args.iter().find_map(|(name, _)| Some((name, find_column(name)?))) {
        return Err(Error::usage(format!("--arg {name} and the column {column:?} both set args.{name}"))
            .with_hint("rename or remove one of them"));
    }
    // A list of plain words has no format by which to tell its first row from a header. The script tells instead.
    let usage = ArgumentUsage::scan(&script.text());
    let names = usage.accesses.iter().map(|access| &access.name);
    let expected_names: BTreeSet<_> = names.filter(|name| args.iter().all(|(provided, _)| provided != *name)).collect();
    let may_read_columns = usage.has_dynamic_access
        || expected_names.iter().any(|name| find_column(name).is_some())
        || !usage.required_modules.iter().all(|name| is_built_in_module(name));
    let Some(name) = expected_names.first().filter(|_| !may_read_columns) else { return Ok(()) };
    let column_list = column_names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    let hint = match closest(name, column_names.iter().map(String::as_str)) {
        Some(column) => format!("did you mean the column {column:?}?"),
        None => {
            format!("if the file has no header, add one or pass --csv 'header = false' --csv 'columns = [\"{name}\"]'")
        }
    };
    Err(Error::usage(format!("the script reads args.{name} and none of the columns, which are {column_list}"))
        .with_hint(hint))
}

fn is_built_in_module(name: &str) -> bool {
    let prefix = format!("{name}.");
    name == "schema" || moonhand::registered().iter().any(|function| function.name.starts_with(&prefix))
}
