//! Shows what the tools have said, without what would bury it.

use crate::resolve::Library;
use offload_toolchain::cargo;

/// How the optimiser reports a `simd` directive or a loop pragma that it has not followed.
const UNFOLLOWED: &str = "the optimizer was unable to perform the requested transformation";

pub(crate) fn show(library: &Library<'_>, messages: &[String]) {
    if library.settings.warnings != Some(false) {
        library.warnings.iter().for_each(|it| cargo::warn(it));
    }
    let flags = || library.all_flags().flat_map(|flags| &flags.args);
    let wants_remarks = flags().any(|flag| flag.starts_with("-Rpass"));
    let is_of_loop = |message: &&String| {
        message.contains(UNFOLLOWED) || !wants_remarks && message.contains(": loop not vectorized")
    };
    let (loops, others): (Vec<_>, Vec<_>) = messages.iter().partition(is_of_loop);
    others.into_iter().for_each(|message| cargo::warn(message));
    // These come from tools that never see the compiler's flags.
    let is_silenced = flags().any(|flag| ["-w", "-Wno-pass-failed"].contains(&&**flag));
    let first = loops.iter().find(|it| !it.contains("<unknown>"));
    if let Some(first) = first.or(loops.first()).filter(|_| !is_silenced) {
        let more = match loops.len() - 1 {
            0 => String::new(),
            count => format!("\n  and {count} more of this kind"),
        };
        cargo::warn(&format!(
            "{first}{more}\nhelp: clang says this of `distribute parallel for simd` even when it has vectorised the loop; `warnings(false)` or the flag -Wno-pass-failed silences it"
        ));
    }
}
