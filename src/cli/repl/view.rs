//! Values and steps, as a person would want to read them.

use moonhand::Shown;
use moonhand::journal::Step;
use unicode_width::UnicodeWidthStr;

use super::style::{Ink, Style, fitted};
use crate::cli::output::{counted, harmless};
use moonhand::base::lua_tokens::{is_name, quoted};

/// In a terminal, a longer list or text is cut, and says so.
const MOST_ROWS: usize = 40;
const MOST_LINES: usize = 200;

const NARROWEST_COLUMN: usize = 8;
const GAP: &str = "  ";

impl Style {
    pub fn value(self, value: &Shown) -> String {
        match value {
            Shown::Text(text) if text.contains('\n') => self.shortened(&harmless(text)),
            Shown::Matches(count, first) => {
                let room = self.width.map_or(usize::MAX, |width| width - 5);
                let line = |(at, text): (usize, &String)| {
                    format!("\n  {}  {}", self.paint(Ink::Dim, &(at + 1).to_string()), fitted(text, room))
                };
                let more = if *count > first.len() {
                    self.paint(Ink::Dim, &format!("\n  and {} more", count - first.len()))
                } else {
                    String::new()
                };
                self.paint(Ink::Bold, &counted(*count, "match"))
                    + &first.iter().enumerate().map(line).collect::<String>()
                    + &more
            }
            _ => self.records(value).unwrap_or_else(|| self.shortened(&self.lua(&self.spread(value, 0, 0)))),
        }
    }

    fn shortened(self, text: &str) -> String {
        let most = if self.width.is_some() { MOST_LINES } else { usize::MAX };
        let lines: Vec<_> = text.lines().take(most).collect();
        match text.lines().count() - lines.len() {
            0 => lines.join("\n"),
            left => {
                lines.join("\n")
                    + &self.paint(Ink::Dim, &format!("\nand {}; print(_) shows all", counted(left, "more line")))
            }
        }
    }

    /// A value as Lua, on several lines where it would not fit after `used` columns.
    fn spread(self, value: &Shown, indent: usize, used: usize) -> String {
        let flat = flat(value);
        let parts: Vec<(String, &Shown)> = match value {
            _ if indent + used + flat.width() < self.width.unwrap_or(120) => return flat,
            Shown::List(items) => items.iter().map(|item| (String::new(), item)).collect(),
            Shown::Fields(fields) => fields.iter().map(|(name, field)| (format!("{} = ", key(name)), field)).collect(),
            _ => return flat,
        };
        let margin = " ".repeat(indent);
        let line = |(name, part): &(String, &Shown)| {
            format!("{margin}  {name}{},\n", self.spread(part, indent + 2, name.width()))
        };
        format!("{{\n{}{margin}}}", parts.iter().map(line).collect::<String>())
    }

