//! Safe calls on the host-offload device, against the same work without them.

mod measure;

mod kernels {
    offload_runtime::include_kernels!("calls");
}

use kernels::sys;
use measure::{compare, time};
use offload_runtime::{Device, Input, Output, Result};

const SCALE: f32 = 3.0;

fn main() {
    let device = Device::cpu().unwrap();
    large(&device);
    small(&device);
    let mut slices = arrays(64);
    let mut buffers = slices.each_ref().map(|it| device.upload(it).unwrap());
    interfaces(&device, "slices", &mut slices);
    interfaces(&device, "buffers", &mut buffers);
    for [a, _, ours, theirs] in [slices, buffers.map(|it| it.to_vec().unwrap())] {
        verify(&a, [&ours, &theirs]);
    }
}

/// Two inputs, and an output for each side.
fn arrays(len: usize) -> [Vec<f32>; 4] {
    [1, 2, 0, 0].map(|factor| (0..len).map(|i| (i % 1000 * factor) as f32).collect())
}

fn verify(a: &[f32], outputs: [&[f32]; 2]) {
    for c in outputs {
        assert!(a.iter().zip(c).all(|(a, c)| *c == a + SCALE * 2.0 * a));
    }
}

fn large(device: &Device) {
    let [a, b, mut ours, mut theirs] = arrays(32 << 20);
    let c = theirs.as_mut_ptr();
    // SAFETY: each pointer has `a.len()` elements.
    let plain = || unsafe { sys::triad_on_host(a.len(), SCALE, a.as_ptr(), b.as_ptr(), c) };
    compare(
        "safe triad on slices of 32M floats",
        "omp parallel for",
        41,
        || time(|| kernels::triad(device, SCALE, &a, &b, &mut ours).unwrap()),
        || time(plain),
    );
    verify(&a, [&ours, &theirs]);
}

fn small(device: &Device) {
    const CALLS: u32 = 200;
    let [a, b, mut ours, mut theirs] = arrays(64);
    let c = theirs.as_mut_ptr();
    let mut safe = || (0..CALLS).try_for_each(|_| kernels::triad(device, SCALE, &a, &b, &mut ours));
    // SAFETY: each pointer has `a.len()` elements.
    let from_c = || unsafe { sys::triads_from_c(CALLS, a.len(), SCALE, a.as_ptr(), b.as_ptr(), c) };
    compare(
        "safe triad on 64 floats",
        "the same call from C",
        201,
        || time(|| safe().unwrap()) / CALLS,
        || time(|| device.run(from_c).unwrap()) / CALLS,
    );
    verify(&a, [&ours, &theirs]);
}

/// The same small kernel through a handle and through a struct, against a flat wrapper.
fn interfaces<M: Input<f32> + Output<f32>>(device: &Device, kind: &str, [a, b, ours, theirs]: &mut [M; 4]) {
    const CALLS: u32 = 200;
    let (a, b, scaler) = (&*a, &*b, kernels::Scaler::new(device, SCALE).unwrap());
    let mut against_flat = |what: &str, call: &mut dyn FnMut() -> Result<()>| {
        let mut flat = || kernels::flat(device, SCALE, a, b, theirs);
        compare(
            &format!("{what}, on {kind}"),
            "a flat wrapper",
            201,
            || time(|| (0..CALLS).try_for_each(|_| call()).unwrap()) / CALLS,
            || time(|| (0..CALLS).try_for_each(|_| flat()).unwrap()) / CALLS,
        );
    };
    against_flat("a method", &mut || scaler.apply(a, b, ours));
    let (n, c) = (64, ours);
    let mut all = kernels::Arrays { n, a, b, c };
    against_flat("a struct by pointer", &mut || kernels::by_pointer(device, SCALE, &mut all));
    against_flat("a struct by value", &mut || kernels::by_value(device, SCALE, &mut all));
}
