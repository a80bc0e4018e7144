//! Building Lua values from data. It works on Lua's own stack: going through `mlua` for each field is four times slower.

use std::ffi::c_int;
use std::fmt;

use mlua::{Lua, Value, ffi};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::convert::KEYS;

/// Null is `nil`, except in a list. An object gets a metatable with its keys' order.
pub(super) fn from_data<'de, D: Deserializer<'de>>(lua: &Lua, data: D) -> mlua::Result<Result<Value, D::Error>> {
    let mut outcome = Ok(());
    // SAFETY: the call is protected. Lua raises only when out of memory, and then jumps over frames that hold
    // references and numbers alone. `data` is a reference too, for both of its kinds.
    let value = unsafe {
        lua.exec_raw((), |state| {
            ffi::lua_newtable(state);
            outcome = Push { state, depth: 1, is_item: false }.deserialize(data);
            ffi::lua_replace(state, SHAPES);
            ffi::lua_settop(state, 1);
        })
    }?;
    Ok(outcome.map(|()| value))
}

/// Where on the stack the last metatable of each depth is kept, which the rows of a list can share.
const SHAPES: c_int = 1;

/// Leaves one value on the stack.
#[derive(Clone, Copy)]
struct Push {
    state: *mut ffi::lua_State,
    depth: ffi::lua_Integer,
    is_item: bool,
}

impl Push {
    /// Makes room for one level: a table, its shape, its keys and a field.
    fn inner(self, is_item: bool) -> Self {
        unsafe { ffi::luaL_checkstack(self.state, 8, std::ptr::null()) };
        Self { depth: self.depth + 1, is_item, ..self }
    }

    fn push<E>(self, push: impl FnOnce(*mut ffi::lua_State)) -> Result<(), E> {
        push(self.state);
        Ok(())
    }

    /// Replaces the shared table of places at `keys` with a new one that has only its first `count`.
    unsafe fn keep_first(self, keys: c_int, count: ffi::lua_Integer) {
        let state = self.state;
        unsafe {
            ffi::lua_newtable(state);
            ffi::lua_pushnil(state);
            while ffi::lua_next(state, keys) != 0 {
                if ffi::lua_tointeger(state, -1) <= count {
                    ffi::lua_pushvalue(state, -2);
                    ffi::lua_insert(state, -2);
                    ffi::lua_rawset(state, -4);
                } else {
                    ffi::lua_pop(state, 1);
                }
            }
            ffi::lua_replace(state, keys);
        }
    }
}

impl<'de> DeserializeSeed<'de> for Push {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, data: D) -> Result<(), D::Error> {
        data.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Push {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(|state| match self.is_item {
            true => unsafe { ffi::lua_pushlightuserdata(state, std::ptr::null_mut()) },
            false => unsafe { ffi::lua_pushnil(state) },
        })
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.push(|state| unsafe { ffi::lua_pushboolean(state, flag.into()) })
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.push(|state| unsafe { ffi::lua_pushinteger(state, number) })
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        i64::try_from(number).map_or_else(|_| self.visit_f64(number as f64), |number| self.visit_i64(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.push(|state| unsafe { ffi::lua_pushnumber(state, number) })
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.push(|state| unsafe { _ = ffi::lua_pushlstring(state, text.as_ptr().cast(), text.len()) })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (state, item, mut count) = (self.state, self.inner(true), 0);
        unsafe { ffi::lua_createtable(state, items.size_hint().and_then(|it| it.try_into().ok()).unwrap_or(2), 0) };
        while items.next_element_seed(item)?.is_some() {
            count += 1;
            unsafe { ffi::lua_rawseti(state, -2, count) };
        }
        Ok(())
    }

    /// Each depth has three slots among the shapes: a metatable, its keys' places, and how many those are.
    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (state, field) = (self.state, self.inner(false));
        let slot = |part| 3 * self.depth + part;
        unsafe {
            let mut is_known = ffi::lua_rawgeti(state, SHAPES, slot(1)) == ffi::LUA_TTABLE;
            if !is_known {
                ffi::lua_pop(state, 1);
                ffi::lua_newtable(state);
            }
            let keys = ffi::lua_gettop(state);
            ffi::lua_rawgeti(state, SHAPES, slot(2));
            let (known, mut count) = (ffi::lua_tointeger(state, -1), 0);
            ffi::lua_pop(state, 1);
            ffi::lua_createtable(state, 0, fields.size_hint().unwrap_or(known.min(16) as usize) as c_int);
            while fields.next_key_seed(field)?.is_some() {
                count += 1;
                ffi::lua_pushvalue(state, -1);
                ffi::lua_rawget(state, keys);
                let place = ffi::lua_tointeger(state, -1);
                ffi::lua_pop(state, 1);
                if place != count {
                    if std::mem::take(&mut is_known) {
                        self.keep_first(keys, count - 1);
                    }
                    // A key that comes twice keeps its first place.
                    if !(1..count).contains(&place) {
                        ffi::lua_pushvalue(state, -1);
                        ffi::lua_pushinteger(state, count);
                        ffi::lua_rawset(state, keys);
                    }
                }
                fields.next_value_seed(field)?;
                ffi::lua_rawset(state, -3);
            }
            if is_known && count == known {
                ffi::lua_rawgeti(state, SHAPES, slot(0));
            } else {
                if is_known {
                    self.keep_first(keys, count);
                }
                ffi::lua_createtable(state, 0, 1);
                ffi::lua_pushlstring(state, KEYS.as_ptr().cast(), KEYS.len());
                ffi::lua_pushvalue(state, keys);
                ffi::lua_rawset(state, -3);
                for (part, place) in [(0, -1), (1, keys)] {
                    ffi::lua_pushvalue(state, place);
                    ffi::lua_rawseti(state, SHAPES, slot(part));
                }
                ffi::lua_pushinteger(state, count);
                ffi::lua_rawseti(state, SHAPES, slot(2));
            }
            ffi::lua_setmetatable(state, -2);
            ffi::lua_replace(state, keys);
        }
        Ok(())
    }
}
