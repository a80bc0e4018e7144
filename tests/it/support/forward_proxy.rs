//! Loopback proxies for the browser to go through, which pass connections on to loopback only.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// `ada:moon`.
const LOGIN: &str = "proxy-authorization: basic ywrhom1vb24=";

/// Answers a client's opening, and gives what it asked for and a connection there.
type Greet = fn(&mut TcpStream, &Mutex<Vec<String>>) -> Option<(String, TcpStream)>;

pub struct ForwardProxy {
    pub address: String,
    /// The first line of each request that it passed on, or the host and port of each SOCKS connection.
    pub passed: Arc<Mutex<Vec<String>>>,
    /// The first line of each request that came with a wrong login.
    pub refused: Arc<Mutex<Vec<String>>>,
}

impl ForwardProxy {
    /// An HTTP proxy that wants the login `ada:moon`.
    pub fn http() -> Self {
        Self::start(|client, refused| {
            let mut reader = BufReader::with_capacity(1, &*client);
            let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            if !head.iter().any(|line| line.to_lowercase() == LOGIN) {
                if head.iter().any(|line| line.to_lowercase().starts_with("proxy-authorization")) {
                    refused.lock().unwrap().push(head[0].clone());
                }
                let challenge = "407 Login\r\nProxy-Authenticate: Basic realm=\"proxy\"\r\nContent-Length: 0";
                write!(client, "HTTP/1.1 {challenge}\r\nConnection: close\r\n\r\n").ok()?;
                return None;
            }
            let [method, target, _] = head[0].split(' ').collect::<Vec<_>>()[..] else { return None };
            let (authority, path) = target.trim_start_matches("http://").split_once('/').unwrap_or((target, ""));
            let mut server = connect(authority)?;
            if method == "CONNECT" {
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
            } else {
                let kept = head[1..]
                    .iter()
                    .filter(|it| !["proxy-", "connection"].iter().any(|name| it.to_lowercase().starts_with(name)));
                let headers: String = kept.map(|line| format!("{line}\r\n")).collect();
                write!(server, "{method} /{path} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").ok()?;
            }
            Some((format!("{method} {target}"), server))
        })
    }

    pub fn socks() -> Self {
        Self::start(|client, _| {
            let take = |count: usize| {
                let mut bytes = vec![0; count];
                (&*client).read_exact(&mut bytes).ok().map(|()| bytes)
            };
            take(take(2)?[1].into())?;
            (&*client).write_all(&[5, 0]).ok()?;
            let host = match take(4)?[3] {
                3 => String::from_utf8(take(take(1)?[0].into())?).ok()?,
                _ => take(4)?.iter().map(u8::to_string).collect::<Vec<_>>().join("."),
            };
            let authority = format!("{host}:{}", u16::from_be_bytes(take(2)?.try_into().ok()?));
            let server = connect(&authority)?;
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).ok()?;
            Some((authority, server))
        })
    }

    #[track_caller]
    pub fn has_passed(&self, text: &str) -> bool {
        self.passed.lock().unwrap().iter().any(|line| line.contains(text))
    }

    fn start(greet: Greet) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            passed: Arc::default(),
            refused: Arc::default(),
        };
        let (passed, refused) = (proxy.passed.clone(), proxy.refused.clone());
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let (passed, refused) = (passed.clone(), refused.clone());
                thread::spawn(move || {
                    let (what, server) = greet(&mut client, &refused)?;
                    passed.lock().unwrap().push(what);
                    splice(&client, &server);
                    Some(())
                });
            }
        });
        proxy
    }
}

fn connect(authority: &str) -> Option<TcpStream> {
    let (host, port) = authority.rsplit_once(':')?;
    matches!(host, "127.0.0.1" | "localhost").then(|| TcpStream::connect(("127.0.0.1", port.parse().ok()?)).ok())?
}

fn splice(one: &TcpStream, other: &TcpStream) {
    thread::scope(|scope| {
        for (mut from, mut to) in [(one, other), (other, one)] {
            scope.spawn(move || {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Write);
            });
        }
    });
}
