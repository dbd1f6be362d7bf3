//! The licence notices of the libraries in a bundle, from the packages that installed them.

use crate::{files, process, ui};
use offload_toolchain::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Debian's notices point here for the full text of common licences.
const COMMON_LICENSES: &str = "/usr/share/common-licenses/";

/// The portable toolchain keeps a library's notice beside it, under its name and this.
pub(crate) const NOTICE_ENDING: &str = ".license";

pub(super) fn write(libraries: &[(String, PathBuf)], folder: &Path) -> Result<()> {
    let real_paths: Vec<_> = libraries
        .iter()
        .map(|(_, path)| path.canonicalize().unwrap_or_else(|_| path.clone()))
        .collect();
    let owners = debian_owners(&real_paths);
    for ((name, _), path) in libraries.iter().zip(&real_paths) {
        let beside = Some(path.with_file_name(format!("{name}{NOTICE_ENDING}")))
            .filter(|notice| notice.is_file());
        let notices = (beside.or_else(|| debian_notice(path, &owners)))
            .map_or_else(|| other_notices(path), |notice| vec![notice]);
        if notices.is_empty() {
            ui::warn(format!(
                "found no licence notice for {name}: add it before you pass the bundle on"
            ));
            continue;
        }
        let text = notices
            .iter()
            .map(|notice| files::read_text(notice))
            .collect::<Result<Vec<_>>>()?
            .join("\n");
        files::write(&folder.join(format!("{name}.txt")), &text)?;
        for rest in text.split(COMMON_LICENSES).skip(1) {
            let licence = rest
                .split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
                .next()
                .unwrap_or_default()
                .trim_end_matches('.');
            let full_text = Path::new(COMMON_LICENSES).join(licence);
            if full_text.is_file() {
                files::copy(&full_text, &folder.join("common-licenses").join(licence))?;
            }
        }
    }
    Ok(())
}

/// `/lib` is `/usr/lib`, but a package lists its files under only one of them.
fn without_usr(path: &str) -> &str {
    path.strip_prefix("/usr").unwrap_or(path)
}

/// Lines of `package:arch: path`.
fn debian_owners(paths: &[PathBuf]) -> String {
    let patterns = paths
        .iter()
        .map(|path| format!("*{}", without_usr(&path.to_string_lossy())));
    // It fails if any one file has no package, and still lists the rest.
    let output = Command::new("dpkg-query")
        .arg("--search")
        .args(patterns)
        .output();
    output
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default()
}

fn debian_notice(library: &Path, owners: &str) -> Option<PathBuf> {
    let library = library.to_string_lossy();
    let (package, _) = owners
        .lines()
        .filter_map(|line| line.split_once(": "))
        .find(|(_, path)| without_usr(path) == without_usr(&library))?;
    Some(
        Path::new("/usr/share/doc")
            .join(package.split([':', ',']).next()?)
            .join("copyright"),
    )
    .filter(|notice| notice.is_file())
}

/// What RPM lists, else the licence at the top of an installation that was built from source.
fn other_notices(library: &Path) -> Vec<PathBuf> {
    let listed = process::output(
        Command::new("rpm")
            .args(["--query", "--licensefiles", "--file"])
            .arg(library),
    )
    .unwrap_or_default();
    let beside = library
        .ancestors()
        .skip(1)
        .take(3)
        .map(|dir| dir.join("LICENSE.TXT"));
    listed
        .lines()
        .map(PathBuf::from)
        .chain(beside)
        .filter(|path| path.is_file())
        .collect()
}
