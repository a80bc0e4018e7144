//! The functions and modules that a host program gives its scripts.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Script;
use super::arguments::{Argument, Call};
use super::binding::{Binding, Owner, Returned};
use crate::base::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct Extensions {
    pub(super) functions: Vec<Arc<Binding>>,
    pub modules: Vec<(String, Script)>,
}

/// The arguments of one call from Lua.
#[doc(hidden)]
pub struct Arguments<'a>(&'a mut Call);

/// A closure of up to six arguments, each of which serde can read. An `Option` may be left out.
pub trait HostFunction<Signature, Output>: Send + Sync + 'static {
    #[doc(hidden)]
    fn call(&self, arguments: Arguments<'_>) -> Result<Output>;
}

macro_rules! host_function {
    ($($argument:ident $value:ident),*) => {
        impl<Closure, Output, $($argument),*> HostFunction<($($argument,)*), Output> for Closure
        where
            Closure: Fn($($argument),*) -> Output + Send + Sync + 'static,
            $($argument: DeserializeOwned + Send + 'static),*
        {
            fn call(&self, Arguments(call): Arguments<'_>) -> Result<Output> {
                $(let $value = <$argument as Argument>::take(call)?;)*
                match call.values.iter().all(mlua::Value::is_nil) {
                    true => Ok(self($($value),*)),
                    false => Err(call.wrong("it takes no more arguments")),
                }
            }
        }
    };
}

host_function!();
host_function!(A a);
host_function!(A a, B b);
host_function!(A a, B b, C c);
host_function!(A a, B b, C c, D d);
host_function!(A a, B b, C c, D d, E e);
host_function!(A a, B b, C c, D d, E e, F f);

impl Extensions {
    /// `finish` turns what the function gives into a future of its result.
    pub fn add<Signature, Output, Later, T>(
        &mut self,
        name: &'static str,
        function: impl HostFunction<Signature, Output>,
        finish: fn(Output) -> Later,
    ) where
        Output: 'static,
        Later: Future<Output = Result<T>> + Send + 'static,
        T: Serialize,
    {
        let (owner, name) =
            name.rsplit_once('.').map_or((Owner::Table("_G"), name), |(module, name)| (Owner::Module(module), name));
        self.functions.push(Arc::new(Binding::of_host(owner, name, move |call| -> BoxFuture<'static, _> {
            // A panic must not unwind into Lua, which would go on calling its error handler.
            let panicked = move |_| Error::host(format!("{name} panicked"));
            let later = catch_unwind(AssertUnwindSafe(|| function.call(Arguments(call)).map(finish))).map_err(panicked);
            Box::pin(async move {
                let json = serde_json::to_value(AssertUnwindSafe(later??).catch_unwind().await.map_err(panicked)??);
                json.map(Returned::Json)
                    .map_err(|cause| Error::host(format!("{name} gave a value that is not data: {cause}")))
            })
        })));
    }
}
