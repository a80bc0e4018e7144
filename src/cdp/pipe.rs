//! The transport for a browser that we launch: messages that end in a NUL byte, over two pipes.

use std::future::pending;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Connection;
use crate::base::{Error, background};

const BUFFER: usize = 64 * 1024;

/// `exit_error` says why the browser is gone, once its pipe has closed. Both directions run on the caller's
/// runtime, where no message waits for a thread to wake, until the connection is moved to the background.
pub fn connect(
    mut from_browser: Receiver,
    mut to_browser: Sender,
    exit_error: impl FnOnce() -> Error + Send + 'static,
) -> Arc<Connection> {
    let (connection, mut outgoing) = Connection::new();
    let mut moving = connection.moving.subscribe();
    tokio::spawn(async move {
        write(&mut to_browser, &mut outgoing, moving.changed()).await?;
        let pipe = to_browser.into_nonblocking_fd().ok()?;
        let go_on = async move { write(&mut Sender::from_owned_fd(pipe).ok()?, &mut outgoing, pending::<()>()).await };
        Some(background::runtime().ok()?.spawn(go_on))
    });
    let (reading, mut moving) = (connection.clone(), connection.moving.subscribe());
    tokio::spawn(async move {
        let mut unread = Vec::new();
        let runtime = tokio::select! {
            () = read(&mut from_browser, &mut unread, &reading) => None,
            _ = moving.changed() => background::runtime().ok(),
        };
        let Some((runtime, pipe)) = runtime.zip(from_browser.into_nonblocking_fd().ok()) else {
            return reading.close(exit_error());
        };
        runtime.spawn(async move {
            if let Ok(mut from_browser) = Receiver::from_owned_fd(pipe) {
                read(&mut from_browser, &mut unread, &reading).await;
            }
            reading.close(exit_error());
        });
    });
    connection
}

/// Gives `Some` if it was `interrupted`, which it is only between messages.
async fn write(
    to_browser: &mut Sender,
    outgoing: &mut UnboundedReceiver<String>,
    interrupted: impl Future,
) -> Option<()> {
    let (mut burst, mut interrupted) = (Vec::new(), std::pin::pin!(interrupted));
    loop {
        tokio::select! {
            // Commands that were queued together go out in one write.
            count = outgoing.recv_many(&mut burst, usize::MAX) => if count == 0 { return None },
            _ = &mut interrupted => return Some(()),
        }
        let bytes = std::mem::take(&mut burst).join("\0") + "\0";
        to_browser.write_all(bytes.as_bytes()).await.ok()?;
    }
}

/// Returns when the pipe closes. Cancelled, it leaves the start of the next message in `unread`.
async fn read(from_browser: &mut Receiver, unread: &mut Vec<u8>, connection: &Connection) {
    loop {
        let (searched, mut start) = (unread.len(), 0);
        unread.reserve(BUFFER);
        let Ok(1..) = from_browser.read_buf(unread).await else { return };
        for end in memchr::memchr_iter(0, &unread[searched..]).map(|at| searched + at) {
            connection.receive(&unread[start..end]);
            start = end + 1;
        }
        if start > 0 {
            unread.drain(..start);
            unread.shrink_to(2 * BUFFER);
        }
    }
}
