//! One Lua state with the API installed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_int;
use std::sync::Arc;

use futures_util::FutureExt;
use mlua::{Function, Lua, MetaMethod, MultiValue, Table, UserDataFields, UserDataMethods, Value, ffi};

use super::api::{self, BINDINGS};
use super::args_table::create_args_table;
use super::arguments::{Call, Site};
use super::batch::{self, Batch};
use super::binding::{Binding, Owner};
use super::handle::{Handle, PageRef};
use super::session::Session;
use super::waiting::Waiting;
use super::watch::Watch;
use super::{Console, Host, Pause, Script, console, convert, errors, sandbox};
use crate::base::text::json_size;
use crate::base::{Error, Result};
use crate::journal::{Case, Level};

const PRELUDE: &str = include_str!("../../stdlib/prelude.lua");

pub(crate) struct Vm {
    pub(super) lua: Lua,
    pub(super) session: Arc<Session>,
}

/// The `local`s of the lines that a plugin has been given.
struct Lines(Table);

/// The methods of each class.
pub(super) struct Classes(pub HashMap<&'static str, Table>);

/// What a test file has declared.
#[derive(Default)]
pub(super) struct Suite {
    pub tests: Vec<(String, Function)>,
    pub setups: Vec<Function>,
}

/// Releases what a run on the caller's task holds, when it finishes or its future is dropped.
struct RunGuard<'a> {
    lua: &'a Lua,
    session: &'a Session,
}

impl<'a> RunGuard<'a> {
    fn new(lua: &'a Lua, session: &'a Session) -> Self {
        lua.set_app_data(Waiting::default());
        Self { lua, session }
    }
}

impl Drop for RunGuard<'_> {
    fn drop(&mut self) {
        Waiting::abandon(self.lua);
        self.session.close_in_background();
    }
}

impl Vm {
    /// A VM for a script. One `for_tests` takes `test(...)`, and gives each test a context of its own.
    pub fn new(host: &Arc<Host>, script: &Script, for_tests: bool) -> Result<Self> {
        let mut session = Session::new(host.clone(), script.path().map(ToOwned::to_owned), for_tests);
        if for_tests {
            session.case = Some(Arc::new(Case { script: script.name().to_owned(), name: String::new() }));
        }
        let (lua, session) = (Lua::new(), Arc::new(session));
        lua.set_app_data(session.clone());
        if for_tests {
            lua.set_app_data(Suite::default());
        }
        if host.setup.pauses_on_error && host.on_pause().is_some() {
            lua.set_app_data(errors::LastFailure(None));
        }
        install(&lua, host)?;
        Watch::install(&lua, host.stop.clone(), host.setup.sandbox.as_ref().map(|sandbox| sandbox.time))?;
        Ok(Self { lua, session })
    }

    /// Runs a script and gives what it returns.
    pub async fn run(&self, script: &Script) -> Result<serde_json::Value> {
        let running = async {
            self.session.check_state_writable()?;
            let outcome = errors::call(&self.lua, &errors::compile(&self.lua, script)?).await;
            let scope = self.lua.remove_app_data::<errors::LastFailure>().and_then(|failure| failure.0);
            if let (Err(error), Some((_, scope)), None) = (&outcome, scope, self.session.host.stop.reason()) {
                let why = Pause::Failed(self.session.host.secrets.mask_error(error.clone()));
                Console::open(&self.lua, &self.session, scope, why).await?;
            }
            self.result(convert::to_data(&outcome?))
        };
        let outcome = conclude(&self.session, self.session.handlers.beside(&self.lua, running).await);
        self.session.account_for(&outcome).await;
        let value = outcome?;
        self.session.save_state().await.map(|()| value).map_err(|error| self.session.host.secrets.mask_error(error))
    }

    /// Runs a script on the caller's task. Its tabs and contexts close afterwards, also if the future is dropped.
    pub async fn run_and_close(&self, script: &Script) -> Result<serde_json::Value> {
        let _guard = RunGuard::new(&self.lua, &self.session);
        self.run(script).await
    }

    /// Checks what a script or a hook has returned.
    pub(super) fn result(&self, data: Result<serde_json::Value>) -> Result<serde_json::Value> {
        let data = data.map_err(|error| error.with_first_note("it is in the value that the script returns".into()))?;
        self.session.host.meter.iter().try_for_each(|meter| meter.count(json_size(&data))).map(|()| data)
    }

    /// Runs a line as a console would, and gives its value, or a list of several.
    pub(super) async fn eval(&self, line: &Script) -> Result<serde_json::Value> {
        self.session.handlers.forgive_from_now(self.session.journal.clone());
        let earlier = self.lua.app_data_ref::<Lines>().map(|lines| lines.0.clone());
        let scope = earlier.map_or_else(|| self.lua.create_table(), Ok)?;
        self.lua.set_app_data(Lines(scope.clone()));
        let values = console::run_line(&self.lua, &scope, line).await?;
        let value = match &values[..] {
            [] => Value::Nil,
            [only] => only.clone(),
            _ => Value::Table(
                self.lua
                    .create_sequence_from(values.into_iter().map(|it| if it.is_nil() { Value::NULL } else { it }))?,
            ),
        };
        self.result(convert::to_json(&value, &mut |handle| Ok(handle.to_string().into())))
    }

