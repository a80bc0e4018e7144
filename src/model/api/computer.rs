//! The providers' own computer-use tools, whose calls are turned into the steps of the vision engine.

use serde_json::{Value, json};

use super::{anthropic, items, without_nulls};
use crate::model::Image;

/// One provider's tool.
pub struct Computer {
    /// Adds the tool to a request.
    pub offer: fn(&mut Value),
    /// The steps that a reply calls for, in order. One that only looks has none.
    pub steps: fn(&Value) -> Option<Vec<Value>>,
    /// Adds to a request its reply, which only asked to look, and the picture. Nothing earlier is changed.
    pub show: fn(&mut Value, &Value, &Image),
}

/// The engine has nothing like these.
const LEFT_OUT: [&str; 6] = ["zoom", "hold_key", "left_mouse_down", "left_mouse_up", "cursor_position", "middle_click"];

pub const ANTHROPIC: Computer = Computer {
    offer: |body| {
        let configs: Value = LEFT_OUT.into_iter().map(|name| (name, json!({ "enabled": false }))).collect();
        body["tools"] = json!([{ "type": "computer_toolset_20260801", "configs": configs }]);
    },
    steps: |reply| {
        let calls: Vec<_> = of_type(&reply["content"], "tool_use").collect();
        (!calls.is_empty()).then(|| calls.into_iter().flat_map(anthropic_steps).collect())
    },
    show: |body, reply, image| {
        let result = |call: &Value| {
            let (id, content) = (&call["id"], [anthropic::image_block(image)]);
            without_nulls(
                json!({ "type": "tool_result", "tool_use_id": id, "toolset_name": call["toolset_name"], "content": content }),
            )
        };
        let results: Vec<_> = of_type(&reply["content"], "tool_use").map(result).collect();
        let turns = [
            json!({ "role": "assistant", "content": reply["content"] }),
            json!({ "role": "user", "content": results }),
        ];
        extend(&mut body["messages"], turns);
    },
};

pub const OPENAI: Computer = Computer {
    offer: |body| {
        body["tools"] = json!([{ "type": "computer" }]);
        // Nothing is stored, so its reasoning has to be handed back.
        body["include"] = json!(["reasoning.encrypted_content"]);
    },
    steps: |reply| {
        let calls: Vec<_> = of_type(&reply["output"], "computer_call").collect();
        // Only a person may wave one of these through.
        if let Some(check) = calls.iter().find_map(|call| items(&call["pending_safety_checks"]).next()) {
            let why = check["message"].as_str().unwrap_or("it gave no reason");
            return Some(vec![
                json!({ "do": "fail", "text": format!("the provider wants a person to approve this: {why}") }),
            ]);
        }
        let actions =
            calls.iter().flat_map(|call| items(&call["actions"]).chain(call.get("action").filter(|it| it.is_object())));
        (!calls.is_empty()).then(|| actions.filter_map(openai_step).collect())
    },
    show: |body, reply, image| {
        let output = json!({ "type": "computer_screenshot", "image_url": image.url() });
        let result =
            |call: &Value| json!({ "type": "computer_call_output", "call_id": call["call_id"], "output": output });
        let results = of_type(&reply["output"], "computer_call").map(result);
        extend(&mut body["input"], items(&reply["output"]).cloned().chain(results));
    },
};

fn of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == kind)
}

fn extend(list: &mut Value, more: impl IntoIterator<Item = Value>) {
    if let Value::Array(list) = list {
        list.extend(more);
    }
}

/// A call that has no step of its own is left for the engine to refuse, and is never taken for a plainer one.
fn unknown(what: &str) -> Value {
    json!({ "do": "unknown", "text": what })
}

/// A tool's click in a text field also positions the cursor for the `type` call that follows.
fn build_click_step(x: &Value, y: &Value) -> Value {
    json!({ "do": "click", "x": x, "y": y, "sets_cursor": true })
}

/// A tool's `type` inserts `text` at the cursor, whereas the engine's own `type` step replaces the field's value.
fn build_type_step(text: &Value) -> Value {
    json!({ "do": "type", "value": text, "at_cursor": true })
}

