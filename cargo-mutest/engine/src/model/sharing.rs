//! Tracks what the jobs of a run share. Two jobs can only change each other's results through
//! something that both use.
//!
//! The supervisor names each [`Resource`] before a job uses it. A resource that only one job ever
//! uses, such as a file with a random name in `/tmp`, is not shared. Nor is what belongs to the
//! job's worker. Reads of files are not seen, so a job that uses something shared may sway every
//! job beside it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

/// Every program may make files in these folders, so no test can depend on what they hold.
const PUBLIC_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// Something outside its own processes that a job uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// A file or a folder that the job creates, changes, locks or removes.
    File(PathBuf),
    /// A port that the job binds, unless it lets the system choose one.
    Port(u16),
    /// The port of a server that is not the job's own.
    TcpServer(u16),
    UnixServer(PathBuf),
    /// The job may use anything, as when it is not supervised.
    Unknown,
}

/// What a job or a test shares with others, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    Nothing,
    /// Only the server on which its worker has a database of its own.
    DatabaseServer,
    /// Anything else. This is assumed of a job that was not observed.
    #[default]
    Something,
}

/// What only the jobs of one worker use.
#[derive(Clone, Debug, Default)]
pub struct WorkerData {
    /// The paths at and below which mutest keeps the worker's files, such as its `TMPDIR`.
    pub scratch: Vec<PathBuf>,
    /// The paths that the settings give to this worker alone.
    pub paths: Vec<PathBuf>,
    /// Whether the settings give the worker a database of its own on a server.
    pub has_database: bool,
}

/// What one job has used, and whether others may have changed its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub sharing: Sharing,
    /// Whether the job, or one that ran beside it, has used something shared.
    pub is_swayed: bool,
    /// Whether the job has used anything but its worker's scratch files.
    pub has_left_scratch: bool,
}

/// The resources that the jobs of a run have used so far.
#[derive(Default)]
pub struct Ledger {
    /// The first user of each resource, by the resource's hash. Tests may make millions of files.
    first_users: HashMap<u64, User>,
    hasher: RandomState,
    /// The servers that jobs have connected to, apart from those that the jobs started.
    servers: HashSet<Resource>,
    /// The running jobs, by their workers.
    running: HashMap<usize, RunningJob>,
    begun_jobs: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum User {
    Job(u64),
    Worker(usize),
}

struct RunningJob {
    number: u64,
    data: WorkerData,
    usage: Usage,
}

impl Default for Usage {
    /// The usage of a job of which nothing is known.
    fn default() -> Usage {
        Usage {
            sharing: Sharing::Something,
            is_swayed: true,
            has_left_scratch: true,
        }
    }
}

impl Ledger {
    /// Notes that a worker begins a job outside the sandbox.
    pub fn begin(&mut self, worker: usize, data: WorkerData) {
        let mut others = self.running.values();
        let usage = Usage {
            sharing: Sharing::Nothing,
            is_swayed: others.any(|other| other.usage.sharing == Sharing::Something),
            has_left_scratch: false,
        };
        self.begun_jobs += 1;
        let job = RunningJob {
            number: self.begun_jobs,
            data,
            usage,
        };
        self.running.insert(worker, job);
    }

    /// Notes that a worker's job is about to use a resource.
    pub fn note(&mut self, worker: usize, resource: &Resource) {
        let Some(mut job) = self.running.remove(&worker) else {
            return;
        };
        if !job.data.is_scratch(resource) {
            job.usage.has_left_scratch = true;
            let sharing = self.sharing_of(worker, &job, resource);
            job.usage.sharing = job.usage.sharing.max(sharing);
        }
        let is_shared = job.usage.sharing == Sharing::Something;
        self.running.insert(worker, job);
        if is_shared {
            for job in self.running.values_mut() {
                job.usage.is_swayed = true;
            }
        }
    }

    /// Notes that a worker's job has ended, and returns what it has used.
    pub fn end(&mut self, worker: usize) -> Usage {
        let job = self.running.remove(&worker);
        job.map(|job| job.usage).unwrap_or_default()
    }

    fn sharing_of(&mut self, worker: usize, job: &RunningJob, resource: &Resource) -> Sharing {
        if job.data.is_in_settings(resource) {
            return Sharing::Nothing;
        }
        match resource {
            Resource::Unknown => Sharing::Something,
            // Tests may choose their ports by the worker's number, and no use of a port is unseen.
            Resource::Port(_) => self.claim(resource, User::Worker(worker)),
            Resource::File(path) => {
                let user = User::Job(job.number);
                let of_file = self.claim(resource, user);
                // A test may list the folder in which it has made a file, whatever the file's name.
                match path.parent().filter(|folder| !is_public(folder)) {
                    Some(folder) => of_file.max(self.claim(&Resource::File(folder.into()), user)),
                    None => of_file,
                }
            }
            Resource::TcpServer(_) | Resource::UnixServer(_) => {
                self.servers.insert(resource.clone());
                // Among several servers, there is no telling which has the worker's database.
                if job.data.has_database && self.servers.len() == 1 {
                    Sharing::DatabaseServer
                } else {
                    Sharing::Something
                }
            }
        }
    }

