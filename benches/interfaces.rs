//! The same work on small and large inputs through each interface, from its start until the caller has the result.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use moonhand::{Runtime, Script, Settings};
use serde_json::json;

const ROUNDS: usize = 3;

/// `N` stands for the size.
const TABLE: &str = r#"page:navigate("data:text/html,<table>") page:evaluate("document.body.innerHTML = '<table><tr><th>Order<th>Total' + Array.from({ length: N }, (_, n) => `<tr><td id=a${n}>A-${n}<td>${n}.50`).join(''), document.body.offsetHeight")"#;
const ROWS: &str = r#"rows = {} for n = 1, N do rows[n] = { id = n, name = "Name " .. n, note = "a, b" } end"#;

/// A name, the sizes, what comes before, and what is timed.
const JOBS: [(&str, [usize; 2], &str, &str); 6] = [
    ("find", [100, 10_000], TABLE, r##"locator("#a17"):text_content()"##),
    ("table", [100, 10_000], TABLE, r#"locator("table"):table()"#),
    (
        "extract",
        [100, 10_000],
        TABLE,
        r#"extract(schema.array(schema.object({ order = schema.string(), total = schema.number() })))"#,
    ),
    ("evaluate", [100, 20_000], "page:title()", r#"page:evaluate("Array.from({ length: N }, (_, id) => ({ id }))")"#),
    ("json", [100, 20_000], ROWS, r#"#require("json").decode(require("json").encode(rows))"#),
    ("csv", [100, 20_000], ROWS, r#"#require("csv").decode(require("csv").encode(rows))"#),
];

fn moonhand(command: &str) -> Command {
    let mut moonhand = Command::new(env!("CARGO_BIN_EXE_moonhand"));
    moonhand.args([command, "--model", "none", "--no-cache"]).env("MOONHAND_HOME", env!("CARGO_TARGET_TMPDIR"));
    moonhand
}

/// The result has the time at which the work began.
fn since_start(result: &str) -> i64 {
    let now = jiff::Timestamp::now().as_millisecond();
    let start = result.split_once("began ").unwrap_or_else(|| panic!("no result: {result}")).1;
    now - start[..13].parse::<i64>().unwrap()
}

fn through_process(command: &mut Command, input: &str) -> i64 {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let time = since_start(&lines.find(|line| line.contains("began ")).unwrap());
    lines.for_each(drop);
    assert!(child.wait().unwrap().success());
    time
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut serve = moonhand("serve");
    serve.args(["--listen", "127.0.0.1:0"]).env("MOONHAND_TOKEN", "load");
    let mut server = serve.stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = said.find_map(|line| Some(format!("{}/v1/run", line.strip_prefix("listening on ")?))).unwrap();
    let client = moonhand::net::http::client_for(&address.parse().unwrap()).unwrap().build().unwrap();
    let settings = Settings { model: Some("none".into()), cache: Some(false), ..Settings::default() };
    let runtime = Runtime::builder().trusted().settings(settings).build().unwrap();

    println!("median ms: script, REPL, Rust API, server");
    for (name, sizes, before, work) in JOBS {
        for size in sizes {
            let [before, work] =
                [before, work].map(|code| code.replace("N,", &format!("{size},")).replace("N ", &format!("{size} ")));
            let result = format!(r#"return {{ ("began %.0f"):format(page:evaluate("Date.now()")), {work} }}"#);
            let source = format!("{before}\n{result}\n");
            let mut times: [Vec<i64>; 4] = Default::default();
            for _ in 0..ROUNDS {
                times[0].push(through_process(moonhand("run").arg("-"), &source));
                times[1].push(through_process(moonhand("repl").arg("--headless"), &source));
                let value = runtime.run(&Script::new("job", source.clone())).await.unwrap();
                times[2].push(since_start(value[0].as_str().unwrap()));
                let request = client.post(&address).bearer_auth("load").json(&json!({ "script": source }));
                times[3].push(since_start(&request.send().await.unwrap().text().await.unwrap()));
            }
            times.iter_mut().for_each(|it| it.sort());
            println!("{name} x {size}: {:?}", times.map(|it| it[ROUNDS / 2]));
        }
    }
    runtime.close().await;
    Command::new("kill").arg(server.id().to_string()).status().unwrap();
    assert!(server.wait().unwrap().success());
}
