//! A loopback Chat Completions server, which keeps every request that it gets.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::{Value, json};

/// What the server says that each answer consumed.
pub const PROMPT_TOKENS: u64 = 2000;
pub const COMPLETION_TOKENS: u64 = 50;

pub struct Chat {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    pub headers: String,
    /// Null if there is none.
    pub body: Value,
}

impl Chat {
    /// Gives each prompt the JSON that `answer` makes for it, and has nothing at any other address.
    pub fn start(answer: impl Fn(&Request) -> Value + Send + 'static) -> Self {
        Self::serve(move |request, mut stream| {
            let (status, body) = match request.is_prompt() {
                true => ("200 OK", completion(&answer(request)).to_string()),
                false => ("404 Not Found", String::new()),
            };
            let headers = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
            let _ = stream
                .write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{body}").as_bytes());
        })
    }

    /// Answers every prompt with a click on the control of this name.
    pub fn clicking(name: &'static str) -> Self {
        Self::start(move |request| request.step("click", name, None))
    }

    /// Closes every connection without a word.
    pub fn hanging_up() -> Self {
        Self::serve(|_, _| {})
    }

    fn serve(respond: impl Fn(&Request, &TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let chat = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = chat.requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(request) = Request::read(&stream) else { continue };
                requests.lock().push(request.clone());
                respond(&request, &stream);
            }
        });
        chat
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The flags that choose this server's model, and then `more`.
    pub fn flags<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [&["--model", "openai/stand-in", "--model-url", &self.url], more].concat()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    /// How many prompts it has got.
    pub fn calls(&self) -> usize {
        self.requests.lock().iter().filter(|request| request.is_prompt()).count()
    }
}

fn completion(answer: &Value) -> Value {
    json!({
        "choices": [{ "message": { "role": "assistant", "content": answer.to_string() }, "finish_reason": "stop" }],
        "usage": { "prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS },
    })
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        Some(Self {
            path: head.first()?.split(' ').nth(1)?.to_owned(),
            headers: head[1..].join("\n"),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }

    fn is_prompt(&self) -> bool {
        self.path.ends_with("/chat/completions")
    }

    /// The first thing that the user says: the page, and then the instruction.
    pub fn prompt(&self) -> String {
        match &self.body["messages"][1]["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
            text => text.as_str().unwrap().to_owned(),
        }
    }

    /// Whether the answer's schema has this field, which tells the verbs apart.
    pub fn wants(&self, field: &str) -> bool {
        self.body["response_format"]["json_schema"]["schema"]["properties"].get(field).is_some()
    }

    /// The ref of the first control in the outline that ends after `text`.
    pub fn element(&self, text: &str) -> String {
        element_after(&self.prompt(), text)
    }

    /// An answer to `act`.
    pub fn step(&self, method: &str, text: &str, value: Option<&str>) -> Value {
        json!({ "element": self.element(text), "method": method, "value": value, "depends_on_data": false, "reason": "" })
    }
}

/// The ref of the first control in `outline` that ends after `text`.
pub fn element_after(outline: &str, text: &str) -> String {
    let control = outline.split_once(text).and_then(|(_, rest)| rest.split_once(']'));
    let (control, _) = control.unwrap_or_else(|| panic!("no control follows {text:?} in:\n{outline}"));
    control.rsplit(' ').next().unwrap().to_owned()
}
