//! The flags of a project's own compiler that clang does not have.

use super::ProjectSource;
use crate::resolve::Context;
use crate::resolve::flags::takes_next_argument;
use offload_toolchain::Tool;
use std::collections::BTreeSet;
use std::process::Command;

/// How the flags start that any compiler has, or that clang can be told to overlook.
const USUAL: [&str; 7] = ["-I", "-D", "-U", "-W", "-O", "-std=", "--sysroot="];

/// Takes them out of the sources' flags, and returns a warning if there were any.
pub(super) fn remove(sources: &mut [ProjectSource], context: &Context) -> Option<String> {
    let mut doubtful = BTreeSet::new();
    for source in &*sources {
        let mut flags = source.flags.iter();
        while let Some(flag) = flags.next() {
            if takes_next_argument(flag) {
                flags.next();
            } else if !USUAL.iter().any(|start| flag.starts_with(start)) && **flag != *"-g" {
                doubtful.insert(flag.to_string());
            }
        }
    }
    let unknown = unknown_to_clang(doubtful, context);
    for source in sources {
        source.flags.retain(|flag| !unknown.contains(&**flag));
    }
    (!unknown.is_empty()).then(|| {
        format!(
            "clang does not have these flags of the project's, so they are left out: {}\nhelp: if the code needs one, give clang's own for it to `flag`",
            Vec::from_iter(unknown).join(" ")
        )
    })
}

fn unknown_to_clang(mut flags: BTreeSet<String>, context: &Context) -> BTreeSet<String> {
    if flags.is_empty() {
        return flags;
    }
    let mut clang = Command::new(context.llvm.tool(Tool::Clang));
    clang.args(context.llvm.target_flags()).args(&flags);
    let output = clang
        .args(["-###", "-fopenmp", "-c", "-xc++", "/dev/null"])
        .output();
    let said = output.map_or(Vec::new(), |output| output.stderr);
    let said = String::from_utf8_lossy(&said);
    let complaints = [
        "unknown argument",
        "unsupported",
        "not supported",
        "invalid value",
    ];
    let is_complaint =
        |line: &&str| line.starts_with("clang") && complaints.iter().any(|it| line.contains(it));
    // Clang may go on to suggest another flag.
    let lines = Vec::from_iter(
        said.lines()
            .filter(is_complaint)
            .filter_map(|it| it.split(';').next()),
    );
    flags.retain(|flag| {
        let parts = flag
            .split_once('=')
            .map(|(name, value)| format!("'{value}' to option '{name}="));
        let quoted = [Some(format!("'{flag}'")), parts];
        // Intel's flags for a processor look like `-x LANGUAGE`.
        flag.starts_with("-x")
            || lines
                .iter()
                .any(|line| quoted.iter().flatten().any(|it| line.contains(it)))
    });
    flags
}
