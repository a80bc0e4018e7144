//! Between the elements that a document's helper holds and the nodes that the browser knows by id.

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, NodeId, ResolveNodeParams};
use chromiumoxide::cdp::js_protocol::runtime::{CallArgument, CallFunctionOnParams, ReleaseObjectParams};
use futures_util::future::join_all;
use serde::Deserialize;

use super::Query;
use super::query::Step;
use super::world::{Evaluated, Remote, Setback, World};
use crate::base::Deadline;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Node {
    pub backend_node_id: i64,
    pub frame_id: Option<String>,
}

#[derive(Deserialize)]
struct Resolved {
    object: Remote,
}

fn call_with(receiver: &str, function: &str, handles: &[String]) -> CallFunctionOnParams {
    let argument = |id: &String| CallArgument { object_id: Some(id.clone().into()), ..Default::default() };
    CallFunctionOnParams {
        object_id: Some(receiver.to_owned().into()),
        arguments: Some(handles.iter().map(argument).collect()),
        ..CallFunctionOnParams::new(function)
    }
}

impl World {
    /// The browser's own description of the element in a slot.
    pub async fn node(&self, slot: u64, deadline: Deadline) -> Result<Node, Setback> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        let element = self.invoke_on(self.global(), "function(slot){return this.moonhand.element(+slot)}", slot, false);
        let Evaluated { result, exception } = self.reply(element, deadline).await?;
        let id = result.id.filter(|_| exception.is_none()).ok_or(Setback::Left)?;
        let described =
            self.session.send(DescribeNodeParams { object_id: Some(id.clone().into()), ..Default::default() });
        self.release(id);
        Ok(self.reply::<Described>(described, deadline).await?.node)
    }

    /// A handle to the element in a slot, in the page's own world. It must be released.
    pub async fn in_page_world(&self, slot: u64, deadline: Deadline) -> Result<String, Setback> {
        let backend_node_id = Some(BackendNodeId::new(self.node(slot, deadline).await?.backend_node_id));
        let resolving = self.session.send(ResolveNodeParams { backend_node_id, ..Default::default() });
        self.reply::<Resolved>(resolving, deadline).await?.object.id.ok_or(Setback::Left)
    }

    /// Those of the nodes that are in this document. One that another document's world touched first would
    /// have that world's prototypes for good.
    pub async fn own_nodes(&self, ids: Vec<i64>, deadline: Deadline) -> Result<Vec<i64>, Setback> {
        if self.tab().state.borrow().frames.children().next().is_none() {
            return Ok(ids);
        }
        let root =
            self.in_page_world(self.call("root_slot", &serde_json::Value::Null, deadline).await?, deadline).await?;
        let is_own = |id: i64| {
            let (root, node_id) = (root.clone(), Some(NodeId::new(id)));
            let resolving = self.session.send(ResolveNodeParams { node_id, ..Default::default() });
            async move {
                let handle = resolving.reply::<Resolved>(deadline).await.ok()?.object.id?;
                // The browser refuses an argument from another document, and tells a node's in no other way.
                let trying = self.session.send(call_with(&root, "function(){}", std::slice::from_ref(&handle)));
                self.release(handle);
                trying.done(deadline).await.ok().map(|()| id)
            }
        };
        let own = join_all(ids.into_iter().map(is_own)).await;
        self.release(root);
        Ok(own.into_iter().flatten().collect())
    }

    /// Calls a function in this world with nodes of its document that the browser knows by id.
    pub async fn call_with_nodes(
        &self,
        function: &str,
        nodes: impl Iterator<Item = ResolveNodeParams>,
        deadline: Deadline,
    ) -> Result<(), Setback> {
        let in_this_world =
            |node| self.session.send(ResolveNodeParams { execution_context_id: self.context_id(), ..node });
        let mut handles = Vec::new();
        for call in nodes.map(in_this_world).collect::<Vec<_>>() {
            handles.extend(call.reply::<Resolved>(deadline).await.ok().and_then(|resolved| resolved.object.id));
        }
        let calling = self.session.send(call_with(self.global().ok_or(Setback::Left)?, function, &handles));
        handles.into_iter().for_each(|handle| self.release(handle));
        self.reply::<Evaluated>(calling, deadline).await.map(drop)
    }

    /// A query for a node of this document that the browser knows by id. It holds until the next is made.
    pub async fn hold(&self, node: i64, written: &str, deadline: Deadline) -> Result<Query, Setback> {
        let node = ResolveNodeParams { backend_node_id: Some(BackendNodeId::new(node)), ..Default::default() };
        self.call_with_nodes("function(it){this.moonhand.hold(it)}", [node].into_iter(), deadline).await?;
        Ok(Query::default().then([Step::Held { frame: self.frame.clone() }], format_args!("{written}")))
    }

    pub fn release(&self, handle: String) {
        self.session.notify(ReleaseObjectParams::new(handle));
    }

    /// The id of the frame whose element is in a slot.
    pub async fn child_frame(&self, slot: u64, deadline: Deadline) -> Result<String, Setback> {
        let known = (self.tab().state.borrow().frames.children())
            .find(|(_, frame)| frame.slot == Some(slot) && frame.parent.as_ref() == Some(&self.frame))
            .map(|(id, _)| id.clone());
        if let Some(id) = known {
            return Ok(id);
        }
        let id = self.node(slot, deadline).await?.frame_id.filter(|_| self.is_current()).ok_or(Setback::Left)?;
        self.tab().state.send_modify(|state| state.frames.child(&id, &self.frame).slot = Some(slot));
        Ok(id)
    }
}
