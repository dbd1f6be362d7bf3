//! The solver on any number of machines, with an MPI rank for each device.

#![forbid(unsafe_code)]

use clap::Parser;
use heat::{Options, Result, Team};
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_replace_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use offload_runtime::Device;

/// Lets heat spread through a plate until it settles. Start it with mpirun or srun
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    options: Options,
}

fn main() {
    let args = Args::parse();
    // OpenMP starts threads, but only this one calls MPI.
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
        .expect("nothing has started MPI before");
    let team = Ranks(universe.world());
    if let Err(error) = run(&team, &args.options) {
        eprintln!("error: {error}");
        // The other ranks would wait for this one for ever.
        team.0.abort(1);
    }
}

fn run(team: &Ranks, options: &Options) -> Result<()> {
    heat::solve(team, &Device::for_local_rank()?, options)
}

struct Ranks(SimpleCommunicator);

impl Team for Ranks {
    fn rank(&self) -> usize {
        self.0.rank() as usize
    }

    fn size(&self) -> usize {
        self.0.size() as usize
    }

    fn swap(&self, other: usize, row: &mut [f64]) -> Result<()> {
        let other = self.0.process_at_rank(other.try_into()?);
        send_receive_replace_into(row, &other, &other);
        Ok(())
    }

    fn max(&self, value: f64) -> Result<f64> {
        let mut max = value;
        self.0
            .all_reduce_into(&value, &mut max, SystemOperation::max());
        Ok(max)
    }

    fn gather(&self, mut cells: Vec<f64>) -> Result<Option<Vec<f64>>> {
        if self.0.rank() != 0 {
            self.0.process_at_rank(0).send(&cells[..]);
            return Ok(None);
        }
        for rank in 1..self.0.size() {
            cells.extend(self.0.process_at_rank(rank).receive_vec::<f64>().0);
        }
        Ok(Some(cells))
    }
}
