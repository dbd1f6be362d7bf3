//! What is added at the end of a module: its sites, and the code that calls the sanitizer.

use super::PREFIX;
use crate::ir::lines::Place;
use crate::ir::{contains, escape};
use std::collections::HashMap;
use std::ops::Range;

/// The sanitizer's functions that stand in for none of the program's.
pub(super) const HOOKS: [&str; 10] = [
    "access",
    "calling",
    "copy",
    "fence",
    "fill",
    "fork_call",
    "fork_teams",
    "padding",
    "passing",
    "tail_padding",
];

// The flags of a site, as in the sanitizer's `site.rs`.
pub(super) const READS: u32 = 1;
pub(super) const WRITES: u32 = 2;
pub(super) const ATOMIC: u32 = 4;
pub(super) const ACQUIRES: u32 = 8;
pub(super) const RELEASES: u32 = 16;
pub(super) const PRESERVES: u32 = 32;
const IN_LIBRARY: u32 = 64;
pub(super) const SIGNALS: u32 = 128;
pub(super) const PADS: u32 = 256;
pub(super) const INDEXED: u32 = 512;
pub(super) const IN_ROW: u32 = 1024;
pub(super) const VTABLE: u32 = 2048;

pub(super) const CURSOR_SIZE: usize = 24;

/// While an access follows the site's last one, and is below its limit, it only moves the cursor.
const SUPPORT: &str = "
define internal ptr @offload.access(ptr %cursor, ptr %site, ptr %pointer, ptr %root, i64 %size) alwaysinline nounwind {
  %address = ptrtoint ptr %pointer to i64
  %next = load i64, ptr %cursor
  %follows = icmp eq i64 %address, %next
  %likely_follows = call i1 @llvm.expect.i1(i1 %follows, i1 true)
  br i1 %likely_follows, label %compare, label %ask
compare:
  %limit.place = getelementptr i8, ptr %cursor, i64 8
  %limit = load i64, ptr %limit.place
  %fits = icmp ult i64 %address, %limit
  %likely_fits = call i1 @llvm.expect.i1(i1 %fits, i1 true)
  br i1 %likely_fits, label %advance, label %ask
advance:
  %after = add i64 %address, %size
  store i64 %after, ptr %cursor
  ret ptr %pointer
ask:
  %answer = call ptr @offload_sanitizer_access(ptr %cursor, ptr %site, ptr %pointer, ptr %root)
  ret ptr %answer
}
";

/// What the added code calls: each function's result, name and parameters.
const CALLED: [(&str, &str, &str); 12] = [
    ("i1", "llvm.expect.i1", "i1, i1"),
    ("ptr", "llvm.threadlocal.address.p0", "ptr"),
    ("ptr", "offload_sanitizer_access", "ptr, ptr, ptr, ptr"),
    ("void", "offload_sanitizer_calling", "ptr"),
    (
        "void",
        "offload_sanitizer_copy",
        "ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64",
    ),
    (
        "void",
        "offload_sanitizer_fill",
        "ptr, ptr, ptr, ptr, i32, i64",
    ),
    ("void", "offload_sanitizer_fork_call", "ptr, ptr"),
    ("void", "offload_sanitizer_fork_teams", "ptr, ptr"),
    ("void", "offload_sanitizer_padding", "ptr, i64, ptr, i64"),
    ("void", "offload_sanitizer_passing", "ptr"),
    ("void", "offload_sanitizer_tail_padding", "ptr, i64"),
    ("void", "offload_sanitizer_fence", ""),
];

pub(super) struct Site<'a> {
    pub(super) place: &'a Place,
    pub(super) pointer: &'a str,
    pub(super) member: &'a str,
    pub(super) flags: u32,
    pub(super) size: u64,
    pub(super) element: u64,
    pub(super) extent: u64,
}

#[derive(Default)]
pub(super) struct Tables {
    text: String,
    /// The name of each constant, by its type and value.
    constants: HashMap<String, String>,
    sites: usize,
    forks: usize,
}

