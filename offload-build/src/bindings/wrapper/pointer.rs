//! Decides what a pointer parameter becomes in Rust.

use super::body::Body;
use super::expression::{Reading, Scope};
use super::tokens::Tokens;
use super::usage::{Section, Usage, reductions};
use super::value::Value;
use crate::bindings::clang::{Cursor, Kind, Type};
use crate::bindings::layout::Facts;
use offload_toolchain::{Diagnostic, Result};

/// The memory that a parameter can take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Memory {
    Any,
    Host,
    Device,
}

pub(super) struct Pointer<'u> {
    pub element: Type<'u>,
    pub is_const: bool,
    /// The extent is the furthest of their ends.
    pub sections: Vec<Section>,
    /// The run-time lengths of the rows that sections count, for an array of variable arrays.
    pub rows: Vec<Value>,
    /// How many elements each reduction copies. `None` stands for all.
    pub reductions: Vec<Option<Value>>,
    pub memory: Memory,
    /// A variant of the runtime's `Use`.
    pub usage: &'static str,
}

pub(super) const SHIM: &str = "pass each array as a pointer parameter of its own, through a flat C function that rebuilds the struct (see docs/kernels.md)";

impl<'u> Pointer<'u> {
    /// `len` is the value of the parameter's `OFFLOAD_LEN`.
    pub(super) fn new(
        parameter: Cursor<'u>,
        len: Option<Value>,
        is_device_address: bool,
        body: &Body,
        scope: Scope,
    ) -> Result<Self> {
        let (name, ty) = (parameter.name(), parameter.ty());
        let kind = ty.canonical().kind();
        let mut usage = Usage::of(body, &name, kind == Kind::Reference);
        usage.is_device_address |= is_device_address;
        let is_const = ty.points_to_const();
        let add_len = format!("say how many elements it has, as in `{name} OFFLOAD_LEN(n)`");
        let unknown = |why: String| {
            Diagnostic::new(format!("the extent of `{name}` is unknown: {why}")).help(&add_len)
        };
        let entry = Scope {
            body: None,
            ..scope
        };

        let (mut element, mut rows) = (ty.inner(), Vec::new());
        while element.is_variable_array() {
            rows.push(dimension(element, entry).map_err(unknown)?);
            element = element.inner();
        }
        check_element(&name, element)?;
        check_usage(&name, is_const, &usage, body)?;

        let mut sections = Vec::new();
        if let Some(len) = len {
            sections.push(Section::first(len));
        } else if kind == Kind::Reference {
            sections.push(Section::single());
        } else if let Some(directive) = usage.unreadable {
            let why =
                format!("a clause maps it through an expression, not as `{name}[start:length]`");
            return Err(unknown(why).note(body.quote(directive)));
        } else {
            if kind == Kind::Array && (ty.length().is_some() || ty.is_variable_array()) {
                sections.push(Section::first(dimension(ty, entry).map_err(unknown)?));
            }
            for item in &usage.items {
                let section = item
                    .section(body, scope)
                    .map_err(|why| unknown(why).note(body.quote(item.directive)))?;
                let is_known = |known: &Section| {
                    known.start.code == section.start.code
                        && known.length.code == section.length.code
                };
                if section.length.constant != Some(0) && !sections.iter().any(is_known) {
                    sections.push(section);
                }
            }
        }
        if sections.is_empty() {
            return Err(unknown("no `map` clause gives it a length".to_owned()));
        }

        let (memory, usage) = match usage {
            Usage {
                is_device_address: true,
                ..
            } => (Memory::Device, "DeviceAddress"),
            Usage {
                on_host: true,
                reaches_device: false,
                ..
            } => (Memory::Host, "Host"),
            Usage { on_host: true, .. } => (Memory::Host, "HostAndRegions"),
            _ if usage.items.is_empty() => (Memory::Any, "RegionsWithoutClause"),
            _ if is_const || usage.keeps_all_writes(body) => (Memory::Any, "RegionsInPlace"),
            _ => (Memory::Any, "Regions"),
        };
        Ok(Self {
            element,
            is_const,
            sections,
            reductions: reductions(body, &name, scope)
                .into_iter()
                .map(|length| length.filter(|_| rows.is_empty()))
                .collect(),
            rows,
            memory,
            usage,
        })
    }

