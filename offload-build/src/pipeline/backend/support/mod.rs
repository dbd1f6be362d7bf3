//! Our own library for GPUs. It is compiled only for code that calls something in it.

use super::Device;
use crate::engine::{Invocation, Job, value};
use crate::ir::{contains, math_calls, symbols};
use offload_toolchain::{Result, Tool};
use std::collections::HashSet;
use std::sync::LazyLock;

const SOURCE: &str = concat!(
    include_str!("prelude.c"),
    include_str!("stopping.c"),
    include_str!("text.c"),
    include_str!("memory.c"),
    "#define REAL double\n#define F(name) name\n",
    include_str!("math.c"),
    "#undef REAL\n#undef F\n#define REAL float\n#define F(name) name##f\n",
    include_str!("math.c"),
    "#pragma omp end declare target\n",
);

/// The functions that it names, and only calls.
const CALLED: [&str; 4] = ["printf", "malloc", "free", "__assert_fail"];

value! {
    pub(super) struct Support {
        clang: Invocation,
        linker: Invocation,
        /// The math functions that the GPU has instructions for.
        native_math: Vec<&'static str>,
    }
}

impl Support {
    pub(super) fn new(
        device: &Device<'_>,
        driver_flags: Vec<String>,
        native_math: &[&'static str],
    ) -> Self {
        let library = device.library;
        Self {
            clang: (library.tool(Tool::Clang))
                .args(library.context.llvm.target_flags())
                .args(driver_flags)
                .args(["-fopenmp", "--offload-device-only", "-fPIC", "-O2", "-g0"])
                .args(["-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]),
            linker: library
                .tool(Tool::Link)
                .args(["-S", "--suppress-warnings", "--only-needed"])
                // Rust finds them by name.
                .args(device.late_rust().is_none().then_some("--internalize")),
            native_math: native_math.to_vec(),
        }
    }

    /// The module `ir` with what it needs of the library, or `None` if it needs nothing.
    pub(super) fn add_to(&self, job: &mut Job<'_>, ir: &str) -> Result<Option<String>> {
        let with_calls = math_calls::to_functions(ir, &self.native_math);
        if with_calls.is_none() && !symbols::declared(ir).any(|name| may_define(&name)) {
            return Ok(None);
        }
        let [source, support, code, linked] =
            ["support.c", "support.ll", "code.ll", "supported.ll"].map(|name| job.scratch(name));
        job.write(&source, SOURCE)?;
        job.run(&self.clang.clone().arg(source).writing(&support))?;
        // The user's flags decide these, and a link refuses two values of one.
        let text = job.read_text(&support)?;
        job.write(&support, text.replace("\n!llvm.module.flags", "\n;"))?;
        job.write(&code, with_calls.as_deref().unwrap_or(ir))?;
        job.run(&self.linker.clone().args([code, support]).writing(&linked))?;
        job.read_text(&linked).map(Some)
    }
}

/// A wrong yes only costs time.
fn may_define(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| SOURCE.split([' ', ',', '(', ')', '\n']).collect());
    let of_double = name.strip_suffix('f').filter(|it| it.len() > 1);
    let is_named = |name: &str| contains(SOURCE, name) && WORDS.contains(name);
    !CALLED.contains(&name) && (is_named(name) || of_double.is_some_and(is_named))
}

#[cfg(test)]
mod tests {
    #[test]
    fn usual_code_does_not_need_the_library() {
        let needs = |names: &[&str]| Vec::from_iter(names.iter().map(|it| super::may_define(it)));
        assert_eq!(needs(&["memcpy", "cexpf", "__muldc3", "abort"]), [true; 4]);
        let usual = ["printf", "vprintf", "__nv_sin", "omp_get_thread_num"];
        assert_eq!(needs(&usual), [false; 4]);
    }
}
