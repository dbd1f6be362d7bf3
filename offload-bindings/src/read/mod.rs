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
mod functions;
mod globals;
mod handing_on;
mod handle;
#[cfg(feature = "bindgen")]
pub(crate) mod header;
mod holder;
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
mod records;
pub(crate) mod rust;
mod sides;
mod templates;
mod types;
mod usage;
mod view;

pub use libclang::Clang;

use crate::check::{self, refuse};
use crate::model::{Compiled, Function, Instance, Interface, Kernel, MappedItem, Promise};
use crate::model::{Form, Parameter};
use functions::Declared;
use globals::Globals;
use libclang::{Cursor, Node, TranslationUnit};
use marks::Marks;
use miscompiled::Finding;
use offload_toolchain::{Diagnostic, Result};
use std::collections::HashSet;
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

    /// With `is_preprocessed`, its text has the instances of its templates already.
    fn parse(&self, is_preprocessed: bool) -> Result<TranslationUnit> {
        let Compiled {
            has_marks,
            instances,
            ..
        } = self.compiled;
        let instances =
            (!instances.is_empty()).then_some(if is_preprocessed { "" } else { instances });
        TranslationUnit::parse(
            self.clang,
            self.package,
            self.path,
            self.flags,
            *has_marks,
            instances,
        )
    }

    /// Whether it has a symbol for a function, which with C++ linkage must be marked.
    fn exports(&self, function: Cursor, is_marked: bool) -> bool {
        let symbol = function.symbol();
        function.node() == Node::Function
            && symbol != "main"
            && (is_marked || !symbol.starts_with("_Z"))
            && self
                .defined
                .iter()
                .any(|it| it.trim_start_matches('\u{1}') == symbol)
    }
}

/// The text that instantiates the marked templates of a source. Its faults are left to `interface`.
pub(crate) fn instances(source: Source) -> Result<String> {
    let (unit, mut text) = (source.parse(false)?, String::new());
    let (all, globals) = functions::read(unit.root(), &source)?;
    let marked = all
        .iter()
        .filter_map(|it| Some((it.cursor, it.marks.as_ref().ok()?)));
    let wanted = marked.filter(|(function, marks)| functions::is_to_instantiate(*function, marks));
    for (number, (template, marks)) in wanted.enumerate() {
        if let Ok(arguments) = templates::arguments(template, marks) {
            text += &templates::instantiate(template, number, &arguments, marks, &globals);
        }
    }
    if !text.is_empty() {
        // The source may end in a backslash.
        text.insert_str(0, "\n\n#pragma clang diagnostic ignored \"-Weverything\"\n");
    }
    Ok(text)
}

pub(crate) fn interface(source: Source, preprocessed: Option<&str>) -> Result<Interface> {
    let compiled = source.compiled;
    let mut interface = Interface {
        assumed_alignment: compiled.assumed_alignment,
        ..Interface::default()
    };
    if !compiled.has_marks
        && !compiled.includes_marks
        && source.symbols().is_empty()
        && preprocessed.is_none()
    {
        return Ok(interface);
    }
    let unit = source.parse(false)?;
    unit.check(source.path)?;
    if let [first, ..] = &unit.ignored_attributes("offload.h")[..] {
        return Err(
            Diagnostic::new("clang ignores a mark, so it would yield no wrapper")
                .note(first)
                .help("put the mark on the definition, or on a prototype that comes before it"),
        );
    }
    let (all, globals) = functions::read(unit.root(), &source)?;
    if compiled.is_header_of_marks {
        interface.field_marks = records::field_marks(unit.root(), true);
    }
    let mut reader = Reader {
        findings: preprocessed.map_or(Vec::new(), |it| miscompiled::find(it, &globals, compiled)),
        types: types::Types::default(),
        globals: &globals,
        compiled,
        interface,
    };
    let mut templates = 0..;
    for Declared { cursor, marks } in all {
        let (marks, blame) = (marks?, kernel::blame(cursor, cursor));
        kernel::check_places(&marks).map_err(&blame)?;
        if functions::is_to_instantiate(cursor, &marks) && !compiled.is_header_of_marks {
            let number = templates.next().unwrap_or_default();
            let instances =
                functions::instances(cursor, number, &marks, &globals).map_err(blame)?;
            for (instance, marks) in instances {
                // With `extern template`, another source has it.
                if compiled.reach(&instance.symbol()).is_some() {
                    reader.add(instance, &marks)?;
                }
            }
        } else if source.exports(
            cursor,
            kernel::is_marked(&marks) || kernel::needs_wrapper(&marks),
        ) {
            reader.add(cursor, &marks)?;
        } else if kernel::is_marked(&marks) {
            (reader.interface.promises).push(promise(cursor, &marks).map_err(blame)?);
        } else if marks.has("for", None) {
            reader.warn(cursor, UNMARKED);
        }
    }
    Ok(reader.finish(source.path))
}

const UNMARKED: &str = "gets no wrapper for its marks: add OFFLOAD_SAFE or OFFLOAD_UNSAFE";

/// Fills the interface of one source.
struct Reader<'a, 'u> {
    interface: Interface,
    types: types::Types,
    globals: &'a Globals<'u>,
    compiled: &'a Compiled,
    findings: Vec<Finding>,
}

