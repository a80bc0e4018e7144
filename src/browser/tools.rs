//! WebMCP: the tools that a page offers to programs.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tab::Tab;
use super::{ActionOptions, NAVIGATION_TIMEOUT, Page, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};
use crate::cdp::{CallError, Event, Session};

/// What a page says of one of its tools. All of it is the page's word.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    #[serde(alias = "inputSchema")]
    pub input_schema: Value,
    pub annotations: Value,
    #[serde(rename = "frameId", skip_serializing)]
    frame: String,
    #[serde(rename = "toolId", skip_serializing)]
    id: Option<String>,
}

#[derive(Default)]
pub(super) struct Tools {
    pub is_wanted: bool,
    offered: Vec<(ToolInfo, Session)>,
    /// How many of our invocations wait for their id, which their answer may overtake.
    starting: usize,
    /// Our invocations, each with its answer once that has come.
    invoked: HashMap<String, Option<Answer>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    invocation_id: String,
    status: String,
    output: Value,
    error_text: String,
    exception: Value,
}

impl Tools {
    /// A frame has a new document, or with `None` the whole tab has.
    pub fn forget(&mut self, frame: Option<&str>) {
        self.offered.retain(|(tool, _)| frame.is_some_and(|frame| frame != tool.frame));
    }
}

impl Tab {
    pub fn on_tool_event(&self, session: &Session, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        struct Changed {
            tools: Vec<ToolInfo>,
        }
        match event.method {
            "WebMCP.toolsAdded" | "WebMCP.toolsRemoved" => {
                let Changed { tools } = event.params()?;
                self.state.send_modify(|state| {
                    let offered = &mut state.tools.offered;
                    offered.retain(|(old, _)| !tools.iter().any(|it| it.name == old.name && it.frame == old.frame));
                    if event.method.ends_with("Added") {
                        offered.extend(tools.into_iter().map(|tool| (tool, session.clone())));
                    }
                });
            }
            "WebMCP.toolResponded" => {
                let answer: Answer = event.params()?;
                self.state.send_modify(|state| {
                    if state.tools.starting > 0 || state.tools.invoked.contains_key(&answer.invocation_id) {
                        let id = answer.invocation_id.clone();
                        state.tools.invoked.insert(id, Some(answer));
                    }
                });
            }
            _ => {}
        }
        Some(())
    }
}

/// One of a page's tools.
#[derive(Clone)]
pub struct Tool {
    /// What the page says of it.
    pub info: ToolInfo,
    page: Page,
    session: Session,
}

/// A call of a tool that is under way.
pub struct Invocation {
    tool: Tool,
    id: String,
}

impl Page {
    /// The tools that the page and its frames offer now.
    pub async fn tools(&self, options: WaitOptions) -> Result<Vec<Tool>> {
        let deadline = options.deadline();
        self.tab.state.send_modify(|state| state.tools.is_wanted = true);
        crate::cdp::Call::settle_all(self.tab.tune(), deadline.at_most(super::REPLY_GRACE)).await;
        match self.tab.session.send_raw("WebMCP.enable", &json!({})).done(deadline).await {
            Err(CallError::Refused(why)) => {
                return Err(Error::usage(format!("this browser has no WebMCP: {why}")).with_hint("use a newer one"));
            }
            other => other?,
        }
        let state = self.tab.state.borrow();
        let live = state.tools.offered.iter().filter(|(tool, _)| state.frames.get(&tool.frame).is_some());
        Ok(live.cloned().map(|(info, session)| Tool { info, page: self.clone(), session }).collect())
    }
}

impl Tool {
    /// Calls it and gives its output. A call that runs out of time is cancelled.
    pub async fn invoke(&self, input: &Value, options: ActionOptions) -> Result<Value> {
        let wait = WaitOptions { timeout: options.timeout };
        let call = |_| async move {
            let invocation = self.start(input, wait).await?;
            invocation.result(wait).await.inspect_err(|_| invocation.cancel())
        };
        self.page.act(options, call).await
    }

