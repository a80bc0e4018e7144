//! What a host allows, and how often.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use robotxt::Robots;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::Url;

use crate::base::{Deadline, address, is_loopback};
use crate::browser::NAVIGATION_TIMEOUT;
use crate::net::http::{Client, Request, Rules};

/// The name that robots.txt may know it by.
const AGENT: &str = "moonhand";

const USUAL_DELAY: Duration = Duration::from_millis(250);

pub(super) struct Manners {
    /// With none, robots.txt is not asked for.
    rules: Option<Rules>,
    client: Client,
    delay: Option<Duration>,
    hosts: Mutex<HashMap<url::Origin, Arc<Host>>>,
}

pub(super) struct Host {
    robots: OnceCell<Option<Robots>>,
    was_asked: AtomicBool,
    delay: Duration,
    next_turn: Mutex<Instant>,
}

impl Manners {
    pub fn new(rules: Option<Rules>, delay: Option<Duration>) -> Self {
        Self { rules, client: Client::default(), delay, hosts: Mutex::default() }
    }

    pub fn host_of(&self, url: &Url) -> Arc<Host> {
        let delay = self.delay.unwrap_or(if is_loopback(url) { Duration::ZERO } else { USUAL_DELAY });
        let new = || {
            Arc::new(Host { robots: OnceCell::new(), was_asked: false.into(), delay, next_turn: Instant::now().into() })
        };
        self.hosts.lock().entry(url.origin()).or_insert_with(new).clone()
    }

    /// As RFC 9309 has it, a host with no robots.txt allows everything, and one that cannot give it nothing.
    pub async fn allows(&self, host: &Host, url: &Url) -> Result<bool, String> {
        let Some(rules) = &self.rules else { return Ok(true) };
        let fetch = || async {
            // After a failure each link asks again, and must not do so any sooner than it would load.
            if host.was_asked.swap(true, Ordering::Relaxed) {
                host.hold_off(host.delay);
                host.take_turn().await;
            }
            let request = address::resolve(Some(url), "/robots.txt").and_then(|url| Request::new("GET", url));
            let answer = async { self.client.send(request?, rules, Deadline::after(NAVIGATION_TIMEOUT)).await }.await;
            let unread =
                |why: &str| format!("its robots.txt could not be read ({why}); robots = false goes on without");
            match answer.map_err(|error| unread(error.summary()))? {
                it if it.status < 300 => Ok(Some(Robots::parse(&it.body, AGENT))),
                it if it.status < 500 && it.status != 429 => Ok(None),
                it => Err(unread(&format!("HTTP {}", it.status))),
            }
        };
        Ok(host.robots.get_or_try_init(fetch).await?.as_ref().is_none_or(|robots| robots.is_url_allowed(url)))
    }
}

impl Host {
    pub async fn take_turn(&self) {
        let asked = self.robots.get().and_then(|robots| robots.as_ref()?.crawl_delay()).unwrap_or_default();
        loop {
            let turn = {
                let (mut next, now) = (self.next_turn.lock(), Instant::now());
                if *next <= now {
                    *next = now + self.delay.max(asked.min(super::LONGEST_PAUSE));
                    return;
                }
                *next
            };
            tokio::time::sleep_until(turn).await;
        }
    }

    /// Gives no tab a turn for this long.
    pub fn hold_off(&self, pause: Duration) {
        let mut next = self.next_turn.lock();
        *next = (*next).max(Instant::now() + pause);
    }
}
