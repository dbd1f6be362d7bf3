//! Our raw bindings agree with bindgen's. Each item of bindgen's becomes a claim about ours, and
//! rustc is the judge, so that two spellings of one type count as equal.

use offload_bindings::{Clang, Compiled, Options, Source, generate, scan};
use offload_tests::{LLVMS, Outcome, llvm, root, run};
use offload_toolchain::{Llvm, Tool};
use quote::ToTokens;
use std::path::Path;
use std::process::Command;
use syn::{ForeignItem, Item};

const SOURCE: &str = "tests/tests/bindgen/declarations.c";

/// What bindgen's names are in our bindings, where they differ.
const RENAMED: [(&str, &str); 8] = [
    ("f32_", "f32"),
    ("in_", "r#in"),
    ("match_", "r#match"),
    ("__bindgen_anon_1", "anonymous"),
    ("mixed__bindgen_ty_1", "mixed_anonymous"),
    ("mixed__bindgen_ty_2", "mixed_in"),
    ("__BindgenComplex", "__offload::Complex"),
    ("__IncompleteArrayField", "Flexible"),
];

/// As much of the runtime as raw bindings use, so that no crate has to be built.
const PRELUDE: &str = r#"
#![allow(warnings)]
mod __offload {
    macro_rules! foreign { ($($items:tt)*) => { unsafe extern "C" { $($items)* } } }
    macro_rules! vouched { ($value:expr) => { unsafe { $value } } }
    macro_rules! pod { ($ty:ty) => {} }
    pub(crate) use {foreign, pod, vouched};
    #[derive(Clone, Copy, Debug, PartialEq)] #[repr(C)] pub struct Complex<T>(T, T);
}
use core::mem::offset_of;
use sys::*;
type Flexible<T> = [T; 0];
"#;

#[test]
fn layouts_and_signatures_are_bindgens() {
    let llvm = llvm(LLVMS[0]);
    // SAFETY: this is the only test in its process, so no other thread reads the environment.
    unsafe { std::env::set_var("LIBCLANG_PATH", &llvm.libclang) };
    let theirs = bindgen(&llvm);
    let mut claims = Claims::default();
    let file = syn::parse_file(&theirs).unwrap();
    file.items.iter().for_each(|item| claims.add(item));
    let judge = |change: &str| {
        let ours = ours(&llvm, &claims.symbols, change);
        check(&format!(
            "{PRELUDE}{ours}\nmod theirs {{ {theirs} }}\n{}",
            claims.code
        ))
    };

    judge("-DNO_CHANGE").ok();
    for (change, claim) in [
        ("-DCHANGE_SIZE=4", "size of bytes"),
        ("-DCHANGE_ALIGNMENT=64", "alignment of aligned"),
        ("-DCHANGE_OFFSETS=second,first", "offset of pair.first"),
        ("-DCHANGE_FIELD=int", "type of point.x"),
        ("-DCHANGE_PARAMETER=", "signature of pointers"),
        ("-DCHANGE_RESULT=int", "signature of integers"),
    ] {
        judge(change).failed().says(&[claim]);
    }
}

fn include_flags(llvm: &Llvm) -> Vec<String> {
    let folders = [&root().join("offload-build/include"), &llvm.omp_include];
    Vec::from_iter(folders.map(|folder| format!("-idirafter{}", folder.display())))
}

fn bindgen(llvm: &Llvm) -> String {
    let bindings = bindgen::builder()
        .header(root().join(SOURCE).to_str().unwrap())
        .clang_arg(format!("-resource-dir={}", llvm.resource_dir.display()))
        .clang_args(include_flags(llvm))
        .detect_include_paths(false)
        .allowlist_file(r".*/(declarations\.c|raw\.[ch])")
        .blocklist_var("CHANGE_.*")
        .prepend_enum_name(false)
        .layout_tests(false)
        .formatter(bindgen::Formatter::Prettyplease);
    bindings.generate().unwrap().to_string()
}

/// Our module `sys`, for the source as it is with the flag `change`.
fn ours(llvm: &Llvm, symbols: &[String], change: &str) -> String {
    let clang = Clang {
        library: &llvm.libclang,
        driver: &llvm.tool(Tool::Clang),
        resource_dir: &llvm.resource_dir,
        host: llvm.host,
    };
    let mut flags = include_flags(llvm);
    flags.extend(["-fopenmp", change].map(String::from));
    let interface = {
        let source = Source {
            clang,
            package: root(),
            path: Path::new(SOURCE),
            flags: &flags,
            defined: symbols,
            compiled: &Compiled {
                has_marks: true,
                ..Compiled::default()
            },
            marks: &[],
        };
        scan(source, None).unwrap()
    };
    let options = Options {
        library: "compared",
        ..Options::default()
    };
    let generated = generate(&options, &[interface]).unwrap();
    assert_eq!(generated.warnings, [""; 0]);
    let file = syn::parse_file(&generated.code).unwrap();
    file.items[0].to_token_stream().to_string()
}

