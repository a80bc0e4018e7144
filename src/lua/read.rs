//! Reading Lua values as data. It works on Lua's own stack: going through `mlua` for each field is five times slower.

use std::ffi::c_int;
use std::ops::Range;

use mlua::{Table, Value, ffi};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::convert::{Allowance, DEEPEST, HandleRule, KEYS, NULL_FIELDS_INDEX};
use super::handle::Handle;
use crate::base::text::json_size;
use crate::base::{Error, Result};

/// How much of the way to a bad value an error gives.
const SHOWN_KEYS: usize = 10;

/// A value that JSON can carry.
pub(super) struct Data {
    root: Node,
    /// All of its strings and keys, end to end.
    texts: String,
    /// How many bytes of indentation it takes to write it prettily.
    pub indents: usize,
}

enum Node {
    Null,
    Flag(bool),
    Integer(i64),
    Number(f64),
    Text(Range<usize>),
    List(Vec<Node>),
    Object(Vec<Field>),
    /// What a handle has become.
    Json(Box<Json>),
}

struct Field {
    /// Among the keys of the object that the table came from. Other keys come last.
    place: i64,
    key: Range<usize>,
    value: Node,
}

impl Data {
    pub fn of(value: &Value, handles: HandleRule<'_>) -> Result<Self> {
        let left = Allowance::for_value(value);
        let mut reader = Reader { handles, left, texts: String::new(), indents: 0, path: Vec::new() };
        let root = match value {
            Value::Table(table) => reader.root(table),
            Value::String(text) => reader.text(&text.as_bytes()).map(Node::Text),
            other => reader.leaf(other),
        }?;
        Ok(Self { root, texts: reader.texts, indents: reader.indents })
    }

    pub fn to_json(&self) -> Result<Json> {
        serde_json::to_value(Part(&self.root, &self.texts)).map_err(|cause| Error::usage(cause.to_string()))
    }

    pub fn to_text(&self, is_pretty: bool) -> Result<String> {
        let write = if is_pretty { serde_json::to_string_pretty } else { serde_json::to_string };
        write(&Part(&self.root, &self.texts)).map_err(|cause| Error::usage(cause.to_string()))
    }
}

struct Part<'a>(&'a Node, &'a str);

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(node, texts) = *self;
        match node {
            Node::Null => to.serialize_unit(),
            Node::Flag(flag) => to.serialize_bool(*flag),
            Node::Integer(integer) => to.serialize_i64(*integer),
            Node::Number(number) => to.serialize_f64(*number),
            Node::Text(text) => to.serialize_str(&texts[text.clone()]),
            Node::List(items) => to.collect_seq(items.iter().map(|item| Part(item, texts))),
            Node::Object(all) => to.collect_map(all.iter().map(|it| (&texts[it.key.clone()], Part(&it.value, texts)))),
            Node::Json(json) => json.serialize(to),
        }
    }
}

struct Reader<'a> {
    handles: HandleRule<'a>,
    left: Allowance,
    texts: String,
    indents: usize,
    /// The keys that lead to what could not be read, innermost first.
    path: Vec<String>,
}

/// Lua's stack, with the name [`KEYS`] and a table of one item at its bottom.
#[derive(Clone, Copy)]
struct Stack<'a> {
    state: *mut ffi::lua_State,
    /// That table, through which the rare value is handed to `mlua`.
    hatch: &'a Table,
}

