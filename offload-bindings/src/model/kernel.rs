//! A marked function: its parameters, their extents and uses, and its conditions.

use super::{Bound, Constructor, Handle, Identifier, Type, View};
use serde::{Deserialize, Serialize};

/// What a wrapper calls.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(crate) enum Entry {
    /// The user's function.
    Own,
    /// The catcher of exceptions that the build has put around it.
    Catcher,
    /// The loop that the build has written for a `#[kernel]`.
    RustLoop,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Kernel {
    pub place: String,
    pub is_safe: bool,
    pub entry: Entry,
    pub supplied: Vec<Supplied>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub constructor: Option<Constructor>,
    /// None of them may be zero in a call.
    pub conditions: Vec<Bound>,
    pub limits: Vec<Limit>,
}

impl Kernel {
    /// Its parameters, each followed by its members at any depth.
    pub(crate) fn parts(&self) -> Vec<&Parameter> {
        self.parameters.iter().flat_map(Parameter::parts).collect()
    }
}

/// A type of the user's Rust. It may be in any module, so it is a generic parameter of the wrapper,
/// with a bound that `#[kernel]` implements for it alone.
#[derive(Deserialize, Serialize)]
pub(crate) struct Supplied {
    pub name: Identifier,
    pub key: u64,
    pub size: u64,
    pub align: u64,
}

impl Supplied {
    /// The names that no generic parameter of a wrapper may have.
    pub(crate) const TAKEN: [&str; 4] = ["T", "Sized", "Int", "Use"];
}

/// A value in a clause that must keep a rule, in a call that reaches the clause.
#[derive(Deserialize, Serialize)]
pub(crate) struct Limit {
    pub rule: Rule,
    /// The clause or its item, for an error.
    pub text: String,
    pub value: Bound,
    pub is_reached: Bound,
}