impl<'u> Reader<'_, 'u> {
    fn warn(&mut self, function: Cursor, problem: &str) {
        let warning = format!("`{}` {problem}", function.name());
        // The instances of a template have the same faults.
        if !self.interface.warnings.contains(&warning) {
            self.interface.warnings.push(warning);
        }
    }

    /// Adds a function that the source exports.
    fn add(&mut self, function: Cursor<'u>, marks: &Marks<'u>) -> Result<()> {
        let (name, symbol) = (function.name(), function.symbol());
        let (globals, compiled, mut kernel) = (self.globals, self.compiled, None);
        if kernel::is_marked(marks) {
            refuse_findings(function, globals, &mut self.findings)?;
            let read = kernel.insert(kernel::read(
                &mut self.types,
                globals,
                function,
                marks,
                compiled,
            )?);
            if !marks.has("on_host", None) && stays_on_host(function, read, globals, compiled) {
                self.warn(function, "is marked and takes a pointer, but reaches no target region, so it runs on the host\nhelp: check for a directive that lacks `target`, or add OFFLOAD_ON_HOST if that is meant");
            }
        } else if kernel::needs_wrapper(marks) {
            self.warn(function, UNMARKED);
        }
        let is_cxx = symbol.starts_with("_Z");
        if is_cxx && kernel.is_none() {
            return Ok(());
        }
        let (hint, template) = (format!("{name}_type"), function.template());
        match self
            .types
            .signature(function.ty(), kernel::passed_types(function), &hint)
        {
            Ok(signature) => self.interface.functions.push(Function {
                comment: comments::prose(&template.unwrap_or(function).comment()),
                parameter_names: prototypes::names(function),
                signature,
                is_only_declared: false,
                marks: mark_names(marks),
                kernel,
                namespaces: is_cxx.then(|| function.namespaces()),
                instance: template.map(|template| Instance {
                    template: template.whole_name(),
                    argument: self.types.read(function.template_argument(), &hint),
                }),
                name,
                symbol,
            }),
            Err(why) if kernel.is_some() => {
                let help = "mark a plain function that calls this one";
                return refuse(why, help).map_err(kernel::blame(function, function));
            }
            Err(why) => self.warn(function, &format!("gets no Rust binding: {why}")),
        }
        Ok(())
    }

    fn finish(mut self, source: &Path) -> Interface {
        let mut has_guessed = false;
        (self.findings).retain(|it| !it.is_guess || !std::mem::replace(&mut has_guessed, true));
        self.interface
            .warnings
            .extend(self.findings.into_iter().map(|it| {
                let place = match it.is_guess {
                    true => source.display().to_string(),
                    false => format!("{}:{}", it.file.display(), it.line),
                };
                it.problem.context(place).to_string()
            }));
        self.interface.types = self.types.definitions;
        self.interface
    }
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
    pub name: String,
    pub symbol: String,
    pub kernel: Kernel,
    pub items: Vec<MappedItem>,
}

/// The kernels that can be read in a source, or in a device's preprocessed text.
pub(crate) fn kernels(source: Source, is_preprocessed: bool) -> Result<Vec<View>> {
    // The device's headers have errors when they are read as the host's.
    let (unit, mut types) = (source.parse(is_preprocessed)?, types::Types::default());
    let (all, globals) = functions::read(unit.root(), &source)?;
    let (mut marked, mut templates) = (Vec::new(), 0..);
    for Declared { cursor, marks } in all {
        match marks {
            Ok(marks) if functions::is_to_instantiate(cursor, &marks) => {
                let number = templates.next().unwrap_or_default();
                marked.extend(
                    functions::instances(cursor, number, &marks, &globals).unwrap_or_default(),
                );
            }
            Ok(marks) if kernel::is_marked(&marks) => {
                marked.extend(cursor.definition().map(|it| (it, marks)))
            }
            _ => {}
        }
    }
    let view = |(function, marks)| {
        let kernel = kernel::read(&mut types, &globals, function, &marks, source.compiled).ok()?;
        Some(View {
            name: function.name(),
            symbol: function.symbol(),
            kernel,
            items: sides::mapped_items(function, &globals),
        })
    };
    Ok(marked.into_iter().filter_map(view).collect())
}

fn mark_names(marks: &Marks) -> Vec<(String, Option<usize>)> {
    marks
        .all()
        .map(|(name, parameter)| (name.to_owned(), parameter))
        .collect()
}

/// A marked function that this source does not export, and so another must.
fn promise(function: Cursor, marks: &Marks) -> Result<Promise> {
    let (is_template, is_inline) = (
        function.node() == Node::FunctionTemplate,
        function.is_inline(),
    );
    if function.is_member() {
        return refuse("it is a member of a class", check::MARK_A_CALLER);
    } else if is_template {
        templates::arguments(function, marks)?;
    } else if !function.is_external() || (function.definition().is_some() && !is_inline) {
        return refuse("it is not an external function", check::MAKE_EXTERNAL);
    }
    Ok(Promise {
        name: function.name(),
        symbol: prototypes::key(function),
        place: function.place(),
        is_inline: is_inline && !is_template,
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
    let is_data = |part: &Parameter| part.pointer().is_some_and(|it| it.form != Form::Text);
    // A handle's methods often only read or set what the host keeps.
    let has_handle =
        kernel.constructor.is_some() || kernel.parameters.iter().any(|it| it.handle().is_some());
    !has_handle
        && kernel.parts().into_iter().any(is_data)
        && (compiled.reach(&function.symbol()))
            .is_some_and(|reach| !reach.has_region && reach.unknown.iter().all(is_of_system))
}
