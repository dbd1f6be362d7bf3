//! Writes types and their definitions.

use super::text::{docs, indent, join};
use crate::model::{BitField, Field, Integer, Layout, Names, Repr, Shape, Signature, Type};

pub(super) fn integer(ty: Integer) -> String {
    format!("{}{}", if ty.signed { 'i' } else { 'u' }, ty.bits)
}

/// Writes the types of one source. It holds the function that gives the path of a `Type::Named`.
#[derive(Clone, Copy)]
pub(super) struct Types<'a>(pub &'a dyn Fn(usize) -> String);

impl Types<'_> {
    pub(super) fn ty(self, ty: &Type) -> String {
        match ty {
            Type::Void => "::core::ffi::c_void".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Char => "::core::ffi::c_char".to_owned(),
            Type::Integer(ty) => integer(*ty),
            Type::Isize => "isize".to_owned(),
            Type::Usize => "usize".to_owned(),
            Type::Float(bits) => format!("f{bits}"),
            Type::Complex(part) => format!("__offload::Complex<{}>", self.ty(part)),
            Type::ConstPointer(pointee) => format!("*const {}", self.ty(pointee)),
            Type::MutPointer(pointee) => format!("*mut {}", self.ty(pointee)),
            Type::FunctionPointer(signature) => {
                let signature = self.signature(signature, &[]);
                format!("::core::option::Option<unsafe extern \"C\" fn{signature}>")
            }
            Type::Array(element, length) => format!("[{}; {length}]", self.ty(element)),
            Type::Named(index) => self.0(*index),
            Type::Supplied(name) => name.to_string(),
        }
    }

    /// A function's parameter list and result. A pointer to a function has no `names`.
    pub(super) fn signature(self, signature: &Signature, names: &[String]) -> String {
        let mut taken = Names::default();
        let parameter = |(index, ty)| match names.get(index).map(String::as_str) {
            None => self.ty(ty),
            Some("") => format!("_: {}", self.ty(ty)),
            Some(name) => format!("{}: {}", taken.claim(name), self.ty(ty)),
        };
        let parameters = signature.parameters.iter().enumerate().map(parameter);
        let list = join(parameters.chain(signature.is_variadic.then(|| "...".to_owned())));
        match &signature.result {
            Some(result) => format!("({list}) -> {}", self.ty(result)),
            None => format!("({list})"),
        }
    }

    /// The definition of a type under the name `own`, without its enumerators.
    pub(super) fn definition(self, own: &str, shape: &Shape) -> String {
        match shape {
            Shape::Incomplete => format!(
                "#[repr(C)]\npub struct {own} {{\n    _incomplete: [u8; 0],\n    \
                 _foreign: ::core::marker::PhantomData<(*mut u8, ::core::marker::PhantomPinned)>,\n}}\n"
            ),
            Shape::Alias(ty) | Shape::Enum(ty, _) => format!("pub type {own} = {};\n", self.ty(ty)),
            Shape::Opaque(layout @ Layout { size, .. }) => {
                let field = match layout.not_pod {
                    None => format!("pub bytes: [u8; {size}],\n"),
                    Some(_) => format!("_opaque: [::core::mem::MaybeUninit<u8>; {size}],\n"),
                };
                record("struct", own, layout, Repr::Aligned, &field, "")
            }
            Shape::Struct(layout, repr, fields) | Shape::Union(layout, repr, fields) => {
                let is_union = matches!(shape, Shape::Union(..));
                let keyword = if is_union { "union" } else { "struct" };
                let methods = self.accessors(own, fields, is_union);
                record(keyword, own, layout, *repr, &self.fields(fields), &methods)
            }
        }
    }

    fn fields(self, fields: &[Field]) -> String {
        let field =
            |f: &Field| format!("{}pub {}: {},\n", docs(&f.comment), f.name, self.ty(&f.ty));
        match fields {
            [] => "pub _empty: [u8; 0],\n".to_owned(),
            _ => fields.iter().map(field).collect(),
        }
    }

    /// A getter and a setter for each bit-field. Hosts number bits from the least significant one.
    fn accessors(self, own: &str, fields: &[Field], in_union: bool) -> String {
        let (allow, qualifier, open, close) = match in_union {
            true => ("#[allow(unsafe_code)]\n", "unsafe ", "unsafe { ", " }"),
            false => ("", "", "", ""),
        };
        let (mut names, mut methods) = (Names::default(), String::new());
        for Field {
            name: storage,
            bit_fields,
            ..
        } in fields
        {
            for field @ BitField { name, bits, .. } in bit_fields {
                let (getter, setter) = (names.claim(name), names.claim(&format!("set_{name}")));
                let (docs, ty) = (docs(&field.comment), self.ty(&field.ty));
                let spare = 128_u64.saturating_sub(bits.end - bits.start);
                let value = match (field.is_bool, field.is_signed) {
                    (true, _) => "bits != 0".to_owned(),
                    (_, true) => format!("((bits << {spare}) as i128 >> {spare}) as {ty}"),
                    _ => format!("bits as {ty}"),
                };
                methods += &format!(
                    "{docs}pub {qualifier}fn {getter}(&self) -> {ty} {{
    let bytes = {open}&self.{storage}{close};
    let bit = |at: usize| (bytes[at / 8] >> (at % 8) & 1) as u128;
    let bits = ({bits:?}).rev().fold(0, |bits, at| bits << 1 | bit(at));
    {value}
}}
pub {qualifier}fn {setter}(&mut self, value: {ty}) {{
    let bytes = {open}&mut self.{storage}{close};
    for (from, at) in ({bits:?}_usize).enumerate() {{
        let bit = (value as u128 >> from & 1) as u8;
        bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | bit << (at % 8);
    }}
}}
"
                );
            }
        }
        match &*methods {
            "" => methods,
            _ => format!("{allow}impl {own} {{\n{}}}\n", indent(&methods)),
        }
    }
}

/// A struct or union, with the assertion of its layout and the traits that the layout allows.
fn record(
    keyword: &str,
    own: &str,
    layout: &Layout,
    repr: Repr,
    body: &str,
    impls: &str,
) -> String {
    let Layout { size, align, .. } = layout;
    let derive = match (layout.copy, layout.transparent) {
        (true, true) => "#[derive(Clone, Copy, Debug, PartialEq)]\n",
        (true, false) => "#[derive(Clone, Copy)]\n",
        (false, _) => "",
    };
    let repr = match repr {
        Repr::Natural => String::new(),
        Repr::Packed => format!(", packed({align})"),
        Repr::Aligned => format!(", align({align})"),
    };
    let mut code = format!(
        "{derive}#[repr(C{repr})]\npub {keyword} {own} {{\n{}}}\n{impls}\
         const _: () = ::core::assert!(\n    ::core::mem::size_of::<{own}>() == {size} \
         && ::core::mem::align_of::<{own}>() == {align}\n);\n",
        indent(body)
    );
    if layout.copy {
        code += &format!(
            "impl ::core::default::Default for {own} {{\n    fn default() -> Self {{\n        \
             __offload::vouched!(::core::mem::zeroed())\n    }}\n}}\n"
        );
    }
    if layout.not_pod.is_none() {
        code += &format!("__offload::pod!({own});\n");
    }
    code
}
