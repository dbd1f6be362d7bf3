//! The functions that the driver gives to kernels.

use super::spaces::{self, Spaces};
use super::{illegal, printf};
use crate::memory::Origin;
use crate::program::{Builtin, Function};
use crate::status::{Checked, Fault, Status};

/// `area` is the index of the function's parameter area among the thread's local objects.
#[inline(never)]
pub(super) fn call(
    builtin: Builtin,
    spaces: &mut Spaces<'_, '_>,
    (function, area): (&Function, usize),
    [block, thread]: [[u32; 3]; 2],
) -> Checked {
    let start = spaces.locals.objects[area].start;
    let area = &spaces.locals.bytes[start..];
    let parameters = function.parameters.iter();
    let arguments = Vec::from_iter(parameters.map(|range| spaces::read(&area[range.clone()])));
    let result = match (builtin, &arguments[..]) {
        (Builtin::Printf, &[format, values]) => printf::print(spaces, format, values)?,
        (Builtin::Malloc, &[size]) => malloc(spaces, size as usize).unwrap_or(0),
        (Builtin::Free, &[address]) => return free(spaces, address),
        (Builtin::AssertFail, &[message, file, line, function, _]) => {
            let mut text = |address| match address {
                0 => Ok(String::new()),
                _ => (spaces.string(address, usize::MAX))
                    .map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            };
            let [block, thread] = [block, thread].map(|[x, y, z]| format!("[{x},{y},{z}]"));
            eprintln!(
                "{}:{line}: {}: block: {block}, thread: {thread} Assertion `{}` failed.",
                text(file)?,
                text(function)?,
                text(message)?,
            );
            return Err(Fault::new(Status::ASSERT, "an assertion fails"));
        }
        _ => {
            return Err(illegal(format!(
                "`{}` has the wrong parameters",
                function.name
            )));
        }
    };
    if let Some(range) = function.results.first() {
        spaces::write(&mut spaces.locals.bytes[start..][range.clone()], result);
    }
    Ok(())
}

fn malloc(spaces: &mut Spaces<'_, '_>, size: usize) -> Option<u64> {
    let hardware = &mut spaces.grid.hardware;
    let used = hardware.heap_used.checked_add(size)?;
    if used > hardware.heap_limit {
        return None;
    }
    let address = hardware.memory.allocate(hardware.gpu, Origin::Heap, size)?;
    *hardware.heap_used = used;
    Some(address)
}

fn free(spaces: &mut Spaces<'_, '_>, address: u64) -> Checked {
    let hardware = &mut spaces.grid.hardware;
    match hardware.memory.starting_at(address) {
        Some(block) if block.origin == Origin::Heap && block.gpu == hardware.gpu => {
            *hardware.heap_used -= block.size;
            hardware.memory.free(address);
            Ok(())
        }
        _ if address == 0 => Ok(()),
        _ => {
            let message = format!("{address:#x} is not a live result of the device's `malloc`");
            Err(Fault::new(Status::ILLEGAL_ADDRESS, message))
        }
    }
}
