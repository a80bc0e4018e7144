//! The `base64` module.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::values::Bytes;
use crate::base::{Error, Result};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Owner, Returned};

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Module("base64"), all)
        .add("encode", async |_: Caller, Bytes(bytes)| Ok(STANDARD.encode(bytes.as_bytes())))
        .add("decode", decode);
}

async fn decode(_: Caller, text: String) -> Result<Returned> {
    let bytes = STANDARD.decode(text.split_whitespace().collect::<String>());
    bytes.map(Returned::Bytes).map_err(|cause| Error::usage(format!("the text is not base64: {cause}")))
}
