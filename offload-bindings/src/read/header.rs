//! Reads what a header declares, whether or not a source uses it.

use super::libclang::{Cursor, Kind, Node, TranslationUnit};
use super::types::Types;
use super::{Source, comments, constants, kernel};
use crate::model::{Constant, ConstantType, Function, Global, Interface};
use offload_toolchain::{Diagnostic, Result};
use std::collections::HashSet;
use std::path::Path;

/// How the variables are named that hold the value which C gives each macro.
const PROBE: &str = "__offload_macro_";

/// `files` are the user's own of those that the header includes. `folder` is for scratch files.
pub(crate) fn interface(header: Source, files: &[String], folder: &Path) -> Result<Interface> {
    let failed = |error| Diagnostic::io("write", folder, &error);
    std::fs::create_dir_all(folder).map_err(failed)?;
    let mut reader = Reader {
        values: constants::read(header, files, folder)?,
        ..Reader::default()
    };
    let probes = reader.values.iter().map(|Constant { name, .. }| {
        format!("#ifdef {name}\nstatic const __typeof__({name}) {PROBE}{name} = {name};\n#endif\n")
    });
    let (probe, whole) = (folder.join("probe"), header.package.join(header.path));
    std::fs::write(&probe, String::from_iter(probes)).map_err(failed)?;
    let more = ["-ferror-limit=0", "-include", &whole.to_string_lossy()].map(String::from);
    let flags = [header.flags, &more].concat();
    // Clang has checked the header. Only a probe can have an error.
    let unit = TranslationUnit::parse(header.clang, header.package, &probe, &flags, false, None)?;
    reader.scope(unit.root());
    reader.interface.constants.append(&mut reader.values);
    reader.interface.types = reader.types.definitions;
    Ok(reader.interface)
}

#[derive(Default)]
struct Reader {
    interface: Interface,
    types: Types,
    /// From bindgen.
    values: Vec<Constant>,
    seen: HashSet<usize>,
}

impl Reader {
    fn scope(&mut self, scope: Cursor) {
        for cursor in scope.children() {
            match cursor.node() {
                _ if cursor.is_in_system_header() => {}
                Node::Scope => self.scope(cursor),
                _ if !self.seen.insert(cursor.identity()) => {}
                Node::Enum if cursor.is_anonymous() => self.enumerators(cursor),
                Node::Struct | Node::Union | Node::Enum | Node::Typedef
                    if !cursor.is_anonymous() =>
                {
                    self.types.read(cursor.ty(), &cursor.name());
                }
                Node::Variable => self.variable(cursor),
                Node::Function if cursor.is_external() && !cursor.is_inline() => {
                    self.function(cursor)
                }
                _ => {}
            }
        }
    }

    fn enumerators(&mut self, enumeration: Cursor) {
        let enumerators = enumeration.children().into_iter();
        for cursor in enumerators.filter(|child| child.node() == Node::Enumerator) {
            // In C it is an `int` if it fits one.
            let own = Some(cursor.ty()).filter(|ty| !ty.is(Kind::Enum));
            let ty = own.unwrap_or(enumeration.enum_integer());
            self.interface.constants.push(Constant {
                name: cursor.name(),
                comment: comments::prose(&cursor.comment()),
                ty: ConstantType::Own(self.types.read(ty, "")),
                value: cursor.enumerator_value(ty.is_signed()).to_string(),
            });
        }
    }

    fn variable(&mut self, cursor: Cursor) {
        let (name, ty) = (cursor.name(), cursor.ty());
        let (is_macro, plain) = (name.starts_with(PROBE), name.trim_start_matches(PROBE));
        let is_number = matches!(
            ty.canonical().kind(),
            Kind::Integer { .. } | Kind::Char { .. } | Kind::Float | Kind::Enum | Kind::Bool
        );
        match self.values.iter_mut().find(|it| it.name == plain) {
            Some(constant) if is_macro => {
                // bindgen computes in 64 signed bits, and takes a macro's first definition.
                let said = constant.value.replace(' ', "").parse::<i128>().ok();
                if let (Some(said), Some(value)) = (said, cursor.constant_value())
                    && said != value
                {
                    constant.ty = ConstantType::Own(self.types.read(ty.canonical(), ""));
                    constant.value = value.to_string();
                }
            }
            Some(constant) => {
                constant.comment = comments::prose(&cursor.comment());
                if is_number {
                    constant.ty = ConstantType::Own(self.types.read(ty, ""));
                }
            }
            None if cursor.is_external() && !is_thread_local(cursor) => {
                self.interface.globals.push(Global {
                    symbol: cursor.symbol(),
                    comment: comments::prose(&cursor.comment()),
                    ty: self.types.read(ty, &format!("{name}_type")),
                    is_const: ty.is_const(),
                    name,
                });
            }
            None => {}
        }
    }

    fn function(&mut self, cursor: Cursor) {
        let (name, symbol) = (cursor.name(), cursor.symbol());
        if symbol.starts_with("_Z") {
            return self.interface.with_cxx_linkage.push(symbol);
        }
        let (passed, hint) = (kernel::passed_types(cursor), format!("{name}_type"));
        match self.types.signature(cursor.ty(), passed, &hint) {
            Ok(signature) => self.interface.functions.push(Function {
                comment: comments::prose(&cursor.comment()),
                parameter_names: cursor.parameters().into_iter().map(Cursor::name).collect(),
                name,
                symbol,
                signature,
                is_only_declared: true,
                marks: Vec::new(),
                kernel: None,
                namespaces: None,
                instance: None,
            }),
            Err(why) => {
                (self.interface.warnings).push(format!("`{name}` gets no Rust binding: {why}"))
            }
        }
    }
}

/// Stable Rust cannot link to such a variable.
fn is_thread_local(variable: Cursor) -> bool {
    let keywords = ["_Thread_local", "thread_local", "__thread"];
    variable
        .printed()
        .split(' ')
        .any(|word| keywords.contains(&word))
}
