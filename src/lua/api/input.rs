//! The raw keyboard and mouse.

use crate::browser::{KeyDirection, Page, Point};
use crate::lua::arguments::KeyName;
use crate::lua::binding::{Binding, Bindings, Owner};
use crate::secrets::SensitiveText;

pub(super) fn register(all: &mut Vec<Binding>) {
    Bindings(Owner::Class("Keyboard"), all)
        .step("press", async |page: Page, KeyName(key), options| page.keyboard().press_sensitive(&key, options).await)
        .step("type", async |page: Page, text: SensitiveText, options| {
            page.keyboard().type_sensitive(&text, options).await
        })
        .step("down", async |page: Page, KeyName(key)| {
            page.keyboard().send_sensitive_key(&key, KeyDirection::Down).await
        })
        .step("up", async |page: Page, KeyName(key)| page.keyboard().send_sensitive_key(&key, KeyDirection::Up).await);
    Bindings(Owner::Class("Mouse"), all)
        .step("click", async |page: Page, x, y, options| page.mouse().click(Point { x, y }, options).await)
        .step("move", async |page: Page, x, y, options| page.mouse().move_to(Point { x, y }, options).await)
        .step("down", async |page: Page, options| page.mouse().down(options).await)
        .step("up", async |page: Page, options| page.mouse().up(options).await)
        .step("wheel", async |page: Page, delta_x, delta_y| page.mouse().wheel(delta_x, delta_y).await);
}
