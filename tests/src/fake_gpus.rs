//! A machine with NVIDIA GPUs, played by the emulator in `tests/emulator`.

use crate::{Outcome, run, scratch};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Some GPUs, and the log of what was done with them.
pub struct FakeGpus {
    list: String,
    log: PathBuf,
}

impl FakeGpus {
    /// `list` has `name:capability:MiB` for each GPU, joined by commas.
    pub fn new(list: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let dir = scratch().join("gpu-logs");
        fs::create_dir_all(&dir).unwrap();
        let log = dir.join(format!(
            "{}-{}.log",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        ));
        fs::write(&log, "").unwrap();
        Self {
            list: list.to_owned(),
            log,
        }
    }

    /// One sm_90 GPU.
    pub fn h100() -> Self {
        Self::new("Fake H100:90:1024")
    }

    /// One sm_120 GPU.
    pub fn blackwell() -> Self {
        Self::new("Fake RTX 5090:120:1024")
    }

    /// The folder of `libcuda.so.1`, and of its link `libcuda.so`.
    pub fn driver_dir() -> &'static Path {
        static DIR: OnceLock<PathBuf> = OnceLock::new();
        DIR.get_or_init(|| offload_emulator_setup::driver_dir().unwrap())
    }

    /// The `OFFLOAD_CUDA` under which release images, too, can run on these GPUs.
    pub fn cuda_dir() -> &'static Path {
        static DIR: OnceLock<PathBuf> = OnceLock::new();
        DIR.get_or_init(|| offload_emulator_setup::cuda_dir().unwrap())
    }

    /// Makes a command see these GPUs and no others.
    pub fn attach<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command
            .env("LD_LIBRARY_PATH", Self::driver_dir())
            .env_remove("CUDA_VISIBLE_DEVICES");
        command
            .env("FAKE_CUDA_GPUS", &self.list)
            .env("FAKE_CUDA_LOG", &self.log)
    }

    /// Runs a command that must succeed, with kernels that ran to their end on these GPUs.
    #[track_caller]
    pub fn compute(&self, command: &mut Command) -> Outcome {
        let outcome = run(self.attach(command).env("OFFLOAD_DEVICE", "gpu")).ok();
        let [launched, ran, faults] =
            ["launch", "ran", "fault"].map(|kind| self.events(kind).len());
        assert!(
            ran > 0 && ran == launched && faults == 0,
            "{ran} of {launched} kernels ran, with {faults} faults: {outcome}"
        );
        outcome
    }

    /// The logged events of one kind, such as `launch`, each without that word.
    pub fn events(&self, kind: &str) -> Vec<String> {
        self.log()
            .lines()
            .filter_map(|line| {
                let (event, details) = line.split_once(' ').unwrap_or((line, ""));
                (event == kind).then(|| details.to_owned())
            })
            .collect()
    }

    /// How many PTX instructions the threads have executed in the kernels whose names hold `part`.
    #[track_caller]
    pub fn instructions(&self, part: &str) -> u64 {
        let mut runs = self.events("ran");
        runs.retain(|event| event.contains(part));
        assert!(!runs.is_empty(), "{part} has not run: {}", self.log());
        let count = |event: &String| event.rsplit_once("instructions=")?.1.parse::<u64>().ok();
        runs.iter().map(|event| count(event).unwrap()).sum()
    }

    /// All events in order, one on each line.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for FakeGpus {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.log);
    }
}
