//! Tells NVIDIA's math library and the device runtime which GPU they are for.
//!
//! LLVM's pass, when it is named in a pipeline, answers 0. LLVM 22's runtime then reduces as on GPUs
//! whose warps run in step, and hangs on later ones.

use super::{lines_starting, places, replace_lines};

/// `None` stands for code that does not ask.
pub(crate) fn answer(ir: &str, compute_capability: u32) -> Option<String> {
    let questions = lines_starting(ir, "@")
        .into_iter()
        .filter(|line| line.contains(r#" c"__CUDA_ARCH\00""#));
    let questions = Vec::from_iter(questions.filter_map(|line| line.split(' ').next()));
    let starts = places(ir, "reflect(").filter_map(|place| Some(ir[..place].rfind('\n')? + 1));
    replace_lines(ir, starts, |line, _| {
        let (result, call) = line.split_once(" = ").filter(|_| line.starts_with("  %"))?;
        let asks = call
            .split([' ', ',', ')'])
            .any(|word| questions.contains(&word));
        asks.then(|| format!("{result} = add i32 0, {}", compute_capability * 10))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn answers_only_the_question_of_the_architecture() {
        let ir = r#"@.str = constant [11 x i8] c"__CUDA_FTZ\00"
@.str.1 = constant [12 x i8] c"__CUDA_ARCH\00"
  %1 = call i32 @__nvvm_reflect(ptr @.str) #6
  %2 = tail call i32 @llvm.nvvm.reflect(ptr nonnull @.str.1), !dbg !3
"#;
        let asked = ir.lines().last().unwrap();
        assert_eq!(
            super::answer(ir, 120).unwrap(),
            ir.replace(asked, "  %2 = add i32 0, 1200")
        );
    }
}
