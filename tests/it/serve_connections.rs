//! The timeouts and the connection limit of `moonhand serve`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::running::Running;
use crate::support::test_directory::TestDirectory;

const HEALTH_REQUEST: &str = "GET /health HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n";

/// Larger than the socket buffers, so that the server's writes block.
const LARGE_RESPONSE_BYTES: usize = 12_000_000;

struct TestServer {
    address: String,
    _process: Running,
    _directory: TestDirectory,
}

impl TestServer {
    fn start(flags: &[&str]) -> Self {
        let directory = TestDirectory::new();
        let mut command = directory.command(&["serve", "--listen", "127.0.0.1:0", "--no-token"]);
        let process = Running::start(command.args(flags));
        Self { address: process.said_after("listening on http://"), _process: process, _directory: directory }
    }

    fn send_text(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }
}

fn format_run_request(script: &str) -> String {
    let body = json!({ "script": script }).to_string();
    let headers = format!("Host: test\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    format!("POST /v1/run HTTP/1.1\r\n{headers}\r\n\r\n{body}")
}

fn read_until_closed(mut stream: TcpStream) -> String {
    let mut response = String::new();
    stream.read_to_string(&mut response).expect("the server closes the connection");
    response
}

#[test]
fn stalled_connection_is_closed_and_releases_its_permit() {
    let server = TestServer::start(&["--client-timeout", "1", "--max-connections", "1"]);
    let request = format_run_request("return 1");
    let large_request = format_run_request(&format!("return ('a'):rep({LARGE_RESPONSE_BYTES})"));
    for (text, expected_prefix) in [
        ("", ""),
        ("POST /v1/run HTTP/1.1\r\n", ""),
        (&request[..request.len() - 1], "HTTP/1.1 400"),
        (&request, "HTTP/1.1 200"),
        (&large_request, "HTTP/1.1 200"),
    ] {
        let mut stalled_stream = server.send_text(text);
        // The server accepts this connection only after it has closed the stalled one.
        assert!(read_until_closed(server.send_text(HEALTH_REQUEST)).starts_with("HTTP/1.1 200"));
        if text.is_empty() {
            stalled_stream.set_nonblocking(true).unwrap();
            assert_eq!(stalled_stream.read(&mut [0]).expect("the first connection is already closed"), 0);
        }
        let response = read_until_closed(stalled_stream);
        assert!(response.starts_with(expected_prefix) && response.len() < LARGE_RESPONSE_BYTES, "{text}");
    }
}

#[test]
fn slow_client_and_long_run_outlast_the_timeout() {
    const PAUSE: Duration = Duration::from_millis(100);
    const PAUSE_COUNT: usize = 40;
    let server = TestServer::start(&["--client-timeout", "3"]);
    let long_run = server.send_text(&format_run_request("sleep(4000) return 'finished'"));
    let mut slow_reader =
        server.send_text(&format_run_request(&format!("return ('a'):rep({LARGE_RESPONSE_BYTES}) .. 'end'")));
    let request = format_run_request(&format!("return 'uploaded'{}", " ".repeat(PAUSE_COUNT)));
    let (request_start, request_end) = request.split_at(request.len() - PAUSE_COUNT);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut slow_writer = server.send_text(request_start);
            for byte in request_end.bytes() {
                thread::sleep(PAUSE);
                slow_writer.write_all(&[byte]).unwrap();
            }
            assert!(read_until_closed(slow_writer).contains("\"value\":\"uploaded\""));
        });
        for _ in 0..PAUSE_COUNT {
            slow_reader.read_exact(&mut vec![0; 64 << 10]).unwrap();
            thread::sleep(PAUSE);
        }
        assert!(read_until_closed(slow_reader).contains("aend\""));
    });
    assert!(read_until_closed(long_run).contains("\"value\":\"finished\""));
}
