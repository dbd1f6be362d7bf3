//! Where in the source an instruction is, by the module's debug information.

use super::syntax::operands;
use crate::ir::{contains, lines_starting, names, unescape};
use std::collections::HashMap;

/// What is in the path of a header that the user has not written.
const LIBRARY_FOLDERS: [&str; 5] = [
    "/usr/include/",
    "/include/c++/",
    "/lib/clang/",
    "/rustc/",
    "/rustlib/",
];

pub(crate) struct Lines<'a> {
    /// Each node of metadata, by its number.
    nodes: HashMap<&'a str, &'a str>,
    pub(crate) is_rust: bool,
    pub(crate) is_cxx: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Place {
    pub(crate) file: String,
    /// It is 0 if there is no debug information.
    pub(crate) line: u32,
    pub(crate) function: String,
    pub(crate) is_in_library: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn read(ir: &'a str) -> Self {
        let nodes = lines_starting(ir, "!").into_iter();
        Self {
            nodes: HashMap::from_iter(nodes.filter_map(|line| line.split_once(" = "))),
            is_rust: contains(ir, "language: DW_LANG_Rust"),
            is_cxx: contains(ir, "language: DW_LANG_C_plus_plus"),
        }
    }

    fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let fields = operands(self.nodes.get(node)?.split_once('(')?.1);
        (fields.iter()).find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
    }

    fn text(&self, node: &str, name: &str) -> Option<String> {
        let bytes = unescape(self.field(node, name)?.trim_matches('"'));
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The place of an instruction, or of a `define`. In inlined code it is the user's own line.
    pub(crate) fn place(&self, line: &str) -> Place {
        let node = line
            .rsplit_once("!dbg ")
            .and_then(|it| it.1.split([',', ' ']).next());
        let nodes = std::iter::successors(node, |node| self.field(node, "inlinedAt"));
        let places = Vec::from_iter(nodes.map(|node| self.place_of(node)));
        let own = places.iter().find(|place| !place.is_in_library);
        own.or(places.last()).cloned().unwrap_or_default()
    }

    fn place_of(&self, node: &str) -> Place {
        let scopes = || std::iter::successors(Some(node), |node| self.field(node, "scope"));
        let file = scopes().find_map(|scope| self.field(scope, "file"));
        let [name, folder] =
            ["filename", "directory"].map(|it| file.and_then(|file| self.text(file, it)));
        let (name, folder) = (name.unwrap_or_default(), folder.unwrap_or_default());
        let path = format!("{folder}/{name}");
        let is_function = |node: &&str| {
            self.nodes
                .get(node)
                .is_some_and(|it| it.contains("!DISubprogram("))
        };
        let function = scopes().find(is_function);
        let function =
            function.and_then(|it| self.text(it, "name").or(self.text(it, "linkageName")));
        // Clang names a file from its package, as constructs do, and rustc from its crate.
        let name = if self.is_rust && !folder.is_empty() && !name.starts_with('/') {
            &path
        } else {
            &name
        };
        Place {
            file: name.trim_start_matches("./").to_owned(),
            line: (self.field(node, "line").and_then(|line| line.parse().ok())).unwrap_or(0),
            function: source_name(&function.unwrap_or_default()),
            is_in_library: is_in_library(&path),
        }
    }
}

pub(crate) fn is_in_library(path: &str) -> bool {
    LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
}

/// The function of the source that a symbol is, or whose region it is.
pub(crate) fn source_name(symbol: &str) -> String {
    let symbol = names::region_of(symbol).map_or(symbol, |(function, _)| function);
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return symbol.to_owned();
    };
    // It starts with its scopes and its name, each after its length.
    let is_nested = mangled.trim_start_matches(['Z', 'L']).starts_with('N');
    let (mut rest, mut parts) = (mangled.trim_start_matches(['Z', 'N', 'K', 'L']), Vec::new());
    while parts.is_empty() || is_nested {
        let (length, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let Some((part, after)) = length
            .parse()
            .ok()
            .and_then(|it| after.split_at_checked(it))
        else {
            break;
        };
        parts.push(part);
        rest = after.trim_start_matches('L');
    }
    parts.retain(|part| !part.starts_with("_GLOBAL__N"));
    if parts.is_empty() {
        symbol.to_owned()
    } else {
        parts.join("::")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_function_of_a_region() {
        for (function, name) in [
            ("step_l2", "step_l2"),
            ("_ZL4step4Grid", "step"),
            ("_ZN12_GLOBAL__N_14Grid4peakEv", "Grid::peak"),
        ] {
            let region = format!("__omp_offloading_1a_2b_{function}_l7.omp_outlined");
            assert_eq!(super::source_name(&region), name);
        }
    }
}
