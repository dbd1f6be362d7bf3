#[offload_kernel::kernel]
fn lanes(#[each] count: &mut u32) {
    *count = if cfg!(target_feature = "avx2") { 8 } else { 4 };
}
