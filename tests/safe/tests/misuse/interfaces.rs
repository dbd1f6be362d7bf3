use offload_runtime::{Device, DeviceBuffer};
use offload_safe_tests::copying::{self as kernels, Csr, HeatSim};

fn free_by_hand(mut sim: HeatSim) {
    let _ = sim.free();
}

fn share_a_handle(sim: &HeatSim) {
    std::thread::scope(|scope| drop(scope.spawn(|| sim.total())));
}

fn buffer_for_a_field_that_the_host_reads(device: &Device, matrix: &Csr<DeviceBuffer<i32>>) {
    let _ = kernels::last_row(device, matrix);
}

fn buffer_for_a_callee_that_may_stay_on_the_host(device: &Device, buffer: &mut DeviceBuffer<i32>) {
    let _ = kernels::negate_somewhere(device, buffer);
}

fn type_that_the_template_lacks(device: &Device) {
    let _ = kernels::scale(device, 2_i32, &mut [1]);
}

fn main() {}
