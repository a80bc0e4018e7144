//! A page as Markdown.

use futures_util::future::{BoxFuture, join_all};
use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, Options};
use serde::Deserialize;
use serde_json::Value;

use super::ask::Found;
use super::world::World;
use super::{Page, Query, WaitOptions};
use crate::base::{Error, ErrorKind, Millis, Result};

/// What to write as Markdown.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct MarkdownOptions {
    /// 15 seconds unless given.
    pub timeout: Option<Millis>,
    /// This element only.
    pub scope: Option<Query>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Part {
    Html(String),
    Frame(u64),
}

/// An old price must not read as the price.
fn struck(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(format!("~~{}~~", handlers.walk_children_content(element.node, element.context).trim()).into())
}

impl Page {
    /// What the page shows, its frames and shadow roots included, with whole addresses in its links.
    pub async fn markdown(&self, MarkdownOptions { timeout, scope }: MarkdownOptions) -> Result<String> {
        let deadline = WaitOptions { timeout }.deadline();
        let Found { value, world, .. } =
            self.ask(&scope.unwrap_or_default(), "readable", Value::Null, deadline).await?;
        let options = Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            pad_table_cells: false,
            bare_pre_as_code_block: true,
            ..Options::default()
        };
        let html = self.html_with_frames(value, world).await;
        (htmd::HtmlToMarkdown::builder().options(options).add_handler(vec!["s", "del"], struck).build().convert(&html))
            .map_err(|cause| Error::new(ErrorKind::Javascript, format!("cannot write the page as Markdown: {cause}")))
    }

    fn html_with_frames(&self, parts: Vec<Part>, world: World) -> BoxFuture<'_, String> {
        Box::pin(async move {
            let world = &world;
            let html = |part| async move {
                match part {
                    Part::Html(html) => html,
                    Part::Frame(slot) => match self.ask_child(world, slot, "readable", &Value::Null).await {
                        Ok((parts, inner)) => self.html_with_frames(parts, inner).await,
                        Err(_) => "<p>(not loaded)</p>".to_owned(),
                    },
                }
            };
            join_all(parts.into_iter().map(html)).await.concat()
        })
    }
}