impl Stack<'_> {
    const KEYS_NAME: c_int = 1;
    const HATCH: c_int = 2;

    unsafe fn value(self, at: c_int) -> Result<Value> {
        let state = self.state;
        unsafe {
            Ok(match ffi::lua_type(state, at) {
                ffi::LUA_TBOOLEAN => Value::Boolean(ffi::lua_toboolean(state, at) != 0),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, at) != 0 => Value::Integer(ffi::lua_tointeger(state, at)),
                ffi::LUA_TNUMBER => Value::Number(ffi::lua_tonumber(state, at)),
                _ => {
                    ffi::lua_pushvalue(state, at);
                    ffi::lua_rawseti(state, Self::HATCH, 1);
                    self.hatch.raw_get(1)?
                }
            })
        }
    }

    /// The bytes of a string, which last while it is on the stack.
    unsafe fn bytes(&self, at: c_int) -> Option<&[u8]> {
        unsafe {
            (ffi::lua_type(self.state, at) == ffi::LUA_TSTRING).then(|| {
                let mut length = 0;
                let start = ffi::lua_tolstring(self.state, at, &raw mut length);
                std::slice::from_raw_parts(start.cast(), length)
            })
        }
    }

    /// Pushes the places of the top table's keys, and gives where they are, if it came from an object.
    unsafe fn push_places(self) -> Option<c_int> {
        unsafe {
            (ffi::lua_getmetatable(self.state, -1) != 0).then_some(())?;
            ffi::lua_pushvalue(self.state, Self::KEYS_NAME);
            (ffi::lua_rawget(self.state, -2) == ffi::LUA_TTABLE).then(|| ffi::lua_gettop(self.state))
        }
    }

    /// The top key, as a script would index by it.
    unsafe fn written_key(self) -> String {
        match unsafe { self.bytes(-1) } {
            Some(name) => format!(".{}", String::from_utf8_lossy(name)),
            None => format!("[{}]", unsafe { ffi::lua_tointeger(self.state, -1) }),
        }
    }

    /// The place of the top key.
    unsafe fn place_among(self, places: c_int) -> Option<i64> {
        unsafe {
            ffi::lua_pushvalue(self.state, -1);
            let is_there = ffi::lua_rawget(self.state, places) == ffi::LUA_TNUMBER;
            let place = ffi::lua_tointeger(self.state, -1);
            ffi::lua_pop(self.state, 1);
            is_there.then_some(place)
        }
    }
}

