//! The data that a step consists of. Its key, inputs and outputs are all read off that data.

use super::{File, hash};
use offload_toolchain::{Arch, Diagnostic, Llvm};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a step may hold. A bare [`File`] is none, so a step has to say what it does with each.
pub(crate) trait Value: Send + Sync + 'static {
    fn describe(&self, into: &mut Description);
}

/// All that the engine knows of a step's data.
#[derive(Default)]
pub(crate) struct Description {
    pub(crate) bytes: Vec<u8>,
    pub(crate) inputs: Vec<File>,
    pub(crate) outputs: Vec<File>,
    pub(super) is_untracked: bool,
}

impl Hasher for Description {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are hashed as a whole")
    }
}

/// Defines a struct that is a [`Value`], with every field in its description.
macro_rules! value {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type,)*
        }

        impl $crate::engine::Value for $name {
            fn describe(&self, into: &mut $crate::engine::Description) {
                $($crate::engine::Value::describe(&self.$field, into);)*
            }
        }
    };
}
pub(crate) use value;

macro_rules! plain_values {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn describe(&self, into: &mut Description) {
                self.hash(into);
            }
        }
    )*};
}
plain_values!(
    bool,
    u32,
    usize,
    String,
    &'static str,
    Arch,
    Diagnostic,
    Llvm
);

macro_rules! tuple_values {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Value),*> Value for ($($type,)*) {
            fn describe(&self, into: &mut Description) {
                $(self.$index.describe(into);)*
            }
        }
    )*};
}
tuple_values!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

impl<T: Value> Value for Vec<T> {
    fn describe(&self, into: &mut Description) {
        self.len().hash(into);
        self.iter().for_each(|item| item.describe(into));
    }
}

impl<T: Value> Value for Option<T> {
    fn describe(&self, into: &mut Description) {
        self.is_some().hash(into);
        self.iter().for_each(|item| item.describe(into));
    }
}

impl<T: Value> Value for Arc<T> {
    fn describe(&self, into: &mut Description) {
        T::describe(self, into);
    }
}

impl Value for Arc<[u8]> {
    fn describe(&self, into: &mut Description) {
        hash(self).hash(into);
    }
}

/// A file that a step reads. The step waits for the one that writes it, and its contents are in the key.
#[derive(Clone, Debug)]
pub(crate) struct Input(File);

/// A file that a step writes.
#[derive(Clone, Debug)]
pub(crate) struct Output(File);

impl File {
    pub(crate) fn input(&self) -> Input {
        Input(self.clone())
    }

    pub(crate) fn output(&self) -> Output {
        Output(self.clone())
    }
}

pub(crate) fn inputs<'f>(files: impl IntoIterator<Item = &'f File>) -> Vec<Input> {
    files.into_iter().map(File::input).collect()
}

macro_rules! file_values {
    ($($type:ident in $list:ident),*) => {$(
        impl Value for $type {
            fn describe(&self, into: &mut Description) {
                self.0.hash(into);
                if !into.$list.contains(&self.0) {
                    into.$list.push(self.0.clone());
                }
            }
        }

        impl Deref for $type {
            type Target = File;

            fn deref(&self) -> &File {
                &self.0
            }
        }
    )*};
}
file_values!(Input in inputs, Output in outputs);

/// Something that no key can stand for, such as a closure. A step that holds one always runs.
pub(crate) struct Untracked<T>(pub(crate) T);

impl<T: Send + Sync + 'static> Value for Untracked<T> {
    fn describe(&self, into: &mut Description) {
        into.is_untracked = true;
    }
}

/// Work that steps share within one build. Each of them must be able to do it again from the rest
/// of its data, so it is no part of a key.
pub(crate) struct Memo<T>(Mutex<Option<T>>);

impl<T> Memo<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send + 'static> Value for Memo<T> {
    fn describe(&self, _: &mut Description) {}
}
