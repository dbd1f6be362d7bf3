//! The reader of C and C++: it fills the model from what libclang knows of a source.

mod body;
mod callees;
mod calls;
mod changes;
pub(crate) mod comments;
#[cfg(feature = "bindgen")]
pub(crate) mod constants;
mod declarations;
mod directive;
mod escapes;
mod expression;
mod flow;
mod globals;
#[cfg(feature = "bindgen")]
pub(crate) mod header;
mod kernel;
mod lambdas;
mod launch;
mod layout;
mod lexer;
mod libclang;
mod limits;
mod marks;
mod miscompiled;
mod pointer;
mod prototypes;
mod reach;
mod sides;
mod types;
mod usage;

pub use libclang::Clang;

use crate::check::refuse;
use crate::model::{Compiled, Function, Interface, Kernel, MappedItem, Promise};
use globals::Globals;
use libclang::{Cursor, Node, TranslationUnit};
use marks::Marks;
use miscompiled::Finding;
use offload_toolchain::{Diagnostic, Result};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// A source, and how the host compiles it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// What reads it.
    pub clang: Clang<'a>,
    /// The folder that relative paths start at.
    pub package: &'a Path,
    /// Its path.
    pub path: &'a Path,
    /// The flags of its host compile.
    pub flags: &'a [String],
    /// The external functions of its host IR.
    pub defined: &'a [String],
    /// What else that compile has shown.
    pub compiled: &'a Compiled,
    /// The interfaces of the headers whose marks are for it too.
    pub marks: &'a [Vec<u8>],
}

impl Source<'_> {
    fn symbols(&self) -> HashSet<&str> {
        (self.defined.iter())
            .map(|symbol| symbol.trim_start_matches('\u{1}'))
            .filter(|symbol| !symbol.starts_with("_Z") && *symbol != "main")
            .collect()
    }

    /// The prototypes that those headers have for its functions.
    fn prototypes(&self) -> Result<Vec<Promise>> {
        let all = Interface::load(self.marks)?
            .into_iter()
            .flat_map(|it| it.promises);
        Ok(all.filter(|it| self.defined.contains(&it.symbol)).collect())
    }

    fn parse(&self) -> Result<TranslationUnit> {
        let bodies = self.compiled.has_marks;
        TranslationUnit::parse(self.clang, self.package, self.path, self.flags, bodies)
    }
}

pub(crate) fn interface(source: Source, preprocessed: Option<&str>) -> Result<Interface> {
    let (symbols, compiled) = (source.symbols(), source.compiled);
    let mut interface = Interface {
        assumed_alignment: compiled.assumed_alignment,
        ..Interface::default()
    };
    if !compiled.has_marks
        && !compiled.includes_marks
        && symbols.is_empty()
        && preprocessed.is_none()
    {
        return Ok(interface);
    }
    let unit = source.parse()?;
    unit.check(source.path)?;
    if let [first, ..] = &unit.ignored_attributes("offload.h")[..] {
        return Err(
            Diagnostic::new("clang ignores a mark, so it would yield no wrapper")
                .note(first)
                .help("put the mark on the definition, or on a prototype that comes before it"),
        );
    }
    let (mut types, globals) = (types::Types::default(), Globals::new(unit.root()));
    let mut findings = preprocessed.map_or(Vec::new(), |text| {
        miscompiled::find(text, &globals, compiled)
    });
    let prototypes = source.prototypes()?;
    for declarations in functions(unit.root(), &symbols) {
        // With bodies skipped no declaration is known to be the definition. It is usually the last.
        let last = declarations[declarations.len() - 1];
        let function = last.definition().unwrap_or(last);
        let (name, marks) = (function.name(), marks_of(&declarations, &prototypes)?);
        let (is_marked, blame) = (kernel::is_marked(&marks), kernel::blame(function, function));
        kernel::check_places(&marks).map_err(&blame)?;
        if function.node() != Node::Function || !symbols.contains(&*function.symbol()) {
            if is_marked {
                interface
                    .promises
                    .push(promise(function, &marks).map_err(blame)?);
            }
            continue;
        }
        let mut warn = |problem| interface.warnings.push(format!("`{name}` {problem}"));
        let mut kernel = None;
        if is_marked {
            refuse_findings(function, &globals, &mut findings)?;
            let read = kernel.insert(kernel::read(
                &mut types, &globals, function, &marks, compiled,
            )?);
            if !marks.has("on_host", None) && stays_on_host(function, read, &globals, compiled) {
                warn("is marked and takes a pointer, but reaches no target region, so it runs on the host\nhelp: check for a directive that lacks `target`, or add OFFLOAD_ON_HOST if that is meant".to_owned());
            }
        } else if kernel::needs_wrapper(&marks) {
            warn("gets no wrapper for its marks: add OFFLOAD_SAFE or OFFLOAD_UNSAFE".to_owned());
        }
        let parameter_names = function
            .parameters()
            .into_iter()
            .map(Cursor::name)
            .collect();
        match types.signature(
            function.ty(),
            kernel::passed_types(function),
            &format!("{name}_type"),
        ) {
            Ok(signature) => interface.functions.push(Function {
                name,
                symbol: function.symbol(),
                comment: comments::prose(&function.comment()),
                parameter_names,
                signature,
                is_only_declared: false,
                marks: mark_names(&marks),
                kernel,
            }),
            Err(why) if is_marked => {
                return refuse(why, "mark a plain C function that calls this one").map_err(blame);
            }
            Err(why) => warn(format!("gets no Rust binding: {why}")),
        }
    }
    let mut has_guessed = false;
    findings.retain(|it| !it.is_guess || !std::mem::replace(&mut has_guessed, true));
    interface.warnings.extend(findings.into_iter().map(|it| {
        let place = match it.is_guess {
            true => source.path.display().to_string(),
            false => format!("{}:{}", it.file.display(), it.line),
        };
        it.problem.context(place).to_string()
    }));
    interface.types = types.definitions;
    Ok(interface)
}

