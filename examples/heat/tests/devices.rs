//! The solver on the devices of one machine.

mod common;

use common::{SIZE, on_devices, solve};
use offload_tests::run;
use std::f64::consts::PI;

#[test]
fn four_devices_give_the_grid_of_one() {
    for size in [SIZE, 4] {
        assert_eq!(solve(on_devices(4), size, 4), solve(on_devices(1), size, 1));
    }
}

#[test]
fn the_grid_approaches_the_analytic_solution_at_second_order() {
    let error = |size: usize| {
        let mut worst = 0f64;
        for (row, cells) in solve(on_devices(1), size, 1).iter().enumerate() {
            for (column, cell) in cells.iter().enumerate() {
                let [x, y] = [column, row].map(|at| PI * (at + 1) as f64 / (size + 1) as f64);
                let top = x.sin() * (PI - y).sinh() / PI.sinh();
                let bottom = (3.0 * x).sin() * (3.0 * y).sinh() / (3.0 * PI).sinh();
                assert!(cell.is_finite());
                worst = worst.max((cell - (top - bottom)).abs());
            }
        }
        worst
    };
    let (coarse, fine) = (error(31), error(63));
    assert!(fine < 1e-3, "{fine}");
    assert!((3.8..4.2).contains(&(coarse / fine)), "{coarse} / {fine}");
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    run(&mut on_devices(5)).failed().says(&["there are only 4"]);
    run(on_devices(4).arg("--size=3"))
        .failed()
        .says(&["--size of at least 4"]);
    let dir = tempfile::tempdir().unwrap();
    run(on_devices(2)
        .current_dir(&dir)
        .args(["--size=4", "--picture=missing/heat.png"]))
    .failed()
    .says(&["cannot write missing/heat.png"]);
}
