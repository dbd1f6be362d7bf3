//! LLVM's intrinsics for math that a GPU has no instruction for. Clang writes them for
//! `__builtin_sin` and its like, which the C++ library's headers use.

use super::contains;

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