/// Fails if a marked function, or one that it may call, has a line that will be miscompiled.
fn refuse_findings<'u>(
    function: Cursor<'u>,
    globals: &Globals<'u>,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let all = callees::reachable(function, globals);
    let is_reached = |it: &mut Finding| all.iter().any(|f| f.has_line(&it.file, it.line));
    match findings.extract_if(.., is_reached).find(|it| !it.is_guess) {
        Some(Finding {
            file,
            line,
            problem,
            ..
        }) => {
            let (file, name) = (file.display(), function.name());
            Err(problem.context(format!("{file}:{line}: cannot wrap `{name}`")))
        }
        None => Ok(()),
    }
}

/// A marked function as the host or one device sees it.
pub(crate) struct View {
    pub symbol: String,
    pub place: String,
    pub kernel: Kernel,
    pub items: Vec<MappedItem>,
}

/// The kernels that can be read in a source, or in a device's preprocessed text.
pub(crate) fn kernels(source: Source) -> Result<Vec<View>> {
    // The device's headers have errors when they are read as the host's.
    let (unit, mut kernels) = (source.parse()?, Vec::new());
    let (mut types, globals) = (types::Types::default(), Globals::new(unit.root()));
    let prototypes = source.prototypes()?;
    for declarations in functions(unit.root(), &source.symbols()) {
        let Ok(marks) = marks_of(&declarations, &prototypes) else {
            continue;
        };
        if let Some(function) = declarations[0]
            .definition()
            .filter(|_| kernel::is_marked(&marks))
            && let Ok(kernel) =
                kernel::read(&mut types, &globals, function, &marks, source.compiled)
        {
            kernels.push(View {
                symbol: function.symbol(),
                place: function.place(),
                kernel,
                items: sides::mapped_items(function, &globals),
            });
        }
    }
    Ok(kernels)
}

/// The marks of a function's declarations, and of its prototypes in other headers.
fn marks_of<'u>(declarations: &[Cursor<'u>], prototypes: &[Promise]) -> Result<Marks<'u>> {
    let (mut marks, last) = (
        Marks::of(declarations),
        declarations[declarations.len() - 1],
    );
    let function = last.definition().unwrap_or(last);
    for prototype in prototypes
        .iter()
        .filter(|it| it.symbol == function.symbol())
    {
        prototypes::apply(prototype, function, &mut marks)?;
    }
    Ok(marks)
}

fn mark_names(marks: &Marks) -> Vec<(String, Option<usize>)> {
    marks
        .all()
        .map(|(name, parameter)| (name.to_owned(), parameter))
        .collect()
}

/// A marked function that this source does not export, and so another must.
fn promise(function: Cursor, marks: &Marks) -> Result<Promise> {
    let (symbol, is_inline) = (function.symbol(), function.is_inline());
    let is_plain =
        function.node() == Node::Function && function.is_external() && !symbol.starts_with("_Z");
    if !is_plain || (function.definition().is_some() && !is_inline) {
        let help = "remove `static` and `inline`; in C++, mark an `extern \"C\"` function that calls this one";
        return refuse("it is not an external function with C linkage", help);
    }
    Ok(Promise {
        name: function.name(),
        symbol,
        place: function.place(),
        is_inline,
        marks: mark_names(marks),
        prototype: prototypes::read(function, marks),
    })
}

/// Whether a kernel has data to work on, and is known to reach no region.
fn stays_on_host(
    function: Cursor,
    kernel: &Kernel,
    globals: &Globals,
    compiled: &Compiled,
) -> bool {
    let is_of_system = |name: &String| {
        let prefixes = [
            "llvm.", "__", "_ZSt", "_ZNSt", "_ZNKSt", "_ZNSo", "_Zn", "_Zd",
        ];
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            || globals.find(name).any(Cursor::is_in_system_header)
    };
    kernel
        .parameters
        .iter()
        .any(|parameter| parameter.pointer().is_some())
        && (compiled.reach(&function.symbol()))
            .is_some_and(|reach| !reach.has_region && reach.unknown.iter().all(is_of_system))
}

/// The declarations of each function that is the user's, in the order of the source.
fn functions<'u>(root: Cursor<'u>, symbols: &HashSet<&str>) -> Vec<Vec<Cursor<'u>>> {
    let (mut functions, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    let mut pending = vec![root];
    while let Some(cursor) = pending.pop() {
        let is_foreign = || cursor.is_in_system_header();
        match cursor.node() {
            Node::Function if is_foreign() && !symbols.contains(&*cursor.name()) => {}
            Node::Struct | Node::Method | Node::FunctionTemplate if is_foreign() => {}
            Node::Function | Node::Method | Node::FunctionTemplate => {
                let position = *positions
                    .entry(cursor.identity())
                    .or_insert(functions.len());
                functions.resize_with(functions.len().max(position + 1), Vec::new);
                functions[position].push(cursor);
            }
            Node::Scope | Node::Struct => pending.extend(cursor.children().into_iter().rev()),
            _ => {}
        }
    }
    functions
}