fn check(program: &str) -> Outcome {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("claims.rs"), program).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata"]);
    // Without this, rustc cuts the claim's name off a long line.
    rustc.args(["--diagnostic-width=1000", "claims.rs"]);
    run(rustc.current_dir(dir.path()))
}

/// A piece of bindgen's code, in our names.
fn translate(code: impl ToTokens) -> String {
    let rename = |word: &str| {
        let name = word.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let renamed = RENAMED.iter().find(|(theirs, _)| *theirs == name);
        renamed.map_or(word.to_owned(), |(_, ours)| word.replace(name, ours))
    };
    let code = code.to_token_stream().to_string();
    code.split_inclusive([' ', '(', '[']).map(rename).collect()
}

#[derive(Default)]
struct Claims {
    /// Rust that compiles only if every claim is true.
    code: String,
    symbols: Vec<String>,
}

impl Claims {
    fn add(&mut self, item: &Item) {
        match item {
            Item::Struct(record) => self.record(&record.ident, record.fields.iter()),
            Item::Union(record) => self.record(&record.ident, record.fields.named.iter()),
            Item::Type(alias) => {
                let (name, ty) = (translate(&alias.ident), translate(&alias.ty));
                self.has_type(
                    &format!("alias {name}"),
                    "|x| x",
                    &format!("fn({name}) -> {ty}"),
                );
            }
            Item::Const(constant) => {
                let name = &constant.ident;
                self.equal(
                    &format!("value of {name}"),
                    &name.to_string(),
                    &format!("theirs::{name}"),
                );
            }
            Item::ForeignMod(block) => block.items.iter().for_each(|item| self.function(item)),
            _ => {}
        }
    }

    fn record<'a>(&mut self, name: &syn::Ident, fields: impl Iterator<Item = &'a syn::Field>) {
        if name.to_string().starts_with("__") {
            return;
        }
        let (ours, theirs) = (translate(name), format!("theirs::{name}"));
        for (what, of) in [("size", "size_of"), ("alignment", "align_of")] {
            let [left, right] = [&ours, &theirs].map(|ty| format!("{of}::<{ty}>()"));
            self.equal(&format!("{what} of {ours}"), &left, &right);
        }
        for field in fields {
            let (name, label) = (field.ident.as_ref().unwrap(), translate(&field.ident));
            // Each generator stores padding and bit-fields in its own way.
            if label.starts_with('_') {
                continue;
            }
            let left = format!("offset_of!({ours}, {label})");
            let right = format!("offset_of!({theirs}, {name})");
            self.equal(&format!("offset of {ours}.{label}"), &left, &right);
            let getter = format!("|record| unsafe {{ record.{label} }}");
            let ty = format!("fn({ours}) -> {}", translate(&field.ty));
            self.has_type(&format!("type of {ours}.{label}"), &getter, &ty);
        }
    }

    fn function(&mut self, item: &ForeignItem) {
        let ForeignItem::Fn(function) = item else {
            panic!("bindgen declares something other than a function");
        };
        let syn::Signature {
            ident,
            inputs,
            variadic,
            output,
            ..
        } = &function.sig;
        let [name, inputs, variadic, output] = [
            translate(ident),
            translate(inputs),
            translate(variadic),
            translate(output),
        ];
        let ty = format!("unsafe extern \"C\" fn({inputs} {variadic}) {output}");
        self.has_type(&format!("signature of {name}"), &name, &ty);

        let link_name = function
            .attrs
            .iter()
            .find(|a| a.path().is_ident("link_name"));
        self.symbols.push(link_name.map_or(name, |attribute| {
            let value = &attribute.meta.require_name_value().unwrap().value;
            syn::parse2::<syn::LitStr>(value.to_token_stream())
                .unwrap()
                .value()
        }));
    }

    fn equal(&mut self, claim: &str, left: &str, right: &str) {
        self.code += &format!("const _: () = assert!({left} == {right}, {claim:?});\n");
    }

    fn has_type(&mut self, claim: &str, value: &str, ty: &str) {
        self.code += &format!("const _: {ty} = {value}; // {claim}\n");
    }
}
