use offload_runtime::{Device, DeviceBuffer};
use offload_safe_tests::{copying as kernels, raw};

fn input_as_output(device: &Device, mut buffer: DeviceBuffer<i32>) {
    let _ = kernels::add(device, &buffer.slice(..1), &[1], &mut buffer);
}

fn view_after_drop(buffer: DeviceBuffer<i32>) {
    let view = buffer.slice(..);
    drop(buffer);
    let _ = view.to_vec();
}

fn change_while_mapped(device: &Device, mut data: Vec<i32>) {
    let _ = device.target_data(|scope| {
        scope.map_to(&data)?;
        data.clear();
        Ok(())
    });
}

fn update_after_the_scope(device: &Device, data: &mut [i32]) {
    let mapped = device.target_data(|scope| scope.map_tofrom(data));
    let _ = mapped.unwrap().update_host();
}

fn unsafe_wrapper(device: &Device) {
    let _ = raw::pick(device, &[1], 9);
}

fn main() {}
