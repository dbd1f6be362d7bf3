//! Compiles the examples of the README and the manual. docs/contributing.md gives the convention.

use offload_tests::{Block, Project, root, run};
use std::fs;
use std::path::{Path, PathBuf};

/// What a fragment of Rust may use without declaring it.
const PRELUDE: &str = "#![allow(unused)]\nuse {offload_build::*, offload_runtime::Device};\n\
    mod kernels { offload_runtime::include_kernels!(\"manual\"); }\n";
const VARIABLES: &str = "mut build: Build, device: Device, n: usize, a: Vec<f32>, b: Vec<f32>, mut c: Vec<f32>, \
    mut x: Vec<f32>, mut y: Vec<f32>, samples: Vec<f32>, weights: Vec<f32>, mut grid: Vec<f32>";
const RESULT: &str = "Result<(), Box<dyn std::error::Error>>";

struct Page {
    /// Its path in the repository.
    name: String,
    blocks: Vec<Block>,
}

impl Page {
    fn new(path: &Path, markdown: &str) -> Self {
        let name = path.strip_prefix(root()).unwrap().display().to_string();
        let blocks = Block::all_in(markdown);
        Self { name, blocks }
    }

    fn file(&self, path: &str) -> Option<&str> {
        let block = self.blocks.iter().find(|block| block.path() == Some(path));
        block.map(|block| block.code.as_str())
    }

    fn has_project(&self) -> bool {
        self.file("src/main.rs").is_some()
    }

    /// A name for files and packages.
    fn slug(&self) -> String {
        self.name.to_lowercase().replace(['/', '.', '-'], "_")
    }
}

fn files_under(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

fn manual() -> Vec<Page> {
    let mut paths = files_under(&root().join("docs"), "md");
    paths.extend(
        ["", "offload-build", "offload-runtime"].map(|dir| root().join(dir).join("README.md")),
    );
    let page = |path: &PathBuf| Page::new(path, &fs::read_to_string(path).unwrap());
    paths.iter().map(page).collect()
}

/// The doctests that rustdoc must ignore, since they need a build script.
fn ignored_doctests() -> Vec<Page> {
    let sources = ["offload-build/src", "offload-runtime/src"]
        .map(|dir| files_under(&root().join(dir), "rs"));
    let page = |path: &PathBuf| {
        let source = fs::read_to_string(path).unwrap();
        let docs = source.lines().map(str::trim).map(|line| {
            line.strip_prefix("///")
                .or(line.strip_prefix("//!"))
                .unwrap_or_default()
        });
        let mut page = Page::new(path, &Vec::from_iter(docs).join("\n"));
        page.blocks.retain(|block| block.language == "ignore");
        page
    };
    sources.iter().flatten().map(page).collect()
}

#[test]
fn each_whole_project_runs() {
    let pages = Vec::from_iter(manual().into_iter().filter(Page::has_project));
    assert!(
        pages.len() >= 2,
        "the README and getting-started.md each have a project"
    );
    for page in pages {
        let project = Project::new(&format!("manual_{}", page.slug()));
        project.build_script("offload_build::from_manifest();");
        for block in &page.blocks {
            match block.path() {
                Some("Cargo.toml") => project.manifest(&additions(&block.code)),
                Some(path) => project.write(path, &block.code),
                None => continue,
            };
        }
        project.build().ok();
        run(project.program().env("LIBOMPTARGET_INFO", "16"))
            .ok()
            .says(&["Launching kernel"]);
    }
}

/// What a page's manifest has beyond the harness's, which ends in `[dependencies]`.
fn additions(manifest: &str) -> String {
    let (mut dependencies, mut tables, mut table) = (String::new(), String::new(), "");
    for line in manifest.split_inclusive('\n') {
        if line.starts_with('[') {
            table = line.trim();
        }
        match table {
            "[package]" | "[build-dependencies]" => {}
            "[dependencies]" if line.starts_with("offload-kernel") => {
                dependencies += &Project::dependency("offload-kernel")
            }
            "[dependencies]" if line.starts_with('[') || line.starts_with("offload-") => {}
            "[dependencies]" => dependencies += line,
            _ => tables += line,
        }
    }
    dependencies + &tables
}

#[test]
fn each_fragment_compiles() {
    let project = Project::new("manual_fragments");
    let library = "[package.metadata.offload.libs.manual]\nfiles = [\"kernels/*\"]";
    project
        .manifest(
            &(["offload-build", "offload-kernel"]
                .map(Project::dependency)
                .concat()
                + library),
        )
        .build_script("offload_build::from_manifest();")
        .copy("examples/vector-add/kernels", "kernels")
        .write("kernels/prelude.c", include_str!("prelude.c"));

    let (mut modules, mut sources) = (Vec::new(), 0);
    for page in manual().into_iter().chain(ignored_doctests()) {
        let is_fragment = |block: &&Block| !page.has_project() || block.path().is_none();
        let is_whole = |block: &&Block| {
            !["// ...", "/* ... */"]
                .iter()
                .any(|gap| block.code.contains(gap))
        };
        for block in page.blocks.iter().filter(is_fragment).filter(is_whole) {
            // An error then shows the page in its file name, and the page's own line number.
            let name = format!("{}_{}", page.slug(), block.line);
            let code = "\n".repeat(block.line - 1) + &block.code;
            match block.language.as_str() {
                language @ ("c" | "cpp") => {
                    project.write(
                        &format!("kernels/{name}.{language}"),
                        code.replacen('\n', "#include <offload.h>\n", 1),
                    );
                    sources += 1;
                }
                "rust" | "ignore" => {
                    let code = with_one_library(&code);
                    project.write(&format!("src/{name}.rs"), format!("use crate::*; fn fragment({VARIABLES}) -> {RESULT} {{ {{{code}}}; Ok(()) }}"));
                    modules.push(format!("mod {name};\n"));
                }
                other => assert!(
                    !other.starts_with("rust"),
                    "{}:{}: use plain `rust`",
                    page.name,
                    block.line
                ),
            }
        }
    }
    assert!(
        modules.len() >= 10 && sources >= 2,
        "the manual's blocks were not found"
    );
    project.write("src/lib.rs", PRELUDE.to_owned() + &modules.concat());
    run(&mut project.cargo("check")).ok();
}

/// All fragments of C are one library, whatever a page calls it.
fn with_one_library(code: &str) -> String {
    const CALL: &str = "include_kernels!(\"";
    let mut parts = code.split(CALL);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |code, part| {
        format!("{code}{CALL}manual\"{}", part.split_once('"').unwrap().1)
    })
}
