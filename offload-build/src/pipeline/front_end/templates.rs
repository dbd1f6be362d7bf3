//! Has a C++ source compiled with the instances that its `OFFLOAD_FOR` marks ask for.

use crate::engine::Job;
use offload_toolchain::{Diagnostic, Result};

/// The front end's options that put `instances` after the text of `source`. Its name, its lines and
/// the folder of its includes stay as they are.
pub(super) fn options(job: &Job<'_>, source: &str, instances: &str) -> Result<Vec<String>> {
    if instances.is_empty() {
        return Ok(Vec::new());
    }
    if source.contains(';') {
        return Err(Diagnostic::new(format!(
            "clang cannot instantiate the marked templates of {source}, whose path has a `;`"
        ))
        .help("rename the file or its folder"));
    }
    let (mut text, longer) = (
        job.read(&job.places().file(source))?,
        job.scratch("instances"),
    );
    text.extend(instances.as_bytes());
    job.write(&longer, text)?;
    Ok(vec![
        "-remap-file".to_owned(),
        format!("{source};{}", job.absolute(&longer)),
    ])
}
