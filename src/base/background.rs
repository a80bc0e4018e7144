//! A thread for what must go on while a script holds up its own, as it does in `os.execute` or `io.read`.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle};

use super::{Error, Result};

const NAME: &str = "moonhand-io";

static RUNTIME: LazyLock<std::io::Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().thread_name("moonhand-lookup").enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new().name(NAME.into()).spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
});

/// The thread's runtime, which starts at its first use.
pub fn runtime() -> Result<&'static Handle> {
    RUNTIME.as_ref().map_err(|cause| Error::usage(format!("cannot start a thread: {cause}")))
}

/// Whether this is that thread, which must not wait for its own tasks.
pub fn is_current_thread() -> bool {
    std::thread::current().name() == Some(NAME)
}

/// A loopback server on that thread. Dropping it closes its port and its connections.
pub struct Server {
    pub port: u16,
    task: tokio::task::AbortHandle,
}

impl Server {
    pub fn start<F>(serve: impl Fn(tokio::net::TcpStream) -> F + Send + 'static) -> Result<Self>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let _inside = runtime()?.enter();
        let listen = || {
            let listener = std::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?.port(), tokio::net::TcpListener::from_std(listener)?))
        };
        let (port, listener) =
            listen().map_err(|cause: std::io::Error| Error::usage(format!("cannot listen on loopback: {cause}")))?;
        let task = tokio::spawn(async move {
            let mut connections = tokio::task::JoinSet::new();
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let _ = stream.set_nodelay(true);
                        connections.spawn(serve(stream));
                    }
                    // Out of descriptors, most likely, until a connection ends.
                    Err(_) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { port, task: task.abort_handle() })
    }

    pub fn stop(&self) {
        self.task.abort();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
