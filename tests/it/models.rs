//! The verbs with a model at the other end of a socket: what is sent, what is counted, and what stops a run.

use serde_json::{Value, json};

use crate::support::chat::{COMPLETION_TOKENS, Chat, PROMPT_TOKENS, Request};
use crate::support::running::Running;
use crate::support::test_directory::{TestDirectory, run_script};

const OPEN: &str = r#"page:navigate([[data:text/html,<p>Total: 42 credits</p>
    <button>Leave</button><button onclick="document.title='Paid'">Checkout</button>]])
"#;

/// At these prices each of the server's answers costs `COST` dollars.
const CATALOG: &str = r#"{ "models": { "openai/stand-in": { "price": { "input": 100, "output": 1000 } } } }"#;
const COST: f64 = 0.25;

fn answer(request: &Request) -> Value {
    if request.wants("actions") {
        let step =
            json!({ "element": request.element("Leave"), "method": "click", "value": null, "description": "Go" });
        json!({ "actions": [step], "depends_on_data": false })
    } else if request.wants("data") {
        json!({ "found": true, "kind": "copy", "data": { "owed": "42" } })
    } else if request.wants("holds") {
        json!({ "holds": request.prompt().contains("something is owed"), "evidence": "42 credits", "reason": "it says so" })
    } else {
        request.step("click", "Checkout", None)
    }
}

#[track_caller]
fn assert_near(number: &Value, expected: f64) {
    assert!(number.as_f64().is_some_and(|number| (number - expected).abs() < 1e-9), "{number} is not {expected}");
}

#[test]
fn each_verb_asks_once_and_is_counted() {
    let script = r#"
        act("finish my purchase")
        expect(page):to_have_title("Paid")
        expect(locator(observe("ways to give up")[1].selector)):to_have_text("Leave")
        expect(extract("what I owe", schema.object({ owed = schema.integer() }))):to_equal({ owed = 42 })
        verify("something is owed")
        return { metrics = metrics(), history = history() }"#;
    let (directory, chat) = (TestDirectory::new(), Chat::start(answer));
    let flags = chat.flags(&["--model-catalog", "catalog.json"]);
    let outcome = directory.write("catalog.json", CATALOG).start_script(&format!("{OPEN}{script}"), &flags).finish();
    let report: Value = serde_json::from_str(&outcome.exits(0).stdout).unwrap();

    let asked = [
        ("act", "finish my purchase"),
        ("observe", "ways to give up"),
        ("extract", "what I owe"),
        ("verify", "something is owed"),
    ];
    let (requests, metrics) = (chat.requests(), &report["metrics"]);
    assert_eq!(requests.len(), asked.len());
    for ((verb, instruction), request) in asked.into_iter().zip(requests) {
        assert_eq!(request.path, "/v1/chat/completions");
        assert_eq!(request.body["model"], "stand-in");
        assert!(
            request.prompt().contains("Total: 42 credits") && request.prompt().contains(instruction),
            "{request:?}"
        );

        assert_eq!(metrics[format!("{verb}_calls")], 1);
        assert_eq!(metrics[format!("{verb}_prompt_tokens")], PROMPT_TOKENS);
        assert_eq!(metrics[format!("{verb}_completion_tokens")], COMPLETION_TOKENS);
        assert_near(&metrics[format!("{verb}_cost")], COST);

        let entry = report["history"].as_array().unwrap().iter().find(|entry| entry["method"] == verb).unwrap();
        assert_eq!(entry["parameters"][0], instruction);
        assert_eq!(entry["meta"]["source"], "model");
        assert_eq!(entry["token_usage"]["input_tokens"], PROMPT_TOKENS);
        assert_eq!(entry["token_usage"]["output_tokens"], COMPLETION_TOKENS);
        assert_near(&entry["token_usage"]["cost"], COST);
    }
    assert_eq!(metrics["total_prompt_tokens"], 4 * PROMPT_TOKENS);
    assert_near(&metrics["total_cost"], 4.0 * COST);
}

#[test]
fn a_claim_that_the_model_denies_fails_with_its_evidence() {
    let chat = Chat::start(answer);
    let outcome = run_script(&format!("{OPEN}verify('it is free', {{ timeout = 500 }})"), &chat.flags(&[]));
    outcome.exits(1).says("error[assertion]").says("evidence: 42 credits").says("it says so");
}

#[test]
fn a_spent_budget_stops_the_run() {
    let script = format!("{OPEN}for step = 1, 5 do act('finish my purchase') print(step) end");
    for (flag, two_calls) in [("--budget-tokens", "4100"), ("--budget-usd", "0.5")] {
        let (directory, chat) = (TestDirectory::new(), Chat::clicking("Checkout"));
        let flags = chat.flags(&[flag, two_calls, "--no-cache", "--model-catalog", "catalog.json"]);
        let outcome = directory.write("catalog.json", CATALOG).start_script(&script, &flags).finish();
        outcome.exits(1).prints("1\n2\n").says("error[budget]").says(&format!("raise {flag}"));
        assert_eq!(chat.calls(), 2);
    }
}

#[test]
fn a_model_that_cannot_be_reached_stops_the_run() {
    let chat = Chat::hanging_up();
    let outcome = run_script(&format!("{OPEN}act('finish my purchase')"), &chat.flags(&[]));
    outcome.exits(1).says("error[model]").says("127.0.0.1");
    assert_eq!(chat.calls(), 3);
}

#[test]
fn auto_probes_when_a_model_is_first_needed_and_says_which_it_took() {
    let script = r#"
        act("click Checkout")
        print("ready")
        repeat sleep(10) until io.open("go")
        act("finish my purchase")
        act("settle up")"#;
    let (directory, ollama, openrouter) = (TestDirectory::new(), Chat::start(answer), Chat::start(answer));
    directory.write("catalog.json", r#"{ "defaults": { "openrouter": "maker/usual" } }"#);
    directory.write("script.lua", &format!("{OPEN}{script}"));
    let mut command = directory.command(&["run", "script.lua", "--model", "auto", "--model-catalog", "catalog.json"]);
    command.env("OLLAMA_BASE_URL", ollama.url());
    command.env("OPENROUTER_BASE_URL", openrouter.url()).env("OPENROUTER_API_KEY", "test-key");

    let running = Running::start(&mut command).ready();
    assert!(ollama.requests().is_empty() && openrouter.requests().is_empty());
    directory.write("go", "");
    let outcome = running.finish();
    assert_eq!(outcome.exits(0).stderr.matches("using the model openrouter/maker/usual").count(), 1, "{outcome}");
    assert_eq!(ollama.requests().iter().map(|request| &request.path).collect::<Vec<_>>(), ["/api/tags"]);
    assert_eq!(openrouter.calls(), 2);
    assert!(openrouter.requests()[0].headers.contains("Bearer test-key"));
}
