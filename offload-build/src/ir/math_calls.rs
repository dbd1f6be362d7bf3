//! LLVM's intrinsics for math that a GPU has no instruction for. Clang writes them for
//! `__builtin_sin` and its like, which the C++ library's headers use.

use super::syntax::operands;
use super::{contains, places, replace_lines};

const FUNCTIONS: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "pow", "powi",
    "exp", "exp2", "exp10", "log", "log2", "log10",
];

/// Makes each a call of C's function, but for those in `native`. `None` is no change.
pub(crate) fn to_functions(ir: &str, native: &[&str]) -> Option<String> {
    let mut changed = None;
    for function in FUNCTIONS {
        for (ty, ending) in [("f64", ""), ("f32", "f")] {
            let exponent = if function == "powi" { ".i32" } else { "" };
            let intrinsic = format!("@llvm.{function}.{ty}{exponent}(");
            if contains(ir, &intrinsic) && !native.contains(&&*format!("{function}{ending}")) {
                let call = format!("@offload_{function}{ending}(");
                changed = Some(changed.as_deref().unwrap_or(ir).replace(&intrinsic, &call));
            }
        }
    }
    changed
}

/// Makes each `frem`, which is Rust's `%`, a call of `fmod`. A GPU's own is wrong for a large quotient.
pub(crate) fn for_remainders(mut ir: String) -> String {
    for (ty, name) in [("double", "fmod"), ("float", "fmodf")] {
        let instruction = format!(" = frem {ty} ");
        let call = |rest: &str, _| {
            let [left, right, ..] = operands(&rest[instruction.len()..])[..] else {
                return None;
            };
            Some(format!(" = call {ty} @{name}({ty} {left}, {ty} {right})"))
        };
        if let Some(changed) = replace_lines(&ir, places(&ir, &instruction), call) {
            let is_known = contains(&ir, &format!(" @{name}("));
            let declaration = format!("\ndeclare {ty} @{name}({ty}, {ty}) nounwind\n");
            ir = changed + if is_known { "" } else { &declaration };
        }
    }
    ir
}