impl Reader<'_> {
    fn root(&mut self, table: &Table) -> Result<Node> {
        let lua = table.weak_lua().try_upgrade().ok_or_else(|| Error::usage("the script has ended"))?;
        let (hatch, mut root) = (lua.create_sequence_from([false])?, Ok(Node::Null));
        // SAFETY: no call on the stack can raise, so none jumps over these frames: they only read, or set the item that
        // the hatch has room for. No Lua runs meanwhile, and each table is on the stack while it is gone through.
        unsafe {
            lua.exec_raw::<()>((KEYS, &hatch, table), |state| {
                root = self.table(Stack { state, hatch: &hatch }, 1);
                ffi::lua_settop(state, 0);
            })
        }?;
        let path: String = self.path.iter().rev().take(SHOWN_KEYS).map(String::as_str).collect();
        root.map_err(|error| if path.is_empty() { error } else { error.with_note(format!("in the table at: {path}")) })
    }

    fn leaf(&mut self, value: &Value) -> Result<Node> {
        self.left.take(0)?;
        Ok(match value {
            _ if value.is_nil() || value.is_null() => Node::Null,
            Value::Boolean(flag) => Node::Flag(*flag),
            Value::Integer(integer) => Node::Integer(*integer),
            Value::Number(number) if number.is_finite() => Node::Number(*number),
            Value::Number(number) => return Err(Error::usage(format!("{number} is not a finite number"))),
            other => {
                let unfit = || Error::usage(format!("a {} cannot be written as JSON", other.type_name()));
                let json = (self.handles)(Handle::of(other).ok_or_else(unfit)?)?;
                self.left.take(json_size(&json))?;
                Node::Json(json.into())
            }
        })
    }

    fn text(&mut self, bytes: &[u8]) -> Result<Range<usize>> {
        self.left.take(bytes.len())?;
        let start = self.texts.len();
        self.texts.push_str(str::from_utf8(bytes).map_err(|cause| {
            Error::usage(format!("the text is not UTF-8, from byte {} on", cause.valid_up_to() + 1))
                .with_hint("for a picture or a file, write require(\"base64\").encode(bytes)")
        })?);
        Ok(start..self.texts.len())
    }

    /// Takes the top value off the stack.
    unsafe fn pop(&mut self, stack: Stack<'_>, depth: usize) -> Result<Node> {
        self.indents += 2 * depth;
        unsafe {
            let top = ffi::lua_gettop(stack.state);
            let node = match stack.bytes(top) {
                Some(bytes) => self.text(bytes).map(Node::Text),
                None if ffi::lua_istable(stack.state, top) != 0 => self.table(stack, depth + 1),
                None => stack.value(top).and_then(|value| self.leaf(&value)),
            };
            ffi::lua_settop(stack.state, top - 1);
            node
        }
    }

    /// Reads the top table, and may leave more above it.
    unsafe fn table(&mut self, stack: Stack<'_>, depth: usize) -> Result<Node> {
        self.left.take(0)?;
        let (state, mut items, mut fields) = (stack.state, Vec::new(), Vec::new());
        let places = unsafe {
            if depth > DEEPEST || ffi::lua_checkstack(state, 8) == 0 {
                return Err(too_deep());
            }
            let (table, places) = (ffi::lua_gettop(state), stack.push_places());
            ffi::lua_pushnil(state);
            while ffi::lua_next(state, table) != 0 {
                let value = self.pop(stack, depth).inspect_err(|_| self.path.push(stack.written_key()))?;
                if let Some(key) = stack.bytes(-1) {
                    let place = places.and_then(|places| stack.place_among(places)).unwrap_or(i64::MAX);
                    fields.push(Field { place, key: self.text(key)?, value });
                } else {
                    items.push((index_of(&stack.value(-1)?)?, value));
                }
            }
            if let Some(places) = places {
                self.add_null_fields(stack, places, &mut fields)?;
            }
            places
        };
        self.assemble(items, fields, places.is_some())
    }

    /// Adds a null for each name in the [`NULL_FIELDS_INDEX`] list that the table lacks. May leave values on the stack.
    unsafe fn add_null_fields(&mut self, stack: Stack<'_>, places: c_int, fields: &mut Vec<Field>) -> Result<()> {
        // SAFETY: `places` is a table, raw reads cannot raise, and the caller has reserved the two stack slots.
        unsafe {
            if ffi::lua_rawgeti(stack.state, places, NULL_FIELDS_INDEX) != ffi::LUA_TTABLE {
                return Ok(());
            }
            for index in 1.. {
                ffi::lua_rawgeti(stack.state, -1, index);
                let Some(name) = stack.bytes(-1) else { break };
                if fields.iter().all(|field| self.texts[field.key.clone()].as_bytes() != name) {
                    let place = stack.place_among(places).unwrap_or(i64::MAX);
                    fields.push(Field { place, key: self.text(name)?, value: Node::Null });
                }
                ffi::lua_pop(stack.state, 1);
            }
        }
        Ok(())
    }

    fn assemble(&self, items: Vec<(usize, Node)>, mut fields: Vec<Field>, is_object: bool) -> Result<Node> {
        let name = |field: &Field| &self.texts[field.key.clone()];
        if items.is_empty() && (is_object || !fields.is_empty()) {
            fields.sort_unstable_by(|a, b| a.place.cmp(&b.place).then_with(|| name(a).cmp(name(b))));
            return Ok(Node::Object(fields));
        }
        if let Some(name) = fields.first().map(name) {
            return Err(Error::usage(format!("the table mixes list items with names such as `{name}`")));
        }
        let length = items.iter().map(|(index, _)| *index).max().unwrap_or_default();
        if length > 2 * items.len() + 10 {
            return Err(Error::usage(format!("the table has the key {length} but is no list of that length"))
                .with_hint("for an object, make its keys text with tostring"));
        }
        let mut list: Vec<_> = (0..length).map(|_| Node::Null).collect();
        items.into_iter().for_each(|(index, item)| list[index - 1] = item);
        Ok(Node::List(list))
    }
}

fn index_of(key: &Value) -> Result<usize> {
    match key {
        Value::Integer(index @ 1..) => Ok(*index as usize),
        key => Err(Error::usage(format!("JSON has no place for the key {}", key.to_string()?))),
    }
}

fn too_deep() -> Error {
    Error::usage(format!("the table holds itself, or is nested more than {DEEPEST} levels deep"))
}
