//! What a person who explores a page asks of it: what is there, and how a script should name it.

mod recorder;

use std::collections::BTreeMap;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::GetFrameOwnerParams;
use futures_util::future::{BoxFuture, select_all};
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::recorder::Signal;
pub use self::recorder::{Gesture, Recorded, Recorder};
use super::gesture::Armed;
use super::query::Step;
use super::world::{Setback, World};
use super::{ACTION_TIMEOUT, Locator, Page, Query, REPLY_GRACE, WaitOptions};
use crate::base::{Deadline, Error, ErrorKind, Result};

/// An element, and its best locator.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Candidate {
    pub query: Query,
    /// Its role and its name.
    pub description: String,
}

#[derive(Deserialize)]
struct Suggested {
    steps: Vec<Step>,
    description: String,
}

/// The texts that finders could be given, under `role button`, `label`, `placeholder`, `alt` and `data-testid`.
pub type PageNames = BTreeMap<String, Vec<String>>;

impl Locator {
    /// How many elements match now, and the role and name of the first few.
    pub async fn preview(&self, most: usize) -> Result<(usize, Vec<String>)> {
        let briefly = WaitOptions { timeout: Some(crate::base::Millis(REPLY_GRACE)) };
        let (count, first): (_, Vec<String>) = self.read("preview", most.into(), briefly).await?;
        Ok((count, first.iter().map(|line| self.page.quote(line)).collect()))
    }

    /// A query for the same element that goes by what it is, and so works on a later visit.
    pub async fn durable(&self) -> Result<Query> {
        let found = self.page.ask(&self.query, "suggest", Value::Null, Deadline::after(REPLY_GRACE)).await?;
        Ok(self.page.way_into(found.world.frame).await?.followed_by(found.value))
    }
}

impl Page {
    /// How many visible elements, in any frame, have this text in their name or in them, and the likeliest.
    pub async fn search(&self, text: &str, most: usize) -> Result<(usize, Vec<Candidate>)> {
        let (mut count, mut candidates, deadline) = (0, Vec::new(), Deadline::after(ACTION_TIMEOUT));
        for world in self.worlds().await {
            let request = json!({ "text": text, "most": most - candidates.len() });
            let found = world.search::<(usize, Vec<Suggested>)>("search", &[], &request, REPLY_GRACE, deadline).await;
            let (here, suggested) = match found {
                Err(setback) if world.frame == self.tab.id => return Err(setback.into()),
                other => other.unwrap_or_default(),
            };
            count += here;
            for one in suggested {
                candidates.push(self.candidate(&world, one).await?);
            }
        }
        self.tab.check_open().map(|()| (count, candidates))
    }

    /// The names in the main frame. Unless it is to `insist`, it gives nothing if they are as they last were.
    pub async fn names(&self, insist: bool) -> Result<Option<PageNames>> {
        self.find(Query::default()).read("names", insist.into(), WaitOptions::default()).await
    }

    /// Waits for a person to click an element, for as long as that takes. The page does not get the click.
    pub async fn pick(&self) -> Result<Candidate> {
        const TURN: Duration = Duration::from_secs(600);
        loop {
            self.tab.check_open()?;
            let arrivals = self.tab.state.borrow().arrivals;
            let worlds = Armed(self.worlds().await, "abandon");
            let pick = |world: &'_ World| -> BoxFuture<'static, (World, Suggested)> {
                let world = world.clone();
                Box::pin(async move {
                    match world.search("pick", &[], &Value::Null, TURN, Deadline::after(TURN * 2)).await {
                        Ok(Some(picked)) => (world, picked),
                        _ => std::future::pending().await,
                    }
                })
            };
            let never: BoxFuture<'_, _> = Box::pin(std::future::pending());
            tokio::select! {
                ((world, picked), ..) = select_all(worlds.0.iter().map(pick).chain([never])) => {
                    return self.candidate(&world, picked).await;
                }
                _ = self.tab.wait_until(Deadline::after(TURN), |state| state.arrivals > arrivals) => {}
            }
        }
    }

    /// Every frame that answers, the main one first.
    async fn worlds(&self) -> Vec<World> {
        self.worlds_except(None, Deadline::after(REPLY_GRACE)).await
    }

    async fn candidate(&self, world: &World, Suggested { steps, description }: Suggested) -> Result<Candidate> {
        let query = self.way_into(world.frame.clone()).await?.followed_by(steps);
        Ok(Candidate { query, description: self.quote(&description) })
    }

    /// A durable query for a frame's element. That of the main frame is empty.
    fn way_into(&self, frame: String) -> BoxFuture<'_, Result<Query>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owner {
            backend_node_id: i64,
        }
        Box::pin(async move {
            if frame == self.tab.id {
                return Ok(Query::default());
            }
            let parent = self.tab.state.borrow().frames.get(&frame).and_then(|it| it.parent.clone());
            let parent = parent.ok_or_else(|| Error::new(ErrorKind::Stale, "the frame went away"))?;
            let deadline = Deadline::after(REPLY_GRACE);
            let hold = async {
                let world = World::of(&self.tab, &parent, deadline).await?;
                let owner: Owner = world.reply(world.session.send(GetFrameOwnerParams::new(frame)), deadline).await?;
                world.hold(owner.backend_node_id, "the frame", deadline).await as Result<_, Setback>
            };
            self.find(hold.await?).durable().await
        })
    }
}
