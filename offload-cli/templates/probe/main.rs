//! Without an argument, lists the devices. With a device's number, runs a region there.

use offload_runtime::Device;
use std::error::Error;
use std::process::ExitCode;

mod kernels {
    offload_runtime::include_kernels!("probe");
}

fn run(wanted: Option<String>) -> Result<(), Box<dyn Error>> {
    for device in Device::all()? {
        if wanted.is_none() {
            println!("{} {device}", device.id());
        } else if wanted == Some(device.id().to_string()) {
            // SAFETY: the function takes nothing, and touches only its own variables.
            return match device.run(|| unsafe { kernels::sys::offload_probe() })? {
                0 => Ok(()),
                1 => Err("the region ran on the host instead".into()),
                _ => Err("the region gave wrong answers".into()),
            };
        }
    }
    wanted.map_or(Ok(()), |_| Err("the device is gone".into()))
}

fn main() -> ExitCode {
    match run(std::env::args().nth(1)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Only this form of offload's errors has their help.
            match error.downcast_ref::<offload_runtime::Error>() {
                Some(error) => eprintln!("{error:?}"),
                None => eprintln!("{error}"),
            }
            ExitCode::FAILURE
        }
    }
}
