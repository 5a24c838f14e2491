//! Reads the project's files, and indexes their tests, types and functions.

mod file;
mod index;
pub mod json;
pub mod schema;
pub mod syntax;
pub mod table;
pub mod types;
mod usual_values;

#[cfg(test)]
pub use file::sample_file;
pub use file::{File, NestedItem, Target};
pub use index::{Function, Index, STD_PRELUDE};
pub use table::Table;

use file::FileInfo;
use mutest_engine::model::text::without_mark;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::source::modules::{self, Module, Role, Use};
use std::path::Path;

/// The files of the selected packages that some test target compiles. A file that does not parse
/// is left out.
pub fn read_files(project: &Project) -> Vec<File> {
    let packages: Vec<_> = project.selected.iter().collect();
    modules::walk(project, &packages)
        .into_iter()
        .filter_map(|(path, module)| read_file(project, &path, module))
        .collect()
}

/// The tables that the project's files of SQL create.
pub fn read_tables(project: &Project) -> Vec<schema::SqlTable> {
    let paths = project.sql_files();
    let texts = paths.filter_map(|path| files::read(&project.root.join(path)).ok());
    texts
        .flat_map(|sql| schema::tables_in(without_mark(&sql)))
        .collect()
}

fn read_file(project: &Project, path: &Path, module: Module<'_>) -> Option<File> {
    // Of several targets that compile the file, the library is preferred.
    let usage = module
        .uses
        .iter()
        .filter(|usage| usage.role != Role::Build)
        .min_by_key(|usage| !usage.target.is_lib())?;
    let info = FileInfo {
        path: project.relative(path)?,
        target: test_target(project, usage)?,
        module: usage.module.clone(),
        is_test_code: usage.role == Role::LeftOut,
    };
    File::parse(module.text, info)
}

/// The target that compiles a file in this way. An example or a benchmark gives `None`.
fn test_target(project: &Project, usage: &Use<'_>) -> Option<Target> {
    let target = usage.target;
    let flag = if target.is_test() {
        format!("--test={}", target.name)
    } else if target.is_bin() {
        format!("--bin={}", target.name)
    } else if target.is_example() || target.is_bench() {
        return None;
    } else {
        "--lib".to_owned()
    };
    Some(Target {
        package: usage.package.name.to_string(),
        flag,
        root: project.relative(target.src_path.as_std_path())?,
        edition: target.edition.as_str().to_owned(),
    })
}
