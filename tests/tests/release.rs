//! What a user gets: the README's project, outside this checkout, with packaged crates or a git URL.

use cargo_metadata::{MetadataCommand, Package};
use offload_tests::{Block, LLVMS, Project, root, run};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

fn published() -> Vec<Package> {
    let metadata = MetadataCommand::new().current_dir(root()).no_deps().exec();
    let mut packages = metadata.unwrap().packages;
    packages.retain(|package| package.publish.is_none());
    assert!(
        packages
            .iter()
            .any(|package| package.name == "offload-build")
    );
    packages
}

#[test]
fn each_crate_has_its_metadata_and_the_rust_version_that_ci_runs() {
    let workflow = fs::read_to_string(root().join(".github/workflows/ci.yml")).unwrap();
    for package in published() {
        let name = &package.name;
        assert!(
            name.starts_with("offload-"),
            "{name} needs `publish = false`"
        );
        assert!(
            package.description.is_some() && package.license.is_some(),
            "{name}"
        );
        assert!(
            !package.categories.is_empty() && !package.keywords.is_empty(),
            "{name}"
        );
        let rust = package.rust_version.expect("a minimum Rust version");
        let container = format!("image: rust:{}.{}-", rust.major, rust.minor);
        assert!(
            workflow.contains(&container),
            "CI does not run {name} on Rust {rust}"
        );
    }
}

/// Both sources share a target folder, so that other people's crates are compiled once.
#[test]
fn the_readme_project_runs_from_packages_and_from_git() {
    let dir = tempfile::tempdir().unwrap();
    let user = User::new(dir.path());

    let patches = String::from_iter(
        user.package_and_unpack()
            .iter()
            .map(|(name, path)| format!("{name} = {{ path = {path:?} }}\n")),
    );
    user.run_readme("from-packages", |manifest| {
        format!("{manifest}[patch.crates-io]\n{patches}")
    });
    user.run_published_kernel(&patches);

    let url = format!("file://{}", user.commit_working_tree().display());
    user.run_readme("from-git", |manifest| {
        let line = |line: &str| match line.split_once(" = ") {
            Some((name, version)) if name.starts_with("offload-") => {
                format!("{name} = {{ git = {url:?}, version = {version} }}\n")
            }
            _ => format!("{line}\n"),
        };
        manifest.lines().map(line).collect()
    });
}

/// Someone whose files are all in one folder.
struct User<'a> {
    dir: &'a Path,
}

impl<'a> User<'a> {
    /// Their Cargo home borrows the real one's downloads, and keeps git checkouts out of it.
    fn new(dir: &'a Path) -> Self {
        let default = || std::env::home_dir().unwrap().join(".cargo");
        let real = std::env::var_os("CARGO_HOME").map_or_else(default, PathBuf::from);
        fs::create_dir(dir.join("cargo")).unwrap();
        for name in ["registry", "config.toml", "config"] {
            if real.join(name).exists() {
                symlink(real.join(name), dir.join("cargo").join(name)).unwrap();
            }
        }
        Self { dir }
    }

    fn cargo(&self, folder: &Path) -> Command {
        let mut cargo = Project::command(env!("CARGO"));
        cargo
            .current_dir(folder)
            .env("CARGO_HOME", self.dir.join("cargo"))
            .env("CARGO_TARGET_DIR", self.dir.join("target"))
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            // Offline, Cargo refuses even a `file` URL.
            .env("CARGO_NET_OFFLINE", "false");
        cargo
    }