impl Limit {
    /// The values that an error shows.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = &Bound> {
        let columns = match &self.rule {
            Rule::WholeRows { columns, .. } => Some(&**columns),
            _ => None,
        };
        [&self.value].into_iter().chain(columns)
    }

    pub(crate) fn add_to(self, all: &mut Vec<Self>) {
        let is_same = |it: &Self| {
            it.text == self.text && it.value == self.value && it.is_reached == self.is_reached
        };
        if !all.iter().any(is_same) {
            all.push(self);
        }
    }
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Rule {
    /// The runtime divides by it.
    Divisor,
    /// The runtime starts that many threads.
    Threads,
    /// It counts elements of this many bytes.
    Size(u64),
    /// It is how much of each of `rows` rows to update, and clang takes it to be all `columns`.
    WholeRows {
        rows: Box<Bound>,
        columns: Box<Bound>,
    },
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Parameter {
    pub name: Identifier,
    /// How Rust gets to it. Only for a struct's member is that more than its name.
    pub path: String,
    /// For a pointer, the type that it points to.
    pub ty: Type,
    /// The size of `ty`.
    #[serde(skip)]
    pub size: Option<u64>,
    pub role: Role,
    /// Whether it is a `float` that the function takes as a `double`.
    pub is_promoted: bool,
}

impl Parameter {
    /// Its path for a person to read.
    pub(crate) fn label(&self) -> String {
        self.path.replace("r#", "")
    }

    /// Itself, and its members at any depth.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        let members = self.view().into_iter().flat_map(|view| &view.members);
        let inner = members.flat_map(|member| member.part.parts());
        [self].into_iter().chain(inner).collect()
    }

    pub(crate) fn view(&self) -> Option<&View> {
        match &self.role {
            Role::Struct(view) => Some(view),
            _ => None,
        }
    }

    pub(crate) fn handle(&self) -> Option<&Handle> {
        match &self.role {
            Role::Handle(handle) => Some(handle),
            _ => None,
        }
    }

    pub(crate) fn pointer(&self) -> Option<&Pointer> {
        match &self.role {
            Role::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Role {
    Value,
    /// It is taken from the slice of this name.
    LengthOf(Identifier),
    Pointer(Pointer),
    Struct(View),
    Handle(Handle),
}

/// What Rust passes for a pointer.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(crate) enum Form {
    Slice,
    /// A reference, since its extent is the constant 1.
    Reference,
    /// Such a reference to a number, or device memory in its place.
    Number,
    Text,
    /// The one element itself.
    Value,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Pointer {
    pub is_const: bool,
    pub form: Form,
    /// The extent is the furthest of their ends. With none, a slice may have any length.
    pub sections: Vec<Section>,
    /// For each section, a condition without which the function does not use it.
    pub reached_only_if: Vec<Option<Bound>>,
    /// The sections of its clauses, if they do not give its extent.
    #[serde(skip)]
    pub named: Vec<Section>,
    /// The run-time lengths of the rows that sections count, for an array of variable arrays.
    pub rows: Vec<Bound>,
    /// How many elements each of its reductions copies. `None` stands for all.
    pub reductions: Vec<Option<Bound>>,
    pub usage: Use,
    pub memory: Memory,
    pub flow: Flow,
}

/// An item of a clause that maps data, as one side's compile sees it.
#[derive(PartialEq)]
pub(crate) struct MappedItem {
    pub function: String,
    pub text: String,
    /// The value of each constant in it, and the text of each function.
    pub meanings: Vec<String>,
}

/// What becomes of a pointer, in its function and in those that it is handed to.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Flow {
    /// It has a use that is not known to be harmless.
    pub escapes: bool,
    /// One such use is outside the regions.
    pub escapes_on_host: bool,
    /// One may drop its `const`.
    pub drops_const: bool,
    /// An `aligned` clause names it.
    pub is_said_aligned: bool,
    /// What an attribute of its type promises.
    pub declared_alignment: Option<u64>,
    /// A `declare mapper` may decide how its elements move.
    pub has_mapper: bool,
    /// A use that needs it to be a real address on the host, in the source's words.
    pub host_use: Option<String>,
    /// A region or a clause has it.
    pub reaches_device: bool,
    /// A clause maps it under another name, or as a member.
    pub is_mapped: bool,
    /// One such clause does not copy back.
    pub discards_writes: bool,
    /// One takes it for a device address.
    pub is_device_address: bool,
}

impl Pointer {
    /// Whether its extent is the constant 1.
    pub(crate) fn is_single(&self) -> bool {
        let is_first = |s: &Section| s.starts_at_zero() && s.length.value() == Some(1);
        self.rows.is_empty() && self.sections.iter().all(is_first)
    }

    /// Whether a longer slice is an error.
    pub(crate) fn is_exact(&self) -> bool {
        self.sections.iter().any(Section::starts_at_zero)
    }
}

/// A run of elements.
#[derive(PartialEq, Deserialize, Serialize)]
pub(crate) struct Section {
    pub start: Bound,
    pub length: Bound,
}

impl Section {
    pub(crate) fn first(length: Bound) -> Self {
        let start = Bound::int(0);
        Self { start, length }
    }

    pub(crate) fn starts_at_zero(&self) -> bool {
        self.start.value() == Some(0)
    }
}

/// What a function does with one of its pointers. Each text quotes the source, for an error.
#[derive(Default)]
pub(crate) struct Uses {
    /// The host reads or writes through it, or hands it on.
    pub on_host: bool,
    /// Its data may be mapped, here or in a function that it is handed to.
    pub reaches_device: bool,
    /// The host follows it to count a region's iterations or threads.
    pub sizes_launch: bool,
    pub is_device_address: bool,
    /// Something that the device writes may never be copied to the host.
    pub discards_writes: bool,
    pub mapped_by: Option<String>,
    /// A mapping that must copy to the host's data.
    pub overwritten_by: Option<String>,
    /// A mapping that nothing ends.
    pub left_mapped_by: Option<String>,
}

/// How a pointer is passed. The variants are those of the runtime's `Use`, under the same names.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) enum Use {
    DeviceAddress,
    Host,
    HostAndRegions,
    Regions,
    RegionsInPlace,
    RegionsWithoutClause,
    RustKernel,
}

/// The memory that a parameter can take.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(crate) enum Memory {
    Any,
    Host,
    Device,
}

impl Use {
    pub(crate) fn memory(self) -> Memory {
        match self {
            Self::DeviceAddress => Memory::Device,
            Self::Host | Self::HostAndRegions => Memory::Host,
            Self::Regions
            | Self::RegionsInPlace
            | Self::RegionsWithoutClause
            | Self::RustKernel => Memory::Any,
        }
    }
}