    /// A list of records as a table. Gives nothing for any other value.
    fn records(self, value: &Shown) -> Option<String> {
        let Shown::List(items) = value else { return None };
        let records = items.iter().map(|item| if let Shown::Fields(fields) = item { Some(fields) } else { None });
        let records = records.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
        let shown = &records[..if self.width.is_some() { records.len().min(MOST_ROWS) } else { records.len() }];
        let mut columns: Vec<&Shown> = Vec::new();
        for (name, _) in shown.iter().copied().flatten() {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        let cell = |value: &Shown| if let Shown::Text(text) = value { text.clone() } else { flat(value) };
        let row = |(at, fields): (usize, &&Vec<(Shown, Shown)>)| {
            let cells = columns.iter().map(|name| fields.iter().find(|it| it.0 == **name).map(|it| cell(&it.1)));
            [(at + 1).to_string()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
        };
        let header = [String::new()].into_iter().chain(columns.iter().map(|name| cell(name))).collect();
        let table = self.table(header, shown.iter().enumerate().map(row).collect());
        Some(match records.len() - shown.len() {
            0 => table,
            left => table + &self.paint(Ink::Dim, &format!("\nand {}; print(_) shows all", counted(left, "more row"))),
        })
    }

    /// Cells in columns that fit. The widest give way first, and those that have no room at all are named.
    pub fn table(self, header: Vec<String>, rows: Vec<Vec<String>>) -> String {
        let cells = |column: usize| [&header].into_iter().chain(&rows).map(move |row| fitted(&row[column], usize::MAX));
        let mut widths: Vec<_> =
            (0..header.len()).map(|column| cells(column).map(|it| it.width()).max().unwrap_or(0)).collect();
        let room = self.width.unwrap_or(usize::MAX);
        let total = |widths: &[usize], most: usize| {
            widths.iter().map(|width| most.min(*width) + GAP.len()).sum::<usize>() - GAP.len()
        };
        while widths.len() > 1 && total(&widths, NARROWEST_COLUMN) > room {
            widths.pop();
        }
        let widest = widths.iter().copied().max().unwrap_or(0).min(room);
        let most = (0..=widest).rev().find(|&most| total(&widths, most) <= room).unwrap_or(0);
        let is_number =
            |column: usize| cells(column).skip(1).all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok());
        let to_the_right: Vec<_> = (0..widths.len()).map(is_number).collect();
        let line = |row: &Vec<String>| {
            let cell = |(column, width): (usize, &usize)| {
                let text = fitted(&row[column], most.min(*width));
                let padding = " ".repeat(most.min(*width).saturating_sub(text.width()));
                if to_the_right[column] { padding + &text } else { text + &padding }
            };
            widths.iter().enumerate().map(cell).collect::<Vec<_>>().join(GAP).trim_end().to_owned()
        };
        let mut lines: Vec<_> =
            [self.paint(Ink::Bold, &line(&header))].into_iter().chain(rows.iter().map(line)).collect();
        if header.len() > widths.len() {
            lines.push(
                self.paint(Ink::Dim, &fitted(&format!("no room for: {}", header[widths.len()..].join(", ")), room)),
            );
        }
        lines.join("\n")
    }

    /// What a line did: each verb with its source, tokens and time, or else how long its steps took.
    pub fn steps(self, steps: &[Step]) -> Vec<String> {
        const MOST_VERBS: usize = 5;
        let ms =
            |first: &Step, last: &Step| format!("{} ms", last.end_time.duration_since(first.timestamp).as_millis());
        let verb = |step: &Step| {
            let meta = step.meta.as_ref()?;
            let tokens = usize::try_from(meta.usage.input_tokens + meta.usage.output_tokens).unwrap_or(usize::MAX);
            let facts = format!("{:?}, {}, {}", meta.source, counted(tokens, "token"), ms(step, step)).to_lowercase();
            let message = step.result["message"].as_str().filter(|_| step.method == "act").unwrap_or(step.method);
            Some(format!("{} {}", harmless(message), self.paint(Ink::Dim, &format!("({facts})"))))
        };
        let verbs: Vec<_> = steps.iter().filter_map(verb).collect();
        match steps {
            [] => Vec::new(),
            _ if verbs.len() == steps.len() && verbs.len() <= MOST_VERBS => verbs,
            [only] => vec![self.paint(Ink::Dim, &format!("{} ({})", only.method, ms(only, only)))],
            [first, .., last] => {
                vec![self.paint(Ink::Dim, &format!("{} ({})", counted(steps.len(), "step"), ms(first, last)))]
            }
        }
    }
}

fn key(key: &Shown) -> String {
    match key {
        Shown::Text(name) if is_name(name) => name.clone(),
        other => format!("[{}]", flat(other)),
    }
}

fn flat(value: &Shown) -> String {
    let braced =
        |parts: Vec<String>| if parts.is_empty() { "{}".into() } else { format!("{{ {} }}", parts.join(", ")) };
    match value {
        Shown::Plain(text) | Shown::Opaque(text) => text.clone(),
        Shown::Text(text) => quoted(text),
        Shown::Matches(count, _) => counted(*count, "match"),
        Shown::List(items) => braced(items.iter().map(flat).collect()),
        Shown::Fields(fields) => {
            braced(fields.iter().map(|(name, field)| format!("{} = {}", key(name), flat(field))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn a_table_fits_and_commands_no_terminal(
            rows in prop::collection::vec(prop::collection::vec(("[a-e茶]{1,12}", r"([a1 茶\x1b\n\u{9b}]|❤\u{fe0f}){0,40}"), 1..9), 1..5),
            width in 20..140_usize,
        ) {
            let record = |fields: Vec<(String, String)>| Shown::Fields(fields.into_iter().map(|(a, b)| (Shown::Text(a), Shown::Text(b))).collect());
            let count = rows.len();
            let table = Style { colour: false, width: Some(width) }.value(&Shown::List(rows.into_iter().map(record).collect()));
            prop_assert!(table.lines().all(|line| line.width() <= width && !line.contains(char::is_control)), "{}", table);
            prop_assert_eq!(table.lines().filter(|line| !line.starts_with("no room")).count(), count + 1);
        }
    }
}
