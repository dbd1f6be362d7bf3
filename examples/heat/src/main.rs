//! The solver on the devices of one machine, with a thread for each.

#![forbid(unsafe_code)]

use clap::Parser;
use heat::{Options, Result, Team};
use offload_runtime::Device;
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvError, Sender};
use std::thread;

/// Lets heat spread through a plate until it settles
#[derive(Parser)]
struct Args {
    /// Use this many devices, GPUs first [default: all GPUs, or else the CPU]
    #[arg(long)]
    devices: Option<NonZero<usize>>,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    let devices = devices(args.devices)?;
    let errors: Vec<_> = thread::scope(|scope| {
        let members = Threads::team(devices.len()).into_iter().zip(&devices);
        let threads: Vec<_> = members
            .map(|(team, device)| scope.spawn(move || heat::solve(&team, device, &args.options)))
            .collect();
        let results = threads.into_iter().map(|thread| thread.join().unwrap());
        results.filter_map(Result::err).collect()
    });
    // When one member fails, the others only see it hang up.
    let cause = errors
        .into_iter()
        .min_by_key(|error| error.is::<RecvError>());
    cause.map_or(Ok(()), Err)
}

fn devices(count: Option<NonZero<usize>>) -> Result<Vec<Device>> {
    let Some(count) = count else {
        let best = Device::best()?;
        let takes_all = best.is_gpu() && std::env::var_os("OFFLOAD_DEVICE").is_none();
        return Ok(if takes_all {
            Device::gpus()?
        } else {
            vec![best]
        });
    };
    let all = Device::all()?;
    match all.get(..count.get()) {
        Some(devices) => Ok(devices.to_vec()),
        None => Err(format!("--devices is {count}, but there are only {}", all.len()).into()),
    }
}

/// A thread's channels to and from every member, itself included.
struct Threads {
    rank: usize,
    to: Vec<Sender<Vec<f64>>>,
    from: Vec<Receiver<Vec<f64>>>,
}

impl Threads {
    fn team(size: usize) -> Vec<Self> {
        let member = |rank| Self {
            rank,
            to: Vec::new(),
            from: Vec::new(),
        };
        let mut team: Vec<_> = (0..size).map(member).collect();
        for source in 0..size {
            for target in 0..size {
                let (sender, receiver) = mpsc::channel();
                team[source].to.push(sender);
                team[target].from.push(receiver);
            }
        }
        team
    }

    fn send(&self, to: usize, values: Vec<f64>) -> Result<()> {
        Ok(self.to[to].send(values).map_err(|_| RecvError)?)
    }

    fn receive_from_all(&self) -> Result<Vec<f64>> {
        let parts = self.from.iter().map(|member| Ok(member.recv()?));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Team for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.to.len()
    }

    fn swap(&self, other: usize, row: &mut [f64]) -> Result<()> {
        self.send(other, row.to_vec())?;
        row.copy_from_slice(&self.from[other].recv()?);
        Ok(())
    }

    fn max(&self, value: f64) -> Result<f64> {
        (0..self.size()).try_for_each(|member| self.send(member, vec![value]))?;
        Ok(self.receive_from_all()?.into_iter().fold(value, f64::max))
    }

    fn gather(&self, cells: Vec<f64>) -> Result<Option<Vec<f64>>> {
        self.send(0, cells)?;
        (self.rank == 0)
            .then(|| self.receive_from_all())
            .transpose()
    }
}
