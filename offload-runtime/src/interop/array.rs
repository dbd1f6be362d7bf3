//! ndarray's arrays, as elements in row-major order.

use super::{AsInput, AsOutput, StandsFor};
use crate::call::Seal;
use crate::memory::raw::out_of_memory;
use crate::{Pod, Result};
use ndarray::{ArrayRef, ArrayViewMutD, Dimension};
use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// The elements of a mutable array in row-major order, from [`AsOutput::as_output`].
///
/// If they lie in another order or have gaps, it holds a copy, and writes that back when it is dropped.
pub struct ArrayOutput<'a, C: Pod>(Elements<'a, C>);

enum Elements<'a, C> {
    InPlace(&'a mut [C]),
    Copied {
        copy: Vec<C>,
        original: ArrayViewMutD<'a, C>,
    },
}

fn row_major<C: Pod, T: StandsFor<C>, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Vec<C>> {
    let mut copy = Vec::new();
    // A broadcast view can have more elements than there is memory.
    let bytes = array.len() as u128 * size_of::<T>() as u128;
    (copy.try_reserve_exact(array.len())).map_err(|_| out_of_memory(bytes, "the host"))?;
    array.iter().for_each(|it| copy.push(bytemuck::cast(*it)));
    Ok(copy)
}

impl<C: Pod, T: StandsFor<C>, D: Dimension> AsInput<C> for ArrayRef<T, D> {
    type Input<'a>
        = Result<Cow<'a, [C]>>
    where
        Self: 'a;

    fn as_input(&self) -> Result<Cow<'_, [C]>> {
        match self.as_slice() {
            Some(elements) => Ok(Cow::Borrowed(elements.as_input())),
            None => row_major(self).map(Cow::Owned),
        }
    }

    fn seal(_: Seal) {}
}

impl<C: Pod, T: StandsFor<C>, D: Dimension> AsOutput<C> for ArrayRef<T, D> {
    type Output<'a>
        = Result<ArrayOutput<'a, C>>
    where
        Self: 'a;

    fn as_output(&mut self) -> Result<ArrayOutput<'_, C>> {
        if self.is_standard_layout() {
            let elements = self.as_slice_mut().expect("its layout is the standard one");
            return Ok(ArrayOutput(Elements::InPlace(elements.as_output())));
        }
        let copy = row_major(self)?;
        // SAFETY: the array stays borrowed mutably, and its elements are `Pod` with the layout of `C`.
        let original = unsafe { self.raw_view_mut().cast().deref_into_view_mut() }.into_dyn();
        Ok(ArrayOutput(Elements::Copied { copy, original }))
    }
}

impl<C: Pod> Deref for ArrayOutput<'_, C> {
    type Target = [C];

    fn deref(&self) -> &[C] {
        match &self.0 {
            Elements::InPlace(elements) => elements,
            Elements::Copied { copy, .. } => copy,
        }
    }
}

impl<C: Pod> DerefMut for ArrayOutput<'_, C> {
    fn deref_mut(&mut self) -> &mut [C] {
        match &mut self.0 {
            Elements::InPlace(elements) => elements,
            Elements::Copied { copy, .. } => copy,
        }
    }
}

impl<C: Pod> AsRef<[C]> for ArrayOutput<'_, C> {
    fn as_ref(&self) -> &[C] {
        self
    }
}

impl<C: Pod> AsMut<[C]> for ArrayOutput<'_, C> {
    fn as_mut(&mut self) -> &mut [C] {
        self
    }
}

impl<C: Pod> Drop for ArrayOutput<'_, C> {
    fn drop(&mut self) {
        if let Elements::Copied { copy, original } = &mut self.0 {
            let copy = ndarray::ArrayView::from_shape(original.raw_dim(), copy);
            original.assign(&copy.expect("it is a copy of the original"));
        }
    }
}

impl<C: Pod> fmt::Debug for ArrayOutput<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_copy = matches!(self.0, Elements::Copied { .. });
        (f.debug_struct("ArrayOutput").field("is_copy", &is_copy)).finish_non_exhaustive()
    }
}
