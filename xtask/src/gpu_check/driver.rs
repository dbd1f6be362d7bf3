//! Builds STREAM with clang's own driver, with and without `-foffload-lto`.

use offload_cli::{files, process, ui};
use offload_toolchain::{Arch, Backend, Cuda, Diagnostic, Llvm, Result, Tool};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The driver runs `ptxas -c` and then `nvlink`, which NVIDIA's wheel lacks. All of STREAM's device
/// code is in one file, so `ptxas` without `-c` can make the linked cubin instead.
const STAND_INS: [(&str, &str); 2] = [
    (
        "ptxas",
        r#"#!/bin/sh
"$REAL_PTXAS" "$@" || exit
for word; do
  shift
  case $previous in --output-file | -o) word=${0%/*}/linked.cubin ;; esac
  [ "$word" = -c ] || set -- "$@" "$word"
  previous=$word
done
exec "$REAL_PTXAS" "$@"
"#,
    ),
    (
        "nvlink",
        "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\nexec cp \"${0%/*}/linked.cubin\" \"$2\"\n",
    ),
];

pub(super) fn build(llvm: &Llvm, gpu: Arch, sources: &Path, folder: &Path) -> Result<()> {
    ui::status("Compiling", "STREAM with clang's driver");
    let scratch = files::scratch()?;
    let clang = || {
        let mut clang = Command::new(llvm.tool(Tool::Clang));
        clang
            .current_dir(&scratch)
            .arg("-O3")
            .arg("-idirafter")
            .arg(&llvm.omp_include);
        clang
    };
    process::run(
        clang()
            .arg("-c")
            .args(["measure.c", "main.c"].map(|name| sources.join(name))),
    )?;
    let cuda = (gpu.backend() == Backend::Nvidia)
        .then(|| Cuda::find(llvm))
        .transpose()?;
    let toolkit = cuda
        .as_ref()
        .map(|cuda| toolkit(cuda, &scratch.path().join("cuda")))
        .transpose()?;
    for (name, lto) in [
        ("driver", "-fno-offload-lto"),
        ("driver-lto", "-foffload-lto"),
    ] {
        for (kind, target) in [
            ("gpu", format!("--offload-arch={gpu}")),
            ("cpu", format!("-fopenmp-targets={}", llvm.host.triple)),
        ] {
            let mut clang = clang();
            clang
                .args(["-fopenmp", "-fuse-ld=lld", lto, &target])
                .arg(format!("--target={}", llvm.host.triple));
            if let (Some(cuda), Some(toolkit), "gpu") = (&cuda, &toolkit, kind) {
                clang
                    .arg(format!("--cuda-path={}", toolkit.display()))
                    .env("REAL_PTXAS", &cuda.ptxas);
            }
            clang.env(
                "LIBRARY_PATH",
                llvm.libomptarget.parent().unwrap_or(&llvm.prefix),
            );
            clang
                .arg(sources.join("openmp.c"))
                .args(["measure.o", "main.o", "-o"]);
            process::run(clang.arg(folder.join(format!("stream-{kind}-{name}"))))?;
        }
    }
    Ok(())
}

/// A folder that the driver takes for a CUDA toolkit.
fn toolkit(cuda: &Cuda, stand_in: &Path) -> Result<PathBuf> {
    if let Some(real) = cuda
        .ptxas
        .ancestors()
        .nth(2)
        .filter(|prefix| prefix.join("bin/nvlink").is_file() && prefix.join("include").is_dir())
    {
        return Ok(real.to_owned());
    }
    ui::warn("there is no nvlink, so the driver's cubins are assembled as whole programs");
    files::create_dir(&stand_in.join("include"))?;
    files::create_dir(&stand_in.join("lib64"))?;
    files::copy(
        &cuda.libdevice,
        &stand_in.join("nvvm/libdevice/libdevice.10.bc"),
    )?;
    for (name, script) in STAND_INS {
        let path = stand_in.join("bin").join(name);
        files::write(&path, script)?;
        fs::set_permissions(&path, Permissions::from_mode(0o755))
            .map_err(|error| Diagnostic::io("write", &path, &error))?;
    }
    Ok(stand_in.to_owned())
}