impl Tables {
    fn constant(&mut self, value: String) -> String {
        let new = format!("@offload.constant.{}", self.constants.len());
        let name = self.constants.entry(value).or_insert_with_key(|value| {
            self.text += &format!("{new} = private unnamed_addr constant {value}\n");
            new
        });
        name.clone()
    }

    /// The name of a C string.
    pub(super) fn text(&mut self, text: &str) -> String {
        self.constant(format!(
            "[{} x i8] c\"{}\\00\"",
            text.len() + 1,
            escape(text)
        ))
    }

    /// The name of an array of each gap's start and end.
    pub(super) fn gaps(&mut self, gaps: &[Range<u64>]) -> String {
        let numbers = Vec::from_iter(
            gaps.iter()
                .map(|gap| format!("i32 {}, i32 {}", gap.start, gap.end)),
        );
        self.constant(format!(
            "[{} x i32] [{}]",
            2 * gaps.len(),
            numbers.join(", ")
        ))
    }

    /// Returns its number, which is also that of its cursor.
    pub(super) fn site(&mut self, site: &Site<'_>) -> usize {
        let Site {
            place,
            size,
            element,
            extent,
            ..
        } = site;
        let [file, function, pointer, member] =
            [&*place.file, &place.function, site.pointer, site.member].map(|it| self.text(it));
        let (number, line) = (self.sites, place.line);
        let flags = site.flags | if place.is_in_library { IN_LIBRARY } else { 0 };
        self.text += &format!(
            "@offload.site.{number} = private constant {{ ptr, ptr, ptr, ptr, i32, i32, i64, i64, i64 }} \
             {{ ptr {file}, ptr {function}, ptr {pointer}, ptr {member}, i32 {line}, i32 {flags}, i64 {size}, i64 {element}, i64 {extent} }}\n"
        );
        self.sites += 1;
        number
    }

    /// Returns a function that takes a fork's arguments. Rust cannot define a variadic one, so this
    /// packs them into a frame, and gives the sanitizer's `hook` a second function that unpacks it.
    pub(super) fn fork(&mut self, hook: &str, types: &[&str]) -> String {
        let (name, count) = (format!("@offload.fork.{}", self.forks), types.len());
        self.forks += 1;
        let (mut parameters, mut stores, mut loads) = (Vec::new(), String::new(), String::new());
        for (index, ty) in types.iter().enumerate() {
            let slot = format!("  %slot{index} = getelementptr i64, ptr %frame, i64 {index}\n");
            stores += &format!("{slot}  store {ty} %value{index}, ptr %slot{index}\n");
            loads += &format!("{slot}  %value{index} = load {ty}, ptr %slot{index}\n");
            parameters.push(format!("{ty} %value{index}"));
        }
        // The first value is the outlined function.
        let arguments = String::from_iter(parameters[1..].iter().map(|it| format!(", {it}")));
        self.text += &format!(
            "define internal void {name}({}) nounwind uwtable {{
  %frame = alloca [{count} x i64]
{stores}  call void @{PREFIX}{hook}(ptr {name}.body, ptr %frame)
  ret void
}}
define internal void {name}.body(ptr %frame) nounwind uwtable {{
  %thread = alloca i32
  store i32 0, ptr %thread
{loads}  call void %value0(ptr %thread, ptr %thread{arguments})
  ret void
}}
",
            parameters.join(", ")
        );
        name
    }

    pub(super) fn into_constants(self) -> String {
        self.text
    }

    /// `ir` is the module as it was.
    pub(super) fn finish(self, ir: &str) -> String {
        let size = self.sites * CURSOR_SIZE;
        let mut text = self.text + SUPPORT;
        text += &format!(
            "@offload.cursors = internal thread_local global [{size} x i8] zeroinitializer, align 8\n"
        );
        for (result, name, parameters) in CALLED {
            if !contains(ir, &format!(" @{name}(")) {
                text += &format!("declare {result} @{name}({parameters}) nounwind\n");
            }
        }
        text
    }
}