    /// Gives a resource to its first user. Any other user shares it.
    fn claim(&mut self, resource: &Resource, user: User) -> Sharing {
        let hash = self.hasher.hash_one(resource);
        if *self.first_users.entry(hash).or_insert(user) == user {
            Sharing::Nothing
        } else {
            Sharing::Something
        }
    }
}

fn is_public(folder: &Path) -> bool {
    PUBLIC_FOLDERS.map(Path::new).contains(&folder)
}

impl WorkerData {
    fn is_scratch(&self, resource: &Resource) -> bool {
        let (Resource::File(path) | Resource::UnixServer(path)) = resource else {
            return false;
        };
        self.scratch.iter().any(|own| path.starts_with(own))
    }

    /// Paths are compared as text, since SQLite keeps `shop.db-wal` beside `shop.db`.
    fn is_in_settings(&self, resource: &Resource) -> bool {
        let (Resource::File(path) | Resource::UnixServer(path)) = resource else {
            return false;
        };
        let text = path.as_os_str().as_encoded_bytes();
        let mut own_paths = self.paths.iter();
        own_paths.any(|own| text.starts_with(own.as_os_str().as_encoded_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str) -> Resource {
        Resource::File(path.into())
    }

    fn data(worker: usize) -> WorkerData {
        WorkerData {
            scratch: vec![format!("/tmp-{worker}").into()],
            paths: vec![format!("/shop-{worker}.db").into()],
            has_database: true,
        }
    }

    /// Runs one job by itself, which uses one resource.
    fn run(ledger: &mut Ledger, worker: usize, resource: &Resource) -> Usage {
        ledger.begin(worker, data(worker));
        ledger.note(worker, resource);
        ledger.end(worker)
    }

    #[test]
    fn a_file_is_shared_once_a_second_job_writes_it_unless_it_is_the_workers_own() {
        for (path, second_time, has_left_scratch) in [
            ("/tmp-0/a", Sharing::Nothing, false),
            ("/shop-0.db-wal", Sharing::Nothing, true),
            ("/tmp-1/a", Sharing::Something, true),
            ("/fixed", Sharing::Something, true),
        ] {
            let mut ledger = Ledger::default();
            assert_eq!(run(&mut ledger, 0, &file(path)).sharing, Sharing::Nothing);
            let usage = run(&mut ledger, 0, &file(path));
            assert_eq!(usage.sharing, second_time, "{path}");
            assert_eq!(usage.has_left_scratch, has_left_scratch, "{path}");
        }
    }

    #[test]
    fn files_with_different_names_share_their_folder_unless_it_is_public() {
        for (folder, second_time) in [("/tmp", Sharing::Nothing), ("/spool", Sharing::Something)] {
            let mut ledger = Ledger::default();
            let mut write = |name| run(&mut ledger, 0, &file(&format!("{folder}/{name}"))).sharing;
            assert_eq!([write("a"), write("b")], [Sharing::Nothing, second_time]);
        }
    }

    #[test]
    fn a_port_is_shared_once_a_second_worker_binds_it() {
        let mut ledger = Ledger::default();
        let mut bind = |worker| run(&mut ledger, worker, &Resource::Port(8000)).sharing;
        assert_eq!([bind(0), bind(0)], [Sharing::Nothing; 2]);
        assert_eq!(bind(1), Sharing::Something);
    }

    #[test]
    fn only_a_lone_server_can_be_that_of_the_workers_databases() {
        let mut ledger = Ledger::default();
        ledger.begin(0, WorkerData::default());
        ledger.note(0, &Resource::TcpServer(5432));
        assert_eq!(ledger.end(0).sharing, Sharing::Something);

        let mut connect = |port| run(&mut ledger, 0, &Resource::TcpServer(port)).sharing;
        assert_eq!(connect(5432), Sharing::DatabaseServer);
        assert_eq!([connect(6379), connect(5432)], [Sharing::Something; 2]);
    }

    #[test]
    fn a_job_that_shares_sways_those_that_run_until_it_has_ended() {
        let mut ledger = Ledger::default();
        for worker in 0..3 {
            ledger.begin(worker, data(worker));
        }
        ledger.note(1, &file("/fixed"));
        assert!(!ledger.end(0).is_swayed);
        ledger.note(2, &file("/fixed"));
        assert!(ledger.end(1).is_swayed);
        assert!(run(&mut ledger, 0, &file("/tmp-0/a")).is_swayed);
        assert!(ledger.end(2).is_swayed);
        assert!(!run(&mut ledger, 0, &file("/tmp-0/a")).is_swayed);
    }
}
