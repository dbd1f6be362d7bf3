//! Copies the fat object to where the user asked for it.

use crate::engine::{read, write_with_folder};
use crate::pipeline;
use crate::resolve::{Goal, Library};
use offload_image::{Kind, Role, identify};
use offload_toolchain::{Diagnostic, Result};

pub(super) fn save(library: &Library<'_>) -> Result<()> {
    let Some(given) = library
        .settings
        .export
        .as_ref()
        .filter(|_| library.goal == Goal::Archive)
    else {
        return Ok(());
    };
    let mut path = library.context.places.package.join(given);
    if path.is_dir() || path.extension().is_none() {
        path.push(format!("{}.o", library.name));
    }
    let refuse = |why: String| {
        let error = Diagnostic::new(format!(
            "cannot export `{}` to {}, which is {why}",
            library.name,
            path.display()
        ));
        Err(error.help("name another file in `export`"))
    };
    let real = path.canonicalize().ok();
    if real.is_some()
        && library
            .imports
            .files
            .iter()
            .any(|file| file.canonicalize().ok() == real)
    {
        return refuse("one of its inputs".into());
    }
    match read(&path).map(|old| identify(&old)) {
        Err(_)
        | Ok(
            Kind::Empty
            | Kind::Elf {
                role: Role::Object, ..
            },
        ) => {}
        Ok(other) => return refuse(other.to_string()),
    }
    write_with_folder(&path, &read(&library.work_dir().join(pipeline::EXPORT))?)
}
