//! Writes a kernel's entry, which runs a block of its iterations, and the text that describes it.
//!
//! offload-build reads both, so their forms are a part of its interface with this crate.

use crate::kernel::{Access, Kernel, Kind, Parameter, Size};
use crate::tokens::{fill, text};
use proc_macro::{TokenStream, TokenTree};

/// The first line of a description. It changes when an older offload-build would misread one.
const FORMAT: u32 = 1;
const PRIVATE: &str = "::offload_kernel::__private";
const IS_GPU: &str = r#"any(target_arch = "nvptx64", target_arch = "amdgpu")"#;

/// The entry of each instance.
pub(crate) fn all(kernel: &Kernel) -> TokenStream {
    (0..kernel.listed.len().max(1))
        .map(|number| instance(kernel, number))
        .collect()
}

/// Code in which `__0` and so on stand for the user's tokens.
#[derive(Default)]
struct Template<'a>(Vec<&'a [TokenTree]>);

impl<'a> Template<'a> {
    fn part(&mut self, tokens: &'a [TokenTree]) -> String {
        self.0.push(tokens);
        format!("__{}", self.0.len() - 1)
    }
}

/// A parameter's way from the entry, through the block, to one iteration.
#[derive(Default)]
struct Passing {
    items: String,
    entry_takes: String,
    /// Reads a value, which may be another parameter's size.
    entry_reads: String,
    block_takes: String,
    block_gets: String,
    iteration_gets: String,
}

fn instance(kernel: &Kernel, number: usize) -> TokenStream {
    let (function, mut template) = (&kernel.function, Template::default());
    let name = function.name.to_string().replace("r#", "");
    let mut callee = template.part(std::slice::from_ref(&function.name));
    let (mut alias, mut listed) = (String::new(), "()".to_owned());
    if let Some(ty) = kernel.listed.get(number) {
        listed = template.part(&function.generics[0][..1]);
        alias = format!("type {listed} = {};", template.part(ty));
        callee += &format!("::<{listed}>");
    }
    let passings = Vec::from_iter((kernel.parameters.iter().enumerate()).map(|(place, it)| {
        let fits = format!("{PRIVATE}::Fits<__Marker, {}, {listed}>", key(&name, it));
        passing(it, place, &template.part(&it.element), &fits)
    }));
    let all = |part: fn(&Passing) -> &String| passings.iter().map(|it| &**part(it)).collect();
    let [
        items,
        entry_takes,
        entry_reads,
        block_takes,
        block_gets,
        arguments,
    ]: [String; 6] = [
        all(|it| &it.items),
        all(|it| &it.entry_takes),
        all(|it| &it.entry_reads),
        all(|it| &it.block_takes),
        all(|it| &it.block_gets),
        all(|it| &it.iteration_gets),
    ];

    let (mut result, mut reduction) = ("()".to_owned(), "none".to_owned());
    if let Some(name) = &kernel.reduction {
        result = template.part(&function.result);
        reduction = format!("{name}::<{result}>");
    }
    let walk = match kernel.parameters.iter().find(|it| it.sizes.len() == 2) {
        Some(index) => format!("walk_grid({}, ", size(index.sizes[1])),
        None => "walk(".to_owned(),
    };
    let docs = function
        .docs
        .iter()
        .map(|it| template.part(it) + r#", "\n","#);
    let (docs, about) = (String::from_iter(docs), describe(kernel, &name));
    let symbol = String::from_iter(name.chars().map(|c| match c.is_ascii() {
        true => c.to_string(),
        false => format!("_u{:x}_", u32::from(c)),
    }));
    // Out of line, the block's slices tell a processor's optimiser that they do not overlap. Their
    // lifetimes are the block's own, so a kernel cannot keep one.
    let code = format!(
        r#"#[allow(dead_code, clippy::too_many_arguments)] const _: () = {{
            {alias}
            pub struct __Marker;
            {items}
            #[cfg_attr({IS_GPU}, inline(always))]
            #[cfg_attr(not({IS_GPU}), inline(never))]
            fn __block(__begin: usize, __count: usize, {block_takes}) -> {result} {{
                {PRIVATE}::{reduction}().{walk} __begin, __count, |__step, __index| {callee}({arguments}))
            }}
            {PRIVATE}::export! {{
                "{number}_{symbol}",
                ::core::concat!("{FORMAT}\n", ::core::file!(), "\n", ::core::line!(), {about:?}, {docs}),
                unsafe extern "C" fn __entry(
                    __begin: usize, __count: usize, _: *const {listed}, {entry_takes} _: usize
                ) -> {result} {{
                    let __count = {PRIVATE}::count(__count);
                    {entry_reads}
                    __block(__begin, __count, {block_gets})
                }}
            }}
        }};"#
    );
    fill(&code, &template.0)
}

