//! The source has the shape that docs/design.md gives it.

use crate::support::repository;
use std::fs;

#[test]
fn each_folder_imports_only_those_above_it_in_the_design() {
    let design = fs::read_to_string(repository().join("docs/design.md")).unwrap();
    let table = design.split("| Folder |").nth(1).unwrap().split("\n\n").next().unwrap();
    let first_cells = table.lines().skip(2).map(|row| row.split('|').nth(1).unwrap());
    let order: Vec<&str> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let source = repository().join("cargo-mutest/src");
    for (place, folder) in order.iter().enumerate() {
        let files = walkdir::WalkDir::new(source.join(folder)).into_iter().map(Result::unwrap);
        for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "rs")) {
            let text = fs::read_to_string(file.path()).unwrap();
            for path in text.lines().filter_map(|line| line.strip_prefix("use crate::")) {
                let parts = path.strip_prefix('{').map_or(vec![path], |list| list.split(", ").collect());
                for used in parts.iter().filter_map(|part| part.split([':', ';', '}', ' ']).next()) {
                    assert!(order[..=place].contains(&used), "{} imports `{used}`", file.path().display());
                }
            }
        }
    }
}

#[test]
fn a_checkout_needs_no_link_and_each_package_has_the_licences() {
    for package in ["cargo-mutest", "mutest-macros", "mutest-protocol", "mutest-runtime"] {
        let folder = repository().join(package);
        assert!(walkdir::WalkDir::new(&folder).into_iter().all(|entry| !entry.unwrap().path_is_symlink()));
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            assert_eq!(fs::read(folder.join(licence)).unwrap(), fs::read(repository().join(licence)).unwrap());
        }
    }
}