    /// Calls it, and does not wait for its output.
    pub async fn start(&self, input: &Value, options: WaitOptions) -> Result<Invocation> {
        let (ToolInfo { name, frame, id, .. }, tab) = (&self.info, &self.page.tab);
        self.check(input)?;
        let params =
            json!({ "frameId": frame, "toolId": id, "toolName": id.is_none().then_some(name), "input": input });
        tab.state.send_modify(|state| state.tools.starting += 1);
        let started = self.session.send_sparse("WebMCP.invokeTool", params).reply::<Answer>(options.deadline()).await;
        tab.state.send_modify(|state| {
            state.tools.starting -= 1;
            if let Ok(Answer { invocation_id, .. }) = &started {
                state.tools.invoked.entry(invocation_id.clone()).or_default();
            }
        });
        Ok(Invocation { tool: self.clone(), id: started?.invocation_id })
    }

    fn check(&self, input: &Value) -> Result<()> {
        let (ToolInfo { name, frame, input_schema, .. }, tab) = (&self.info, &self.page.tab);
        tab.check_open()?;
        let origin = {
            let state = tab.state.borrow();
            let is_offered = state.tools.offered.iter().any(|(tool, _)| *tool == self.info);
            state.frames.get(frame).filter(|_| is_offered).map(|frame| frame.origin.clone())
        };
        let origin =
            origin.ok_or_else(|| Error::new(ErrorKind::Stale, format!("the page no longer offers {name:?}")))?;
        self.page.secrets().authorize_json_destination(input, &origin)?;
        // The browser passes on whatever it is given. A schema that cannot be compiled is the page's affair.
        let validator = jsonschema::validator_for(input_schema).ok();
        validator.as_ref().and_then(|it| it.validate(input).err()).map_or(Ok(()), |problem| {
            Err(Error::new(ErrorKind::Schema, format!("the input does not fit the tool {name:?}"))
                .with_note(tab.quote(format!("{} {problem}", problem.instance_path()).trim())))
        })
    }
}

impl Invocation {
    /// Waits for the output. A tool that throws gives a `javascript` error.
    pub async fn result(&self, options: WaitOptions) -> Result<Value> {
        let (tab, ToolInfo { name, .. }) = (&self.tool.page.tab, &self.tool.info);
        let deadline = Deadline::of(options.timeout, NAVIGATION_TIMEOUT);
        let answer = |state: &super::tab::TabState| state.tools.invoked.get(&self.id).cloned().flatten();
        let is_offered = |state: &super::tab::TabState| state.tools.offered.iter().any(|it| it.0 == self.tool.info);
        let arrivals = tab.state.borrow().arrivals;
        let has_left = |state: &super::tab::TabState| state.arrivals > arrivals && !is_offered(state);
        if tab.wait_until(deadline, |state| answer(state).is_some() || has_left(state)).await? {
            // A form's answer is in the page that it leads to.
            tab.wait_until(deadline.at_most(super::REPLY_GRACE), |state| answer(state).is_some()).await?;
        }
        let failed = |kind, why: &str| Error::new(kind, format!("the tool {name:?} {why}"));
        let answer = answer(&tab.state.borrow());
        match answer {
            Some(Answer { status, output, .. }) if status == "Completed" => Ok(output),
            Some(Answer { status, .. }) if status == "Canceled" => Err(failed(ErrorKind::Stale, "was cancelled")),
            Some(Answer { error_text, exception, .. }) => {
                let why = exception["description"].as_str().or(exception["value"].as_str()).unwrap_or(&error_text);
                Err(failed(ErrorKind::Javascript, "failed").with_note(tab.quote(why)))
            }
            None if has_left(&tab.state.borrow()) => {
                Err(failed(ErrorKind::Stale, "had not answered when its page left"))
            }
            None => Err(failed(ErrorKind::Timeout, &format!("did not answer within {deadline}"))),
        }
    }

    /// Tells the page to stop, unless it has answered.
    pub fn cancel(&self) {
        drop(self.tool.session.send_raw("WebMCP.cancelInvocation", &json!({ "invocationId": self.id })));
    }
}

impl Drop for Invocation {
    fn drop(&mut self) {
        self.tool.page.tab.state.send_modify(|state| drop(state.tools.invoked.remove(&self.id)));
    }
}
