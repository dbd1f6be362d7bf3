//! The heat solver under the sanitizer, against the same optimised program without it.

use crate::measure::{compare, compare_memory, peak_memory};
use crate::workloads::{PROJECT, numbers};
use offload_tests::Project;
use std::process::Command;
use std::time::Duration;

const ROUNDS: usize = 7;
/// Each has ten times the cells of the one before.
const WIDTHS: [usize; 3] = [160, 506, 1600];

pub(crate) fn run() {
    let (plain, checked) = (&*PROJECT, &PROJECT.sanitized());
    checked.build().ok();
    let heat = |project: &Project, width: usize| -> Command {
        let mut program = project.program();
        program.args(["offload", "heat", &width.to_string(), "2"]);
        program
    };
    let time = |project, width| Duration::from_secs_f64(numbers(&mut heat(project, width))[0]);
    let memory = |project, width| peak_memory(heat(project, width));
    for width in WIDTHS {
        let what = format!("heat, 100 steps on {width} x {width}");
        let checksums = [checked, plain].map(|project| numbers(&mut heat(project, width))[1]);
        assert_eq!(checksums[0], checksums[1]);
        compare(
            &what,
            "without it",
            ROUNDS,
            || time(checked, width),
            || time(plain, width),
        );
        compare_memory(
            "  its peak memory",
            "without it",
            memory(checked, width),
            memory(plain, width),
        );
    }
    for &[small, large] in WIDTHS.array_windows() {
        let (what, peer) = (format!("{large} x {large}"), format!("{small} x {small}"));
        compare(
            &what,
            &peer,
            ROUNDS,
            || time(checked, large),
            || time(checked, small),
        );
        compare_memory(
            "  its peak memory",
            &peer,
            memory(checked, large),
            memory(checked, small),
        );
    }
}
