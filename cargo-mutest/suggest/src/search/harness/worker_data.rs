//! Tells the worker's own database from everything else outside the copy.

use mutest_engine::cargo::workers::{FIRST_WORKER, Workers};
use mutest_engine::model::sharing::Resource;
use mutest_engine::project::Project;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const POSTGRESQL_PORT: u16 = 5432;
/// The schemes of URLs that name a database on a server, and the port that each has by default.
const SERVERS: [(&str, u16); 6] = [
    ("postgres", POSTGRESQL_PORT),
    ("postgresql", POSTGRESQL_PORT),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("mongodb", 27017),
    ("redis", 6379),
];

/// What the settings give to the worker alone.
#[derive(Default)]
pub struct WorkerData {
    paths: Vec<PathBuf>,
    /// The ports of the servers that have its databases.
    ports: BTreeSet<u16>,
}

impl WorkerData {
    /// There is none unless the settings call it disposable.
    pub fn of(project: &Project, workers: &Workers) -> WorkerData {
        if !project.settings.has_disposable_data() {
            return WorkerData::default();
        }
        let variables = workers.variables(FIRST_WORKER);
        let port_variable = variables
            .get("PGPORT")
            .cloned()
            .or(std::env::var("PGPORT").ok());
        let postgresql_port = port_variable.and_then(|port| port.parse().ok());
        let urls = variables.values().filter(|_| workers.have_databases());
        WorkerData {
            paths: workers.own_paths(FIRST_WORKER),
            ports: urls
                .filter_map(|url| port_in(url, postgresql_port))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.ports.is_empty()
    }

    pub fn includes(&self, resource: &Resource) -> bool {
        match resource {
            Resource::File(path) => self.includes_path(path),
            Resource::TcpServer(port) => self.ports.contains(port),
            Resource::UnixServer(path) => {
                let mut sockets = self.ports.iter().map(|port| format!(".s.PGSQL.{port}"));
                self.includes_path(path) || sockets.any(|name| path.ends_with(name))
            }
            Resource::Port(_) | Resource::Unknown => false,
        }
    }

    /// SQLite keeps files such as `shop.db-wal` beside `shop.db`.
    fn includes_path(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        self.paths
            .iter()
            .any(|own| path.starts_with(own) || text.starts_with(&format!("{}-", own.display())))
    }
}

/// The port of the server that a database's URL names.
fn port_in(url: &str, postgresql_port: Option<u16>) -> Option<u16> {
    let (scheme, rest) = url.split_once("://")?;
    let (_, usual_port) = SERVERS.into_iter().find(|(name, _)| *name == scheme)?;
    let authority = rest.split(['/', '?']).next()?;
    let host = authority.rsplit('@').next()?;
    let written = host
        .rsplit_once(':')
        .and_then(|(_, port)| port.parse().ok());
    let of_variable = postgresql_port.filter(|_| usual_port == POSTGRESQL_PORT);
    Some(written.or(of_variable).unwrap_or(usual_port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_url_of_a_database_gives_a_port() {
        assert_eq!(port_in("postgres:///shop_0", None), Some(5432));
        assert_eq!(port_in("postgres:///shop_0", Some(6000)), Some(6000));
        assert_eq!(
            port_in("mysql://user:1@db:3307/shop_0", Some(6000)),
            Some(3307)
        );
        assert_eq!(port_in("https://example.invalid/0", None), None);
    }

    #[test]
    fn the_data_includes_its_journal_and_its_server_and_nothing_beside_them() {
        let data = WorkerData {
            paths: vec!["/data/shop-1".into()],
            ports: BTreeSet::from([5432]),
        };
        let file = |path: &str| data.includes(&Resource::File(path.into()));
        let socket = |path: &str| data.includes(&Resource::UnixServer(path.into()));

        assert!(file("/data/shop-1") && file("/data/shop-1-wal") && file("/data/shop-1/row"));
        assert!(!file("/data/shop-10") && !file("/data"));
        assert!(socket("/run/.s.PGSQL.5432") && !socket("/run/other.sock"));
        assert!(data.includes(&Resource::TcpServer(5432)));
        assert!(!data.includes(&Resource::TcpServer(443)));
    }
}
