//! One tab: its set-up, and what is known of it.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Instant;

use chromiumoxide::cdp::browser_protocol::emulation::SetFocusEmulationEnabledParams;
use chromiumoxide::cdp::browser_protocol::page::{AddScriptToEvaluateOnNewDocumentParams, EnableParams};
use chromiumoxide::cdp::browser_protocol::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use serde_json::Value;
use tokio::sync::{mpsc, watch};

use super::action::Listener;
use super::ask::RETRY_PAUSE;
use super::context::ContextShared;
use super::download::Ledger;
use super::events::Attached;
use super::frames::Frames;
use super::hooks::{Hooks, Needs, Prompt};
use super::input::InputState;
use super::interruptions::Interruptions;
use super::network::{Outcome, Traffic};
use super::tools::Tools;
use super::witness::Film;
use super::{Browser, DialogAnswer, LoadState, Page, scripts, world};
use crate::base::{Deadline, Error, Result};
use crate::cdp::{Call, CallError, Connection, Session};
use serde::de::DeserializeOwned;

pub(super) struct Tab {
    /// The target's id, which is also its main frame's.
    pub id: String,
    pub session: Session,
    pub context: Arc<ContextShared>,
    pub browser_context: Option<String>,
    pub role: Role,
    pub opener: Weak<Tab>,
    pub hooks: parking_lot::Mutex<Hooks>,
    /// What its sessions have been told to turn on.
    pub needs: parking_lot::Mutex<Needs>,
    pub interruptions: Interruptions,
    pub state: watch::Sender<TabState>,
    pub input: parking_lot::Mutex<InputState>,
    /// A tab has one mouse and one focus, so its actions take turns.
    pub turn: tokio::sync::Mutex<()>,
    /// Set once it is being recorded.
    pub film: parking_lot::Mutex<Option<Film>>,
    /// Held while the browser's ids for nodes are in use.
    pub node_ids: tokio::sync::Mutex<()>,
}

pub(super) struct TabState {
    pub frames: Frames,
    pub url: String,
    /// The id of the load that brought the main document.
    pub loader: String,
    pub load: LoadState,
    /// Whether the browser has said that the main frame is loading nothing.
    pub stopped: bool,
    /// Whether the main document is the browser's own page for a load that failed.
    pub unreachable: bool,
    /// How many navigations have been asked for, and how many have arrived, in any frame.
    pub departures: u64,
    pub arrivals: u64,
    /// Whether the main frame's open navigation is one within its document.
    pub is_staying: bool,
    pub ended: Option<Error>,
    pub crashed: bool,
    pub traffic: Traffic,
    /// The actions that are under way, oldest first.
    pub actions: Vec<Listener>,
    /// An answer that the last action was given and had no use for, and until when it stands.
    pub late_answer: Option<(DialogAnswer, Deadline)>,
    /// The dialog that is open, and the address of its document.
    pub open_dialog: Weak<Prompt>,
    pub dialog_address: String,
    /// How many times the page has been told to stay when it asked whether to leave.
    pub stays: u64,
    /// The latest logins that were asked for, and how many of the proxy's got no answer that it took.
    pub challenges: VecDeque<String>,
    pub proxy_refusals: u64,
    pub tools: Tools,
    pub downloads: Ledger,
    pub last_action: Option<Instant>,
    /// The frame that the last guarded input was for.
    pub last_frame_used: String,
    /// What is being dragged, once the page has started an HTML drag.
    pub drag: Option<Value>,
}

/// What a tab is to us.
pub(super) enum Role {
    /// We opened it, or one of ours did.
    Own,
    /// Somebody else's, which we leave as we found it.
    Borrowed,
    /// For work of our own in some origin. Every request gets an empty page.
    Blank,
    /// For fetching one file from empty pages. The taker hears how each request ended.
    Capture(mpsc::UnboundedSender<Outcome>),
}

impl Role {
    /// Whether scripts never see it.
    pub fn is_scratch(&self) -> bool {
        matches!(self, Self::Blank | Self::Capture(_))
    }
}

/// Attaches to each new target of one type, or of any, paused until it has been set up.
pub(super) fn auto_attach(kind: Option<&str>) -> SetAutoAttachParams {
    let only = FilterEntry { r#type: kind.map(str::to_owned), exclude: None };
    SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(TargetFilter::new(vec![only])),
        ..SetAutoAttachParams::new(true, true)
    }
}

