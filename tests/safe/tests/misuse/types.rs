use offload_runtime::{Device, DeviceBuffer, Input};
use offload_safe_tests::copying as kernels;

fn wrong_element(device: &Device, floats: &DeviceBuffer<f32>) {
    let _ = kernels::first(device, floats);
}

fn buffer_for_a_pointer_that_the_host_reads(device: &Device, buffer: &mut DeviceBuffer<i32>) {
    let _ = kernels::converse(device, buffer);
}

fn slice_for_a_device_address(device: &Device, slice: &mut [i32]) {
    let _ = kernels::device_only(device, slice);
}

fn shared_view_as_output(device: &Device, buffer: &DeviceBuffer<i32>) {
    let _ = kernels::resident(device, &mut buffer.slice(..));
}

struct Own;
impl Input<i32> for Own {}

fn main() {}
