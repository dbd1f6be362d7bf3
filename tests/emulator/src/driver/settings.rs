//! The variables that describe the machine.

use std::fmt::Display;
use std::str::FromStr;

/// Ends the process. A test that misspells its set-up must not pass.
pub(super) fn reject(name: &str, problem: impl Display) -> ! {
    eprintln!("emulator: error: {name}: {problem}\nhelp: docs/emulator.md describes it");
    std::process::abort()
}

pub(super) fn text(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().into_owned())
}

pub(super) fn number<T: FromStr>(name: &str) -> Option<T> {
    Some(parse(name, &text(name).filter(|text| !text.is_empty())?))
}

fn parse<T: FromStr>(name: &str, text: &str) -> T {
    let number = text.trim().parse();
    number.unwrap_or_else(|_| reject(name, format_args!("`{text}` is not a number")))
}

#[derive(Clone)]
pub(super) struct Model {
    pub(super) name: String,
    pub(super) capability: u32,
    pub(super) memory: usize,
    pub(super) fails_to_open: bool,
}

/// The visible GPUs, by ordinal.
pub(super) fn gpus() -> Vec<Model> {
    const GPUS: &str = "FAKE_CUDA_GPUS";
    const FAIL_OPEN: &str = "FAKE_CUDA_FAIL_OPEN";
    let broken = text(FAIL_OPEN).unwrap_or_default();
    let broken: Vec<usize> =
        (broken.split_terminator(',').map(|it| parse(FAIL_OPEN, it))).collect();
    let list = text(GPUS).unwrap_or_else(|| "Fake H100:90:1024".into());
    let all = list
        .split_terminator(',')
        .enumerate()
        .map(|(position, gpu)| {
            let [name, capability, mib] = Vec::from_iter(gpu.split(':'))[..] else {
                reject(
                    GPUS,
                    format_args!("expected name:capability:MiB at `{gpu}`"),
                );
            };
            Model {
                name: name.to_owned(),
                capability: parse(GPUS, capability),
                memory: parse::<usize>(GPUS, mib) << 20,
                fails_to_open: broken.contains(&position),
            }
        });
    let all = Vec::from_iter(all);
    let Some(visible) = text("CUDA_VISIBLE_DEVICES") else {
        return all;
    };
    let gpu_at = |position: &str| all.get(position.trim().parse::<usize>().ok()?).cloned();
    visible
        .split(',')
        .map_while(gpu_at)
        .take(all.len())
        .collect()
}
