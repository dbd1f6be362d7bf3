//! A `#[kernel]` function, as rustc has compiled it.

use serde::{Deserialize, Serialize};

/// A kernel, or one instance of a generic one.
#[derive(Deserialize, Serialize)]
pub struct RustKernel {
    /// The function's name.
    pub name: String,
    /// What tells it from the library's other kernels and instances, in ASCII.
    pub id: String,
    /// Its file, as a panic names it.
    pub file: String,
    /// The line of its attribute.
    pub line: u32,
    /// Its documentation.
    pub comment: String,
    /// The type that it is an instance for.
    pub listed: Option<RustType>,
    /// `sum`, `min` or `max`, and the number that the iterations return.
    pub reduction: Option<(String, RustType)>,
    /// The shape of its index, if that has one.
    pub shape: Vec<RustSize>,
    /// All but its index.
    pub parameters: Vec<RustParameter>,
}

/// A parameter of a [`RustKernel`].
#[derive(Deserialize, Serialize)]
pub struct RustParameter {
    /// A made-up one, if it has a pattern.
    pub name: String,
    /// What an iteration gets of it.
    pub share: Share,
    /// Whether iterations may change it.
    pub is_written: bool,
    /// The type of its elements.
    pub element: RustType,
    /// What the program knows that type by.
    pub key: u64,
}

/// What one iteration gets of an argument.
#[derive(PartialEq, Deserialize, Serialize)]
pub enum Share {
    /// A copy.
    Value,
    /// A reference to one value.
    Reference,
    /// A whole slice.
    Slice,
    /// This many elements of a slice, which no other iteration gets.
    Own(RustSize),
}

/// The argument of an `#[each]` or an `#[index]`.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub enum RustSize {
    /// It is not zero.
    Constant(u64),
    /// A place in [`RustKernel::parameters`].
    Parameter(usize),
}

/// A type of plain data.
#[derive(PartialEq, Deserialize, Serialize)]
pub struct RustType {
    /// Its innermost element's name, with its modules.
    pub path: String,
    /// If it is an array, its lengths from the outermost one.
    pub lengths: Vec<u64>,
    /// In bytes.
    pub size: u64,
    /// In bytes.
    pub align: u64,
    /// The numbers in it, at any depth. Of an array, it has those of the first element.
    pub numbers: Vec<RustNumber>,
}

/// A number in a [`RustType`].
#[derive(PartialEq, Deserialize, Serialize)]
pub struct RustNumber {
    /// The fields that lead to it, each after a dot.
    pub fields: String,
    /// In bytes.
    pub offset: u64,
    /// Such as `f32`.
    pub ty: String,
}

impl RustType {
    /// Whether both read the same bytes alike. A vector may be four fields on one device and one
    /// register on another, so only a field or an offset that both have is compared.
    fn is_laid_out_like(&self, other: &Self) -> bool {
        let agrees = |own: &RustNumber| {
            let mut named = other.numbers.iter().filter(|it| it.fields == own.fields);
            let mut there = other.numbers.iter().filter(|it| it.offset == own.offset);
            named.all(|it| it == own)
                && (there.clone().next().is_none() || there.any(|it| it.ty == own.ty))
        };
        (&self.lengths, self.size, self.align) == (&other.lengths, other.size, other.align)
            && self.numbers.iter().all(agrees)
    }

    /// Whether a value comes with the launch, and not in memory.
    pub fn is_small(&self) -> bool {
        self.size <= 8
    }

    /// Whether C takes it as one of its own numbers.
    pub fn is_number(&self) -> bool {
        self.is_small() && self.lengths.is_empty() && super::is_primitive(&self.path)
    }
}

impl RustKernel {
    /// The C function that has its loop. For each parameter it takes a number or a pointer, then
    /// for a slice its length, and last the runtime's `Launch`.
    pub fn symbol(&self) -> String {
        match (&self.listed, self.id.split_once('_')) {
            (None, Some((_, name))) => format!("rust_{name}"),
            _ => format!("rust_{}", self.id),
        }
    }

    /// Whether one loop serves both, if the types of their parameters agree.
    pub fn is_called_like(&self, other: &Self) -> bool {
        fn role(parameter: &RustParameter) -> (&Share, bool, u64) {
            (&parameter.share, parameter.is_written, parameter.key)
        }
        (&self.id, &self.listed, &self.reduction) == (&other.id, &other.listed, &other.reduction)
            && self.shape == other.shape
            && (self.parameters.iter().map(role)).eq(other.parameters.iter().map(role))
    }

    /// The first parameter whose type `other` lays out in another way.
    pub fn misread_by(&self, other: &Self) -> Option<&RustParameter> {
        let mut pairs = self.parameters.iter().zip(&other.parameters);
        let found = pairs.find(|(own, its)| !own.element.is_laid_out_like(&its.element));
        found.map(|(own, _)| own)
    }

    /// The place of the slice that gives the number of iterations, and its elements for each.
    pub fn counting_slice(&self) -> Option<(usize, RustSize)> {
        let all = self.parameters.iter().enumerate();
        let own = all.filter_map(|(place, it)| match it.share {
            Share::Own(size) if self.shape.is_empty() => Some((place, size)),
            _ => None,
        });
        own.min_by_key(|(_, size)| *size != RustSize::Constant(1))
    }
}
