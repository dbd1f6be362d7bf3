//! Gives a GPU's reductions a line.
//!
//! Clang 21 calls the runtime's reductions with none. Once the user's combiner is inlined through such
//! a call, its lines belong to the wrong function, and LLVM's verifier ends the build.

use crate::ir;

const CALL: &str = " = call i32 @__kmpc_nvptx_";
const LOCATION: &str = ", !dbg !";

/// Each such call takes the last line that its function has before it.
pub(crate) fn fill(text: String) -> String {
    let located = ir::replace_lines(&text, ir::places(&text, CALL), |call, start| {
        let before = &text[text[..start].rfind("\ndefine ")?..start];
        let (_, last) = before.rsplit_once(LOCATION)?;
        let number = last.split([',', '\n']).next()?;
        (!call.contains(LOCATION)).then(|| format!("{call}{LOCATION}{number}"))
    });
    located.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_call_without_a_line_gets_one_and_from_its_own_function() {
        let ir = |added: &str| {
            let call = "  %1 = call i32 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr @0)";
            format!(
                "\ndefine void @a() !dbg !1 {{\n  store i8 0, ptr @x, !dbg !2, !tbaa !9\n{call}{added}\n\
                 {call}, !dbg !3\n}}\ndefine void @b() {{\n{call}\n}}\n"
            )
        };
        assert_eq!(super::fill(ir("")), ir(", !dbg !2"));
    }
}
