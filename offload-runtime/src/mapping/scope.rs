//! Mappings that last for a closure, as those of `target data` last for a block.

use super::{Claim, HostRange};
use crate::memory::Span;
use crate::memory::raw::{self, Allocation, Association};
use crate::{Device, DeviceSlice, DeviceSliceMut, Error, Pod, Result};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::{fmt, ptr, slice};

/// The mappings of one [`Device::target_data`] call. The call owns them, so none can be leaked.
pub struct DataScope<'scope, 'env: 'scope> {
    device: Device,
    mappings: RefCell<Vec<Mapping>>,
    /// Both are invariant, as in `std::thread::Scope`, so a slice is borrowed until the end.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

struct Mapping {
    // Fields drop in order.
    _association: Association,
    _claim: Claim,
    allocation: Allocation,
    host: HostRange,
}

impl Device {
    /// Runs `body` as [`run`](Self::run) does, with a scope in which slices stay mapped.
    ///
    /// The `map` clauses of C that is called through `sys` find those slices present, and copy
    /// nothing. If `body` succeeds, the mutable ones are copied back at the end.
    ///
    /// ```
    /// # let device = offload_runtime::Device::best()?;
    /// let mut grid = vec![0.0_f64; 1024];
    /// device.target_data(|scope| {
    ///     let mut grid = scope.map_tofrom(&mut grid)?;
    ///     // for _ in 0..100 { unsafe { sys::step(1024, grid.as_mut_ptr()) } }
    ///     grid.update_host()?;
    ///     println!("{}", grid.host()[0]);
    ///     Ok(())
    /// })?;
    /// # Ok::<(), offload_runtime::Error>(())
    /// ```
    pub fn target_data<'env, R>(
        &self,
        body: impl for<'scope> FnOnce(&'scope DataScope<'scope, 'env>) -> Result<R>,
    ) -> Result<R> {
        self.try_target_data(body)
    }

    /// [`target_data`](Self::target_data) for a `body` that has an error type of its own.
    ///
    /// ```
    /// # let device = offload_runtime::Device::best()?;
    /// let mut grid = vec![0.0_f64; 1024];
    /// device.try_target_data(|scope| -> Result<(), Box<dyn std::error::Error>> {
    ///     let mut grid = scope.map_tofrom(&mut grid)?;
    ///     grid.host_mut()[0] = "1.5".parse()?;
    ///     Ok(grid.update_device()?)
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn try_target_data<'env, R, E: From<Error>>(
        &self,
        body: impl for<'scope> FnOnce(&'scope DataScope<'scope, 'env>) -> std::result::Result<R, E>,
    ) -> std::result::Result<R, E> {
        let scope = DataScope {
            device: self.clone(),
            mappings: RefCell::default(),
            lifetimes: PhantomData,
        };
        let value = self.run(|| body(&scope))??;
        for mapping in scope
            .mappings
            .take()
            .iter()
            .filter(|mapping| mapping.host.writable)
        {
            let Mapping {
                host, allocation, ..
            } = mapping;
            // SAFETY: the slice is still borrowed mutably, and the handles to it are gone.
            unsafe {
                raw::copy(
                    (None, host.start),
                    (Some(self), allocation.start()),
                    host.bytes,
                )?
            };
        }
        Ok(value)
    }
}

