//! Small kernels in PTX, with known results.

mod instructions;
mod rounding;
mod threads;

use crate::decode;
use crate::machine::{Hardware, Launch};
use crate::memory::{Memory, Origin};
use crate::status::Checked;
use fastrand::Rng;
use std::sync::Arc;

/// Runs a kernel, and returns what each thread left in `%d`. `%me` is the thread's number in the
/// grid, and `%a`, `%b`, `%c`, `%p` and `%q` are free to use.
fn launch(declarations: &str, body: &str, blocks: u32, threads: u32) -> Checked<Vec<u64>> {
    Ok(launch_and_count(declarations, body, blocks, threads)?.0)
}

/// Also returns how many instructions were executed.
fn launch_and_count(
    declarations: &str,
    body: &str,
    blocks: u32,
    threads: u32,
) -> Checked<(Vec<u64>, u64)> {
    let ptx = format!(
        ".version 8.0\n.target sm_90\n{declarations}
        .entry test(.param .u64 out) {{
            .reg .b64 %a, %b, %c, %d, %me, %out;
            .reg .pred %p, %q;
            mov.u64 %d, 0;
            mad.wide.u32 %me, %ctaid.x, %ntid.x, %tid.x;
            {body};
            ld.param.u64 %out, [out];
            mad.lo.u64 %out, %me, 8, %out;
            st.global.u64 [%out], %d;
        }}"
    );
    let (mut memory, size) = (Memory::new(), (8 * blocks * threads) as usize);
    let program = decode::load(&ptx, &mut memory, 0).unwrap();
    let out = memory.allocate(0, Origin::Device, size).unwrap();
    let launch = Launch {
        kernel: program.kernel("test").unwrap(),
        program: Arc::new(program),
        grid: [blocks, 1, 1],
        block: [threads, 1, 1],
        dynamic_shared: 0,
        parameters: out.to_le_bytes().into(),
    };
    let instructions = launch.run(Hardware {
        gpu: 0,
        memory: &mut memory,
        rng: &mut Rng::with_seed(1),
        checks_races: true,
        heap_limit: 1024,
        heap_used: &mut 0,
        output: &mut Vec::new(),
    })?;
    let (words, _) = memory.bytes(0, out, size)?.as_chunks();
    let results = words.iter().copied().map(u64::from_le_bytes).collect();
    Ok((results, instructions))
}

#[track_caller]
fn assert_fails(result: Checked<Vec<u64>>, code: i32, text: &str) {
    let fault = result.unwrap_err();
    assert!(
        fault.status.0 == code && fault.message.contains(text),
        "{fault:?}"
    );
}
