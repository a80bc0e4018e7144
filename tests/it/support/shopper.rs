//! A scripted model that can shop in the demo shop, with each of the agent's engines.

use serde_json::{Value, json};

use super::chat::{Chat, Request};

pub const GOAL: &str = "Log in, add the first product to the cart, and confirm that the badge shows 1";

/// The middles of Email, Password, Sign in and the first Add to cart.
pub type Points = [[f64; 2]; 4];

pub fn shopper(points: Points) -> Chat {
    Chat::start(move |request| {
        let prompt = request.prompt();
        let wish = prompt.rsplit("Request: ").next().unwrap_or_default();
        if request.wants("steps") {
            json!({ "note": "", "steps": plan(request, &prompt, points) })
        } else if request.wants("holds") {
            let number = wish.split_whitespace().find(|word| word.parse::<u32>().is_ok()).unwrap();
            let quote = format!("]\n  {number}\n");
            json!({ "holds": prompt.contains(&quote), "evidence": number, "reason": "", "conclusive": true })
        } else if request.wants("data") {
            let price = prompt.split_whitespace().find(|word| word.starts_with('$')).unwrap();
            json!({ "found": true, "kind": "copy", "data": price })
        } else {
            request.step("click", "Add to cart", None)
        }
    })
}

fn plan(request: &Request, prompt: &str, points: Points) -> Vec<Value> {
    let has = |field: &str| request.body["response_format"].to_string().contains(&format!("\"{field}\""));
    let act = |text: &str, control: &str, value: Option<&str>, [x, y]: [f64; 2]| match (has("to_x"), has("element")) {
        (true, _) => {
            json!({ "do": if value.is_some() { "type" } else { "click" }, "x": x, "y": y, "value": value, "text": text })
        }
        (_, true) => {
            json!({ "do": "act", "text": text, "element": request.element(control), "method": value.map_or("click", |_| "fill"), "value": value })
        }
        _ => json!({ "do": "act", "text": text }),
    };
    let done = json!({ "do": "done" });
    if prompt.contains("Title: Sign in") {
        vec![
            act("enter %email% into Email", "textbox \"Email", Some("%email%"), points[0]),
            act("enter %PASSWORD% into Password", "textbox \"Password", Some("%PASSWORD%"), points[1]),
            act("click Sign in", "button \"Sign in", None, points[2]),
        ]
    } else if !prompt.contains("Request: Find") {
        vec![
            act("click Add to cart on the first product", "Add to cart", None, points[3]),
            json!({ "do": "verify", "check": 1 }),
            done,
        ]
    } else if prompt.contains("Title: Cart") || prompt.contains("Title: Your cart") {
        vec![json!({ "do": "extract", "name": "total", "text": "the total" }), done]
    } else {
        let add = act("click Add to cart in the row for Moon Lamp", "Add to cart", None, points[3]);
        vec![add, json!({ "do": "verify", "check": 1 }), json!({ "do": "act", "text": "click the Cart link" })]
    }
}
