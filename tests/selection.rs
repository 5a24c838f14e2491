//! A file has the same mutants whichever other files are chosen.
//!
//! The macro makes a file's mutants from its text and from the declarations that it is given, so
//! this compares those, and needs no build.

use crate::support::Project;
use mutest_engine::project::options::Options;
use mutest_engine::source;

const MEMBERS: [&str; 4] = ["base", "rules", "api", "other"];

/// Each member declares the same names in its own way, and uses its own variant of a foreign enum.
fn workspace() -> Project {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        format!("[workspace]\nmembers = {MEMBERS:?}\nresolver = \"2\"\n"),
    );
    for member in MEMBERS {
        let dependency = match member {
            "rules" => "base.path = \"../base\"",
            "api" => "rules.path = \"../rules\"",
            _ => "",
        };
        let manifest = format!(
            "[package]\nname = \"{member}\"\nedition = \"2021\"\n[dependencies]\n{dependency}\n"
        );
        let code = format!(
            "#[path = \"../../shared.rs\"] mod shared;
            pub enum Tier {{ Of{member} }}
            pub const LIMIT: u8 = 1;
            pub fn in_{member}(_: Tier) -> Money {{ limit(LIMIT, Money::Of{member}) }}\n"
        );
        project.write(&format!("{member}/Cargo.toml"), manifest);
        project.write(&format!("{member}/src/lib.rs"), code);
    }
    project.write(
        "shared.rs",
        "pub fn in_shared() -> Money { limit(LIMIT) }\n",
    );
    project.git("init -q");
    project.git("add -A");
    project.git("commit -qm first");
    project.replace("rules/src/lib.rs", "(_: Tier)", "(_tier: Tier)");
    project.replace("shared.rs", "limit(", "other_limit(");
    project
}

/// Flags that choose a random part of the workspace.
fn random_selection(everything: &Options, random: &mut fastrand::Rng) -> Options {
    let mut some_members = |name: fn(&str) -> String| -> Vec<String> {
        MEMBERS
            .into_iter()
            .filter(|_| random.bool())
            .map(name)
            .collect()
    };
    let mut options = everything.clone();
    options.choice.file = some_members(|member| format!("{member}/src/lib.rs"));
    options.choice.file.push("shared.rs".to_owned());
    options.cargo.package = some_members(str::to_owned);
    if random.bool() {
        options.choice.function = vec!["in_shared".to_owned()];
    }
    if random.usize(..4) == 0 {
        options.choice.since = Some("HEAD".to_owned());
    }
    options
}

#[test]
fn a_file_sees_the_same_declarations_whatever_else_is_chosen() {
    let workspace = workspace();
    let mut everything = Options::default();
    everything.cargo.manifest_path = Some(workspace.root.join("Cargo.toml"));
    everything.choice.file = vec!["**/*.rs".to_owned()];
    let project = mutest_engine::project::Project::load(&everything).unwrap();
    let whole = source::choose(&project).unwrap().files;

    let enums = &whole["api/src/lib.rs"].declarations.enums;
    let money = enums.iter().find(|found| found.name == "Money").unwrap();
    let variants = Vec::from_iter(money.variants.iter().map(|variant| &variant.name));
    assert_eq!(variants, ["Ofapi", "Ofbase", "Ofrules"]);

    let mut random = fastrand::Rng::with_seed(18);
    let mut compared = 0;
    for turn in 0..60 {
        let options = random_selection(&everything, &mut random);
        let chosen = source::choose(&project.with(&options).unwrap()).unwrap();
        for (path, source) in chosen.files {
            assert_eq!(
                source.declarations, whole[&path].declarations,
                "{path}, turn {turn}"
            );
            compared += 1;
        }
    }
    assert!(compared > 60, "only {compared} files were chosen");
}
