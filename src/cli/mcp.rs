//! `moonhand mcp`: the browser for coding agents, over standard input and output.

use std::sync::Arc;

use base64::Engine;
use clap::Args;
use moonhand::browser::{Page, ScreenshotOptions, SnapshotOptions};
use moonhand::journal::{Event, Level};
use moonhand::{Error, Plugin, Result, Script};
use parking_lot::Mutex;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::Value;

use super::flags::Flags;
use super::{PASSED, drive_service, watchdog};

const INSTRUCTIONS: &str = include_str!("mcp.txt");

/// More would crowd a model's context. In bytes, and for an outline in tokens.
const LONGEST_TEXT: usize = 40_000;
const OUTLINE_TOKENS: usize = 8000;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    flags: Flags,
}

struct Browsing {
    /// Held for a whole call, so that each gets its own output.
    plugin: tokio::sync::Mutex<Plugin>,
    output: Arc<Mutex<Vec<String>>>,
    instructions: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Code {
    /// Lua statements, or one expression.
    code: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Topic {
    /// A method, a class or a module, such as `expect_download`, `Locator` or `fs`.
    name: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct OutlineOptions {
    /// A selector, such as `main` or `ref=e12`, for that element alone.
    scope: Option<String>,
    /// 8000 unless given.
    max_tokens: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct PictureOptions {
    /// The whole page, and not just what is in view.
    #[serde(default)]
    full_page: bool,
}

pub fn run(Arguments { flags }: Arguments) -> Result<u8> {
    let (runtime, output) = (flags.service()?, Arc::new(Mutex::new(Vec::new())));
    let lines = output.clone();
    let grants = runtime.sandbox().map(ToString::to_string).unwrap_or_default();
    let base = runtime
        .settings()
        .base_url
        .as_ref()
        .map(|url| format!("\naddresses are relative to: {url}"))
        .unwrap_or_default();
    let instructions = format!("{INSTRUCTIONS}\n{grants}{base}");
    let keep = move |event: &Event| match event {
        Event::Print(text) => lines.lock().push(text.clone()),
        Event::Emit(record) => lines.lock().push(record.to_string()),
        Event::Log { level, message } if *level > Level::Debug => lines.lock().push(format!("{level}: {message}")),
        _ => {}
    };
    let serving = async {
        let failed = |cause: &dyn std::fmt::Display| Error::usage(format!("cannot serve MCP: {cause}"));
        let signal = watchdog::next_signal(runtime.stop().clone()).map_err(|cause| failed(&cause))?;
        let plugin = runtime.child().on_event(keep).build()?.load(&Script::new("mcp", "return {}")).await?;
        let conversation = async {
            let server = Browsing { plugin: plugin.into(), output, instructions }.serve(rmcp::transport::stdio()).await;
            server.map_err(|cause| failed(&cause))?.waiting().await.map_err(|cause| failed(&cause))
        };
        tokio::select! {
            ended = conversation => ended.map(|_| PASSED),
            (_, code) = signal => Ok(code),
        }
    };
    drive_service(&runtime, serving)?
}

#[tool_router]
impl Browsing {
    /// Run Lua that drives the browser. Variables, tabs and cookies last from call to call. It gives what the code prints and returns.
    #[tool]
    async fn run_lua(
        &self,
        Parameters(Code { code }): Parameters<Code>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.answer(call, async |plugin| {
            Ok(match plugin.eval(&Script::new("code", &code)).await? {
                Value::Null => None,
                Value::String(text) => Some(text),
                other => Some(other.to_string()),
            }
            .map(|value| ContentBlock::text(shortened(plugin.secrets().mask(&value).into_owned()))))
        })
        .await
    }

    /// The page as text: its roles, names and values, with a ref on each control.
    #[tool(annotations(read_only_hint = true))]
    async fn outline(
        &self,
        Parameters(options): Parameters<OutlineOptions>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.answer(call, async |plugin| {
            let page: Page = plugin.page().await?;
            let scope = options.scope.map(|selector| page.locator(&selector)).transpose()?.map(|it| it.query().clone());
            let max_tokens = options.max_tokens.or(Some(OUTLINE_TOKENS));
            let outline = page.snapshot(SnapshotOptions { scope, max_tokens, ..Default::default() }).await?;
            Ok(Some(ContentBlock::text(plugin.secrets().mask(&format!("{}\n{outline}", whereabouts(&page)?)))))
        })
        .await
    }

    /// What a function of the Lua API takes and gives, or what a class or a module has.
    #[tool(annotations(read_only_hint = true))]
    async fn help(&self, Parameters(Topic { name }): Parameters<Topic>) -> Result<String, String> {
        super::repl::help_for(&name).map_err(|error| error.to_string())
    }

    /// A picture of the page.
    #[tool(annotations(read_only_hint = true))]
    async fn screenshot(
        &self,
        Parameters(options): Parameters<PictureOptions>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.answer(call, async |plugin| {
            let png = plugin
                .page()
                .await?
                .screenshot_without_secrets(ScreenshotOptions { full_page: options.full_page, ..Default::default() })
                .await?;
            Ok(Some(ContentBlock::image(base64::engine::general_purpose::STANDARD.encode(png), "image/png")))
        })
        .await
    }
}

impl Browsing {
    async fn answer<F: Future<Output = Result<Option<ContentBlock>>>>(
        &self,
        call: RequestContext<RoleServer>,
        work: impl FnOnce(Plugin) -> F,
    ) -> CallToolResult {
        let plugin = self.plugin.lock().await;
        let working = async {
            if let Some(why) = plugin.why_stopped() {
                plugin.reload().await?;
                let note = format!("The variables, tabs and cookies are gone, because {}.", why.summary());
                self.output.lock().push(note);
            }
            work(plugin.clone()).await
        };
        let outcome = call.ct.run_until_cancelled(working).await.unwrap_or(Ok(None));
        let printed = std::mem::take(&mut *self.output.lock());
        let mut content: Vec<_> =
            (!printed.is_empty()).then(|| ContentBlock::text(shortened(printed.join("\n")))).into_iter().collect();
        match outcome {
            Ok(last) => {
                content.extend(last.or_else(|| content.is_empty().then(|| ContentBlock::text("done"))));
                CallToolResult::success(content)
            }
            Err(error) => {
                let loss =
                    plugin.why_stopped().map(|_| "\nThe next call starts afresh, with no variables, tabs or cookies.");
                let text = format!(
                    "error[{}]: {}{}",
                    error.kind(),
                    plugin.secrets().mask_error(error),
                    loss.unwrap_or_default()
                );
                content.push(ContentBlock::text(shortened(text)));
                CallToolResult::error(content)
            }
        }
    }
}

/// With several tabs, which one this is.
fn whereabouts(page: &Page) -> Result<String> {
    let tabs = page.context().pages();
    let line = |(number, tab): (usize, &Page)| {
        format!(
            "context:pages()[{number}]{}: {}",
            if tab == page { " (shown here)" } else { "" },
            tab.url().unwrap_or_default()
        )
    };
    if tabs.len() < 2 {
        return Ok(format!("Address: {}", page.url()?));
    }
    let list: Vec<_> = (1..).zip(&tabs).map(line).collect();
    Ok(format!(
        "{}\nUse a ref on its own tab: context:active_page():locator(\"ref=...\"). bring_to_front() shows another.",
        list.join("\n")
    ))
}

fn shortened(mut text: String) -> String {
    let left_out = text.len().saturating_sub(LONGEST_TEXT);
    if left_out > 0 {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        text += &format!("\n[{left_out} more bytes: keep the value in a variable, and ask for a part]");
    }
    text
}

#[tool_handler]
impl ServerHandler for Browsing {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("moonhand", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }
}