    /// Each crate's name, and the folder that its package was unpacked to.
    fn package_and_unpack(&self) -> Vec<(String, PathBuf)> {
        let packages = published();
        let mut cargo = self.cargo(root());
        cargo.args([
            "package",
            "--offline",
            "--allow-dirty",
            "--no-verify",
            "--exclude-lockfile",
        ]);
        run(cargo.args(
            packages
                .iter()
                .map(|package| format!("--package={}", package.name)),
        ))
        .ok();

        let unpack = |package: &Package| {
            let folder = self.unpack(&format!("{}-{}", package.name, package.version));
            assert!(
                folder.join("README.md").is_file(),
                "{} has no README",
                package.name
            );
            for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
                let [packaged, own] = [&folder, root()].map(|dir| fs::read(dir.join(licence)).ok());
                assert!(
                    own.is_some() && packaged == own,
                    "{} lacks {licence}",
                    package.name
                );
            }
            (package.name.to_string(), folder)
        };
        packages.iter().map(unpack).collect()
    }

    /// Packages a library that has a Rust kernel, and calls that from another package.
    fn run_published_kernel(&self, patches: &str) {
        let package = |name: &str, rest: &str| {
            format!(
                "[package]\nname = {name:?}\nversion = \"1.0.0\"\nedition = \"2024\"\n[dependencies]\noffload-runtime = \"0.1\"\n{rest}"
            )
        };
        let library = package(
            "sums",
            "offload-kernel = \"0.1\"\n[build-dependencies]\noffload-build = \"0.1\"",
        );
        let program = package(
            "sums-user",
            &format!("sums = {{ path = \"../sums-1.0.0\" }}\n[patch.crates-io]\n{patches}"),
        );
        for (path, text) in [
            ("sums/Cargo.toml", &*library),
            (
                "sums/build.rs",
                r#"fn main() { offload_build::Build::new().file("src/k.rs").compile("sums") }"#,
            ),
            (
                "sums/src/lib.rs",
                r#"offload_runtime::include_kernels!("sums");"#,
            ),
            (
                "sums/src/k.rs",
                "#[offload_kernel::kernel(reduce = sum)] fn total(#[each] x: i32) -> i32 { x }",
            ),
            ("user/Cargo.toml", &program),
            (
                "user/src/main.rs",
                r#"fn main() { print!("{:?}", sums::total(&offload_runtime::Device::cpu().unwrap(), &[3, 4])) }"#,
            ),
        ] {
            fs::create_dir_all(self.dir.join(path).parent().unwrap()).unwrap();
            fs::write(self.dir.join(path), text).unwrap();
        }
        let mut cargo = self.cargo(&self.dir.join("sums"));
        run(cargo.args(["package", "--offline", "--no-verify", "--exclude-lockfile"])).ok();
        self.unpack("sums-1.0.0");

        // The build finds the user's lock file and patches above its target folder.
        let folder = self.dir.join("user");
        symlink(self.dir.join("target"), folder.join("target")).unwrap();
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        let mut cargo = self.cargo(&folder);
        cargo.arg("run").env_remove("CARGO_TARGET_DIR");
        assert_eq!(
            run(cargo.env("OFFLOAD_LLVM", LLVMS[0].to_string()))
                .ok()
                .stdout,
            "Ok(7)"
        );
    }

    fn unpack(&self, stem: &str) -> PathBuf {
        let archive = format!("target/package/{stem}.crate");
        run(Command::new("tar")
            .current_dir(self.dir)
            .args(["-xzf", &archive]))
        .ok();
        self.dir.join(stem)
    }

    /// A new repository that holds the working tree as it is, committed or not.
    fn commit_working_tree(&self) -> PathBuf {
        let repository = self.dir.join("offload.git");
        let steps: [&[&str]; 3] = [
            &["init"],
            &["add", "--all"],
            &["commit", "--message=Snapshot"],
        ];
        for step in steps {
            let mut git = Command::new("git");
            // Inside a git hook, inherited variables would name the checkout's own index.
            git.env_clear()
                .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            git.current_dir(root())
                .env("GIT_DIR", &repository)
                .env("GIT_WORK_TREE", root());
            run(git
                .args([
                    "-c",
                    "user.name=test",
                    "-c",
                    "user.email=test@example.invalid",
                ])
                .args(step))
            .ok();
        }
        repository
    }

    /// Runs the README's files in a new package. `with_source` says where the crates come from.
    fn run_readme(&self, name: &str, with_source: impl Fn(&str) -> String) {
        let folder = self.dir.join(name);
        let readme = fs::read_to_string(root().join("README.md")).unwrap();
        for block in Block::all_in(&readme) {
            let Some(path) = block.path() else { continue };
            let contents = match path {
                "Cargo.toml" => format!(
                    "[package]\nname = {name:?}\nedition = \"2024\"\n{}",
                    with_source(&block.code)
                ),
                _ => block.code.clone(),
            };
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::write(folder.join(path), contents).unwrap();
        }
        // The workspace's versions are downloaded already.
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();

        let mut cargo = self.cargo(&folder);
        cargo.arg("run").env("OFFLOAD_LLVM", LLVMS[0].to_string());
        let outcome = run(cargo.env("LIBOMPTARGET_INFO", "16")).ok();
        let outcome = outcome.says(&["Compiling offload-build", "Launching kernel"]);
        assert!(outcome.stdout.starts_with("7 on "), "{outcome}");
        let checkout = format!("{}/", root().display());
        assert!(!outcome.stderr.contains(&checkout), "{outcome}");
    }
}
