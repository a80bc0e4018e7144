//! A saved login: cookies and local storage, in Playwright's format.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, json};

use super::{Context, Cookie};
use crate::base::files::{self, Readers};
use crate::base::{Error, Result};
use crate::browser::tab::Role;
use crate::browser::{NavigateOptions, Page, WaitOptions};

/// Playwright's own files have no version, and are read as this one.
const VERSION: u32 = 1;

/// What keeps a context logged in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct StorageState {
    #[serde(default = "first_version")]
    moonhand_version: u32,
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

/// One origin's local storage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct OriginStorage {
    pub origin: String,
    #[serde(rename = "localStorage", default)]
    pub local_storage: Vec<StorageItem>,
    #[serde(rename = "indexedDB", default, skip_serializing)]
    indexed_db: Vec<Value>,
}

/// An entry of local storage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct StorageItem {
    pub name: String,
    pub value: String,
}

/// A storage state, or the file that holds one.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub enum StateSource {
    File(PathBuf),
    Given(StorageState),
}

impl Default for StorageState {
    fn default() -> Self {
        Self { moonhand_version: VERSION, cookies: Vec::new(), origins: Vec::new() }
    }
}

fn first_version() -> u32 {
    1
}

impl<'de> Deserialize<'de> for StateSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(path) => Ok(Self::File(path.into())),
            state => StorageState::from_json(&state).map(Self::Given).map_err(de::Error::custom),
        }
    }
}

impl StateSource {
    pub(super) fn read(self) -> Result<StorageState> {
        let path = match self {
            Self::Given(state) => return Ok(state),
            Self::File(path) => path,
        };
        let json = serde_json::from_str(&files::read_text(&path)?).map_err(|cause| format!("it is not JSON: {cause}"));
        json.and_then(|json| StorageState::from_json(&json))
            .map_err(|why| Error::file("load the login in", &path, why).with_hint("remove the file to log in afresh"))
    }
}

impl StorageState {
    /// The messages name the place and not the value, which may be a login.
    fn from_json(json: &Value) -> Result<Self, String> {
        if json["moonhand_version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err("a newer Moonhand wrote it".into());
        }
        let state: Self = serde_path_to_error::deserialize(json).map_err(|cause| {
            let place = if cause.path().iter().len() == 0 { "cookies".to_owned() } else { cause.path().to_string() };
            format!("it is not in Playwright's storage state format: `{place}` is missing or wrong")
        })?;
        match state.origins.iter().find(|origin| !origin.indexed_db.is_empty()) {
            Some(OriginStorage { origin, .. }) => {
                Err(format!("it has IndexedDB data for {origin}, which needs a profile"))
            }
            None => Ok(state),
        }
    }

    /// Writes it to a file that only the user can read.
    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, format!("{:#}\n", json!(self)).as_bytes(), Readers::Owner)
    }
}

/// Runs JavaScript in an empty page of an origin. No request leaves the browser.
async fn run_in(tab: &Page, origin: &str, source: &str, arg: Value) -> Result<Value> {
    tab.navigate(origin, NavigateOptions::default()).await?;
    tab.evaluate(source, &arg, WaitOptions::default()).await
}

impl Context {
    /// The cookies, and the local storage of every origin that the context has loaded or been given.
    pub async fn storage_state(&self) -> Result<StorageState> {
        const READ: &str =
            "Object.keys(localStorage).sort().map((name) => ({ name, value: localStorage.getItem(name) }))";
        let cookies = self.cookies(&[]).await?;
        let seen = self.shared.memory.lock().origins.clone();
        let read = |tab| async move {
            let mut origins = Vec::new();
            for origin in seen {
                let items = serde_json::from_value(run_in(&tab, &origin, READ, Value::Null).await?).unwrap_or_default();
                origins.push(OriginStorage { origin, local_storage: items, indexed_db: Vec::new() });
            }
            origins.retain(|origin| !origin.local_storage.is_empty());
            Ok(origins)
        };
        Ok(StorageState { moonhand_version: VERSION, cookies, origins: self.in_scratch_tab(Role::Blank, read).await? })
    }

    pub(super) async fn restore(&self, id: Option<&str>, state: &StorageState) -> Result<()> {
        const WRITE: &str = "(items) => items.forEach(({ name, value }) => localStorage.setItem(name, value))";
        self.put_cookies(id, &state.cookies).await?;
        if state.origins.is_empty() {
            return Ok(());
        }
        let write = |tab| async move {
            for OriginStorage { origin, local_storage, .. } in &state.origins {
                run_in(&tab, origin, WRITE, json!(local_storage)).await?;
            }
            Ok(())
        };
        self.in_scratch_tab(Role::Blank, write).await
    }
}
