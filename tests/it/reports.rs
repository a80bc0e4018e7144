//! NDJSON, metrics, telemetry, JSON logs and the posted verdict.

mod interop;

use std::fs;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use parking_lot::Mutex;
use prost::Message;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::chat::Chat;
use crate::support::site::Site;
use crate::support::test_directory::{TestDirectory, run_script};

const OPEN: &str = "page:navigate('data:text/html,<button>Go</button>')";

fn fields(event: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| event[name].clone()).collect()
}

#[test]
fn standard_output_has_only_events_in_browserbashs_shapes() {
    let source = format!(
        "print('a') io.write('b\\n') os.execute('echo c') {OPEN} emit({{ n = 1 }})
        experimental_batch(function() locator('button'):click() expect(locator('button')):to_be_visible() end)
        return {{ count = 2, name = 'x' }}"
    );
    let outcome = run_script(&source, &["--agent"]);
    let events = outcome.exits(0).says("a\nb\nc\n").events();
    let steps: Value =
        events.iter().filter(|it| it["type"] == "step").map(|it| fields(it, &["step", "status", "action"])).collect();
    let expected = (1..)
        .zip(["navigate", "click", "verify"])
        .flat_map(|(n, action)| ["running", "passed"].map(|it| json!([n, it, action])));
    assert_eq!(steps, expected.collect::<Value>());
    assert_eq!(events[2], json!({ "type": "emit", "record": { "n": 1 } }));
    assert_eq!(
        fields(&outcome.last_event(), &["type", "status", "final_state", "steps_executed", "provider"]),
        json!(["run_end", "passed", { "count": "2", "name": "x" }, 3, "local"])
    );
}

#[test]
fn every_ending_has_its_run_end() {
    let stuck = "string.find(('a'):rep(40), ('a?'):rep(40) .. ('a'):rep(40) .. 'b')";
    for (source, flags, code, status) in [
        ("error('no')", &[][..], 1, "failed"),
        ("if", &[], 2, "error"),
        ("", &["--nonsense"], 2, "error"),
        ("", &["--secret", "UNSET"], 2, "error"),
        ("os.exit(1)", &[], 1, "failed"),
        ("sleep(60000)", &["--timeout", "0.2"], 3, "timeout"),
        (stuck, &["--timeout", "0.2"], 3, "timeout"),
    ] {
        let outcome = run_script(source, &[&["--agent"], flags].concat());
        let end = outcome.exits(code).last_event();
        assert_eq!(fields(&end, &["type", "status", "final_state"]), json!(["run_end", status, {}]), "{source}");
    }
    let directory = TestDirectory::new();
    let running =
        directory.start_script(&format!("{OPEN} io.stderr:write('at the step\\n') locator('a'):click()"), &["--agent"]);
    crate::support::wait_until(|| running.stderr().contains("at the step").then_some(()).ok_or("not yet".into()));
    running.signal(Signal::TERM);
    let events = running.finish().exits(1).events();
    let count = |status: &str| events.iter().filter(|it| it["status"] == status).count();
    assert_eq!((count("running"), count("error")), (count("passed") + count("failed"), 1), "{events:?}");
}

#[test]
fn a_suite_tells_of_each_file_and_an_error_beats_a_failure() {
    let directory = TestDirectory::new();
    directory
        .write("a_test.lua", &format!("test('one', function() {OPEN} end) test('two', function() error('no') end)"))
        .write("b_test.lua", "if");
    let outcome = directory.run(&["test", "--agent"]);
    let told: Value = outcome
        .exits(1)
        .events()
        .iter()
        .map(|it| json!([it["type"], it["test"], it.get("verdict").or(it.get("status"))]))
        .collect();
    let (a, b) = ("a_test.lua", "b_test.lua");
    assert_eq!(
        told,
        json!([
            ["suite_start", null, null],
            ["test_start", a, null],
            ["step", a, "running"],
            ["step", a, "passed"],
            ["run_end", a, "failed"],
            ["test_end", a, "failed"],
            ["test_start", b, null],
            ["run_end", b, "error"],
            ["test_end", b, "infra"],
            ["suite_end", null, null],
        ])
    );
    assert_eq!(fields(&outcome.last_event(), &["passed", "failed", "infra", "timeout"]), json!([0, 1, 1, 0]));
}

