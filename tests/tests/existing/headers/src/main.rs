#![deny(warnings)]

mod kernels {
    offload_runtime::include_kernels!("grid");
}
use kernels::sys;

fn main() -> offload_runtime::Result<()> {
    assert_eq!((sys::CELLS, sys::STEP, sys::TITLE), (16_u32, 0.25, b"grid\0"));
    assert_eq!((sys::ALL_BITS, sys::WORD_BYTES, sys::NO_CELL), (u32::MAX, 4, -1));
    assert_eq!((sys::GRAVITY, sys::most_rounds), (9.5_f32, 1 << 40));
    assert_eq!((sys::THIRD, sys::TOLERANCE, sys::HUGE_STEP), (1.0 / 3.0, 1e-9, f64::INFINITY));
    assert_eq!((sys::depth, sys::tuning_depth, sys::is_tuned, sys::LETTER), (64, 1, true, b'a'));
    assert_eq!(sys::unused_by_sources::default().count, 0);
    let options = sys::options { scale: sys::GRAVITY, edge: sys::CLOSED };
    assert_eq!(unsafe { (sys::edge_of(&options), sys::atoi(c"12".as_ptr())) }, (5, 12));

    let device = offload_runtime::Device::best()?;
    let mut values = [1.0, 2.0];
    kernels::scale(&device, 3.0, &mut values)?;
    kernels::imported_add(&device, &[0.5, 0.25], &mut values)?;
    device.run(|| unsafe { sys::imported_add(1, &1.0, values.as_mut_ptr()) })?;
    assert_eq!(values, [4.5, 6.25]);
    let error = kernels::scale(&device, 1.0, &mut [0.0; 17]).unwrap_err();
    assert!(error.to_string().contains("n <= 16"), "{error}");
    assert!(kernels::imported_add(&device, &[0.0], &mut values).is_err());

    print!("before; ");
    // It falls off its end, unless it has no arguments.
    assert_eq!(unsafe { kernels::run(&device, ["-n", "4", "-n", "2"]) }?, 0);
    assert_eq!(unsafe { kernels::run(&device, vec![String::from("-n3")]) }?, 0);
    assert_eq!(unsafe { kernels::run(&device, [""; 0]) }?, 7);
    assert!(unsafe { kernels::run(&device, ["a\0b"]) }.is_err());
    println!("{} calls", unsafe { sys::calls });
    Ok(())
}
