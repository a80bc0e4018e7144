//! Uses the verbs from Rust, with a model of your own and no Lua: `cargo run --example custom_model`.

use futures_util::future::BoxFuture;
use moonhand::browser::{NavigateOptions, WaitOptions};
use moonhand::model::{Model, Reply, Request};
use moonhand::verbs::{Instruction, VerbOptions};
use moonhand::{Result, Runtime};
use serde_json::json;

const PAGE: &str = "data:text/html,<button onclick=\"document.title='Paid'\">Checkout</button>";

/// Clicks the first button. A real model would be sent the request, and answer with JSON that fits `request.schema`.
struct FirstButton;

impl Model for FirstButton {
    fn name(&self) -> &str {
        "first-button"
    }

    fn generate<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            // The first message is the page's outline, where a button is `[button "Checkout" e1]`.
            let button = request.messages[0].content.split_once("[button ").and_then(|(_, rest)| rest.split_once(']'));
            let element = button.and_then(|(inside, _)| inside.rsplit(' ').next());
            let answer =
                json!({ "element": element, "method": "click", "value": null, "depends_on_data": false, "reason": "" });
            Ok(Reply { text: answer.to_string(), ..Reply::default() })
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let runtime = Runtime::builder().model(FirstButton).build()?;
    let page = runtime.new_page().await?;
    page.navigate(PAGE, NavigateOptions::default()).await?;

    let instruction = Instruction::Text("finish my purchase".into());
    let (_, meta) = runtime.verbs().act(&page, &instruction, &VerbOptions::default()).await?;

    println!("{} (source: {:?})", page.title(WaitOptions::default()).await?, meta.source);
    runtime.close().await;
    Ok(())
}
