//! Finds the binaries that tests start although `cargo test` does not build them.
//!
//! Cargo builds a package's binaries only for that package's own integration tests. A test that
//! starts the binary of another package counts on an earlier `cargo build`, so our builds must
//! repeat that build.

use super::Project;
use super::options::CargoOptions;
use cargo_metadata::{Package, Target};

impl Project {
    /// The arguments of one `cargo build` for each such binary that the user has built and that
    /// the project's code names.
    pub fn sibling_builds(&self) -> Vec<Vec<String>> {
        let mut builds = Vec::new();
        for package in &self.metadata.packages {
            if !self.may_need_separate_build(package) {
                continue;
            }
            for binary in package.targets.iter().filter(|target| target.is_bin()) {
                if self.user_has_built(binary) && self.names().has(&binary.name) {
                    builds.push(self.arguments_to_build(package, binary));
                }
            }
        }
        builds
    }

    /// Whether `cargo test` leaves a package's binaries unbuilt, while it runs integration tests of
    /// another package that might start them.
    fn may_need_separate_build(&self, package: &Package) -> bool {
        let is_built_for_own_tests = self.is_selected(package) && has_integration_tests(package);
        let others_have_tests = self
            .selected
            .iter()
            .any(|other| other.id != package.id && has_integration_tests(other));
        others_have_tests && !is_built_for_own_tests
    }

    /// Whether the binary lies in the user's target directory, where a test would look for it.
    fn user_has_built(&self, binary: &Target) -> bool {
        let platform_folder = self.options.cargo.target.as_deref().unwrap_or_default();
        let profile_folder = match self.test_profile() {
            "dev" | "test" => "debug",
            profile => profile,
        };
        self.metadata
            .target_directory
            .join(platform_folder)
            .join(profile_folder)
            .join(&binary.name)
            .with_extension(std::env::consts::EXE_EXTENSION)
            .exists()
    }

    fn arguments_to_build(&self, package: &Package, binary: &Target) -> Vec<String> {
        let mut arguments = if self.is_selected(package) {
            self.options.cargo.packages()
        } else {
            // The user's features are those of the selected packages, so they are not passed on.
            let package_alone = CargoOptions {
                package: vec![package.name.to_string()],
                target: self.options.cargo.target.clone(),
                ..CargoOptions::default()
            };
            package_alone.packages()
        };
        arguments.push(format!("--bin={}", binary.name));
        arguments.push(format!("--profile={}", self.test_profile()));
        arguments
    }

    fn test_profile(&self) -> &str {
        self.options.cargo.profile().unwrap_or("test")
    }
}

fn has_integration_tests(package: &Package) -> bool {
    package.targets.iter().any(Target::is_test)
}
