//! The libraries in `tests/cases`.

use crate::{Project, root};
use std::fs;

/// Their names, sorted.
pub fn cases() -> Vec<String> {
    let entries = fs::read_dir(root().join("tests/cases")).unwrap().flatten();
    let mut names: Vec<_> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    assert!(names.len() >= 8);
    names
}

impl Project {
    /// A program that runs the case that its argument names.
    pub fn of_cases(name: &str) -> Self {
        let project = Self::new(name);
        let (mut tables, mut modules, mut arms) = (String::new(), String::new(), String::new());
        for (index, case) in cases().iter().enumerate() {
            tables += &format!(
                "[package.metadata.offload.libs.{case}]\nfiles = [\"cases/{case}/**/*.c*\"]\n"
            );
            modules +=
                &format!("mod case{index} {{ offload_runtime::include_kernels!({case:?}); }}\n");
            arms += &format!("{case:?} => case{index}::sys::run_case,\n");
        }
        let main = r#"
        let device = offload_runtime::Device::best()?;
        assert_eq!(device.run(|| unsafe { case() })?, 0);
        println!("right on {device}");
        Ok(())"#;
        let choose = format!(
            "let case = match &*std::env::args().nth(1).unwrap() {{ {arms} _ => unreachable!() }};"
        );
        project
            .manifest(&tables)
            .copy("tests/cases", "cases")
            .build_script("offload_build::from_manifest();");
        project.write(
            "src/main.rs",
            format!("{modules} fn main() -> offload_runtime::Result<()> {{ {choose} {main} }}"),
        );
        project
    }
}
