//! Notices changes in a set of folders, with inotify.

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const EVENT_BUFFER_BYTES: usize = 8192;

/// Collects the paths that change directly in some folders. Each subfolder must be added itself.
pub struct Watch {
    queue: OwnedFd,
    /// Each folder, by its watch descriptor.
    folders: HashMap<i32, PathBuf>,
    /// The changed paths, or `None` once the kernel's queue has overflowed and lost some.
    changes: Option<BTreeSet<PathBuf>>,
}

impl Watch {
    /// Returns `None` if the user's quota of watches does not suffice.
    pub fn new(folders: impl Iterator<Item = PathBuf>) -> Option<Watch> {
        let mut watch = Watch {
            queue: inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?,
            folders: HashMap::new(),
            changes: Some(BTreeSet::new()),
        };
        for folder in folders {
            watch.add(folder).ok()?;
        }
        Some(watch)
    }

    pub fn add(&mut self, folder: PathBuf) -> io::Result<()> {
        let kinds = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE;
        let descriptor = inotify::add_watch(&self.queue, &folder, kinds)?;
        self.folders.insert(descriptor, folder);
        Ok(())
    }

    /// The paths at or below which something has changed, or `None` if anything may have.
    pub fn changes(&mut self) -> Option<&BTreeSet<PathBuf>> {
        self.read_events();
        self.changes.as_ref()
    }

    /// Forgets every change so far.
    pub fn forget(&mut self) {
        self.read_events();
        self.changes = Some(BTreeSet::new());
    }

    /// Empties the kernel's queue into `changes`.
    fn read_events(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); EVENT_BUFFER_BYTES];
        let mut reader = Reader::new(&self.queue, &mut buffer);
        while let Ok(event) = reader.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                self.changes = None;
            }
            if let Some(changes) = &mut self.changes
                && let Some(folder) = self.folders.get(&event.wd())
                && let Some(name) = event.file_name()
            {
                changes.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
            }
        }
    }
}
