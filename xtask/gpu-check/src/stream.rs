//! Times the builds of STREAM in turn, round after round, so that drift reaches all alike.

use crate::{Check, Result, child, peers};
use std::fmt::Write;
use std::process::Command;

/// Each kernel, and how many arrays it reads or writes.
const KERNELS: [(&str, usize); 5] = [
    ("copy", 2),
    ("mul", 2),
    ("add", 3),
    ("triad", 3),
    ("dot", 2),
];
const TRIAD: usize = 3;
const ROUNDS: usize = 4;
const REPEATS: usize = 20;
const SHARE_OF_CUDA: f64 = 0.95;
/// Two runs of one program can differ by this much.
const NOISE: f64 = 0.02;

struct Contender {
    name: String,
    command: Command,
    /// For each kernel, in GB/s.
    rates: [Vec<f64>; KERNELS.len()],
}

impl Contender {
    fn measure(&mut self, count: usize) -> Result<()> {
        let output = child::run(&mut self.command)?;
        let times = output
            .split_whitespace()
            .map(str::parse)
            .collect::<std::result::Result<Vec<f64>, _>>()?;
        if times.len() != REPEATS * KERNELS.len() {
            return Err(format!("it printed {} times", times.len()).into());
        }
        for (kernel, seconds) in (0..KERNELS.len()).cycle().zip(times) {
            self.rates[kernel]
                .push((KERNELS[kernel].1 * count * size_of::<f64>()) as f64 / seconds / 1e9);
        }
        self.rates
            .iter_mut()
            .for_each(|rates| rates.sort_by(|a, b| b.total_cmp(a)));
        Ok(())
    }

    fn best(&self, kernel: usize) -> f64 {
        self.rates[kernel][0]
    }

    fn median(&self, kernel: usize) -> f64 {
        self.rates[kernel][self.rates[kernel].len() / 2]
    }
}

/// Adds its verdicts to `check`, and returns a table.
pub(crate) fn compare(check: &mut Check) -> Result<String> {
    // The three arrays are far larger than any cache, and take under half of a GPU's memory.
    let count = check
        .device
        .memory()
        .map_or(1 << 22, |bytes| (bytes as usize / 64).min(1 << 27));
    let mut ours = check.command(&check.own_path);
    ours.arg("stream");
    let mut commands = vec![("offload".to_owned(), ours)];
    commands.extend(peers::by_driver(check)?);
    check.verdicts.extend((commands.len() == 1).then(|| {
        (
            "the bundle has no build by clang's driver".to_owned(),
            false,
        )
    }));
    match peers::in_cuda(check) {
        Ok(Some(program)) => commands.push(("CUDA".to_owned(), Command::new(program))),
        Ok(None) => println!("CUDA is left out: it needs an NVIDIA GPU and nvcc"),
        Err(error) => check.verdicts.push((format!("nvcc: {error}"), false)),
    }
    let mut contenders = Vec::from_iter(commands.into_iter().map(|(name, mut command)| {
        command.args([count.to_string(), REPEATS.to_string()]);
        Contender {
            name,
            command,
            rates: Default::default(),
        }
    }));
    for _ in 0..ROUNDS {
        contenders.retain_mut(|contender| {
            let error = contender.measure(count).err();
            check.verdicts.extend(
                error
                    .as_ref()
                    .map(|error| (format!("STREAM by {}: {error}", contender.name), false)),
            );
            error.is_none()
        });
    }
    if let Some((ours, peers)) = contenders
        .split_first()
        .filter(|(ours, _)| ours.name == "offload")
    {
        check
            .verdicts
            .push(("STREAM gives the right answers".to_owned(), true));
        // The host-offload device shares its cores with whatever else runs.
        if check.device.is_gpu() {
            check
                .verdicts
                .extend(peers.iter().map(|peer| judge(ours, peer)));
        }
    }
    table(&contenders, count)
}

fn judge(ours: &Contender, peer: &Contender) -> (String, bool) {
    let ratio = |kernel| ours.best(kernel) / peer.best(kernel);
    let (kernel, least) = match peer.name.as_str() {
        "CUDA" => (TRIAD, SHARE_OF_CUDA),
        _ => (
            (0..KERNELS.len())
                .min_by(|a, b| ratio(*a).total_cmp(&ratio(*b)))
                .unwrap_or(TRIAD),
            1.0 - NOISE,
        ),
    };
    let scope = if peer.name == "CUDA" {
        ""
    } else {
        ", the lowest of the five,"
    };
    (
        format!(
            "{}{scope} has {:.3} of the bandwidth of {} (at least {least})",
            KERNELS[kernel].0,
            ratio(kernel),
            peer.name
        ),
        ratio(kernel) >= least,
    )
}

fn table(contenders: &[Contender], count: usize) -> Result<String> {
    let mut text = format!(
        "STREAM on {count} doubles, in GB/s: best (median) of {}\n{:10}",
        ROUNDS * REPEATS,
        ""
    );
    KERNELS
        .iter()
        .try_for_each(|(name, _)| write!(text, "{name:>18}"))?;
    for contender in contenders {
        write!(text, "\n{:10}", contender.name)?;
        for kernel in 0..KERNELS.len() {
            write!(
                text,
                "{:>18}",
                format!(
                    "{:.1} ({:.1})",
                    contender.best(kernel),
                    contender.median(kernel)
                )
            )?;
        }
    }
    Ok(text + "\n")
}
