//! OpenRouter: Chat Completions, with routing and costs.

use serde_json::{Value, json};

use super::{Answer, Api, Call, anthropic, chat, openai};

pub const API: Api = Api { title: "OpenRouter", write, read, ..chat::HOSTED };

fn write(call: &Call) -> Value {
    let mut body = chat::write(call);
    let mut system_block = None;
    if call.model.starts_with("anthropic/") {
        system_block = call.system.map(anthropic::build_cached_block);
    } else if call.model.strip_prefix("openai/").is_some_and(openai::supports_cache_breakpoints) {
        body["prompt_cache_options"] = json!({ "mode": "explicit" });
        system_block = call.system.map(|system| openai::build_cached_block("text", system));
    }
    if let Some(block) = system_block {
        body["messages"][0]["content"] = json!([block]);
    }
    // Otherwise the call may go to a host that ignores the schema.
    body["provider"] = json!({ "require_parameters": true });
    body
}

fn read(reply: &Value) -> Answer {
    let mut answer = chat::read(reply);
    let usage = &reply["usage"];
    // With the user's own key for a host, `cost` is only OpenRouter's fee.
    let billed_by_host = usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
    answer.usage.cost =
        usage["cost"].as_f64().map(|cost| cost + billed_by_host.unwrap_or(0.0)).filter(|cost| *cost >= 0.0);
    answer
}
