//! Puts a check before each access of one function.

use super::layout::is_union;
use super::origin::{Offset, Origin, Values};
use super::tables::{
    ACQUIRES, ATOMIC, CURSOR_SIZE, IN_ROW, INDEXED, PADS, PRESERVES, READS, RELEASES, SIGNALS,
    VTABLE, WRITES,
};
use super::tables::{Site, Tables};
use super::{FORKS, Module, PREFIX};
use crate::ir::lines::{Place, source_name};
use crate::ir::syntax::{self, assignment, operands, value, words};
use std::ops::Range;

/// How many instructions clang puts between a bit-field's load and the masking of its old value.
const BIT_FIELD_REACH: usize = 4;

struct Instrumenter<'a, 'm> {
    module: &'m Module<'a>,
    values: Values<'a, 'm>,
    tables: &'m mut Tables,
    symbol: &'a str,
    /// The lines of its calls of `assert`.
    assertions: Vec<u32>,
    /// The lines after the one that is being read.
    rest: &'m [&'a str],
    result: Vec<String>,
}

/// Returns the new lines for `body`.
pub(super) fn instrument<'a>(
    head: &'a str,
    body: &[&'a str],
    module: &Module<'a>,
    tables: &mut Tables,
) -> Vec<String> {
    let mut instrumenter = Instrumenter {
        module,
        values: Values::new(module, head, body),
        tables,
        symbol: syntax::first_symbol(head).unwrap_or_default(),
        assertions: (body.iter().filter(|line| line.contains(" @__assert_fail(")))
            .filter_map(|line| Some(module.lines.place(line).line).filter(|line| *line > 0))
            .collect(),
        rest: body,
        result: Vec::new(),
    };
    while let Some((line, rest)) = instrumenter.rest.split_first() {
        instrumenter.rest = rest;
        instrumenter.add(line);
    }
    let mut lines = instrumenter.result;
    // Finding a thread's variables is a call, so it is done once.
    if let Some(first) = lines.iter().position(|line| line.starts_with("  ")) {
        let cursors =
            "  %offload.cursors = call ptr @llvm.threadlocal.address.p0(ptr @offload.cursors)";
        lines.insert(first, cursors.to_owned());
    }
    lines
}

/// The flags for the ordering that an atomic instruction names.
fn ordering(instruction: &str) -> u32 {
    let flags = |word: &str| match word.trim_end_matches(',') {
        "acquire" => ACQUIRES,
        "release" => RELEASES,
        "acq_rel" | "seq_cst" => ACQUIRES | RELEASES,
        _ => 0,
    };
    (words(instruction).into_iter()).fold(ATOMIC, |all, word| all | flags(word))
}

/// The type that an operand has, after any words of its instruction.
pub(super) fn type_of(operand: &str) -> &str {
    let is_keyword = |word: &&str| matches!(*word, "atomic" | "volatile");
    (words(operand).into_iter().find(|word| !is_keyword(word))).unwrap_or_default()
}

