//! The other builds of STREAM.

use crate::{Check, Result, child};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The programs that clang's driver linked. They have no loader, so they get by a search path
/// what it would find for them.
pub(crate) fn by_driver(check: &Check) -> Result<Vec<(String, Command)>> {
    let links = check.beside("links");
    fs::create_dir_all(&links)?;
    let maps = fs::read_to_string("/proc/self/maps")?;
    for name in ["libcuda.so", "libomp.so"] {
        let loaded = maps
            .lines()
            .filter_map(|line| Some(&line[line.find('/')?..]))
            .find(|path| path.contains(&format!("/{name}")));
        if let Some(path) = loaded.filter(|_| !links.join(name).exists()) {
            symlink(path, links.join(name))?;
        }
    }
    let inherited = std::env::var_os("LD_LIBRARY_PATH")
        .into_iter()
        .flat_map(|path| Vec::from_iter(std::env::split_paths(&path)));
    let search_path = std::env::join_paths(
        [links, check.beside("offload-runtime")]
            .into_iter()
            .chain(inherited),
    )?;
    let programs = check
        .programs(&format!("stream-{}-", check.device_kind()))?
        .into_iter();
    Ok(Vec::from_iter(programs.map(|(name, path)| {
        let mut command = check.command(&path);
        command.env("LD_LIBRARY_PATH", &search_path);
        (name, command)
    })))
}

/// The hand-written CUDA, if this machine has an NVIDIA GPU and can compile it.
pub(crate) fn in_cuda(check: &Check) -> Result<Option<PathBuf>> {
    let works = |nvcc: &&str| Command::new(nvcc).arg("--version").output().is_ok();
    let nvcc = ["nvcc", "/usr/local/cuda/bin/nvcc"].into_iter().find(works);
    let Some(nvcc) = nvcc.filter(|_| check.device.arch().starts_with("sm_")) else {
        return Ok(None);
    };
    let program = check.beside("stream-cuda");
    let sources =
        ["cuda.cu", "measure.c", "main.c"].map(|name| check.beside("stream").join(Path::new(name)));
    child::run(
        Command::new(nvcc)
            .args(["-O3", "-arch", check.device.arch(), "-o"])
            .arg(&program)
            .args(sources),
    )?;
    Ok(Some(program))
}
