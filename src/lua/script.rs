//! Lua source, and where it came from.

use std::path::{Path, PathBuf};

use crate::base::{Error, Result};

const UNSEEN: &str = "(built in)";

/// A script to run.
#[derive(Debug, Clone)]
pub struct Script {
    name: String,
    source: Vec<u8>,
    path: Option<PathBuf>,
}

impl Script {
    /// Reads a file. `require` and the default cache folder are then looked for beside it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
        Ok(Self { path: Some(path.to_owned()), ..Self::new(path.display().to_string(), source) })
    }

    /// Source that errors will call `name`. Its folder is the working folder.
    pub fn new(name: impl Into<String>, source: impl AsRef<[u8]>) -> Self {
        let source = source.as_ref();
        let source = encoding_rs::Encoding::for_bom(source)
            .map_or_else(|| source.to_vec(), |(encoding, _)| encoding.decode(source).0.into_owned().into_bytes());
        Self { name: name.into(), source, path: None }
    }

    /// A program's own source, at whose lines no error or step points. `folder` is as a file's would be.
    pub fn unseen(source: &str, folder: &Path) -> Self {
        Self { path: Some(folder.join("-")), ..Self::new(UNSEEN, source) }
    }

    /// What Lua calls it. A name with `@` is a user's.
    pub(super) fn chunk_name(&self) -> String {
        if self.name == UNSEEN { "=moonhand".into() } else { format!("@{}", self.name) }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder that it is in.
    pub fn folder(&self) -> &Path {
        self.path().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// The file that it was read from, if it was.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Its code, as text.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.code())
    }

    /// One line, counting from 1.
    pub fn line(&self, number: usize) -> Option<String> {
        String::from_utf8_lossy(&self.source).lines().nth(number.checked_sub(1)?).map(str::to_owned)
    }

    /// `#rows` alone is an expression, as a console is often given.
    fn has_shebang_line(&self) -> bool {
        self.source.starts_with(b"#!") || self.source.contains(&b'\n')
    }

    /// The source less its `#!` line, whose line break stays so that the numbering does.
    pub(super) fn code(&self) -> &[u8] {
        let shebang = if self.source.starts_with(b"#") && self.has_shebang_line() {
            self.source.split(|&byte| byte == b'\n').next()
        } else {
            None
        };
        &self.source[shebang.map_or(0, <[u8]>::len)..]
    }
}
