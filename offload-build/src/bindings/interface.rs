//! What one source offers to Rust, in the form that is cached.
//!
//! It is Rust text with holes where the names of types go, because those are only settled once
//! all sources are known.

/// One source's functions, and the types that they need.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Interface {
    pub types: Vec<Item>,
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
}

/// A named type.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Item {
    /// The name that it should get, if no other type has it.
    pub name: String,
    /// Its name in C, with its scope and template arguments.
    pub spelling: String,
    /// Whether the source only declares it, so that another may have the definition.
    pub incomplete: bool,
    pub docs: String,
    pub code: String,
    pub constants: Vec<Constant>,
}

/// An enumerator.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Constant {
    pub name: String,
    pub value: String,
}

/// A function with C linkage.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Function {
    pub name: String,
    pub symbol: String,
    pub docs: String,
    /// The raw declaration, from its opening parenthesis.
    pub signature: String,
    /// The checked function, or nothing.
    pub wrapper: String,
}

/// Surrounds the number of a type. No name or comment can hold it.
const HOLE: char = '\u{1}';

/// Stands for the name of `Interface::types[index]`.
pub(super) fn hole(index: usize) -> String {
    format!("{HOLE}{index}{HOLE}")
}

/// Stands for the name of the function that the text belongs to.
pub(super) const OWN_NAME: &str = "\u{2}";

/// Puts a name in each hole.
pub(super) fn fill(code: &str, mut name: impl FnMut(usize) -> String) -> String {
    let mut filled = String::new();
    for (position, part) in code.split(HOLE).enumerate() {
        if position % 2 == 1
            && let Ok(index) = part.parse()
        {
            filled += &name(index);
        } else {
            filled += part;
        }
    }
    filled
}

/// A value with one encoding as bytes.
pub(super) trait Wire: Sized {
    fn write(&self, bytes: &mut Vec<u8>);
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

impl Wire for u32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?))
    }
}

impl Wire for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

impl Wire for String {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).write(bytes);
        bytes.extend(self.as_bytes());
    }
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let length = u32::read(bytes)? as usize;
        Self::from_utf8(bytes.split_off(..length)?.to_vec()).ok()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).write(bytes);
        self.iter().for_each(|item| item.write(bytes));
    }
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        (0..u32::read(bytes)?).map(|_| T::read(bytes)).collect()
    }
}

macro_rules! wire {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Wire for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)*
            }
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Wire::read(bytes)?),* })
            }
        }
    )*};
}

wire! {
    Interface { types, functions, warnings }
    Item { name, spelling, incomplete, docs, code, constants }
    Constant { name, value }
    Function { name, symbol, docs, signature, wrapper }
}
