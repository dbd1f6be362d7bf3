//! Repairs faults that no way of calling libomp and libomptarget avoids.
//!
//! Each repair replaces a few functions, for one of those two libraries alone.
//! No code is changed, only the addresses that the dynamic linker gave it.

mod blank_variables;
mod disassociation;
mod ended_threads;
mod exit;
mod image_files;
mod linkage;
mod missing_ompt;

pub(super) use disassociation::holding_deletions;
pub(super) use exit::has_tool;
pub(super) use image_files::remove_at_exit as remove_image_files_at_exit;
pub(super) use missing_ompt::tell as tell_tool;

use super::open::Internals;
use super::{Problem, Sanitizer, process};
use linkage::Linkage;

/// Called under the exclusive lock, before this loader first uses the runtime.
pub(super) fn install(internals: &Internals, had_libomp: bool) {
    let (Some(libomp), Some(libomptarget)) = (
        Linkage::of(internals.set_defaults as _),
        Linkage::of(internals.register as _),
    ) else {
        return;
    };
    disassociation::install(&libomptarget, internals);
    for (name, stand_in) in Sanitizer::get().into_iter().flat_map(Sanitizer::stand_ins) {
        // SAFETY: each passes on to the C library whatever is not device memory.
        unsafe { libomptarget.redirect(name, stand_in) };
    }
    // The rest serves the whole process, so only one loader does it.
    let is_done = libomp
        .import(ended_threads::FIRST_CALL)
        .is_some_and(process::is_beside_a_loader);
    if !is_done {
        ended_threads::install(&libomp, had_libomp);
        exit::install(&libomp);
        blank_variables::install(&libomptarget);
        image_files::install(&libomptarget);
    }
}

/// Called under the exclusive lock, once libomp has started.
pub(super) fn serve_tools(internals: &Internals) -> Result<(), Problem> {
    Linkage::of(internals.register as _).map_or(Ok(()), |it| missing_ompt::install(&it))
}
