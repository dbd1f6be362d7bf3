//! Modules, their functions, and launches.

use super::devices::{MAX_BLOCK, MAX_GRID, MAX_SHARED, MAX_THREADS};
use super::{Out, give};
use crate::driver::image::Cubin;
use crate::driver::stream::Work;
use crate::driver::{Driver, Handle, Subject};
use crate::machine::{Launch, MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR};
use crate::program::{Function, Program};
use crate::status::{Result, Status};
use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::slice;
use std::sync::Arc;

type Pointers = *const *const u8;

export! {
    fn cuModuleLoadData | cuModuleLoadDataEx(module: Out<'_, Handle>, image: *const u8)
    for Subject::Current => |driver, call| {
        // SAFETY: the caller gives a whole image.
        let cubin = unsafe { Cubin::at(image) }?;
        let (sm, capability) = (cubin.capability(), driver.gpus[call.gpu].model.capability);
        if sm / 10 != capability / 10 || sm > capability {
            return Err(Status::NO_BINARY_FOR_GPU);
        }
        let (handle, loaded) = (driver.new_handle(), cubin.load(&mut driver.memory, call.gpu)?);
        driver.modules.insert(handle, loaded);
        driver.log(format_args!("load device={} sm={sm}", call.gpu));
        give(module, handle)
    };

    fn cuModuleUnload(module: Handle) for Subject::Module(module) => |driver, call| {
        driver.finish_all(call.gpu)?;
        driver.modules[&module].free(&mut driver.memory);
        driver.modules.remove(&module);
        driver.log(format_args!("unload device={}", call.gpu));
        Ok(())
    };

    fn cuModuleGetGlobal | cuModuleGetGlobal_v2(
        address: Out<'_, u64>, size: Out<'_, usize>, module: Handle, name: *const c_char
    ) for Subject::Module(module) => |driver, _| {
        // SAFETY: the caller gives a C string.
        let name = unsafe { text(name) }?;
        let global = driver.modules[&module].globals.get(&name).ok_or(Status::NOT_FOUND)?;
        // The caller may want only one of the two.
        give(address, global.0).or(give(size, global.1))
    };

    fn cuModuleGetFunction(function: Out<'_, Handle>, module: Handle, name: *const c_char)
    for Subject::Module(module) => |driver, _| {
        // SAFETY: the caller gives a C string.
        let name = unsafe { text(name) }?;
        let index = driver.modules[&module].functions.iter().position(|it| *it == name);
        let handle = driver.new_handle();
        driver.functions.insert(handle, (module, index.ok_or(Status::NOT_FOUND)?));
        give(function, handle)
    };

    fn cuFuncGetAttribute(value: Out<'_, u32>, kind: i32, function: Handle)
    for Subject::Function(function) => |driver, _| {
        const MAX_THREADS_PER_BLOCK: i32 = 0;
        give(value, if kind == MAX_THREADS_PER_BLOCK { driver.max_threads(function) } else { 0 })
    };

    // A launch may use all shared memory without asking, and the other attributes are hints.
    fn cuFuncSetAttribute(function: Handle) for Subject::Function(function) => |_, _| Ok(());

    fn cuFuncGetParamInfo(function: Handle, index: usize, offset: Out<'_, usize>, size: Out<'_, usize>)
    for Subject::Function(function) => |driver, _| {
        let parameter = driver.kernel(function).and_then(|kernel| kernel.parameters.get(index));
        let parameter = parameter.ok_or(Status::INVALID_VALUE)?;
        give(offset, parameter.start).or(give(size, parameter.len()))
    };

    fn cuOccupancyMaxPotentialBlockSize(grid: Out<'_, u32>, block: Out<'_, u32>, function: Handle)
    for Subject::Function(function) => |driver, _| {
        let threads = driver.max_threads(function);
        give(grid, THREADS_PER_MULTIPROCESSOR / threads * MULTIPROCESSORS)?;
        give(block, threads)
    };

    fn cuLaunchKernel(
        function: Handle,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        dynamic_shared: u32, stream: Handle, arguments: Pointers, extra: Pointers
    ) for Subject::Enqueue(stream) => |driver, call| {
        if driver.gpu_of(Subject::Function(function))? != Some(call.gpu) {
            return Err(Status::INVALID_HANDLE);
        }
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let fits = fits(grid, MAX_GRID) && fits(block, MAX_BLOCK) && dynamic_shared <= MAX_SHARED;
        if !fits || block_x * block_y * block_z > driver.max_threads(function) {
            return Err(Status::INVALID_VALUE);
        }
        let (program, kernel) = driver.code_of(function).map_err(|problem| {
            eprintln!("emulator: error on GPU {}: {problem}", call.gpu);
            Status::NOT_SUPPORTED
        })?;
        let layout = &program.functions[kernel].parameters;
        // SAFETY: the caller gives the kernel's arguments in one of the two ways.
        let parameters = unsafe { parameters(layout, arguments, extra) }.ok_or(Status::INVALID_VALUE)?;
        let (program, dynamic_shared) = (program.clone(), dynamic_shared as usize);
        let launch = Launch { program, kernel, grid, block, dynamic_shared, parameters };
        driver.log(format_args!(
            "launch device={} kernel={} grid={} block={}",
            call.gpu, launch.name(), launch.blocks(), launch.threads()
        ));
        driver.enqueue(call.gpu, stream, Work::Kernel(launch));
        driver.note_work(call.gpu, stream, "launch");
        Ok(())
    };
}

impl Driver {
    /// A function's program and its index there, or why it cannot be run.
    fn code_of(&self, function: Handle) -> Result<(&Arc<Program>, usize), String> {
        let (module, index) = self.functions[&function];
        let module = &self.modules[&module];
        let name = &module.functions[index];
        let cannot_run = |problem: &str| format!("cannot run {name}: {problem}");
        let program = module
            .program
            .as_ref()
            .map_err(|problem| cannot_run(problem))?;
        let kernel = program
            .kernel(name)
            .ok_or_else(|| cannot_run("it is no kernel"))?;
        Ok((program, kernel))
    }

    fn kernel(&self, function: Handle) -> Option<&Function> {
        let (program, kernel) = self.code_of(function).ok()?;
        Some(&program.functions[kernel])
    }

    fn max_threads(&self, function: Handle) -> u32 {
        let own = self.kernel(function).and_then(|kernel| kernel.max_threads);
        own.unwrap_or(MAX_THREADS).clamp(1, MAX_THREADS)
    }
}

fn fits(sizes: [u32; 3], limits: [u32; 3]) -> bool {
    (sizes.iter().zip(limits)).all(|(size, limit)| (1..=limit).contains(size))
}

/// # Safety
///
/// `name` must be null or a C string.
unsafe fn text(name: *const c_char) -> Result<String> {
    if name.is_null() {
        return Err(Status::INVALID_VALUE);
    }
    // SAFETY: the caller promises it.
    Ok(unsafe { CStr::from_ptr(name) }
        .to_string_lossy()
        .into_owned())
}

/// The bytes of a kernel's parameters, unless too few were given.
///
/// # Safety
///
/// `arguments` and `extra` must be as `cuLaunchKernel` wants them.
unsafe fn parameters(
    layout: &[Range<usize>],
    arguments: Pointers,
    mut extra: Pointers,
) -> Option<Vec<u8>> {
    const END: usize = 0;
    const BUFFER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    let mut bytes = vec![0; layout.last().map_or(0, |last| last.end)];
    if !arguments.is_null() {
        for (index, range) in layout.iter().enumerate() {
            // SAFETY: there is a pointer to each parameter's value.
            let value = unsafe { slice::from_raw_parts(*arguments.add(index), range.len()) };
            bytes[range.clone()].copy_from_slice(value);
        }
    } else if !bytes.is_empty() {
        let (mut buffer, mut size) = (None, 0);
        // SAFETY: `extra` is pairs of a key and a value up to `END`, which describe one buffer.
        unsafe {
            loop {
                match extra.as_ref()?.addr() {
                    END => break,
                    BUFFER => buffer = Some(*extra.add(1)),
                    BUFFER_SIZE => size = *(*extra.add(1)).cast::<usize>(),
                    _ => return None,
                }
                extra = extra.add(2);
            }
            let buffer = buffer.filter(|_| size >= bytes.len())?;
            buffer.copy_to(bytes.as_mut_ptr(), bytes.len());
        }
    }
    Some(bytes)
}
