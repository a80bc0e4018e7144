//! Making and narrowing locators. None of this needs the browser.

use crate::base::{Pattern, Result};
use crate::browser::{FilterOptions, Query, RoleOptions};
use crate::lua::arguments::Caller;
use crate::lua::binding::{Binding, Bindings, Finder, Owner};
use crate::lua::handle::Handle;

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Table("_G"), all).pure("locator", locator);
    for class in ["Page", "Locator"] {
        Bindings(Owner::Class(class), all)
            .pure("locator", locator)
            .pure("get_by_role", async |at: Finder, role: String, options: RoleOptions| {
                at.to(|it| it.get_by_role(&role, options))
            })
            .pure("get_by_text", async |at: Finder, text, options| at.to(|it| it.get_by_text(text, options)))
            .pure("get_by_label", async |at: Finder, text, options| at.to(|it| it.get_by_label(text, options)))
            .pure("get_by_placeholder", async |at: Finder, text, options| {
                at.to(|it| it.get_by_placeholder(text, options))
            })
            .pure("get_by_alt_text", async |at: Finder, text, options| at.to(|it| it.get_by_alt_text(text, options)))
            .pure("get_by_title", async |at: Finder, text, options| at.to(|it| it.get_by_title(text, options)))
            .pure("get_by_test_id", async |at: Finder, id: Pattern| at.to(|it| it.get_by_test_id(id)));
    }
    Bindings(Owner::Class("Locator"), all)
        .pure("filter", async |at: Finder, options: FilterOptions| at.to(|it| it.filter(options)))
        .pure("or_", async |at: Finder, other: Query| at.to(|it| it.or(&other)))
        .pure("first", async |at: Finder| at.to(Query::first))
        .pure("last", async |at: Finder| at.to(Query::last))
        .pure("nth", async |at: Finder, position: i64| at.1.nth(position).and_then(|query| at.to(|_| query)));
}

impl Finder {
    fn to(self, narrow: impl FnOnce(&Query) -> Query) -> Result<Handle> {
        Ok(Handle::Locator(self.0.settled(), narrow(&self.1).into()))
    }
}

async fn locator(at: Finder, selector: String, options: FilterOptions, caller: Caller) -> Result<Handle> {
    caller.session.note_ref(&at.0, &at.1, &selector).await;
    at.1.locator(&selector).and_then(|query| at.to(|_| query.filter(options)))
}
