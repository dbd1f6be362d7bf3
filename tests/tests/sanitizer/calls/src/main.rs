use offload_runtime::{Device, Result};

mod k {
    offload_runtime::include_kernels!("k");
}

unsafe extern "C" {
    safe fn imported(n: i32) -> i32;
}

/// Prints the first line of an error, after its kind.
fn show<T: std::fmt::Debug>(result: Result<T>) {
    match result {
        Ok(value) => println!("{value:?}"),
        Err(error) => println!("{:?}: {}", error.kind(), error.to_string().lines().next().unwrap()),
    }
}

fn main() -> Result<()> {
    let d = &Device::best()?;
    match &*std::env::args().nth(1).unwrap() {
        "slices" => {
            let mut all = [0.0; 6];
            show(k::smear(d, &mut all[..4]));
            show(k::smear(d, &mut all[..4]));
            println!("{:?}", &all[4..]);
            show(k::head(d, &mut [0; 2]));
            show(k::head(d, &mut [0; 5]));
            show(k::accumulate(d, &mut [0.0; 3]));
            show(k::half(d, &mut [0; 8]));
        }
        "buffers" => {
            let mut buffer = d.zeroed::<f32>(6)?;
            show(k::smear(d, &mut buffer.slice_mut(1..4)));
            show(buffer.to_vec());
            show(k::smear(d, &mut buffer));
            // A buffer has values already, and nothing is copied.
            show(k::accumulate(d, &mut d.zeroed::<f64>(3)?));
        }
        "scope" => show(d.target_data(|scope| {
            let mut values = scope.map_tofrom(vec![1].leak())?;
            values.host_mut()[0] = 2;
            show(d.run(|| unsafe { k::sys::first(values.as_ptr()) }));
            values.update_device()?;
            Ok(unsafe { k::sys::first(values.as_ptr()) })
        })),
        "others" => {
            show(k::on_a_worker(d));
            show(k::intended(d));
            show(d.run(|| unsafe { k::sys::fetches_too_early() }));
            show(d.run(|| unsafe { k::sys::spins() }));
        }
        "foreign" => {
            show(k::sum_in_rust(d, &[1, 2, 4], 0));
            show(k::sum_in_rust(d, &[1, 2, 4], 1));
            show(d.run(|| unsafe { k::sys::records_in_rust() }));
            show(d.run(|| imported(64)));
            show(d.run(|| imported(63)));
        }
        "outside" => println!("{}", unsafe { k::sys::spins() }),
        "correct" => show(k::head(d, &mut [0; 2])),
        _ => unreachable!(),
    }
    Ok(())
}
