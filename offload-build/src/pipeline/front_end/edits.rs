//! The edits that each source's IR gets for its runtime, in their order.

use crate::ir::{
    clause_values, gpu_chunks, grid_stride, large_locals, last_iteration, reduction_lines,
    schedules,
};

/// Keeps code that runs on the processor from what would end the program, or give a wrong result.
pub(super) fn for_libomp(ir: String) -> String {
    let ir = clause_values::guard(schedules::drop_simd(ir));
    let ir = last_iteration::mend_for_libomp(ir);
    large_locals::move_to_heap(schedules::keep_chunk_of_one(ir))
}

pub(super) fn for_gpu(ir: String) -> String {
    let ir = grid_stride::rewrite(schedules::drop_simd(ir));
    reduction_lines::fill(last_iteration::mend_for_gpu(gpu_chunks::guard(ir)))
}
