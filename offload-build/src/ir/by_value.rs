//! Keeps LLVM from miscompiling a struct that is passed by value on NVIDIA's GPUs.
//!
//! From LLVM 21 on, `openmp-opt` takes such a parameter for local memory. The inliner then drops the
//! copy, and the GPU reads the caller's global memory as local. So these functions are inlined before
//! that pass, or never.

use super::{lines_starting, symbols};

/// Marks them `alwaysinline`. Returns the new text and their names.
pub(crate) fn mark(ir: &str) -> (String, Vec<String>) {
    let groups = lines_starting(ir, "attributes #")
        .into_iter()
        .filter(|line| line.contains(" noinline"));
    let never = Vec::from_iter(groups.filter_map(|line| line.split(' ').nth(1)));
    let (mut marked, mut copied, mut names) = (String::new(), 0, Vec::new());
    let mut functions = symbols::all(ir);
    functions.retain(|it| it.is_function && it.is_defined && it.line.contains(" byval("));
    functions.sort_by_key(|function| function.line.as_ptr());
    for function in functions {
        let Some(at) = function.line.rfind(" #") else {
            continue;
        };
        if !never
            .iter()
            .any(|group| function.line[at + 1..].split(' ').next() == Some(group))
        {
            let at = function.line.as_ptr().addr() - ir.as_ptr().addr() + at;
            marked.extend([&ir[copied..at], " alwaysinline"]);
            copied = at;
            names.push(function.name.into_owned());
        }
    }
    (marked + &ir[copied..], names)
}

#[cfg(test)]
mod tests {
    #[test]
    fn marks_what_takes_a_struct_and_may_be_inlined() {
        let ir = "define void @a(ptr byval(%s) %0) #0 !dbg !1 {\n}\ndefine void @b(ptr byval(%s) %0) #1 {\n}\n\
                  define void @c(ptr %0) #0 {\n}\nattributes #0 = { nounwind }\nattributes #1 = { noinline }\n";
        let marked = ir.replace("#0 !dbg", "alwaysinline #0 !dbg");
        assert_eq!(super::mark(ir), (marked, vec!["a".to_owned()]));
    }
}
