//! Writes structs and unions.

use super::clang::{Cursor, Kind, Type};
use super::layout::{Facts, Member, Record};
use super::text::{self, Names};
use super::types::{Types, is_signed};

/// The definition of `ty` under the name `own`. Its unnamed parts are named after `name`.
pub(super) fn define(types: &mut Types, ty: Type, own: &str, name: &str) -> String {
    if ty.size().is_none() {
        return format!(
            "#[repr(C)]\npub struct {own} {{\n    _incomplete: [u8; 0],\n    \
             _foreign: ::core::marker::PhantomData<(*mut u8, ::core::marker::PhantomPinned)>,\n}}\n"
        );
    }
    let facts = Facts::of(ty);
    let Facts { size, align, .. } = facts;
    let mut code = match (facts.copy, facts.transparent) {
        (true, true) => "#[derive(Clone, Copy, Debug, PartialEq)]\n",
        (true, false) => "#[derive(Clone, Copy)]\n",
        (false, _) => "",
    }
    .to_owned();
    code += &match (ty.kind() == Kind::Record)
        .then(|| Record::of(ty))
        .flatten()
    {
        Some(record) => fields(types, &record, own, name),
        None => {
            let field = match facts.not_pod {
                None => format!("pub bytes: [u8; {size}]"),
                Some(_) => format!("_opaque: [::core::mem::MaybeUninit<u8>; {size}]"),
            };
            format!("#[repr(C, align({align}))]\npub struct {own} {{\n    {field},\n}}\n")
        }
    };
    code += &format!(
        "const _: () = ::core::assert!(\n    ::core::mem::size_of::<{own}>() == {size} \
         && ::core::mem::align_of::<{own}>() == {align}\n);\n"
    );
    if facts.copy {
        code += &format!(
            "impl ::core::default::Default for {own} {{\n    fn default() -> Self {{\n        \
             __offload::vouched!(::core::mem::zeroed())\n    }}\n}}\n"
        );
    }
    if facts.not_pod.is_none() {
        code += &format!("__offload::pod!({own});\n");
    }
    code
}

fn fields(types: &mut Types, record: &Record, own: &str, name: &str) -> String {
    let (mut names, mut methods) = (Names::default(), Names::default());
    let (mut body, mut accessors) = (String::new(), String::new());
    for member in &record.members {
        match member {
            Member::Field(field) => {
                // An anonymous member is spelled as its type, in parentheses.
                let label =
                    Some(field.name()).filter(|name| !name.is_empty() && !name.contains('('));
                let label = names.claim(label.as_deref().unwrap_or("anonymous"));
                let hint = format!("{name}_{}", label.trim_start_matches("r#"));
                body += &text::docs(&field.comment());
                body += &format!("pub {label}: {},\n", types.spell(field.ty(), &hint));
            }
            Member::Padding(bytes) => {
                body += &format!("pub {}: [u8; {bytes}],\n", names.claim("_padding"))
            }
            Member::Bits(bytes, fields) => {
                let storage = names.claim("_bits");
                body += &format!("pub {storage}: [u8; {bytes}],\n");
                for (field, first, width) in fields {
                    let ty = types.spell(field.ty(), &format!("{name}_{}", field.name()));
                    accessors += &bit_field(
                        &mut methods,
                        *field,
                        &ty,
                        &storage,
                        (*first, *width),
                        record.is_union,
                    );
                }
            }
        }
    }
    if body.is_empty() {
        body += "pub _empty: [u8; 0],\n";
    }
    let keyword = if record.is_union { "union" } else { "struct" };
    let mut code = format!(
        "#[repr(C{})]\npub {keyword} {own} {{\n{}}}\n",
        record.repr,
        text::indent(&body)
    );
    if !accessors.is_empty() {
        let allow = if record.is_union {
            "#[allow(unsafe_code)]\n"
        } else {
            ""
        };
        code += &format!("{allow}impl {own} {{\n{}}}\n", text::indent(&accessors));
    }
    code
}

/// A getter and a setter. Supported hosts number bits from the least significant one.
fn bit_field(
    methods: &mut Names,
    field: Cursor,
    ty: &str,
    storage: &str,
    (first, width): (u64, u64),
    in_union: bool,
) -> String {
    let getter = methods.claim(&field.name());
    let setter = methods.claim(&format!("set_{}", field.name()));
    let spare = 128_u64.saturating_sub(width);
    let value = match field.ty().canonical().kind() {
        Kind::Bool => "bits != 0".to_owned(),
        _ if is_signed(field.ty()) => format!("((bits << {spare}) as i128 >> {spare}) as {ty}"),
        _ => format!("bits as {ty}"),
    };
    let (qualifier, open, close) = if in_union {
        ("unsafe ", "unsafe { ", " }")
    } else {
        ("", "", "")
    };
    format!(
        "{docs}pub {qualifier}fn {getter}(&self) -> {ty} {{
    let bytes = {open}&self.{storage}{close};
    let bit = |at: usize| (bytes[at / 8] >> (at % 8) & 1) as u128;
    let bits = ({first}..{end}).rev().fold(0, |bits, at| bits << 1 | bit(at));
    {value}
}}
pub {qualifier}fn {setter}(&mut self, value: {ty}) {{
    let bytes = {open}&mut self.{storage}{close};
    for (from, at) in ({first}..{end}_usize).enumerate() {{
        let bit = (value as u128 >> from & 1) as u8;
        bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | bit << (at % 8);
    }}
}}
",
        docs = text::docs(&field.comment()),
        end = first + width,
    )
}
