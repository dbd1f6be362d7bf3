//! Asks the CUDA driver.

use crate::{Absence, Gpu, Obstacle, Vendor, load_failure};
use std::ffi::{CStr, c_char, c_int, c_uint};

const NO_DEVICE: c_int = 100;
const STUB_LIBRARY: c_int = 34;
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];

pub(crate) fn gpus() -> Result<Vec<Gpu>, Absence> {
    let driver = Vendor::Nvidia
        .library()
        .map_err(|reason| Absence::NoDriver(format!("there is no NVIDIA driver ({reason})")))?;

    macro_rules! call {
        ($name:ident($($value:expr => $type:ty),*)) => {{
            // SAFETY: each use gives the signature in `cuda.h`, and pointers to live locals.
            let status = unsafe { driver.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).map(|f| f($($value),*)) };
            check(stringify!($name), status)?
        }};
    }

    let mut count = 0;
    call!(cuInit(0 => c_uint));
    call!(cuDeviceGetCount(&mut count => *mut c_int));
    let describe = |ordinal: c_int| {
        let (mut device, mut name, mut memory, mut capability) = (0, [0u8; 256], 0, [0; 2]);
        call!(cuDeviceGet(&mut device => *mut c_int, ordinal => c_int));
        call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int));
        call!(cuDeviceTotalMem_v2(&mut memory => *mut usize, device => c_int));
        for (value, attribute) in capability.iter_mut().zip(COMPUTE_CAPABILITY) {
            call!(cuDeviceGetAttribute(value => *mut c_int, attribute => c_int, device => c_int));
        }
        Ok(Gpu {
            vendor: Vendor::Nvidia,
            ordinal: ordinal.cast_unsigned(),
            name: CStr::from_bytes_until_nul(&name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            arch: format!("sm_{}{}", capability[0], capability[1]),
            memory: memory as u64,
            known_obstacle: None,
        })
    };
    let gpus = Vec::from_iter((0..count).map(describe));
    if gpus.iter().all(Result::is_err) {
        let first = gpus.into_iter().find_map(Result::err);
        return Err(first.unwrap_or_else(|| Vendor::Nvidia.none_visible()));
    }
    let gpus = gpus.into_iter().zip(0..);
    Ok(Vec::from_iter(gpus.map(|(gpu, ordinal)| {
        gpu.unwrap_or_else(|reason| broken(ordinal, &reason))
    })))
}

/// A GPU that the driver cannot describe. It stays in the list, so that the others keep their places.
fn broken(ordinal: u32, reason: &Absence) -> Gpu {
    Gpu {
        vendor: Vendor::Nvidia,
        ordinal,
        name: format!("GPU {ordinal}"),
        arch: Gpu::UNKNOWN_ARCH.to_owned(),
        memory: 0,
        known_obstacle: Some(Obstacle {
            message: reason.to_string(),
            help: "check it with nvidia-smi, or leave it out of CUDA_VISIBLE_DEVICES".to_owned(),
        }),
    }
}

fn check(function: &str, status: Result<c_int, libloading::Error>) -> Result<(), Absence> {
    match status {
        Ok(0) => Ok(()),
        Ok(NO_DEVICE) => Err(Vendor::Nvidia.none_visible()),
        Ok(STUB_LIBRARY) => Err(Absence::NoDriver(
            "there is no NVIDIA driver (libcuda.so is the toolkit's stub)".into(),
        )),
        Ok(code) => Err(Absence::Broken(format!(
            "the NVIDIA driver fails: {function} gave error {code}"
        ))),
        Err(error) => Err(Absence::Broken(format!(
            "the NVIDIA driver fails: {}",
            load_failure(&error)
        ))),
    }
}