fn size(size: Size) -> String {
    match size {
        Size::Constant(value) => format!("{value}usize"),
        Size::Parameter(place) => format!("__value{place}"),
    }
}

/// `ty` stands for its element's type, and `fits` is the trait by which its wrapper knows that.
fn passing(parameter: &Parameter, place: usize, ty: &str, fits: &str) -> Passing {
    let (value, pointer) = (format!("__value{place}"), format!("__pointer{place}"));
    let (reference, ending) = match parameter.access {
        Access::Mutable => ("&mut ", "_mut"),
        _ => ("&", ""),
    };
    let is_flag = parameter.kind == Kind::Value && text(&parameter.element) == "bool";
    let mut own = Passing {
        items: format!("const _: () = {PRIVATE}::data::<{ty}>(); impl {fits} for {ty} {{}}"),
        entry_takes: format!("{pointer}: *mut {ty},"),
        entry_reads: String::new(),
        block_takes: format!("{value}: {reference}[{ty}],"),
        block_gets: format!("{value},"),
        iteration_gets: format!("{value},"),
    };
    // The wrapper has checked each length, and the loop gives each iteration to one block.
    match parameter.kind {
        Kind::Index => {
            own = Passing::default();
            own.iteration_gets += "__index,";
        }
        Kind::Value => {
            own.items.retain(|_| !is_flag);
            own.entry_takes += &format!("__bits{place}: u64,");
            own.entry_reads =
                format!("let {value} = unsafe {{ {PRIVATE}::value({pointer}, __bits{place}) }};");
            own.block_takes = format!("{value}: {ty},");
            // A copy that needs no `Copy`, so that a wrong type gets one error.
            own.iteration_gets = format!("unsafe {{ ::core::ptr::read(&{value}) }},");
            own.block_gets = own.iteration_gets.clone();
        }
        Kind::Reference => {
            own.block_takes = format!("{value}: &{ty},");
            own.block_gets = format!("unsafe {{ &*{pointer} }},");
        }
        Kind::Slice | Kind::Atomics => {
            if parameter.kind == Kind::Atomics {
                own.items = String::new();
                own.entry_takes = format!("{pointer}: *mut <{ty} as {PRIVATE}::Atomic>::Plain,");
            }
            own.entry_takes += &format!("__len{place}: usize,");
            own.block_gets =
                format!("unsafe {{ {PRIVATE}::rows({pointer}.cast(), 0, 1, __len{place}) }},");
        }
        Kind::Element | Kind::Row => {
            let width = size(*parameter.sizes.first().unwrap_or(&Size::Constant(1)));
            own.block_gets = format!(
                "unsafe {{ {PRIVATE}::rows{ending}({pointer}, __begin, __count, {width}) }},"
            );
            own.iteration_gets = match (parameter.kind, parameter.access) {
                (Kind::Row, _) => format!(
                    "unsafe {{ {value}.get_unchecked{ending}({PRIVATE}::row(__step, {width})) }},"
                ),
                (_, Access::Copied) => {
                    format!("unsafe {{ ::core::ptr::read({value}.get_unchecked(__step)) }},")
                }
                _ => format!("unsafe {{ {value}.get_unchecked{ending}(__step) }},"),
            };
        }
    }
    own
}

/// What tells a parameter's type from every other, whatever module it is in. The hash is FNV-1a,
/// which no release of Rust changes.
fn key(kernel: &str, parameter: &Parameter) -> u64 {
    let name = format!("{kernel}/{}/{}", parameter.name, text(&parameter.element));
    let bytes = name.bytes().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// The lines that follow the kernel's place: one for itself, one for each parameter, and an empty one.
fn describe(kernel: &Kernel, name: &str) -> String {
    let (reduction, is_generic) = (kernel.reduction.as_deref(), !kernel.listed.is_empty());
    let mut about = format!("\n{name} {is_generic} {}\n", reduction.unwrap_or("none"));
    for parameter @ Parameter { kind, access, .. } in &kernel.parameters {
        let is_written = *access == Access::Mutable || *kind == Kind::Atomics;
        about += &format!(
            "{} {kind:?} {is_written} {}",
            parameter.name,
            key(name, parameter)
        );
        about.extend(parameter.sizes.iter().map(|size| match size {
            Size::Constant(value) => format!(" {value}"),
            Size::Parameter(place) => format!(" #{place}"),
        }));
        about.push('\n');
    }
    about + "\n"
}