    /// Lets the script start a new browser or tab if its last has gone.
    pub(super) fn recover(&self) {
        let had_context = self.session.opened_context().is_some();
        if let Some(cause) = self.session.forget_what_closed().filter(|it| had_context && it.is_browser_lost()) {
            self.session
                .journal
                .log(Level::Warn, format!("{}, and the cookies, tabs and handlers with it", cause.summary()));
        }
    }

    /// Runs `work`, and counts the time in which it is not waiting.
    pub(super) async fn watching(&self, work: impl Future<Output = ()>) {
        let mut work = std::pin::pin!(work);
        self.lua.set_app_data(Waiting::default());
        std::future::poll_fn(|context| Watch::timing(&self.lua, || work.as_mut().poll(context))).await;
    }

    pub fn console(&self) -> Result<Console> {
        self.session.check_state_writable()?;
        Console::new(&self.lua, &self.session, None)
    }

    pub fn test_names(&self) -> Vec<String> {
        self.lua.app_data_ref::<Suite>().iter().flat_map(|suite| &suite.tests).map(|(name, _)| name.clone()).collect()
    }

    /// Returns the name of the test at `index`, and the `before_each` functions followed by its body.
    fn get_test(&self, index: usize) -> Result<(String, Vec<Function>)> {
        let suite = self.lua.app_data_ref::<Suite>().ok_or(mlua::Error::CallbackDestructed)?;
        let (name, body) = suite.tests.get(index).ok_or_else(|| {
            Error::usage(format!("test index {index} is out of range: the test count is {}", suite.tests.len()))
        })?;
        Ok((name.clone(), suite.setups.iter().chain([body]).cloned().collect()))
    }

    /// Runs one of the declared tests in a fresh context.
    pub async fn run_test(&mut self, index: usize) -> Result<()> {
        let (name, steps) = self.get_test(index)?;
        let session = Arc::new(self.session.fork(&name));
        self.lua.set_app_data(session.clone());
        let _guard = RunGuard::new(&self.lua, &session);
        let running = async {
            for step in &steps {
                errors::call(&self.lua, step).await?;
            }
            Ok(())
        };
        let outcome = conclude(&session, session.handlers.beside(&self.lua, running).await);
        session.account_for(&outcome).await;
        session.close().await;
        outcome
    }

    pub async fn close(&self) {
        Waiting::abandon(&self.lua);
        self.session.close().await;
    }
}

/// A run that was stopped ends with that reason, whatever the script made of it.
pub(super) fn conclude<T>(session: &Session, outcome: Result<T>) -> Result<T> {
    let bare = std::mem::take(&mut *session.bare_expectations.lock()).into_iter().next();
    let outcome = outcome.and_then(|value| {
        let unchecked = Error::usage("this expect(...) asserted nothing")
            .with_hint("follow it with an assertion, such as :to_equal(true)");
        bare.map_or(Ok(value), |(_, trace)| Err(unchecked.raised_at(|| trace)))
    });
    match (outcome, session.host.stop.reason()) {
        (Err(error), Some(reason)) => Err(reason.raised_at(|| error.trace().to_vec())),
        (Ok(_), Some(reason)) => Err(reason),
        (outcome, None) => outcome.map_err(|error| session.host.secrets.mask_error(error)),
    }
}

/// Every binding is called through this. It gives `true` and the results, or `false` and an error table.
async fn dispatch(
    lua: Lua,
    (index, may_wait, is_statement, coroutine, values): (usize, bool, bool, mlua::LightUserData, MultiValue),
) -> mlua::Result<MultiValue> {
    let session = lua.app_data_ref::<Arc<Session>>().map(|session| session.clone());
    let session = session.ok_or(mlua::Error::CallbackDestructed)?;
    let (host, caller) = (session.host.clone(), session.clone());
    let binding = bindings_of(&host).nth(index).ok_or(mlua::Error::CallbackDestructed)?;
    let call = Call {
        lua: lua.clone(),
        session,
        name: binding.name,
        values: values.into_vec().into(),
        site: Site { coroutine: coroutine.0 as usize, may_wait, is_statement },
        is_external: binding.is_external(),
        taken: Vec::new(),
        sensitive_arguments: Default::default(),
        secrets_taken: 0,
        pages: Vec::new(),
        entry: None,
    };
    let depth = host.stop.depth();
    let outcome = match host.stop.reason_at(depth) {
        Some(reason) => Err(reason),
        // Lua would abandon a waiting call here, along with whatever it holds.
        None if !may_wait => (!binding.is_step())
            .then(|| binding.call(call).now_or_never())
            .flatten()
            .unwrap_or_else(|| Err(binding.cannot_wait())),
        None => tokio::select! {
            biased;
            outcome = binding.call(call) => outcome,
            reason = host.stop.stopped(depth) => Err(reason),
        },
    };
    if may_wait && binding.lets_handlers_run() {
        caller.handlers.let_run().await;
    }
    let locate = |error: Error| host.secrets.mask_error(error.raised_at(|| errors::trace(&lua, Some(binding.name))));
    if let Some(reason) = host.stop.reason_at(depth) {
        let reason = locate(reason);
        Watch::look(&lua, true)?;
        return Err(mlua::Error::external(reason));
    }
    Ok(match outcome {
        Ok(returned) => [Value::Boolean(true)].into_iter().chain(returned.into_values(&lua)?).collect(),
        Err(error) => [Value::Boolean(false), errors::to_table(&lua, locate(error))?].into_iter().collect(),
    })
}

