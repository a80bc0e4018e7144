//! A browser process of our own, which never outlives us.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;

use super::profile::{KeptProfile, Profile};
use crate::base::{Deadline, Error, Result};
use crate::cdp::Connection;

/// The browser's standard error goes to a file, because it freezes on a pipe that nobody empties.
const LOG_FILE: &str = "browser.log";

pub struct BrowserProcess {
    running: Mutex<Option<(Child, Folders)>>,
    folder: PathBuf,
}

/// The private folder, which is the profile unless the user has named one.
type Folders = (Profile, Option<KeptProfile>);

impl BrowserProcess {
    pub(super) async fn start(
        executable: &Path,
        arguments: &[String],
        kept: Option<&Path>,
        deadline: Deadline,
    ) -> Result<(Arc<Connection>, Self)> {
        let kept = kept.map(KeptProfile::open).transpose()?;
        let launch = async {
            let profile = Profile::create()?;
            let mut command = Command::new(executable);
            command.arg(format!("--user-data-dir={}", kept.as_ref().map_or(profile.path(), |it| &it.path).display()));
            command.args(arguments);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(profile.path().join(LOG_FILE))?);
            Self::spawn(command, (profile, kept)).await
        };
        let launched = deadline.bound(launch).await.unwrap_or_else(|| Err(io::ErrorKind::TimedOut.into()));
        // The browser takes a while to start, so this costs no time here.
        Profile::sweep_abandoned();
        launched.map_err(|cause| Error::browser_lost(format!("cannot start {}: {cause}", executable.display())))
    }

    /// Over a pipe there is no open port, and the browser exits when we do, even if we are killed.
    #[cfg(unix)]
    async fn spawn(mut command: Command, folders: Folders) -> io::Result<(Arc<Connection>, Self)> {
        use std::os::unix::process::CommandExt;

        use command_fds::{CommandFdExt, FdMapping};
        use tokio::net::unix::pipe::{Receiver, Sender};

        let ((its_input, our_output), (our_input, its_output)) = (io::pipe()?, io::pipe()?);
        let (receiver, sender) =
            (Receiver::from_owned_fd(our_input.into())?, Sender::from_owned_fd(our_output.into())?);
        let pipes = vec![
            FdMapping { parent_fd: its_input.into(), child_fd: 3 },
            FdMapping { parent_fd: its_output.into(), child_fd: 4 },
        ];
        command.arg("--remote-debugging-pipe").process_group(0).fd_mappings(pipes).map_err(io::Error::other)?;
        let process = Self::new(command.spawn()?, folders);
        let log = process.folder.join(LOG_FILE);
        Ok((crate::cdp::pipe::connect(receiver, sender, move || exit_error(&log)), process))
    }

    #[cfg(not(unix))]
    async fn spawn(mut command: Command, folders: Folders) -> io::Result<(Arc<Connection>, Self)> {
        let port_file = folders.1.as_ref().map_or(folders.0.path(), |kept| &kept.path).join("DevToolsActivePort");
        let _ = fs::remove_file(&port_file);
        let process = Self::new(command.arg("--remote-debugging-port=0").spawn()?, folders);
        loop {
            let announced = fs::read_to_string(&port_file).unwrap_or_default();
            if let Some((port, path)) = announced.split_once('\n').filter(|(_, path)| !path.is_empty()) {
                let address = format!("ws://127.0.0.1:{}{}", port.trim(), path.trim());
                let connecting =
                    crate::cdp::websocket::connect(&address, &[], Deadline::after(crate::browser::ACTION_TIMEOUT));
                return Ok((connecting.await.map_err(io::Error::other)?, process));
            }
            if process.has_exited() {
                return Err(io::Error::other(exit_error(&process.folder.join(LOG_FILE))));
            }
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    }

    fn new(child: Child, folders: Folders) -> Self {
        Self { folder: folders.0.path().to_owned(), running: Mutex::new(Some((child, folders))) }
    }

    /// A private folder that is removed with the browser.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn has_exited(&self) -> bool {
        self.running.lock().as_mut().is_none_or(|(child, _)| !matches!(child.try_wait(), Ok(None)))
    }

    /// Waits for the browser to exit by itself.
    pub async fn exited(&self, deadline: Deadline) {
        while !self.has_exited() && !deadline.has_passed() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    }

    /// Ends the browser and its helpers and removes its private folder, which holds nothing worth a slow, clean exit.
    pub fn kill(&self) {
        // The lock is held to the end, so a second caller returns only when all is gone.
        let mut running = self.running.lock();
        if let Some((mut child, _folders)) = running.take() {
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            );
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Drop for BrowserProcess {
    fn drop(&mut self) {
        self.kill();
    }
}

fn exit_error(log: &Path) -> Error {
    let log = fs::read(log).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let telling =
        log.lines().filter(|line| !line.trim().is_empty() && !line.contains("dbus") && !line.contains(":INFO:"));
    let last: Vec<_> = telling.rev().take(3).collect();
    let error = Error::browser_lost("the browser exited unexpectedly");
    last.iter().rev().fold(error, |error, line| error.with_note(format!("it said: {line}")))
}
