//! The programs in `mistakes/` and `correct/`. Each function there is run in a process of its own.

use offload_tests::{LLVMS, Outcome, Project, root, run};
use std::fs;

const LIBRARY: &str = "[package.metadata.offload.libs.k]\nfiles = [\"k/*.c*\"]";
const FOLDER: &str = "tests/tests/sanitizer";
const KINDS: [&str; 7] = [
    "unmapped",
    "out-of-bounds",
    "uninitialised",
    "unwritten",
    "stale",
    "lost write",
    "race",
];

struct Case {
    function: String,
    /// Such as `race at race.c:7`.
    finding: Option<String>,
}

/// The functions of the sources in a folder. The nth mark in a file belongs to its nth function.
fn cases(folder: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(root().join(FOLDER).join(folder))
        .unwrap()
        .flatten()
    {
        let Ok(text) = fs::read_to_string(entry.path()) else {
            continue;
        };
        let mut marks = (1..).zip(text.lines()).filter_map(|(number, line)| {
            let kind = line
                .rsplit_once("// ")
                .filter(|it| KINDS.contains(&it.1))?
                .1;
            Some(format!(
                "{kind} at k/{}:{number}",
                entry.file_name().display()
            ))
        });
        for line in text
            .lines()
            .map(|line| line.trim_start_matches("extern \"C\" "))
        {
            let head = line
                .strip_prefix("int ")
                .and_then(|rest| rest.split_once('('));
            if let Some((name, "void) {" | ") {")) = head {
                let (function, finding) = (name.to_owned(), marks.next());
                cases.push(Case { function, finding });
            }
        }
        assert_eq!(marks.next(), None);
    }
    assert!(!cases.is_empty());
    cases
}

/// A program that calls the function that its argument names, and prints what came of it.
fn project(folder: &str, cases: &[Case]) -> Project {
    let project = Project::new(&format!("sanitizer-{}", folder.replace('/', "-")));
    let arm = |case: &Case| format!("{0:?} => k::sys::{0},\n", case.function);
    let arms = String::from_iter(cases.iter().map(arm));
    let main = format!(
        r#"mod k {{ offload_runtime::include_kernels!("k"); }}
        fn main() {{
            let case = match &*std::env::args().nth(1).unwrap() {{ {arms} _ => unreachable!() }};
            let mut value = -1;
            let result = offload_runtime::Device::cpu().unwrap().run(|| value = unsafe {{ case() }});
            println!("{{value}} {{:?}}", result.map_err(|error| error.kind()));
        }}"#
    );
    project
        .manifest(LIBRARY)
        .build_script("offload_build::from_manifest();")
        .copy(format!("{FOLDER}/{folder}"), "k")
        .write("src/main.rs", main);
    project.sanitized()
}

fn is_as_expected(case: &Case, outcome: &Outcome) -> bool {
    let reports = Vec::from_iter(
        outcome
            .stderr
            .lines()
            .filter(|line| line.starts_with("offload: ")),
    );
    let Some(finding) = &case.finding else {
        return outcome.stdout == "0 Ok(())\n" && outcome.stderr.is_empty();
    };
    let (severity, printed) = match finding.starts_with("lost write") {
        true => ("warning", "0 Ok(())\n"),
        false => ("error", "0 Err(Finding)\n"),
    };
    let start = format!("offload: {severity}: {finding}: ");
    matches!(reports[..], [only] if only.starts_with(&start))
        && outcome.stderr.contains("\nhelp: ")
        && outcome.stdout == printed
}

/// With each LLVM, unoptimised with debug information, and optimised without.
fn check(folder: &str) {
    let (cases, mut wrong) = (cases(folder), Vec::new());
    let project = project(folder, &cases);
    for (llvm, project, flags) in [
        ("19", project.llvm(LLVMS[0]), "-g"),
        ("19", project.llvm(LLVMS[0]), "-O2 -g0"),
        ("22", project.llvm(LLVMS[1]), "-O2 -g0"),
        ("22, without OMPT", project.portable(), "-g"),
    ] {
        let list = Vec::from_iter(flags.split(' '));
        project.manifest(&format!("{LIBRARY}\nflags = {list:?}"));
        project.build().ok();
        for case in &cases {
            let outcome = run(project
                .program()
                .arg(&case.function)
                .env("OMP_NUM_THREADS", "1"));
            if !is_as_expected(case, &outcome) {
                let Case { function, finding } = case;
                let Outcome {
                    status,
                    stdout,
                    stderr,
                    ..
                } = outcome;
                wrong.push(format!("LLVM {llvm} {flags}: {function}: expected {finding:?}\n{status} {stdout}{stderr}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_mistake_is_reported_once_at_its_line() {
    assert!(cases("mistakes").iter().all(|case| case.finding.is_some()));
    check("mistakes");
}

#[test]
fn correct_programs_get_no_report() {
    check("correct");
}

#[test]
fn unified_shared_memory_is_no_mistake_and_still_has_races() {
    check("correct/shared-memory");
    check("mistakes/shared-memory");
}

#[test]
fn advice_fits_the_mistake() {
    let folder = "advice";
    let (cases, mut reports) = (cases(folder), String::new());
    let project = project(folder, &cases);
    for case in &cases {
        reports += &project.run(&[&case.function]).stderr;
    }
    insta::with_settings!({ filters => vec![("0x[0-9a-f]+", "ADDRESS"), (r"at /usr\S+", "at HEADER")] }, {
        insta::assert_snapshot!(reports);
    });
}