    /// Whether it points to one value, and so becomes a reference.
    pub(super) fn is_single(&self) -> bool {
        let is_first = |section: &Section| {
            section.start.constant == Some(0) && section.length.constant == Some(1)
        };
        self.memory != Memory::Device && self.rows.is_empty() && self.sections.iter().all(is_first)
    }

    /// Whether a longer slice is an error.
    pub(super) fn is_exact(&self) -> bool {
        self.sections
            .iter()
            .any(|section| section.start.constant == Some(0))
    }

    /// Whether one of its sections is the first `parameters[index]` elements.
    pub(super) fn is_measured_by(&self, index: usize) -> bool {
        let measures = |section: &Section| {
            section.start.constant == Some(0) && section.length.parameter == Some(index)
        };
        self.rows.is_empty() && self.sections.iter().any(measures)
    }
}

/// The outermost length of an array type.
fn dimension(array: Type, scope: Scope) -> Reading {
    let tokens = Tokens::new(&array.bare().spelling());
    let open = tokens.find(0, &["["]);
    let is_qualifier = |at: &usize| {
        matches!(
            tokens.at(*at),
            "static" | "const" | "volatile" | "restrict" | "__restrict"
        )
    };
    let start = open + 1 + (open + 1..).take_while(is_qualifier).count();
    scope.read(&tokens, start..tokens.skip(open) - 1)
}

fn check_element(name: &str, element: Type) -> Result<()> {
    let (facts, spelling) = (Facts::of(element), element.spelling());
    let (problem, help) = match facts.not_pod {
        _ if element.size().is_none_or(|size| size == 0)
            || element.canonical().kind() == Kind::Function =>
        {
            (
                "has no size",
                "point to the type of the elements, or call the function through `sys`",
            )
        }
        None => return Ok(()),
        Some(why) if facts.has_pointer => (why, SHIM),
        Some(why @ "has padding") => (
            why,
            "order its fields from the largest to the smallest, and fill each gap with a named field",
        ),
        Some(why) => (
            why,
            "use plain numbers, such as `uint8_t` for a `bool` and `int32_t` for an enum",
        ),
    };
    Err(Diagnostic::new(format!("`{name}` points to `{spelling}`, which {problem}")).help(help))
}

fn check_usage(name: &str, is_const: bool, usage: &Usage, body: &Body) -> Result<()> {
    let refuse = |message: String, directive, help: &str| {
        Err(Diagnostic::new(message)
            .note(body.quote(directive))
            .help(help))
    };
    if let Some(item) = usage
        .items
        .iter()
        .find(|item| is_const && item.must_write())
    {
        let message = format!("`{name}` is `const`, but a clause copies to it");
        return refuse(
            message,
            item.directive,
            "map it with `to`, or remove `const`",
        );
    }
    if let Some(item) = usage.items.first().filter(|_| usage.is_device_address) {
        let message = format!("`{name}` is mapped, and also used as a device address");
        return refuse(
            message,
            item.directive,
            "remove `is_device_ptr` or `OFFLOAD_DEVICE_LEN`: a mapped pointer takes a `DeviceBuffer` too",
        );
    }
    if usage.is_device_address && usage.sizes_launch {
        return Err(Diagnostic::new(format!("`{name}` is a device address, but the host evaluates a loop bound or a count that uses it"))
        .help("pass that number as a parameter, and loop over indices"));
    }
    if let Some(directive) = usage.unmatched_entry() {
        let message = format!("the mapping of `{name}` outlives the call");
        return refuse(
            message,
            directive,
            "end it with `target exit data`; to keep data on the device, pass a `DeviceBuffer`",
        );
    }
    Ok(())
}
