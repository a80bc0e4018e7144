//! How soon the REPL's prompt appears, and how soon Tab answers on the largest pages of the Python docs.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

const DOCS: &str = "file:///usr/share/doc/python3.11/html";
const ROUNDS: usize = 15;
const CLEAR_LINE: &str = "\x15";

struct Repl {
    keys: Box<dyn Write + Send>,
    output: mpsc::Receiver<Vec<u8>>,
    child: Box<dyn portable_pty::Child + Send + Sync>,
    _home: tempfile::TempDir,
}

impl Repl {
    fn start(url: &str) -> Self {
        let (pair, home) = (
            native_pty_system().openpty(PtySize { rows: 200, ..PtySize::default() }).unwrap(),
            tempfile::tempdir().unwrap(),
        );
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_moonhand"));
        command.args(["repl", url, "--headless", "--model", "none"]);
        command.env("MOONHAND_HOME", home.path());
        command.env("TERM", "xterm-256color");
        command.env("NO_COLOR", "1");
        let (child, mut reader) = (pair.slave.spawn_command(command).unwrap(), pair.master.try_clone_reader().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        Self { keys: pair.master.take_writer().unwrap(), output, child, _home: home }
    }

    /// Presses keys, and gives the time until `text` is written, unless the output stops for `patience` first.
    fn time(&mut self, keys: &str, text: &str, patience: Duration) -> Option<Duration> {
        let (start, mut seen) = (Instant::now(), Vec::new());
        self.keys.write_all(keys.as_bytes()).unwrap();
        while !String::from_utf8_lossy(&seen).contains(text) {
            seen.extend(self.output.recv_timeout(patience).ok()?);
        }
        Some(start.elapsed())
    }

    /// The time from Tab to `text`, after `typed`.
    fn complete(&mut self, typed: &str, text: &str) -> Option<Duration> {
        self.time(&format!("{CLEAR_LINE}{typed}"), "\0", Duration::from_millis(30));
        self.time("\t", text, Duration::from_millis(200))
    }

    fn end(mut self) {
        self.time(&format!("{CLEAR_LINE}.exit\r"), "\0", Duration::from_secs(30));
        self.child.wait().unwrap();
    }
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!(
        "| {what} | {:.1} | {:.1} |",
        times[times.len() / 2].as_secs_f64() * 1e3,
        times[times.len() - 1].as_secs_f64() * 1e3
    );
}

fn main() {
    let patience = Duration::from_secs(60);
    println!("| What | Median ms | Worst ms |\n|---|---|---|");
    let to_prompt = |_| {
        let start = Instant::now();
        let mut repl = Repl::start(&format!("{DOCS}/index.html"));
        repl.time("", "> ", patience).unwrap();
        let time = start.elapsed();
        repl.end();
        time
    };
    report("From the command to its prompt", (0..ROUNDS).map(to_prompt).collect());

    let link = "page:get_by_role('link', { name = '";
    for (page, typed, completed) in
        [("contents.html", "zoneinfo", "IANA"), ("genindex-all.html", "zipimporter (c", "lass")]
    {
        let mut repl = Repl::start(&format!("{DOCS}/{page}"));
        repl.time("", "navigate (", patience).unwrap();
        let (loaded, mut methods) = (Instant::now(), Vec::new());
        while repl.complete(&format!("{link}{typed}"), completed).is_none() {
            methods.extend(repl.complete("page:navi", "gate"));
            assert!(loaded.elapsed() < patience, "the names never came");
        }
        report(&format!("{page}: from its load until its names are known"), vec![loaded.elapsed()]);
        methods.extend((0..ROUNDS).map(|_| repl.complete("page:navi", "gate").unwrap()));
        report(&format!("{page}: Tab on a method, also meanwhile"), methods);
        report(
            &format!("{page}: Tab on every link's name"),
            (0..ROUNDS).map(|_| repl.complete(link, " more").unwrap()).collect(),
        );
        repl.end();
    }
}
