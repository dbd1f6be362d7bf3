//! Objects that C keeps, and strings.

use super::kernels::{self, HeatSim};
use crate::{device, other_device, refused};
use offload_runtime::ErrorKind::{Argument, Null, WrongDevice};
use offload_runtime::{Device, Result};

#[test]
fn a_handle_keeps_its_data_on_its_device() -> Result<()> {
    for device in Device::all()? {
        let mut sim = HeatSim::new(&device, 100, c"plate")?;
        sim.step(0.25)?;
        // Its own device wins over the thread's.
        other_device().run(|| sim.step(0.25))??;
        assert_eq!((sim.total()?, sim.title_length()?), (50.0, 5));
        assert_eq!(sim.device(), &device);
        std::thread::spawn(move || drop(sim)).join().unwrap();
    }
    assert_eq!(kernels::sims_astray(&device())?, 0);
    Ok(())
}

#[test]
fn a_method_takes_slices_buffers_and_other_handles() -> Result<()> {
    let device = device();
    let mut sim = HeatSim::from(&device, 2, &[1.0, 2.0])?;
    sim.mix(10.0, &sim.copy()?)?;
    let (mut slice, mut buffer) = ([0.0; 2], device.zeroed(2)?);
    sim.read(&mut slice)?;
    sim.read(&mut buffer)?;
    assert_eq!((slice, buffer.to_vec()?), ([11.0, 22.0], vec![11.0, 22.0]));

    let text = "`out` has 3 elements, but needs `sim.n` = 2";
    refused(sim.read(&mut [0.0; 3]), Argument, text);
    let elsewhere = HeatSim::new(&other_device(), 2, c"")?;
    refused(sim.mix(1.0, &elsewhere), WrongDevice, "`other` is on");
    refused(elsewhere.read(&mut buffer), WrongDevice, "`out`");
    Ok(())
}

#[test]
fn a_null_object_is_an_error() {
    let text = "`heat_sim_new` returned a null pointer";
    refused(HeatSim::new(&device(), 0, c""), Null, text);
}

#[test]
fn a_region_reads_a_string() -> Result<()> {
    let count = |text| kernels::count_letter(&device(), text, b'a' as _);
    assert_eq!([count(c"banana")?, count(c"")?], [3, 0]);
    Ok(())
}
