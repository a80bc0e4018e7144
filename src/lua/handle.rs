//! The objects that scripts hold. All are one userdata type, told apart by this enum.

use std::sync::Arc;

use mlua::{Lua, Value};

use super::seat::Seat;
use super::session::Session;
use super::spawned::Task;
use crate::base::{Regex, Result};
use crate::browser::{Context, Download, FileChooser, Invocation, OpenDialog, Page, Query, Response, Route, Tool};
use crate::secrets::MASK;

#[derive(Clone)]
pub(super) enum Handle {
    Browser,
    /// `None` is the script's own.
    Context(Option<Context>),
    Clipboard(Option<Context>),
    Page(PageRef),
    Keyboard(PageRef),
    Mouse(PageRef),
    Locator(PageRef, Arc<Query>),
    Response(Arc<Response>),
    Route(Route),
    Dialog(OpenDialog),
    Download(Download),
    FileChooser(Arc<FileChooser>),
    Tool(Arc<Tool>),
    Invocation(Arc<Invocation>),
    Task(Arc<Task>),
    Regex(Regex),
    /// Text that holds a secret.
    Secret(Arc<str>),
    Expectation(Value),
}

/// A page that need not exist yet. The tab of a script or a task opens at its first use.
#[derive(Clone, Default)]
pub(super) enum PageRef {
    /// That of whoever uses it, as the global `page` is.
    #[default]
    Callers,
    /// That of a task, or with none the script's.
    Of(Option<Arc<Seat>>),
    Open(Page),
}

impl PageRef {
    /// The page that it is now, whoever uses it later.
    pub fn settled(self) -> Self {
        if let Self::Callers = self { Self::Of(Seat::of_task()) } else { self }
    }

    fn seat(&self, session: &Session) -> Arc<Seat> {
        session.seat(if let Self::Of(task) = self { task.clone() } else { Seat::of_task() })
    }

    pub async fn open(&self, session: &Session) -> Result<Page> {
        if let Self::Open(page) = self { Ok(page.clone()) } else { session.page_at(&self.seat(session)).await }
    }

    pub fn opened(&self, session: &Session) -> Option<Page> {
        if let Self::Open(page) = self { Some(page.clone()) } else { self.seat(session).page.get() }
    }

    pub fn is(&self, other: &Self, session: &Session) -> bool {
        match (self.opened(session), other.opened(session)) {
            (None, None) => Arc::ptr_eq(&self.seat(session), &other.seat(session)),
            (ours, theirs) => ours == theirs,
        }
    }
}

impl Handle {
    pub fn of(value: &Value) -> Option<Self> {
        value.as_userdata()?.borrow::<Self>().ok().map(|handle| handle.clone())
    }

    /// The locator that it is, or that it expects something of, as a script would write it.
    pub fn locator_text(&self) -> Option<String> {
        let text = |handle: &Self| matches!(handle, Self::Locator(..)).then(|| handle.to_string());
        if let Self::Expectation(subject) = self { text(&Self::of(subject)?) } else { text(self) }
    }

    pub fn page(page: Page) -> Self {
        Self::Page(PageRef::Open(page))
    }

    pub fn into_value(self, lua: &Lua) -> mlua::Result<Value> {
        let weight = super::sandbox::weigh(lua, &self)?;
        let object = lua.create_any_userdata(self)?;
        weight.into_iter().try_for_each(|weight| object.set_user_value(weight))?;
        Ok(Value::UserData(object))
    }

    /// Its class, as the definitions name it.
    pub fn class(&self) -> &'static str {
        match self {
            Self::Browser => "Browser",
            Self::Context(_) => "Context",
            Self::Page(_) => "Page",
            Self::Keyboard(_) => "Keyboard",
            Self::Mouse(_) => "Mouse",
            Self::Locator(..) => "Locator",
            Self::Response(_) => "Response",
            Self::Clipboard(_) => "Clipboard",
            Self::Route(_) => "Route",
            Self::Dialog(_) => "Dialog",
            Self::Download(_) => "Download",
            Self::FileChooser(_) => "FileChooser",
            Self::Tool(_) => "Tool",
            Self::Invocation(_) => "Invocation",
            Self::Task(_) => "Task",
            Self::Regex(_) => "Regex",
            Self::Secret(_) => "Secret",
            Self::Expectation(_) => "Expectation",
        }
    }
}

impl std::fmt::Display for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Locator(_, query) => query.fmt(f),
            Self::Response(response) => write!(f, "response {} from {}", response.status, response.url),
            Self::Dialog(dialog) => write!(f, "{} dialog {:?}", dialog.kind(), dialog.message()),
            Self::Download(download) => write!(f, "download {}", download.suggested_filename()),
            Self::Tool(tool) => write!(f, "tool {}", tool.info.name),
            Self::Regex(regex) => regex.fmt(f),
            Self::Secret(_) => f.write_str(MASK),
            other => f.write_str(&other.class().to_lowercase()),
        }
    }
}
