//! Some rows of the plate, resident on one device.

use crate::plate::Plate;
use crate::{Result, Team};
use offload_runtime::{Device, DeviceBuffer};
use std::ops::Range;

mod kernels {
    offload_runtime::include_kernels!("heat");
}

/// Its own rows lie between two halo rows, each a copy of a neighbour's row or an edge.
pub struct Strip {
    device: Device,
    width: usize,
    own: Range<usize>,
    weights: DeviceBuffer<f32>,
    now: DeviceBuffer<f64>,
    before: DeviceBuffer<f64>,
    /// A halo row on its way through the host.
    row: Vec<f64>,
}

impl Strip {
    pub fn new(device: &Device, plate: &Plate, rows: Range<usize>) -> Result<Self> {
        let width = plate.width();
        let (mut cells, mut weights) = (Vec::new(), Vec::new());
        for row in rows.start - 1..=rows.end {
            for column in 0..width {
                let is_edge = plate.is_edge(row, column);
                cells.push(if is_edge {
                    plate.exact(row, column)
                } else {
                    0.0
                });
                weights.push(if is_edge { 0.0 } else { 0.25 });
            }
        }
        let own = width..cells.len() - width;
        Ok(Self {
            device: device.clone(),
            width,
            weights: device.upload(&weights[own.clone()])?,
            now: device.upload(&cells)?,
            before: device.upload(&cells)?,
            own,
            row: vec![0.0; width],
        })
    }

    pub fn step(&mut self) -> Result<()> {
        std::mem::swap(&mut self.now, &mut self.before);
        let mut next = self.now.slice_mut(self.own.clone());
        kernels::heat_step(
            &self.device,
            self.width,
            &self.weights,
            &self.before,
            &mut next,
        )?;
        Ok(())
    }

    /// The most that a cell changed in the last step.
    pub fn last_change(&self) -> Result<f64> {
        let [before, now] = [&self.before, &self.now].map(|grid| grid.slice(self.own.clone()));
        Ok(kernels::heat_change(&self.device, &before, &now)?)
    }

    /// Refreshes both halo rows. Nothing else leaves the device while the solver runs.
    pub fn swap_halos(&mut self, team: &impl Team) -> Result<()> {
        let (rank, width) = (team.rank(), self.width);
        // Each side is a neighbour, the start of the row that it needs, and the start of the halo.
        let mut sides = [
            (rank > 0).then(|| (rank - 1, self.own.start, 0)),
            (rank + 1 < team.size()).then(|| (rank + 1, self.own.end - width, self.own.end)),
        ];
        // Members then pair off, instead of waiting for each other in a chain.
        if rank % 2 == 1 {
            sides.reverse();
        }
        for (neighbour, border, halo) in sides.into_iter().flatten() {
            self.now
                .slice(border..border + width)
                .copy_to_slice(&mut self.row)?;
            team.swap(neighbour, &mut self.row)?;
            self.now
                .slice_mut(halo..halo + width)
                .copy_from_slice(&self.row)?;
        }
        Ok(())
    }

    /// Its own rows.
    pub fn to_vec(&self) -> Result<Vec<f64>> {
        Ok(self.now.slice(self.own.clone()).to_vec()?)
    }
}
