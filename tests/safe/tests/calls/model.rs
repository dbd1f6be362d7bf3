//! Random operations on buffers, against plain vectors.

use super::kernels;
use crate::{device, other_device};
use offload_runtime::Result;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LEN: usize = 12;

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn buffers_behave_as_vectors(steps in prop::collection::vec((0..8, 0..=LEN, [0..=LEN, 0..=LEN, 0..=LEN]), 1..40)) {
        follow(&steps).unwrap();
    }
}

/// Each step is an operation, a length, and where three ranges of that length start.
fn follow(steps: &[(i32, usize, [usize; 3])]) -> Result<()> {
    let d = &device();
    let mut host = Vec::from_iter(0..LEN as i32);
    let (mut x, mut y) = (d.upload(&host)?, d.zeroed::<i32>(LEN)?);
    let (mut model_host, mut model_x, mut model_y) = (host.clone(), host.clone(), vec![0; LEN]);
    let sum = |a: &[i32], b: &[i32]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + b));
    for &(operation, len, starts) in steps {
        let [p, q, r] = starts
            .map(|start| start.min(LEN - len))
            .map(|start| start..start + len);
        let [mp, mq, mr] = [p.clone(), q.clone(), r.clone()];
        match operation {
            0 => {
                x.slice_mut(p).copy_from_slice(&host[q])?;
                model_x[mp].copy_from_slice(&model_host[mq]);
            }
            1 => {
                x.slice(p).copy_to_slice(&mut host[q])?;
                model_host[mq].copy_from_slice(&model_x[mp]);
            }
            2 => {
                y.slice_mut(p)
                    .copy_from_device(&x.slice(q).to_device(&other_device())?)?;
                model_y[mp].copy_from_slice(&model_x[mq]);
            }
            3 => {
                kernels::add(d, &host[p], &host[q], &mut x.slice_mut(r))?;
                model_x[mr].copy_from_slice(&sum(&model_host[mp], &model_host[mq]));
            }
            4 => {
                kernels::add(d, &x.slice(p), &y.slice(q), &mut host[r])?;
                model_host[mr].copy_from_slice(&sum(&model_x[mp], &model_y[mq]));
            }
            5 => {
                kernels::resident(d, &mut host[p])?;
                model_host[mp].iter_mut().for_each(|value| *value += 2);
            }
            6 => {
                kernels::device_only(d, &mut y.slice_mut(p))?;
                model_y[mp].iter_mut().for_each(|value| *value = -*value);
            }
            _ => {
                (x, y) = (y.to_device(d)?, x);
                std::mem::swap(&mut model_x, &mut model_y);
            }
        }
        assert_eq!(
            [&host, &x.to_vec()?, &y.to_vec()?],
            [&model_host, &model_x, &model_y]
        );
    }
    Ok(())
}
