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

fn handle_after_drop(sim: kernels::HeatSim) {
    drop(sim);
    let _ = sim.total();
}

fn handle_as_both_arguments(mut sim: kernels::HeatSim) {
    let _ = sim.mix(1.0, &sim);
}

fn field_that_outlives_its_slice(device: &Device) {
    let data = vec![1.0];
    let all = kernels::Samples { count: 1, data: &data };
    drop(data);
    let _ = kernels::last_sample(device, all);
}

fn one_slice_in_two_fields(device: &Device, cells: &mut [f32]) {
    let (now, next) = (&mut *cells, &mut *cells);
    let mut field = kernels::Field { n: 1, now, next, is_started: 0, steps: 0, peak: 0.0 };
    let _ = kernels::fill(device, &mut field);
}

fn main() {}