impl Tab {
    pub fn attach(
        connection: &Arc<Connection>,
        attached: Attached,
        context: Arc<ContextShared>,
        role: Role,
        opener: Weak<Self>,
    ) -> Arc<Self> {
        let info = attached.target_info;
        let state = TabState {
            frames: Frames::new(info.target_id.clone(), context.memory.lock().last_frame_number.clone()),
            url: "about:blank".into(),
            loader: String::new(),
            load: LoadState::Load,
            stopped: true,
            unreachable: false,
            departures: 0,
            arrivals: 0,
            is_staying: false,
            ended: None,
            crashed: false,
            traffic: Traffic::default(),
            actions: Vec::new(),
            late_answer: None,
            last_action: None,
            last_frame_used: info.target_id.clone(),
            open_dialog: Weak::new(),
            dialog_address: String::new(),
            stays: 0,
            challenges: VecDeque::new(),
            proxy_refusals: 0,
            tools: Tools::default(),
            downloads: Ledger::default(),
            drag: None,
        };
        let tab = Arc::new_cyclic(|weak: &Weak<Self>| Self {
            id: info.target_id,
            session: connection.session(&attached.session_id, weak.clone()),
            context,
            browser_context: info.browser_context_id,
            state: watch::Sender::new(state),
            input: Default::default(),
            turn: Default::default(),
            film: Default::default(),
            node_ids: Default::default(),
            role,
            opener,
            hooks: Default::default(),
            needs: Default::default(),
            interruptions: Default::default(),
        });
        if matches!(tab.role, Role::Own) {
            tab.session.notify(tab.context.options().screen(None));
        }
        let needs = tab.wanted(&Needs::default());
        tab.state.send_modify(|state| state.traffic.keep_on(needs.traffic));
        *tab.needs.lock() = needs;
        tab.set_up(&tab.session);
        tab
    }

    /// Prepares the tab's session or a frame's in one burst. The resume comes last, so no script of the
    /// page runs before the guard, and nothing waits for a reply, which a paused target may not give.
    pub fn set_up(&self, session: &Session) {
        session.notify(EnableParams::default());
        let at_each_start = |source: &str, world_name| {
            session.notify(AddScriptToEvaluateOnNewDocumentParams {
                world_name,
                run_immediately: Some(true),
                ..AddScriptToEvaluateOnNewDocumentParams::new(source)
            });
        };
        at_each_start(&scripts::GUARD, Some(world::NAME.into()));
        self.context.policy_script().into_iter().for_each(|source| at_each_start(source, None));
        if !self.role.is_scratch() {
            self.context.memory.lock().init_scripts.iter().for_each(|source| at_each_start(source, None));
        }
        self.context.emulate(session);
        session.notify(SetFocusEmulationEnabledParams::new(true));
        // A worker is paused even if the filter leaves it out, and then nobody could resume it.
        session.notify(auto_attach(None));
        self.state.borrow().traffic.extend_to(session);
        self.needs.lock().apply(&Needs::default(), session);
        session.notify(RunIfWaitingForDebuggerParams {});
    }

    /// Its own session, and those of its frames in other processes.
    pub fn sessions(&self) -> Vec<Session> {
        [&self.session].into_iter().chain(self.state.borrow().frames.remote.values()).cloned().collect()
    }

    /// The tab as its users see it, unless the browser has been dropped.
    pub fn page(self: &Arc<Self>) -> Option<Page> {
        Some(Page {
            tab: self.clone(),
            browser: Browser(self.context.instance.upgrade()?, self.context.environment.clone()),
        })
    }

    /// Fails every waiting and later call with `cause`.
    pub fn end(&self, cause: Error) {
        self.state.send_modify(|state| {
            let cause = state.ended.get_or_insert(cause);
            for (_, session) in state.frames.remote.drain() {
                session.end(cause.clone());
            }
            self.session.end(cause.clone());
        });
    }

    /// Sends a command that the browser refuses for a moment while one document replaces another.
    pub async fn ask_active<T: DeserializeOwned>(
        &self,
        deadline: Deadline,
        send: impl Fn(&Session) -> Call,
    ) -> Result<T, CallError> {
        loop {
            match send(&self.session).reply(deadline).await {
                Err(CallError::Refused(why))
                    if why.contains("Not attached to an active page") && !deadline.has_passed() => {}
                answer => return answer,
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    /// Page text for a message. It is masked before it is shortened, so no part of a secret survives the cut.
    pub fn quote(&self, text: &str) -> String {
        const LONGEST: usize = 200;
        let masked = self.context.environment.journal.secrets().mask(text);
        masked
            .char_indices()
            .nth(LONGEST)
            .map_or_else(|| masked.to_string(), |(cut, _)| format!("{}...", &masked[..cut]))
    }

    pub fn check_open(&self) -> Result<()> {
        self.state.borrow().ended.clone().map_or(Ok(()), Err)
    }

    /// Whether `condition` came true before the deadline. It is an error if the tab ends first.
    pub async fn wait_until(&self, deadline: Deadline, condition: impl Fn(&TabState) -> bool) -> Result<bool> {
        let mut changes = self.state.subscribe();
        let settled = async { changes.wait_for(|state| state.ended.is_some() || condition(state)).await.is_ok() };
        let in_time = deadline.bound(settled).await.is_some();
        self.check_open().map(|()| in_time)
    }
}
