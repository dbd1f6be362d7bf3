//! Writes the C that has an OpenMP loop for each Rust kernel. It does no I/O.
//!
//! The loop runs over blocks of iterations. A GPU's block is one iteration. A processor's is many, so
//! that rustc vectorises them and one `setjmp` serves them all.

use crate::ir::rust_panics::ENTRY;
use offload_bindings::{RustKernel, RustSize, RustType, Share};

pub(super) fn write(kernels: &[RustKernel]) -> String {
    include_str!("loops.c").to_owned() + &String::from_iter(kernels.iter().map(functions))
}

fn number(ty: &RustType) -> &'static str {
    match (&*ty.path, ty.path.starts_with('i'), ty.size) {
        ("f32", ..) => "float",
        ("f64", ..) => "double",
        (_, true, 1) => "signed char",
        (_, true, 2) => "short",
        (_, true, 4) => "int",
        (_, true, _) => "long",
        (_, false, 1) => "unsigned char",
        (_, false, 2) => "unsigned short",
        (_, false, 4) => "unsigned",
        (_, false, _) => "unsigned long",
    }
}

/// A reduction's parts, in C. They are empty for a kernel without one.
#[derive(Default)]
struct Reduction {
    /// Declares `result`, with its value for no iterations.
    start: String,
    clause: String,
    /// May raise `blocks`.
    split: &'static str,
    /// Takes the block's `value` in.
    step: &'static str,
}

impl Reduction {
    fn new(name: &str, ty: &RustType) -> Self {
        let (mut c_type, is_float) = (number(ty).to_owned(), ty.path.starts_with('f'));
        let is_signed = ty.path.starts_with('i');
        let most = format!(
            "{:#x}",
            u64::MAX >> (64 - 8 * ty.size + u64::from(is_signed))
        );
        let (first, step) = match name {
            "min" if is_float => ("__builtin_inf()".to_owned(), "<"),
            "max" if is_float => ("-__builtin_inf()".to_owned(), ">"),
            "min" => (most, "<"),
            "max" => (format!("~{most}"), ">"),
            _ => ("0".to_owned(), "+"),
        };
        let operator = match step {
            "+" => step.to_owned(),
            _ if is_float => format!("offload_{name}"),
            _ => name.to_owned(),
        };
        if step == "+" && is_signed {
            // The sum wraps.
            c_type.insert_str(0, "unsigned ");
        }
        Self {
            start: format!("{c_type} result = {first};"),
            clause: format!("reduction({operator} : result)"),
            // A long sum in one float would lose its later terms.
            split: match step == "+" && is_float {
                true => "if (blocks < iterations / 4096) blocks = iterations / 4096;",
                false => "",
            },
            step: match step {
                "<" => "result = value < result ? value : result;",
                ">" => "result = value > result ? value : result;",
                _ => "result += value;",
            },
        }
    }
}

/// The entry's prototype, a function for one block, and the one that the wrapper calls.
fn functions(kernel: &RustKernel) -> String {
    // What the wrapper passes, and each variable of the region with what the entry gets for it.
    let (mut takes, mut copies, mut variables) = (String::new(), String::new(), Vec::new());
    for (place, parameter) in kernel.parameters.iter().enumerate() {
        let (ty, own, word) = (&parameter.element, format!("p{place}"), format!("w{place}"));
        let is_value = parameter.share == Share::Value;
        takes += &match is_value && ty.is_number() {
            true => format!("{} {own}, ", number(ty)),
            false => format!("void *{own}, "),
        };
        if is_value && ty.is_small() {
            let (from, size) = (if ty.is_number() { "&" } else { "" }, ty.size);
            copies += &format!(
                "  offload_word {word} = 0;\n  __builtin_memcpy(&{word}, {from}{own}, {size});\n"
            );
            variables.extend([("void *", None), ("offload_word ", Some(word))]);
            continue;
        }
        variables.push(("void *", Some(own)));
        if let Share::Slice | Share::Own(_) = parameter.share {
            takes += &format!("offload_word {word}, ");
        }
        match parameter.share {
            Share::Slice => variables.push(("offload_word ", Some(word))),
            Share::Value => variables.push(("offload_word ", None)),
            _ => {}
        }
    }
    let named = || {
        variables
            .iter()
            .filter_map(|(ty, name)| Some((*ty, name.as_ref()?)))
    };
    let entry_takes = String::from_iter(variables.iter().map(|(ty, _)| format!("{ty}, ")));
    let entry_gets = variables
        .iter()
        .map(|(_, name)| name.as_deref().unwrap_or("0"));
    let entry_gets = String::from_iter(entry_gets.flat_map(|name| [name, ", "]));
    let block_takes = String::from_iter(named().map(|(ty, name)| format!(", {ty}{name}")));
    let block_gets = String::from_iter(named().map(|(_, name)| format!(", {name}")));
    let pointers = named().filter(|(ty, _)| ty.ends_with('*'));
    let clauses = String::from_iter(pointers.map(|(_, name)| format!("is_device_ptr({name}) ")));
    let words = named().filter(|(ty, _)| !ty.ends_with('*'));
    let words = String::from_iter(words.map(|(_, name)| format!(", {name}")));

    let size = |size: RustSize| match size {
        RustSize::Constant(value) => format!("{value}ul"),
        RustSize::Parameter(place) => format!("p{place}"),
    };
    let iterations = match kernel.counting_slice() {
        Some((place, each)) => format!("w{place} / {}", size(each)),
        None => Vec::from_iter(kernel.shape.iter().copied().map(size)).join(" * "),
    };
    let reduction = kernel.reduction.as_ref();
    let Reduction {
        start,
        clause,
        split,
        step,
    } = reduction.map_or_else(Reduction::default, |(name, ty)| Reduction::new(name, ty));
    let result = reduction.map_or("void", |(_, ty)| number(ty));
    let [declare, keep, give, exit] = match reduction {
        Some(_) => [
            &*format!("{result} value = 0;"),
            "value = ",
            "return value;",
            "return result;",
        ]
        .map(String::from),
        None => ["", "", "", "return;"].map(String::from),
    };
    let (id, symbol, line, file) = (
        &kernel.id,
        kernel.symbol(),
        kernel.line,
        escape(&kernel.file),
    );
    format!(
        r#"
#pragma omp begin declare target
#pragma omp begin assumes no_openmp
{result} {ENTRY}{id}(offload_word, offload_word, void *, {entry_takes}offload_word);
#pragma omp end assumes
static {result} offload_block_{id}(offload_word block, offload_word blocks, offload_word iterations,
    offload_word report, offload_word deliver{block_takes}) {{
  {declare}
  OFFLOAD_BLOCK({keep}{ENTRY}{id}(begin, count, 0, {entry_gets}report))
  {give}
}}
#pragma omp end declare target

{result} {symbol}({takes}const struct offload_launch *launch) {{
  offload_word iterations = {iterations}, report = launch->report, deliver = launch->deliver;
  offload_word blocks = iterations < launch->blocks ? iterations : launch->blocks;
  {split}
{copies}  {start}
  if (!blocks)
    {exit}
#line {line} "{file}"
#pragma omp target teams distribute parallel for {clauses}firstprivate(blocks, iterations, report, deliver{words}) {clause}
  for (offload_word block = 0; block < blocks; block++) {{
    {declare} {keep}offload_block_{id}(block, blocks, iterations, report, deliver{block_gets});
    {step}
  }}
  {exit}
}}
"#
    )
}

/// `text` as the inside of a C string.
fn escape(text: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    text.bytes().map(escape).collect()
}