impl<'scope> DataScope<'scope, '_> {
    /// Copies a slice to the device, like `map(to: ...)`.
    pub fn map_to<T: Pod>(&'scope self, elements: &'scope [T]) -> Result<Mapped<'scope, T>> {
        self.map(
            elements.as_ptr().cast_mut(),
            elements.len(),
            false,
            |span| span.write(elements),
        )
        .map(Mapped)
    }

    /// Copies a slice to the device, and back at the end, like `map(tofrom: ...)`.
    pub fn map_tofrom<T: Pod>(
        &'scope self,
        elements: &'scope mut [T],
    ) -> Result<MappedMut<'scope, T>> {
        let (start, len) = (elements.as_mut_ptr(), elements.len());
        // SAFETY: this is `elements`, through the pointer that is kept.
        let elements = unsafe { slice::from_raw_parts(start, len) };
        self.map(start, len, true, |span| span.write(elements))
            .map(MappedMut)
    }

    /// Copies a slice back at the end, like `map(from: ...)`. It starts as zeros on the device.
    pub fn map_from<T: Pod>(
        &'scope self,
        elements: &'scope mut [T],
    ) -> Result<MappedMut<'scope, T>> {
        self.map(elements.as_mut_ptr(), elements.len(), true, |span| {
            span.zero()
        })
        .map(MappedMut)
    }

    fn map<T: Pod>(
        &self,
        start: *mut T,
        len: usize,
        writable: bool,
        fill: impl FnOnce(Span<T>) -> Result<()>,
    ) -> Result<Span<'_, T>> {
        let device = &self.device;
        let Some(host) = HostRange::new(start, len, writable) else {
            // The runtime would take an empty slice for whatever is mapped at its address.
            return Ok(Span {
                device,
                address: ptr::dangling_mut(),
                mapped: Some(ptr::dangling_mut()),
                len,
            });
        };
        let allocation = Allocation::new(device, host.bytes, host.align)?;
        let claim = Claim::new(device, host, true)?;
        let span = Span {
            device,
            address: allocation.start().cast(),
            mapped: Some(claim.address.cast()),
            len,
        };
        if let Some(sanitizer) = device.sanitizer() {
            let start = allocation.start().addr();
            // SAFETY: the slice is borrowed until the allocation is freed.
            unsafe { sanitizer.set_twin(start, start, host.start.addr(), 0) };
        }
        fill(span)?;
        // SAFETY: the range is claimed, and the claim and the allocation outlive the association.
        let _association =
            unsafe { Association::new(device, claim.address, allocation.start(), host.bytes)? };
        self.mappings.borrow_mut().push(Mapping {
            _association,
            _claim: claim,
            allocation,
            host,
        });
        Ok(span)
    }
}

/// A shared slice that is mapped until its scope ends.
#[derive(Clone, Copy)]
pub struct Mapped<'scope, T>(Span<'scope, T>);

/// A mutable slice that is mapped until its scope ends, and is then copied back.
pub struct MappedMut<'scope, T>(Span<'scope, T>);

fn host_address<T>(span: &Span<T>) -> *mut T {
    span.mapped.unwrap_or(ptr::dangling_mut())
}

impl<'scope, T: Pod> Mapped<'scope, T> {
    /// The host address to give to C. It is that of a copy, if the slice overlaps another mapped one.
    pub fn as_ptr(&self) -> *const T {
        host_address(&self.0)
    }

    /// The device's copy, for a wrapper.
    pub fn on_device(&self) -> DeviceSlice<'scope, T> {
        DeviceSlice(self.0)
    }
}

impl<T: Pod> MappedMut<'_, T> {
    /// The host address to give to C that only reads.
    pub fn as_ptr(&self) -> *const T {
        host_address(&self.0)
    }

    /// The host address to give to C.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        host_address(&self.0)
    }

    /// The host's copy.
    pub fn host(&self) -> &[T] {
        // SAFETY: this handle stands for the mutable borrow of the slice.
        unsafe { slice::from_raw_parts(self.as_ptr(), self.0.len) }
    }

    /// The host's copy. A change is lost unless [`update_device`](Self::update_device) follows.
    pub fn host_mut(&mut self) -> &mut [T] {
        // SAFETY: this handle stands for the mutable borrow of the slice.
        unsafe { slice::from_raw_parts_mut(self.as_mut_ptr(), self.0.len) }
    }

    /// The device's copy, for a wrapper.
    pub fn on_device(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut(self.0)
    }

    /// Copies the device's copy to the host's, like `target update from`.
    pub fn update_host(&mut self) -> Result<()> {
        let span = self.0;
        span.read(self.host_mut())
    }

    /// Copies the host's copy to the device's, like `target update to`.
    pub fn update_device(&mut self) -> Result<()> {
        self.0.write(self.host())
    }
}

impl fmt::Debug for DataScope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataScope")
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

impl<T: Pod> fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mapped").field(&DeviceSlice(self.0)).finish()
    }
}

impl<T: Pod> fmt::Debug for MappedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MappedMut")
            .field(&DeviceSlice(self.0))
            .finish()
    }
}
