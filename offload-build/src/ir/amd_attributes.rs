//! What the optimiser has noted of AMD's kernels, which a later pass can make untrue.

use super::{lines_starting, replace_lines, syntax};

/// Without these notes a function gets each of the hardware's inputs, such as its thread's number,
/// and so does any function that a pass has made it call.
pub(crate) fn forget_unused_inputs(ir: String) -> String {
    let starts = lines_starting(&ir, "attributes #").into_iter();
    let without = |line: &str, _| {
        let kept = line
            .split(' ')
            .filter(|word| !word.starts_with("\"amdgpu-no-"));
        Some(Vec::from_iter(kept).join(" "))
    };
    replace_lines(&ir, starts.map(|line| syntax::offset(line, &ir)), without).unwrap_or(ir)
}