impl<'a> Instrumenter<'a, '_> {
    fn add(&mut self, line: &'a str) {
        let (name, instruction) = assignment(line);
        let (opcode, rest) = instruction.split_once(' ').unwrap_or_default();
        let atomic = || {
            if rest.starts_with("atomic ") {
                ordering(rest)
            } else {
                0
            }
        };
        // Each arm has the operands with the pointer and the type, and the flags.
        let (pointer, ty, flags) = match opcode {
            "load" if self.is_for_bit_field(name) => (1, 0, READS | PRESERVES),
            "load" => (1, 0, READS | atomic() & !RELEASES),
            "store" if atomic() & RELEASES != 0 => (1, 0, WRITES | ATOMIC | RELEASES | SIGNALS),
            "store" => (1, 0, WRITES | atomic()),
            "atomicrmw" | "cmpxchg" => {
                let signals = if self.is_used(name) { SIGNALS } else { 0 };
                (0, 1, READS | WRITES | ordering(rest) | signals)
            }
            "fence" => {
                self.result.push(format!("  call void @{PREFIX}fence()"));
                return self.result.push(line.to_owned());
            }
            "getelementptr" => return self.add_offset(line),
            _ => return self.add_call(line),
        };
        let parts = operands(rest);
        let checked = (parts.get(pointer).zip(parts.get(ty)))
            .and_then(|(pointer, ty)| self.check(line, pointer, type_of(ty), flags));
        self.add_with(line, Vec::from_iter(checked));
    }

    /// Adds `line`, with new values for some of its own, which are in order.
    fn add_with(&mut self, line: &str, replacements: Vec<(&str, String)>) {
        let mut new = line.to_owned();
        for (old, value) in replacements.iter().rev() {
            let start = syntax::offset(old, line);
            new.replace_range(start..start + old.len(), value);
        }
        self.result.push(new);
    }

    fn is_used(&self, name: Option<&str>) -> bool {
        let uses = |line: &&str| line.split([' ', ',', ')']).any(|word| Some(word) == name);
        self.rest.iter().any(uses)
    }

    /// Whether a load only fetches the bits that a store to a bit-field must leave as they are.
    fn is_for_bit_field(&self, name: Option<&str>) -> bool {
        let takes = |line: &str, opcode: &str, operand: Option<&str>| {
            let rest = assignment(line).1.strip_prefix(opcode);
            rest.is_some_and(|rest| operands(rest).first().map(|it| value(it)) == operand)
        };
        self.rest.windows(3).take(BIT_FIELD_REACH).any(|lines| {
            takes(lines[0], "and ", name)
                && takes(lines[1], "or ", assignment(lines[0]).0)
                && takes(lines[2], "store ", assignment(lines[1]).0)
        })
    }

    fn place(&self, line: &str) -> Place {
        let mut place = self
            .module
            .lines
            .place(syntax::with_location(line, self.rest));
        if place.function.is_empty() {
            place.function = source_name(self.symbol.trim_matches(['@', '"']));
        }
        place
    }

    /// Adds a site, and returns the arguments that stand for it and for its address.
    fn site(
        &mut self,
        line: &str,
        address: &'a str,
        origin: &Origin<'a>,
        size: u64,
        mut flags: u32,
    ) -> String {
        // A reduction's initialiser may read the variable that other threads are adding to.
        if self.symbol.starts_with("@.omp_initializer.") {
            flags |= ATOMIC;
        }
        // An assertion may look at a counter that they are raising, and changes no result.
        let place = self.place(line);
        if flags == READS && self.assertions.contains(&place.line) {
            flags |= ATOMIC;
        }
        let is_member = origin.element == Some(0);
        for (flag, is_set) in [
            (INDEXED, origin.element.is_some() && !is_member),
            (IN_ROW, origin.row.is_some()),
            (VTABLE, origin.root.starts_with("%vtable")),
        ] {
            flags |= if is_set { flag } else { 0 };
        }
        let member = self.values.spelling(address).filter(|_| is_member);
        let number = self.tables.site(&Site {
            place: &place,
            pointer: &self.values.spelling(origin.root).unwrap_or_default(),
            member: &member.unwrap_or_default(),
            flags,
            size,
            element: (origin
                .row
                .or(origin.element)
                .filter(|_| !origin.counts_bytes))
            .unwrap_or(size.max(origin.counts_bytes.into())),
            extent: origin.extent,
        });
        let (cursor, root) = (format!("%offload.cursor.{number}"), origin.root);
        let start = number * CURSOR_SIZE;
        (self.result).push(format!(
            "  {cursor} = getelementptr i8, ptr %offload.cursors, i64 {start}"
        ));
        format!("ptr {cursor}, ptr @offload.site.{number}, ptr {address}, ptr {root}")
    }

    /// Adds a check of the pointer in `operand`. Returns that, and what to use in its place.
    fn check(
        &mut self,
        line: &str,
        operand: &'a str,
        ty: &'a str,
        mut flags: u32,
    ) -> Option<(&'a str, String)> {
        let (address, size) = (value(operand), self.module.layouts.of(ty).used);
        let origin = self.values.origin(address);
        if size == 0 || origin.is_harmless(size) || operand.contains("addrspace(") {
            return None;
        }
        if flags & (WRITES | PRESERVES) != 0 && !origin.is_local && !origin.names_a_member {
            // A union, a first bit-field and optimised code reach a member without naming it.
            let whole = self
                .values
                .referent_size(origin.root)
                .filter(|it| *it > size);
            let is_in_part = origin.element.is_some_and(|element| element > size);
            match whole.filter(|_| address == origin.root) {
                Some(whole) => self.add_padding(address, whole, &Vec::from_iter([size..whole; 1])),
                None if self.module.lines.is_rust => flags |= PADS,
                None if is_in_part || flags & PRESERVES != 0 => flags |= PADS,
                None if origin.counts_bytes && size > 1 => flags |= PADS,
                None => {}
            }
        }
        let arguments = self.site(line, address, &origin, size, flags);
        let checked = format!("%offload.checked.{}", self.result.len());
        let place = debug_location(line);
        (self.result).push(format!(
            "  {checked} = call ptr @offload.access({arguments}, i64 {size}){place}"
        ));
        Some((address, checked))
    }

    /// Code that may write a member of a struct tells where that struct's padding is.
    fn add_offset(&mut self, line: &'a str) {
        self.result.push(line.to_owned());
        let (Some(name), instruction) = assignment(line) else {
            return;
        };
        let Some(offset) = Offset::read(instruction) else {
            return;
        };
        let start = match is_union(offset.ty) {
            true if offset.indices.len() == 1 => name,
            _ if offset.selects_a_part() => offset.base,
            _ => return,
        };
        // An array of unions is reached through the array's type.
        let element = self
            .module
            .layouts
            .of(offset.ty)
            .element
            .filter(|ty| is_union(ty));
        let (start, ty) = element.map_or((start, offset.ty), |ty| (name, ty));
        let gaps = self.module.layouts.padding(ty);
        let is_only_read = self.rest.first().is_some_and(|next| {
            let (result, instruction) = assignment(next);
            instruction.starts_with("load ")
                && !result.is_some_and(|it| it.starts_with("%bf."))
                && operands(instruction).get(1).map(|it| value(it)) == Some(name)
        });
        let size = self.module.layouts.of(ty).size;
        // Clang reaches a base class with no offset that names the derived one's padding.
        let may_be_a_base = self.module.lines.is_cxx
            && offset.selects_a_part()
            && !ty.starts_with('[')
            && !size.is_multiple_of(8)
            && self.values.pointee(start) != Some(ty);
        if gaps.is_empty() && !may_be_a_base || is_only_read || self.values.origin(name).is_local {
            return;
        }
        if may_be_a_base {
            (self.result).push(format!(
                "  call void @{PREFIX}tail_padding(ptr {start}, i64 {size})"
            ));
        }
        if !gaps.is_empty() {
            self.add_padding(start, size, &gaps);
        }
    }

    fn add_padding(&mut self, start: &str, size: u64, gaps: &[Range<u64>]) {
        let (table, count) = (self.tables.gaps(gaps), gaps.len());
        (self.result).push(format!(
            "  call void @{PREFIX}padding(ptr {start}, i64 {size}, ptr {table}, i64 {count})"
        ));
    }

    fn add_call(&mut self, line: &'a str) {
        let Some((callee, arguments)) = syntax::call(line) else {
            return self.result.push(line.to_owned());
        };
        if FORKS.contains(&&callee[1..]) {
            return self.add_fork(line, callee, &arguments);
        }
        if self.add_bulk(line, callee, &arguments).is_some() {
            return;
        }
        if self.module.library_functions.contains(callee) {
            let place = self.place(line);
            if !place.is_in_library && place.line > 0 {
                let number = self.tables.site(&Site {
                    place: &place,
                    pointer: "",
                    member: "",
                    flags: 0,
                    size: 0,
                    element: 0,
                    extent: 0,
                });
                (self.result).push(format!(
                    "  call void @{PREFIX}calling(ptr @offload.site.{number})"
                ));
            }
        }
        if is_c_reader(callee) {
            let pointers = arguments
                .iter()
                .filter(|argument| type_of(argument) == "ptr");
            let calls = pointers
                .map(|pointer| format!("  call void @{PREFIX}passing(ptr {})", value(pointer)));
            self.result.extend(calls);
        }
        // The call itself copies such an argument.
        let copied = arguments.iter().filter_map(|argument| {
            let ty = operands(argument.split_once(" byval(")?.1).pop()?;
            self.check(line, argument, ty, READS)
        });
        let copied = Vec::from_iter(copied);
        self.add_with(line, copied);
    }

    fn add_fork(&mut self, line: &str, callee: &str, arguments: &[&str]) {
        // The first two are a location and the number of the values that the body takes.
        let passed = arguments.get(2..).unwrap_or_default();
        let types = Vec::from_iter(passed.iter().map(|argument| type_of(argument)));
        let fork = self
            .tables
            .fork(callee.trim_start_matches("@__kmpc_"), &types);
        (self.result).push(format!(
            "  call void {fork}({}){}",
            passed.join(", "),
            debug_location(line)
        ));
    }

    /// Hands `memcpy` and its relatives to the sanitizer. `None` leaves the line to the caller.
    fn add_bulk(&mut self, line: &'a str, callee: &str, arguments: &[&'a str]) -> Option<()> {
        let plain = callee
            .strip_prefix("@llvm.")
            .and_then(|name| name.split('.').next());
        let plain = plain.unwrap_or(
            callee
                .trim_start_matches(['@', '_'])
                .trim_end_matches("_chk"),
        );
        let (name, instruction) = assignment(line);
        let [to, source, size] = *arguments.first_chunk()?;
        if !["memcpy", "memmove", "memset"].contains(&plain) || instruction.starts_with("invoke ") {
            return None;
        }
        let (to, from) = (value(to), (plain != "memset").then(|| value(source)));
        let (target, origin) = (
            self.values.origin(to),
            from.map(|from| self.values.origin(from)),
        );
        let is_harmless =
            |size| target.is_harmless(size) && origin.iter().all(|it| it.is_harmless(size));
        if type_of(size) != "i64" || value(size).parse().is_ok_and(is_harmless) {
            return None;
        }
        let first = self.site(line, to, &target, 0, WRITES);
        let call = match from.zip(origin) {
            Some((from, origin)) => {
                format!("copy({first}, {}", self.site(line, from, &origin, 0, READS))
            }
            None if type_of(source) == "i8" => {
                let byte = format!("%offload.byte.{}", self.result.len());
                self.result
                    .push(format!("  {byte} = zext i8 {} to i32", value(source)));
                format!("fill({first}, i32 {byte}")
            }
            None => format!("fill({first}, i32 {}", value(source)),
        };
        let place = debug_location(line);
        (self.result).push(format!(
            "  call void @{PREFIX}{call}, i64 {}){place}",
            value(size)
        ));
        (self.result)
            .extend(name.map(|name| format!("  {name} = getelementptr i8, ptr {to}, i64 0")));
        Some(())
    }
}

/// Whether a function is one of the C library's that read what their pointers lead to.
fn is_c_reader(callee: &str) -> bool {
    const NAMES: &str = "atof atoi atol bcmp bsearch fprintf fputs fwrite memchr memcmp printf puts \
        qsort snprintf sprintf strcat strchr strcmp strcpy strlen strncmp strncpy strnlen strrchr \
        strstr strtod strtol";
    let name = callee
        .trim_start_matches(['@', '_'])
        .trim_end_matches("_chk");
    NAMES.split(' ').any(|known| known == name)
}

/// What gives a new instruction the place that `line` has, for a debugger.
fn debug_location(line: &str) -> &str {
    let found = operands(line)
        .into_iter()
        .find(|it| it.starts_with("!dbg "));
    found.map_or("", |it| {
        &line[syntax::offset(it, line) - 2..][..it.len() + 2]
    })
}
