//! A line's values, as data that can be shown to a person. Secrets are masked in it.

use mlua::{Table, Value};

use super::Console;
use crate::base::Result;
use crate::lua::convert;
use crate::lua::handle::Handle;

const MATCHES_SHOWN: usize = 5;
const DEEPEST: usize = 8;

/// Tables that share their parts can spell out to any size.
const MOST_VALUES: usize = 1_000_000;

/// A value.
#[derive(Debug, Clone, PartialEq)]
pub enum Shown {
    /// `nil`, a boolean or a number, as Lua writes it.
    Plain(String),
    /// A string that is text.
    Text(String),
    /// What cannot be written as Lua: a function, an object, or bytes.
    Opaque(String),
    /// A list.
    List(Vec<Shown>),
    /// Any other table, with its keys as text or as numbers.
    Fields(Vec<(Shown, Shown)>),
    /// A locator: how many elements match now, and the first few.
    Matches(usize, Vec<String>),
}

impl Console {
    pub(super) async fn show(&self, value: Value) -> Result<Shown> {
        if let Some(Handle::Locator(page, query)) = Handle::of(&value) {
            let locator = page.open(&self.session).await?.find(crate::browser::Query::clone(&query));
            return locator.preview(MATCHES_SHOWN).await.map(|(count, first)| Shown::Matches(count, first));
        }
        Ok(self.describe(&value, &mut Vec::new(), &mut { MOST_VALUES }))
    }

    fn describe(&self, value: &Value, within: &mut Vec<Table>, left: &mut usize) -> Shown {
        let mask = |text: &str| self.session.host.secrets.mask(text).into_owned();
        *left = left.saturating_sub(1);
        match (value, Handle::of(value)) {
            (_, Some(Handle::Page(page))) => {
                let address = page.opened(&self.session).map(|it| it.url().unwrap_or("closed".into()));
                Shown::Opaque(mask(&format!("page ({})", address.as_deref().unwrap_or("not open yet"))))
            }
            (Value::Nil | Value::Boolean(_) | Value::Integer(_) | Value::Number(_), _) => {
                Shown::Plain(mask(&convert::to_text(&self.lua, value).unwrap_or_default()))
            }
            _ if value.is_null() => Shown::Plain("null".into()),
            (Value::String(text), _) => match text.to_str() {
                Ok(text) => Shown::Text(mask(&text)),
                Err(_) => Shown::Opaque(format!("{} bytes", text.as_bytes().len())),
            },
            (Value::Function(_), _) => Shown::Opaque("function".into()),
            (Value::Table(table), _) if convert::is_plain_table(value) => {
                if *left == 0 || within.len() >= DEEPEST || within.contains(table) {
                    return Shown::Opaque("{ ... }".into());
                }
                within.push(table.clone());
                let shown = self.describe_table(table, within, left);
                within.pop();
                shown
            }
            _ => Shown::Opaque(mask(&value.to_string().unwrap_or_else(|_| value.type_name().to_owned()))),
        }
    }

    fn describe_table(&self, table: &Table, within: &mut Vec<Table>, left: &mut usize) -> Shown {
        let mut pairs: Vec<(Value, Value)> = table.pairs().flatten().collect();
        let place = convert::key_order(table);
        pairs.sort_by_cached_key(|(key, _)| {
            let name = key.as_string().map(|name| name.to_string_lossy());
            (name.as_deref().map(&place), name, key.as_integer())
        });
        if pairs.iter().zip(1..).all(|((key, _), index)| key.as_integer() == Some(index)) {
            return Shown::List(pairs.iter().map(|(_, item)| self.describe(item, within, left)).collect());
        }
        let mut field =
            |(key, value): &(Value, Value)| (self.describe(key, within, left), self.describe(value, within, left));
        Shown::Fields(pairs.iter().map(&mut field).collect())
    }
}
