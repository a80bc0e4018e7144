//! Driving a browser: contexts, pages, locators and input.

mod action;
mod ask;
mod clicking;
mod context;
mod deferred;
mod download;
mod dragging;
mod dropdown;
mod editing;
mod evaluate;
mod events;
mod expect;
mod explore;
mod frames;
mod gesture;
mod hooks;
mod input;
mod instance;
mod interruptions;
mod launch;
mod locator;
mod markdown;
mod navigation;
mod network;
mod nodes;
mod outline;
mod overlap;
mod page;
mod pdf;
mod query;
mod records;
mod relay;
mod remote;
mod screenshot;
mod scripts;
mod selector;
mod shadow;
mod sharing;
mod sighting;
mod step;
mod tab;
mod tools;
mod view;
mod witness;
mod world;

use std::time::Duration;

pub use action::{ActionOptions, DialogAnswer, WaitOptions};
pub use clicking::{ClickOptions, Point};
pub(crate) use context::ContextEnvironment;
pub use context::{
    Clipboard, ColorScheme, Context, ContextOptions, Cookie, CookieFilter, Geolocation, HttpCredentials, OriginStorage,
    ReducedMotion, SameSite, StateSource, StorageItem, StorageState, Viewport,
};
pub use deferred::{Deferred, Given};
pub use download::{Download, DownloadWatch, SaveOptions};
pub use editing::Choice;
pub use expect::{Condition, ElementState, StateOptions};
pub use explore::{Candidate, Gesture, PageNames, Recorded, Recorder};
pub use hooks::{
    Blocked, ConsoleMessage, Dialog, EventKind, FileChooser, OpenDialog, PageError, PageEvent, Reply, Scope,
    Subscription, Watch,
};
pub(crate) use input::KeyDirection;
pub(crate) use input::is_key;
pub use input::{ButtonOptions, KeyOptions, Keyboard, Modifier, Mouse, MouseButton, MoveOptions};
pub use instance::Browser;
pub use interruptions::HandlerOptions;
pub use launch::{BrowserSettings, Provider, SessionInfo};
pub use locator::{Locator, Rect};
pub use markdown::MarkdownOptions;
pub use navigation::{LoadState, NavigateOptions};
pub use network::{
    AbortReason, ContinueOptions, Fulfillment, Headers, Request, ResourceType, Response, Route, UrlPattern,
};
pub use outline::SnapshotOptions;
pub(crate) use outline::{Detail, Outline};
pub use page::{Page, PopupWatch};
pub use pdf::{Length, Margin, PdfOptions};
pub use query::{FilterOptions, Query, RoleOptions, TextOptions};
pub use records::{Record, ScrollRecordsOptions};
pub use relay::RelayUse;
pub use screenshot::{ImageOptions, ImageType, ScreenshotOptions};
pub use sighting::{Anchor, Target};
pub(crate) use sighting::{Control, Section, Sighting};
pub use tools::{Invocation, Tool, ToolInfo};
pub(crate) use view::{Moment, View, ref_number};
pub(crate) use witness::Place;

/// How long an action or a reader waits unless told otherwise.
pub const ACTION_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a navigation waits unless told otherwise.
pub const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an assertion waits unless told otherwise.
pub const EXPECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The least time that the browser gets to answer, however little of a call's own time is left.
const REPLY_GRACE: Duration = Duration::from_secs(3);
