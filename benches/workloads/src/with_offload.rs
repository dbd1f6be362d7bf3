//! The workloads through safe wrappers. All but `small` are on resident data.

use crate::{Best, plate, ramp};
use offload_runtime::{Device, Result};

mod kernels {
    offload_runtime::include_kernels!("workloads");
}

mod with_vector_math {
    offload_runtime::include_kernels!("vector_math");
}

pub fn stream(best: &mut Best, len: usize, repeats: usize) -> Result<f64> {
    let (device, ones) = (&Device::cpu()?, vec![1.0; len]);
    let (mut a, mut b, mut c) = (
        device.upload(&ones)?,
        device.upload(&ones)?,
        device.upload(&ones)?,
    );
    (0..repeats).try_fold(0.0, |_, _| {
        best.time(0, || kernels::copy(device, &a, &mut c))?;
        best.time(1, || kernels::scale(device, 0.4, &c, &mut b))?;
        best.time(2, || kernels::add(device, &a, &b, &mut c))?;
        best.time(3, || kernels::triad(device, 0.4, &b, &c, &mut a))?;
        best.time(4, || kernels::dot(device, &a, &b))
    })
}

pub fn elementwise(kernel: &str, best: &mut Best, len: usize, repeats: usize) -> Result<f64> {
    let device = &Device::cpu()?;
    let (x, mut y) = (device.upload(&ramp(len))?, device.zeroed(len)?);
    for _ in 0..repeats {
        best.time(0, || match kernel {
            "polynomial" => kernels::polynomial(device, &x, &mut y),
            "wave" => with_vector_math::wave(device, &x, &mut y),
            _ => kernels::apply(device, &x, &mut y),
        })?;
    }
    Ok(y.to_vec()?[len / 3].into())
}

/// On slices, so each call maps its arguments.
pub fn small(best: &mut Best, len: usize, repeats: usize) -> Result<f64> {
    let (device, [a, b, mut c]) = (&Device::cpu()?, [len; 3].map(ramp));
    for _ in 0..repeats {
        best.time(0, || {
            (0..1000).try_for_each(|_| kernels::small(device, &a, &b, &mut c))
        })?;
    }
    Ok(c[len / 3].into())
}

pub fn heat(best: &mut Best, width: usize, repeats: usize) -> Result<f64> {
    let (device, (cells, weights)) = (&Device::cpu()?, plate(width));
    let (mut now, mut before) = (device.upload(&cells)?, device.upload(&cells)?);
    let (weights, own) = (device.upload(&weights)?, || width..cells.len() - width);
    (0..repeats).try_fold(0.0, |_, _| {
        best.time(0, || {
            for _ in 0..100 {
                std::mem::swap(&mut now, &mut before);
                kernels::heat_step(device, width, &weights, &before, &mut now.slice_mut(own()))?;
            }
            kernels::heat_change(device, &before.slice(own()), &now.slice(own()))
        })
    })
}
