//! The `Device::run` that a thread works for, which gets its findings as an error.

use crate::lock;
use std::ops::Range;
use std::sync::Mutex;

/// Device memory that a wrapper has passed to C.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) name: String,
    pub(crate) range: Range<usize>,
    pub(crate) element: usize,
}

#[derive(Default)]
pub(crate) struct Owner {
    pub(crate) views: Mutex<Vec<View>>,
    /// The message and the help of the first error.
    pub(crate) error: Mutex<Option<(String, String)>>,
}

impl Owner {
    pub(crate) fn views(&self) -> Vec<View> {
        lock(&self.views).clone()
    }
}