fn anthropic_steps(call: &Value) -> Vec<Value> {
    const MOST_REPEATS: u64 = 50;
    let (name, input) = (call["name"].as_str().unwrap_or_default(), &call["input"]);
    let at = |kind: &str, point: &str| json!({ "do": kind, "x": input[point][0], "y": input[point][1] });
    let step = match name {
        "screenshot" => return Vec::new(),
        "type" => build_type_step(&input["text"]),
        "key" => {
            let press = json!({ "do": "press", "value": chord(input["text"].as_str().unwrap_or_default().split('+')) });
            return vec![press; input["repeat"].as_u64().unwrap_or(1).min(MOST_REPEATS) as usize];
        }
        _ if input["text"].as_str().is_some_and(|keys| !keys.is_empty()) => unknown("the mouse with a key held"),
        "left_click" => build_click_step(&input["coordinate"][0], &input["coordinate"][1]),
        "triple_click" => {
            json!({ "do": "click", "x": input["coordinate"][0], "y": input["coordinate"][1], "click_count": 3 })
        }
        "double_click" | "right_click" => at(name, "coordinate"),
        "mouse_move" => at("hover", "coordinate"),
        "left_click_drag" => {
            let (from, to) = (&input["start_coordinate"], &input["coordinate"]);
            json!({ "do": "drag", "x": from[0], "y": from[1], "to_x": to[0], "to_y": to[1] })
        }
        "scroll" => {
            json!({ "do": "scroll", "x": input["coordinate"][0], "y": input["coordinate"][1], "value": input["scroll_direction"] })
        }
        "wait" => json!({ "do": "wait" }),
        other => unknown(other),
    };
    vec![without_nulls(step)]
}

fn openai_step(action: &Value) -> Option<Value> {
    let at = |kind: &str| json!({ "do": kind, "x": action["x"], "y": action["y"] });
    Some(without_nulls(match (action["type"].as_str()?, action["button"].as_str()) {
        ("screenshot", _) => return None,
        ("keypress", _) => json!({ "do": "press", "value": chord(items(&action["keys"]).filter_map(Value::as_str)) }),
        _ if items(&action["keys"]).next().is_some() => unknown("the mouse with a key held"),
        ("click", Some("left")) => build_click_step(&action["x"], &action["y"]),
        ("click", Some("right")) => at("right_click"),
        ("click", Some("back")) => json!({ "do": "back" }),
        ("double_click", _) => at("double_click"),
        ("move", _) => at("hover"),
        ("type", _) => build_type_step(&action["text"]),
        ("wait", _) => json!({ "do": "wait" }),
        ("drag", _) => {
            let (from, to) = (&action["path"][0], items(&action["path"]).last()?);
            json!({ "do": "drag", "x": from["x"], "y": from["y"], "to_x": to["x"], "to_y": to["y"] })
        }
        ("scroll", _) => {
            let [x, y] = ["scroll_x", "scroll_y"].map(|axis| action[axis].as_f64().unwrap_or_default());
            let way = if x.abs() > y.abs() {
                ["right", "left"][usize::from(x < 0.0)]
            } else {
                ["down", "up"][usize::from(y < 0.0)]
            };
            json!({ "do": "scroll", "x": action["x"], "y": action["y"], "value": way })
        }
        (other, button) => unknown(&format!("{} {other}", button.unwrap_or_default())),
    }))
}

/// Keys as the providers name them, such as `ctrl+a` or `Return`, in the browser's words.
fn chord<'a>(keys: impl Iterator<Item = &'a str>) -> String {
    let name = |key: &str| match &*key.to_lowercase().replace('_', "") {
        "ctrl" | "control" | "cmd" | "super" | "meta" => "ControlOrMeta".to_owned(),
        "return" => "Enter".into(),
        "esc" => "Escape".into(),
        "pageup" => "PageUp".into(),
        "pagedown" => "PageDown".into(),
        short if short.len() <= 1 => if key == "_" { key } else { short }.into(),
        other => {
            let (way, is_arrow) = (other.trim_start_matches("arrow"), other.starts_with("arrow"));
            let capital: String = way.chars().take(1).flat_map(char::to_uppercase).chain(way.chars().skip(1)).collect();
            if is_arrow || matches!(way, "up" | "down" | "left" | "right") {
                format!("Arrow{capital}")
            } else {
                capital
            }
        }
    };
    keys.map(name).collect::<Vec<_>>().join("+")
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_get_the_browsers_names() {
        for (theirs, ours) in [
            ("CTRL+A", "ControlOrMeta+a"),
            ("shift+Tab", "Shift+Tab"),
            ("Page_Down", "PageDown"),
            ("ARROWUP", "ArrowUp"),
            ("Down", "ArrowDown"),
            ("BackSpace", "Backspace"),
            ("Return", "Enter"),
        ] {
            assert_eq!(super::chord(theirs.split('+')), ours);
            assert!(crate::browser::is_key(ours), "{ours}");
        }
    }
}
