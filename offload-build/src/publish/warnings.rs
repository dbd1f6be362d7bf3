//! Shows what the tools have said, without what would bury it.

use crate::resolve::Library;
use offload_toolchain::cargo;

/// How the optimiser reports a `simd` directive or a loop pragma that it has not followed.
const UNFOLLOWED: &str = "the optimizer was unable to perform the requested transformation";

pub(crate) fn show(library: &Library<'_>, messages: &[String]) {
    let (loops, others): (Vec<_>, Vec<_>) = messages.iter().partition(|it| it.contains(UNFOLLOWED));
    others.into_iter().for_each(|message| cargo::warn(message));
    // These come from tools that never see the compiler's flags.
    let mut flags = library.all_flags().flat_map(|flags| &flags.args);
    let is_silenced = flags.any(|flag| ["-w", "-Wno-pass-failed"].contains(&&**flag));
    if let Some(first) = loops.first().filter(|_| !is_silenced) {
        let more = match loops.len() - 1 {
            0 => String::new(),
            count => format!("\n  {count} more of this kind are not shown"),
        };
        cargo::warn(&format!(
            "{first}{more}\nhelp: clang says this of `distribute parallel for simd` even when it has vectorised the loop; `warnings(false)` or the flag -Wno-pass-failed silences it"
        ));
    }
}
