//! Finding the closed shadow roots of a document for its helper, which cannot see them by itself.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::dom::{
    DiscardSearchResultsParams, EnableParams, GetDocumentParams, GetSearchResultsParams, NodeId, PerformSearchParams,
    ResolveNodeParams,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::REPLY_GRACE;
use super::query::Step;
use super::world::{Setback, World};
use crate::base::Deadline;

/// Elements with no parent element, other than a document's own. The browser's search goes through closed roots.
pub(super) const TOPS_OF_SHADOW_TREES: &str = ":not(* > *, :root)";

/// A document trusts what it was last handed for this long, or for ten times as long as the handing over took.
const LEAST_TRUST: Duration = Duration::from_secs(1);

/// What the helper is told of shadow roots with a call.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Census {
    None,
    /// How many elements the search found, in all the documents of the process.
    Count(u64),
    /// It has just been given every root.
    Settled(bool),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Search {
    search_id: String,
    result_count: u64,
}

impl World {
    /// Runs an operation that looks for elements, and may wait in the page for up to `patience`.
    pub async fn search<T: DeserializeOwned>(
        &self,
        operation: &str,
        steps: &[Step],
        params: &Value,
        patience: Duration,
        reply_by: Deadline,
    ) -> Result<T, Setback> {
        let (waiting, mut census, mut is_equipped) = (Deadline::after(patience), Census::None, false);
        loop {
            let call = self.start_with(operation, steps, params, waiting.remaining(), census);
            census = match self.finish(call, reply_by).await {
                Err(Setback::Uncounted) => {
                    let search = self.find_tops(reply_by.at_least(REPLY_GRACE)).await?;
                    self.session.notify(DiscardSearchResultsParams::new(search.search_id));
                    Census::Count(search.result_count)
                }
                Err(Setback::Miscounted) => {
                    self.hand_over_roots(reply_by.at_least(REPLY_GRACE)).await?;
                    Census::Settled(true)
                }
                Err(Setback::Unequipped) if !std::mem::replace(&mut is_equipped, true) => {
                    drop(self.invoke_on(self.global(), &super::scripts::EXPLORER, (), true));
                    census
                }
                outcome => return outcome,
            };
        }
    }

    async fn find_tops(&self, deadline: Deadline) -> Result<Search, Setback> {
        self.session.notify(EnableParams::default());
        self.reply(self.session.send(PerformSearchParams::new(TOPS_OF_SHADOW_TREES)), deadline).await
    }

    async fn hand_over_roots(&self, deadline: Deadline) -> Result<(), Setback> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Results {
            node_ids: Vec<i64>,
        }
        // Results get ids only once the document has been asked for, and lose them when it is asked for again.
        let _turn = self.tab().node_ids.lock().await;
        let forget_ids = || self.session.notify(GetDocumentParams { depth: Some(0), pierce: None });
        let start = Instant::now();
        forget_ids();
        let Search { search_id, result_count } = self.find_tops(deadline).await?;
        let mut ids = Vec::new();
        if result_count > 0 {
            let results = self.session.send(GetSearchResultsParams::new(search_id.clone(), 0, result_count as i64));
            ids = self.reply::<Results>(results, deadline).await?.node_ids;
        }
        self.session.notify(DiscardSearchResultsParams::new(search_id));
        let ids = self.own_nodes(ids, deadline).await?;
        let nodes =
            ids.into_iter().map(|id| ResolveNodeParams { node_id: Some(NodeId::new(id)), ..Default::default() });
        let trusted = LEAST_TRUST.max(start.elapsed() * 10).as_millis();
        let learn = format!("function(...tops){{this.moonhand.learnRoots({result_count},{trusted},tops)}}");
        let learnt = self.call_with_nodes(&learn, nodes, deadline).await;
        forget_ids();
        learnt.map(drop)
    }
}