/// The function that scripts call for a binding. It is in C for two reasons: it can raise a plain
/// table, and `return page:title()` keeps the script's line on the stack, which a tail call to Lua would not.
fn entry_point(lua: &Lua, dispatch: &Function, index: usize) -> mlua::Result<Function> {
    unsafe extern "C-unwind" fn enter(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: Lua gives a C function room for 20 more values, and this frame owns nothing that a jump could leak.
        unsafe {
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
            ffi::lua_pushboolean(state, ffi::lua_isyieldable(state));
            ffi::lua_pushboolean(state, batch::is_statement(state).into());
            ffi::lua_pushlightuserdata(state, state.cast());
            ffi::lua_rotate(state, 1, 5);
            ffi::lua_callk(state, ffi::lua_gettop(state) - 1, ffi::LUA_MULTRET, 0, Some(leave));
            leave(state, ffi::LUA_OK, 0)
        }
    }
    unsafe extern "C-unwind" fn leave(state: *mut ffi::lua_State, _: c_int, _: ffi::lua_KContext) -> c_int {
        // SAFETY: the stack holds what `dispatch` gave: a flag, and then the results or the error.
        unsafe { if ffi::lua_toboolean(state, 1) == 0 { ffi::lua_error(state) } else { ffi::lua_gettop(state) - 1 } }
    }
    // SAFETY: the two arguments are on the stack, and become the closure's upvalues.
    unsafe { lua.exec_raw((dispatch, index), |state| ffi::lua_pushcclosure(state, enter, 2)) }
}

fn bindings_of(host: &Host) -> impl Iterator<Item = &Binding> {
    BINDINGS.iter().chain(host.setup.extensions.functions.iter().map(|added| &**added))
}

fn install(lua: &Lua, host: &Host) -> mlua::Result<()> {
    let globals = lua.globals();
    errors::install(lua)?;
    let dispatch = lua.create_async_function(|lua, call| Waiting::hold(&lua, Box::pin(dispatch(lua.clone(), call))))?;
    let (mut classes, internals) = (HashMap::new(), lua.create_table()?);
    let modules = subtable(lua, &internals, "modules")?;
    for (index, binding) in bindings_of(host).enumerate() {
        let table = match binding.owner {
            Owner::Class(class) => match classes.entry(class) {
                Entry::Occupied(known) => Table::clone(known.get()),
                Entry::Vacant(new) => new.insert(lua.create_table()?).clone(),
            },
            Owner::Table("host") => internals.clone(),
            Owner::Module(name) => subtable(lua, &modules, name)?,
            Owner::Table(name) => subtable(lua, &globals, name)?,
        };
        table.raw_set(binding.name, entry_point(lua, &dispatch, index)?)?;
    }
    lua.set_app_data(Classes(classes));

    let (index, concat): (Function, Function) = (internals.get("index")?, internals.get("concat")?);
    lua.register_userdata_type::<Handle>(|handle| {
        handle.add_meta_field(MetaMethod::Index, index);
        handle.add_meta_field(MetaMethod::Concat, concat);
        handle.add_meta_method(MetaMethod::ToString, |_, handle, ()| Ok(handle.to_string()));
        handle.add_meta_function(MetaMethod::Eq, |lua, (left, right): (Value, Value)| {
            Ok(api::are_same(lua, &left, &right))
        });
    })?;
    for (name, handle) in
        [("browser", Handle::Browser), ("context", Handle::Context(None)), ("page", Handle::Page(PageRef::Callers))]
    {
        globals.raw_set(name, handle.into_value(lua)?)?;
    }
    globals.raw_set("args", create_args_table(lua, &host.setup)?)?;
    lua.set_named_registry_value("moonhand.host", &internals)?;
    internals.raw_set("null", Value::NULL)?;
    internals.raw_set("pending", Lua::poll_pending())?;
    let wrap_error: Function = lua.load(PRELUDE).set_name("=moonhand").call(&internals)?;
    lua.set_named_registry_value(errors::WRAP, wrap_error)?;
    internals.raw_set("is_batching", lua.create_function(|_, ()| Ok(Batch::current().is_some()))?)?;
    if host.permit.is_sandbox() {
        sandbox::confine(lua, &internals, &host.permit, host.stop.clone())?;
    }
    lua.load(include_str!("../../stdlib/batch.lua")).set_name("=moonhand").call(internals)
}

fn subtable(lua: &Lua, parent: &Table, name: &str) -> mlua::Result<Table> {
    if !parent.contains_key(name)? {
        parent.raw_set(name, lua.create_table()?)?;
    }
    parent.raw_get(name)
}
