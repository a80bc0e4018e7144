//! The binary in a real pseudo-terminal, and the screen that a person would see.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::test_directory::TestDirectory;
use super::wait_until;

/// So many that nothing scrolls away.
const ROWS: NonZeroU16 = NonZeroU16::new(600).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(120).unwrap();

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    shown: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl Terminal {
    /// Runs the binary in a folder that is also its home, with no display and no colour.
    pub fn start(directory: &TestDirectory, args: &[&str]) -> Self {
        Self::start_with(directory, args, |_| {})
    }

    pub fn start_with(directory: &TestDirectory, args: &[&str], adjust: impl FnOnce(&mut Command)) -> Self {
        let mut command = directory.command(args);
        command.env("MOONHAND_HOME", directory.path("home")).env("TERM", "xterm-256color");
        let displays = std::env::var_os("MOONHAND_HEADED").is_none().then_some(["DISPLAY", "WAYLAND_DISPLAY"]);
        for name in ["TERM_PROGRAM", "LC_TERMINAL"].into_iter().chain(displays.into_iter().flatten()) {
            command.env_remove(name);
        }
        adjust(&mut command);
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(directory.path(""));
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pair = native_pty_system()
            .openpty(PtySize { rows: ROWS.get(), cols: COLUMNS.get(), ..PtySize::default() })
            .unwrap();
        let (child, mut output) = (pair.slave.spawn_command(builder).unwrap(), pair.master.try_clone_reader().unwrap());
        let shown = Arc::new(Mutex::new((vt100::Parser::new(ROWS, COLUMNS, 0), Vec::new())));
        let showing = shown.clone();
        thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                let (screen, raw) = &mut *showing.lock().unwrap();
                screen.process(&bytes[..count]);
                raw.extend(&bytes[..count]);
            }
        });
        Self { child, keys: pair.master.take_writer().unwrap(), master: pair.master, shown }
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn screen(&self) -> String {
        self.shown.lock().unwrap().0.screen().contents()
    }

    /// Everything that was written to it, escapes and all.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap().1).into_owned()
    }

    /// Whether it shows what is typed, as a shell needs it to.
    pub fn echoes(&self) -> bool {
        format!("{:?}", self.master.get_termios().unwrap().local_flags).contains("ICANON")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(|| {
            Some(self.screen())
                .filter(|it| !it.contains(text))
                .map_or(Ok(()), |it| Err(format!("no {text:?} in:\n{it}")))
        });
        self
    }

    /// Waits for an empty prompt below `row`, and gives its row.
    #[track_caller]
    fn prompt_below(&self, row: Option<u16>) -> u16 {
        wait_until(|| {
            let screen = self.shown.lock().unwrap().0.screen().clone();
            let (at, column) = screen.cursor_position();
            let is_prompt = ["> ", "paused> ", "rec> "].contains(&&*screen.contents_between(at, 0, at, column));
            if is_prompt && Some(at) > row { Ok(at) } else { Err(format!("no prompt in:\n{}", screen.contents())) }
        })
    }

    #[track_caller]
    pub fn prompt(&mut self) -> &mut Self {
        self.prompt_below(None);
        self
    }

    /// Types a line at the prompt, and gives what stands between it and the next prompt.
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> String {
        let start = self.prompt_below(None);
        self.press(&format!("{}\r", line.replace('\n', "\r")));
        let first = start + line.split('\n').map(|part| (part.chars().count() as u16 + 2) / 120 + 1).sum::<u16>();
        let end = self.prompt_below(Some(first - 1));
        self.shown.lock().unwrap().0.screen().contents_between(first, 0, end, 0).trim_end().to_owned()
    }

    #[track_caller]
    pub fn exits(&mut self, code: u32) {
        let status =
            wait_until(|| self.child.try_wait().unwrap().ok_or_else(|| format!("it goes on:\n{}", self.screen())));
        assert_eq!(status.exit_code(), code, "{}", self.screen());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
