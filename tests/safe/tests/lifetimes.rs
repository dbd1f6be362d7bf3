//! Each object is freed once. It counts them and measures memory, so it has a process to itself.

mod memory;

use offload_runtime::Device;
use offload_safe_tests::in_place::{self as kernels, HeatSim};
use std::panic::{catch_unwind, resume_unwind};
use std::sync::mpsc::sync_channel;

/// Two threads make the handles and two others drop them. Every tenth goes in a panic.
fn churn(devices: &[Device], count: usize) {
    std::thread::scope(|scope| {
        for device in &devices[..2] {
            let (sender, receiver) = sync_channel(16);
            scope.spawn(move || {
                for number in 0..count / 2 {
                    let sim = match number % 100 {
                        0 => {
                            // This call fails after it has made its object.
                            HeatSim::from(device, 3, &[1.0, 2.0]).unwrap_err();
                            HeatSim::from(device, 2, &[1.0, 2.0])
                        }
                        _ => HeatSim::new(device, 8, c"churn"),
                    };
                    sender.send((number, sim.unwrap())).unwrap();
                }
            });
            scope.spawn(move || {
                for (number, sim) in receiver {
                    let outcome = catch_unwind(move || {
                        let _held = sim;
                        if number % 10 == 0 {
                            // Unlike `panic!`, it prints nothing for the test to keep.
                            resume_unwind(Box::new(()));
                        }
                    });
                    assert_eq!(outcome.is_err(), number % 10 == 0);
                }
            });
        }
    });
}

#[test]
fn handles_cross_threads_and_panics_without_a_leak() {
    let devices = Device::all().unwrap();
    churn(&devices, 2000);
    let [before, _] = memory::pages();
    churn(&devices, memory::calls());
    let [after, _] = memory::pages();
    // The smallest leak in each, 32 bytes, would with all of them come to 780 pages.
    assert!(after < before + 400, "{before} pages, then {after}");
    assert_eq!(kernels::sims_alive(&devices[0]).unwrap(), 0);
    assert_eq!(kernels::sims_astray(&devices[0]).unwrap(), 0);
}
