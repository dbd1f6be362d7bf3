//! Cuts the functions that a kernel reaches out of IR, PTX or assembly.

use crate::kernel::KernelName;
use std::collections::{BTreeSet, HashMap};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c))
        .filter(|word| !word.is_empty())
}

/// The name of the function that this line starts to define or declare.
fn opened_by(line: &str) -> Option<&str> {
    if line.starts_with("define ") {
        return words(line.split_once('@')?.1).next();
    }
    if line.starts_with('.') && words(line).any(|word| matches!(word, ".entry" | ".func")) {
        return words(line).last();
    }
    let rest = line.trim_start().strip_prefix(".type")?;
    rest.contains("@function").then(|| words(rest).next())?
}

/// Each function's name and text.
fn split(code: &str) -> Vec<(&str, &str)> {
    let (mut functions, mut open, mut position) = (Vec::new(), None, 0);
    for line in code.split_inclusive('\n') {
        let end = position + line.len();
        match (open, line.trim_end()) {
            (None, _) => open = opened_by(line).map(|name| (name, position)),
            // That was a PTX prototype.
            (Some(_), ";" | ".noreturn;") => open = None,
            (Some((name, start)), last) if last == "}" || last.starts_with(".Lfunc_end") => {
                functions.push((name, &code[start..end]));
                open = None;
            }
            _ => {}
        }
        position = end;
    }
    functions
}

/// The kernels and every function that they name, directly or not, in the code's order.
pub(super) fn reached_from(kernels: &[KernelName], code: &str) -> String {
    let functions = split(code);
    let places: HashMap<_, _> = functions
        .iter()
        .enumerate()
        .map(|(place, (name, _))| (*name, place))
        .collect();
    let mut pending = Vec::from_iter(kernels.iter().map(|kernel| kernel.symbol.as_str()));
    let mut reached = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if let Some(&place) = places.get(name).filter(|place| reached.insert(**place)) {
            pending.extend(words(functions[place].1));
        }
    }
    Vec::from_iter(reached.into_iter().map(|place| functions[place].1)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_a_kernel_and_its_callees_in_each_language() {
        let kernel = KernelName::parse("__omp_offloading_1_2_f_l3").unwrap();
        for (prototype, function) in [
            (
                "declare void @callee()\n",
                "define void @NAME(ptr %0) {\n  call void @CALLS()\n}\n",
            ),
            (
                ".func  (.param .b32 r) other\n()\n;\n",
                ".func  (.param .b32 r) NAME(\n)\n{\n\t{\n\tcall CALLS;\n\t}\n}\n",
            ),
            (
                "\t.type\tdata,@object\n",
                "\t.type\tNAME,@function\nNAME:\n\tcallq\tCALLS@PLT\n.Lfunc_end0:\n",
            ),
        ] {
            let define =
                |name: &str, calls: &str| function.replace("NAME", name).replace("CALLS", calls);
            let [callee, other, own] = [
                define("callee", "callee"),
                define("other", "callee"),
                define(&kernel.symbol, "callee"),
            ];
            let code = [prototype, &callee, &other, &own].concat();
            assert_eq!(
                reached_from(std::slice::from_ref(&kernel), &code),
                format!("{callee}\n{own}")
            );
        }
    }
}