#[test]
fn the_exports_agree_and_their_own_tools_read_them() {
    let posts = Arc::new(Mutex::new(Vec::<(String, Bytes)>::new()));
    let taken = posts.clone();
    let take = move |Path(name): Path<String>, body: Bytes| {
        taken.lock().push((name, body));
        async {}
    };
    let (site, directory, chat) =
        (Site::with(Router::new().route("/v1/{name}", post(take))), TestDirectory::new(), Chat::clicking("Go"));
    let name = "a \"b\".lua";
    directory
        .write(name, &format!("{OPEN}\nact('get going') log.warn('careful')\nlocator('a'):click({{ timeout = 50 }})"));
    let hook = site.url("/v1/hook");
    let flags = ["run", name, "--metrics", "m.prom", "--junit", "j.xml", "--notify", &hook, "--log-format", "json"];
    let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    let variables =
        [("OTEL_EXPORTER_OTLP_ENDPOINT", &*site.url("")), ("TRACEPARENT", &format!("00-{trace}-00f067aa0ba902b7-01"))];
    let outcome = directory.run_at_home(&[&flags[..], &chat.flags(&[])].concat(), &variables);
    let logs: Vec<Value> =
        outcome.exits(1).stderr.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(logs.iter().any(|it| fields(it, &["level", "message"]) == json!(["warn", "careful"])));
    assert_eq!(logs.iter().filter(|it| it["step"].is_object()).count(), 3);

    let text = fs::read_to_string(directory.path("m.prom")).unwrap();
    assert!(
        text.contains(r#"moonhand_run_model_tokens{script="a \"b\".lua",operation="act",kind="input"} 2000"#),
        "{text}"
    );
    assert!(fs::read_to_string(directory.path("j.xml")).unwrap().contains("type=\"not_found\""));

    let body =
        |name: &str| posts.lock().iter().filter(|(to, _)| to == name).map(|(_, body)| body.clone()).collect::<Vec<_>>();
    let [verdict] = &body("hook")[..] else { panic!("not posted once") };
    let verdict: Value = serde_json::from_slice(verdict).unwrap();
    assert_eq!(
        (&verdict["status"], &verdict["title"], &verdict["data"]["tokens_in"]),
        (&json!("failed"), &json!(name), &json!(2000))
    );

    let batches =
        body("traces").into_iter().flat_map(|it| ExportTraceServiceRequest::decode(it).unwrap().resource_spans);
    let spans: Vec<_> = batches.flat_map(|it| it.scope_spans).flat_map(|it| it.spans).collect();
    let parent = |span: &opentelemetry_proto::tonic::trace::v1::Span| {
        spans.iter().find(|it| it.span_id == span.parent_span_id).map(|it| &it.name)
    };
    let tree: Value = spans
        .iter()
        .map(|it| json!([it.name, parent(it), it.status.as_ref().is_some_and(|it| it.code == 2)]))
        .collect();
    let run = "moonhand run";
    assert_eq!(
        tree,
        json!([
            ["navigate", run, false],
            ["chat openai/stand-in", "act", false],
            ["act", run, false],
            ["click", run, true],
            [run, null, true]
        ])
    );
    assert_eq!(spans[0].trace_id.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), trace);
    let metrics = format!("{:?}", ExportMetricsServiceRequest::decode(body("metrics").remove(0)).unwrap());
    assert!(
        ["moonhand.model_tokens", "AsDouble(2000.0)", "\"moonhand\""].iter().all(|part| metrics.contains(part)),
        "{metrics}"
    );

    directory
        .run(&["run", "-e", "", "--metrics", "m.json", "--notify", &site.url("/status/500")])
        .exits(0)
        .says("not posted")
        .never_says("/status");
    let totals: Value = serde_json::from_slice(&fs::read(directory.path("m.json")).unwrap()).unwrap();
    assert_eq!(fields(&totals, &["status", "total_calls"]), json!(["passed", 0]));
}
