//! Prints the seconds that one call of each kernel takes, and then a checksum.

mod loops;

mod kernels {
    offload_runtime::include_kernels!("k");
}

use rayon::prelude::*;
use std::time::Instant;

fn main() -> offload_runtime::Result<()> {
    let args = Vec::from_iter(std::env::args().skip(1));
    let [n, repeats]: [usize; 2] = [1, 2].map(|at| args[at].parse().unwrap());
    let (side, device) = (args[0].as_str(), offload_runtime::Device::cpu()?);
    let old = Vec::from_iter((0..n * n).map(|i| (i % 97) as f64));
    let x = Vec::from_iter(old.iter().map(|it| *it as f32));
    let (mut y, mut new, mut product) = (x.clone(), old.clone(), 0.0);
    let time = |call: &mut dyn FnMut() -> offload_runtime::Result<()>| {
        // New threads take a while to be spread over the cores.
        (0..repeats).try_for_each(|_| call())?;
        let start = Instant::now();
        (0..repeats).try_for_each(|_| call())?;
        println!("{}", start.elapsed().as_secs_f64() / repeats as f64);
        Ok(())
    };

    time(&mut || match side {
        "Rust" => kernels::saxpy(&device, 0.5, &x, &mut y),
        "C" => kernels::saxpy_twin(&device, 0.5, &x, &mut y),
        _ => Ok(x.par_iter().zip(&mut y).for_each(|(x, y)| loops::saxpy(0.5, x, y))),
    })?;
    time(&mut || {
        product += match side {
            "Rust" => kernels::dot(&device, &old, &new)?,
            "C" => kernels::dot_twin(&device, &old, &new)?,
            _ => old.par_iter().zip(&new).map(|(x, y)| loops::dot(x, y)).sum(),
        };
        Ok(())
    })?;
    time(&mut || match side {
        "Rust" => kernels::cells(&device, n, &old, &mut new),
        "C" => kernels::cells_twin(&device, n, &old, &mut new),
        _ => Ok(new.par_chunks_mut(n).enumerate().for_each(|(row, new)| {
            for (column, new) in new.iter_mut().enumerate() {
                loops::cells((row, column), n, &old, new);
            }
        })),
    })?;
    let mut checksum = new.iter().sum::<f64>();
    new.fill(0.0);
    time(&mut || match side {
        "Rust" => kernels::rows(&device, n, &old, &mut new),
        "C" => kernels::rows_twin(&device, n, &old, &mut new),
        _ => Ok(new.par_chunks_mut(n).enumerate().for_each(|(row, new)| loops::rows(row, n, &old, new))),
    })?;
    checksum *= product * new.iter().sum::<f64>() * y.iter().map(|it| f64::from(*it)).sum::<f64>();
    println!("{checksum}");
    Ok(())
}
