//! Gives a device the constants that only the host's module defines.
//!
//! Clang folds a constant's value into device code. But where the code takes its address, as
//! `std::min` and an index do, clang only declares it, unless it is `declare target`.

use super::names::splice;
use super::symbols::{self, Symbol};
use super::syntax::{offset, operands};
use super::{contains, escape, lines_starting};
use std::collections::HashMap;

/// The constants that the device's module needs, and those that another source's may.
pub(crate) fn lacking(device: &str, host: &str) -> Vec<String> {
    let on_device = by_name(symbols::variables(device));
    let is_lacking = |constant: &Symbol<'_>| match on_device.get(&*constant.name) {
        Some(own) => !own.is_defined || own.has("available_externally"),
        None => constant.is_strong(),
    };
    let constants = symbols::variables(host).into_iter().filter(is_constant);
    // A class's tables lead to the host's functions.
    let constants = constants.filter(|it| !it.name.starts_with("_ZT") && is_lacking(it));
    constants.map(|it| it.name.into_owned()).collect()
}

/// The device's module with these constants, except those whose value has no meaning there.
pub(crate) fn copy(device: &str, host: &str, names: &[String], is_gpu: bool) -> String {
    let types = lines_starting(host, "%").into_iter();
    let mut copier = Copier {
        types: types.filter_map(|it| it.split_once(" = type ")).collect(),
        host: by_name(symbols::variables(host)),
        device: by_name(symbols::all(device)),
        // AMD keeps its variables apart, and says so in the layout.
        space: match lines_starting(device, "target datalayout").concat() {
            layout if layout.contains("-G1") => "addrspace(1) ",
            _ => "",
        },
        is_gpu,
        added: Vec::new(),
    };
    let mut edits = Vec::new();
    for name in names {
        let count = copier.added.len();
        let Some(line) = copier.define(name) else {
            copier.added.truncate(count);
            continue;
        };
        edits.push(match copier.device.get(name) {
            Some(own) => (offset(own.line, device), own.line.len(), line),
            None => (device.len(), 0, line + "\n"),
        });
    }
    let added = copier.added.into_iter().map(|(_, line)| line + "\n");
    splice(device, edits) + &String::from_iter(added)
}

fn by_name(symbols: Vec<Symbol<'_>>) -> HashMap<String, Symbol<'_>> {
    HashMap::from_iter(symbols.into_iter().map(|it| (it.name.to_string(), it)))
}

fn is_constant(symbol: &Symbol<'_>) -> bool {
    symbol.is_defined && symbol.has("constant")
}

struct Copier<'a> {
    /// The host's named types, which the device's module may lack or number differently.
    types: HashMap<&'a str, &'a str>,
    host: HashMap<String, Symbol<'a>>,
    device: HashMap<String, Symbol<'a>>,
    space: &'static str,
    is_gpu: bool,
    /// The host's name and the new line of each constant that another points to.
    added: Vec<(String, String)>,
}

impl Copier<'_> {
    fn define(&mut self, name: &str) -> Option<String> {
        let linkage = match self.host[name].is_local() {
            true => "internal",
            false => "weak_odr hidden",
        };
        let declared = self.device.get(name);
        let space = match declared.is_some_and(|it| it.has("addrspace(4)")) {
            true => "addrspace(4) ",
            false => self.space,
        };
        let (value, name) = (self.value(name)?, escape(name));
        Some(format!("@\"{name}\" = {linkage} {space}constant {value}"))
    }

    /// The type, initialiser and alignment of one of the host's constants.
    fn value(&mut self, name: &str) -> Option<String> {
        let constant = self.host.get(name).filter(|it| is_constant(it))?;
        let parts = operands(constant.after_keywords());
        let alignment = parts.iter().filter(|part| part.starts_with("align "));
        let value = [self.translate(parts.first()?)?].into_iter();
        Some(Vec::from_iter(value.chain(alignment.map(|it| it.to_string()))).join(", "))
    }

    /// `text` with each named type written out, and each address made the device's.
    fn translate(&mut self, mut text: &str) -> Option<String> {
        if self.is_gpu && contains(text, "x86_fp80") {
            return None;
        }
        let mut translated = String::new();
        while let Some(start) = text.find(['"', '%', '@']) {
            let (before, rest) = text.split_at(start);
            let length = match rest.find('"').filter(|quote| *quote <= 1) {
                Some(quote) => quote + 2 + rest[quote + 1..].find('"')?,
                None => rest.find([' ', ',', ')', ']']).unwrap_or(rest.len()),
            };
            let word = &rest[..length];
            translated += before;
            translated += &match word.as_bytes()[0] {
                b'%' => self.translate(self.types.get(word)?)?,
                b'@' => self.address(&symbols::name(&word[1..]).0)?,
                _ => word.to_owned(),
            };
            text = &rest[length..];
        }
        Some(translated + text)
    }

    fn address(&mut self, name: &str) -> Option<String> {
        if self.device.get(name).is_some_and(|it| it.is_function) {
            return Some(format!("@\"{}\"", escape(name)));
        }
        let (copy, space) = (format!("@\"{}.of.host\"", escape(name)), self.space);
        if !self.added.iter().any(|(known, _)| known == name) {
            // It takes its place first, since it may point to itself.
            let place = self.added.len();
            self.added.push((name.to_owned(), String::new()));
            let value = self.value(name)?;
            self.added[place].1 = format!("{copy} = private {space}constant {value}");
        }
        Some(match space {
            "" => copy,
            _ => format!("addrspacecast (ptr {space}{copy} to ptr)"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = r#"%"struct.a b" = type { i32, ptr }
@.str = private unnamed_addr constant [4 x i8] c"%@,\00", align 1
@named = linkonce_odr dso_local constant %"struct.a b" { i32 1, ptr @.str }, comdat, align 8, !dbg !3
@counter = global i32 0
@to_counter = constant ptr @counter
@unused = internal constant i32 2
"#;

    #[test]
    fn copies_a_constant_with_what_it_points_to_and_no_variable() {
        let device = "target datalayout = \"e-G1\"\n@named = external addrspace(4) constant i8\n\
            @counter = external addrspace(1) global i32\n";
        let names = lacking(device, HOST);
        assert_eq!(names, ["named", "to_counter"]);
        assert_eq!(
            copy(device, HOST, &names, true),
            r#"target datalayout = "e-G1"
@"named" = weak_odr hidden addrspace(4) constant { i32, ptr } { i32 1, ptr addrspacecast (ptr addrspace(1) @".str.of.host" to ptr) }, align 8
@counter = external addrspace(1) global i32
@".str.of.host" = private addrspace(1) constant [4 x i8] c"%@,\00", align 1
"#
        );
    }
}
