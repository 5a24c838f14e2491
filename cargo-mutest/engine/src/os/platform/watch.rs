//! Notices changes in some folders, with inotify.

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub struct Watch {
    queue: OwnedFd,
    folders: HashMap<i32, PathBuf>,
    /// Nothing once there have been too many to tell.
    changes: Option<BTreeSet<PathBuf>>,
}

impl Watch {
    /// Nothing when the user's quota of watches is spent.
    pub fn new(mut folders: impl Iterator<Item = PathBuf>) -> Option<Watch> {
        let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
        let mut watch = Watch {
            queue,
            folders: HashMap::new(),
            changes: Some(BTreeSet::new()),
        };
        folders.all(|folder| watch.add(folder)).then_some(watch)
    }

    pub fn add(&mut self, folder: PathBuf) -> bool {
        let kinds = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE;
        inotify::add_watch(&self.queue, &folder, kinds)
            .map(|number| self.folders.insert(number, folder))
            .is_ok()
    }

    /// The paths at or below which something has changed, if they are known.
    pub fn changes(&mut self) -> Option<&BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = Reader::new(&self.queue, &mut buffer);
        while let Ok(event) = reader.next() {
            self.changes
                .take_if(|_| event.events().contains(ReadFlags::QUEUE_OVERFLOW));
            let name = event
                .file_name()
                .map(|name| OsStr::from_bytes(name.to_bytes()));
            let path = self
                .folders
                .get(&event.wd())
                .zip(name)
                .map(|(folder, name)| folder.join(name));
            self.changes
                .iter_mut()
                .for_each(|changes| changes.extend(path.clone()));
        }
        self.changes.as_ref()
    }

    pub fn forget(&mut self) {
        self.changes();
        self.changes = Some(BTreeSet::new());
    }
}
