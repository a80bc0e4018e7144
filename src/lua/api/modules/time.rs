//! The `time` module: the calendar, which a sandbox has no `os` for.

use jiff::Timestamp;

use crate::base::{Error, Result};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("time"), all)
        .add("now", async |_: Caller| Ok(Timestamp::now().as_millisecond()))
        .add("format", format);
}

async fn format(_: Caller, pattern: String, time: Option<i64>) -> Result<String> {
    const LONGEST: usize = 1000;
    if pattern.len() > LONGEST {
        return Err(Error::usage(format!("a time's pattern may be {LONGEST} bytes long")));
    }
    let time = time.map_or(Ok(Timestamp::now()), Timestamp::from_millisecond);
    time.and_then(|time| jiff::fmt::strtime::format(&pattern, time)).map_err(|cause| Error::usage(cause.to_string()))
}
