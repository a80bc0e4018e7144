//! What a sandbox has been granted, as the checks that each layer makes.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::{Error, ErrorKind, Result};

/// What may be done. The default allows everything.
#[derive(Debug, Clone, Default)]
pub struct Permit(Option<Arc<Grants>>);

#[derive(Debug)]
pub(crate) struct Grants {
    /// With no link in them.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub cdp: bool,
    pub clipboard: bool,
    pub tabs: usize,
    pub memory: usize,
}

/// The error for something that a sandbox may not do.
pub(crate) fn denied(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Permission, format!("the sandbox may not {what}"))
}

/// The same, for something that this flag would grant.
pub(crate) fn ungranted(what: impl std::fmt::Display, flag: &str) -> Error {
    denied(what).with_hint(format!("whoever runs it can grant that, with {flag}"))
}

/// The error for something that has passed one of a sandbox's limits.
pub(crate) fn over_limit(what: &str, bytes: usize, flag: &str) -> Error {
    let size = if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") };
    Error::new(ErrorKind::Limit, format!("{what} the sandbox's limit of {size}")).with_hint(format!("{flag} raises it"))
}

impl Permit {
    pub(crate) fn new(grants: Grants) -> Self {
        Self(Some(Arc::new(grants)))
    }

    pub(crate) fn is_sandbox(&self) -> bool {
        self.0.is_some()
    }

    /// Whether both are of one sandbox.
    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        self.0.as_ref().zip(other.0.as_ref()).is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }

    fn require(
        &self,
        what: impl std::fmt::Display,
        flag: &str,
        is_granted: impl FnOnce(&Grants) -> bool,
    ) -> Result<()> {
        if self.0.as_deref().is_none_or(is_granted) { Ok(()) } else { Err(ungranted(what, flag)) }
    }

    /// For what no grant allows.
    pub(crate) fn outside_sandbox(&self, what: impl std::fmt::Display) -> Result<()> {
        if self.is_sandbox() { Err(denied(what)) } else { Ok(()) }
    }

    pub(crate) fn read<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        let is_granted = |it: &Grants| is_inside(path, &it.readable) || is_inside(path, &it.writable);
        self.require(
            format_args!("read {}", path.display()),
            "--allow-read PATH, or --allow-write DIR to write there too",
            is_granted,
        )
        .map(|()| path)
    }

    /// As [`Self::read`], for a file that is taken into memory whole.
    pub(crate) fn load<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        self.read(path)?;
        let size = self.0.as_ref().and_then(|_| path.metadata().ok()).map_or(0, |it| it.len());
        self.hold(&format!("{} is larger than", path.display()), size.try_into().unwrap_or(usize::MAX)).map(|()| path)
    }

    pub(crate) fn write<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        self.require(format_args!("write {}", path.display()), "--allow-write DIR", |it| is_inside(path, &it.writable))
            .map(|()| path)
    }

    /// As [`Self::write`], for a move, a copy or a removal, which acts on a link itself and spares the granted folder.
    pub(crate) fn unlink<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        let is_granted = |it: &Grants| {
            path.file_name().is_some() && path.parent().is_some_and(|folder| is_inside(folder, &it.writable))
        };
        self.require(format_args!("change {}", path.display()), "--allow-write DIR", is_granted).map(|()| path)
    }

    pub(crate) fn may_download(&self) -> bool {
        self.0.as_ref().is_none_or(|it| !it.writable.is_empty())
    }

    /// A `file:` page could frame any other file, so no grant opens one.
    pub(crate) fn open(&self, url: &Url) -> Result<()> {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let is_harmless = match url.scheme() {
            "about" => url.path() == "blank",
            "blob" => Url::parse(url.path()).is_ok_and(|it| is_web(&it)),
            scheme => scheme == "data" || is_web(url),
        };
        if is_harmless { Ok(()) } else { self.outside_sandbox(format_args!("open {}: addresses", url.scheme())) }
    }

    pub(crate) fn cdp(&self, what: &str) -> Result<()> {
        self.require(what, "--allow-cdp", |it| it.cdp)
    }

    pub(crate) fn clipboard(&self) -> Result<()> {
        self.require("use the clipboard", "--allow-clipboard", |it| it.clipboard)
    }

    /// For what a page may ask of the browser.
    pub(crate) fn page_permission(&self, name: &str) -> Result<()> {
        match name {
            "geolocation" | "notifications" => Ok(()),
            "clipboard-read" | "clipboard-write" => self.clipboard(),
            _ => self.outside_sandbox(format_args!("grant pages the permission {name}")),
        }
    }

    /// Fails if `open` of them leave no room for one more tab, or context.
    pub(crate) fn one_more(&self, what: &str, open: impl FnOnce() -> usize) -> Result<()> {
        match self.0.as_ref().filter(|it| open() >= it.tabs) {
            Some(it) => Err(Error::new(ErrorKind::Limit, format!("the sandbox may have {} {what} open", it.tabs))
                .with_hint("close one first; --max-tabs raises the limit")),
            None => Ok(()),
        }
    }

    /// The most bytes that any one thing may take.
    pub(crate) fn memory(&self) -> usize {
        self.0.as_ref().map_or(usize::MAX, |it| it.memory)
    }

    pub(crate) fn hold(&self, what: &str, bytes: usize) -> Result<()> {
        if bytes > self.memory() { Err(over_limit(what, self.memory(), "--max-memory")) } else { Ok(()) }
    }
}

fn is_inside(path: &Path, folders: &[PathBuf]) -> bool {
    !folders.is_empty() && real_path(path).is_some_and(|real| folders.iter().any(|folder| real.starts_with(folder)))
}

/// Where a path leads, though its end is not there yet. A link that leads nowhere gives nothing.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let whole = std::env::current_dir().ok()?.join(path);
    let existing = whole.ancestors().find(|it| it.components().as_path().symlink_metadata().is_ok())?;
    let rest = whole.strip_prefix(existing).ok()?;
    rest.components()
        .all(|part| matches!(part, Component::Normal(_)))
        .then_some(existing.canonicalize().ok()?.join(rest))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn a_write_that_is_allowed_stays_in_its_folder(path in r"((\.\.|\.|new|sub|out|nowhere|granted|granted2)/){0,4}(file|out|nowhere)") {
            let root = tempfile::tempdir().unwrap();
            let at = |name: &str| root.path().canonicalize().unwrap().join("a/b/c/d").join(name);
            ["granted/sub", "granted2"].iter().for_each(|it| std::fs::create_dir_all(at(it)).unwrap());
            symlink(at("granted2"), at("granted/out")).unwrap();
            symlink(at("missing"), at("granted/nowhere")).unwrap();
            let grants = Grants { readable: vec![], writable: vec![at("granted")], cdp: false, clipboard: false, tabs: 1, memory: 1 };
            let target = at("granted").join(&path);
            let is_allowed = Permit::new(grants).write(&target).is_ok();
            if is_allowed && crate::base::folders::append(&target, b"x").is_ok() {
                prop_assert!(target.canonicalize().unwrap().starts_with(at("granted")));
            }
            prop_assert!(is_allowed || ["..", "out", "nowhere"].iter().any(|it| path.contains(it)));
        }
    }
}
