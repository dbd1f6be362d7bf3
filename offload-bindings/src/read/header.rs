//! Reads what a header declares, whether or not a source uses it.

use super::libclang::{Cursor, Kind, Node, TranslationUnit};
use super::types::Types;
use super::{Source, comments, constants, kernel};
use crate::model::{Constant, ConstantType, Function, Global, Interface};
use offload_toolchain::{Diagnostic, Result};
use std::collections::{HashSet, VecDeque};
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
    let mut names = Vec::from_iter(reader.values.iter().map(|it| it.name.clone()));
    for file in files.iter().map(|it| header.package.join(it)) {
        let text = std::fs::read(&file).map_err(|it| Diagnostic::io("read", &file, &it))?;
        names.extend(expression_macros(&String::from_utf8_lossy(&text)));
    }
    let mut probed = HashSet::new();
    let probes = names.iter().filter(|it| probed.insert(*it)).map(|name| {
        format!("#ifdef {name}\nstatic const __typeof__({name}) {PROBE}{name} = {name};\n#endif\n")
    });
    let (probe, whole) = (folder.join("probe"), header.package.join(header.path));
    std::fs::write(&probe, String::from_iter(probes)).map_err(failed)?;
    let more = ["-ferror-limit=0", "-include", &whole.to_string_lossy()].map(String::from);
    let flags = [header.flags, &more].concat();
    // Clang has checked the header. Only a probe can have an error.
    let unit = TranslationUnit::parse(header.clang, header.package, &probe, &flags, false, None)?;
    let mut scopes = VecDeque::from([unit.root()]);
    while let Some(scope) = scopes.pop_front() {
        reader.scope(scope, &mut scopes);
    }
    reader.interface.constants.append(&mut reader.values);
    reader.interface.types = reader.types.definitions;
    Ok(reader.interface)
}

/// The macros in `text` that may stand for a number. bindgen gives up on a cast to a float, for one.
fn expression_macros(text: &str) -> Vec<String> {
    let name = |line: &str| {
        let rest = line
            .trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("define")?;
        let (name, value) = rest.trim().split_once([' ', '\t'])?;
        let value = value.split("/*").next()?.split("//").next()?;
        let is_balanced = value.matches('(').count() == value.matches(')').count();
        let is_expression = is_balanced && !value.contains(['{', '}', ';', '\\', '#']);
        (is_expression && !name.contains('(')).then(|| name.to_owned())
    };
    text.lines().filter_map(name).collect()
}

/// The value of a constant number, in Rust.
fn number(variable: Cursor) -> Option<String> {
    let ty = variable.ty().canonical();
    match ty.kind() {
        Kind::Float => {
            let (value, bits) = (variable.float_value()?, ty.size()? * 8);
            Some(match (value.is_finite(), bits) {
                (true, 32) => format!("{:?}", value as f32),
                (true, _) => format!("{value:?}"),
                _ => format!("f64::from_bits({:#x}) as f{bits}", value.to_bits()),
            })
        }
        Kind::Bool => Some((variable.constant_value()? != 0).to_string()),
        Kind::Integer { .. } | Kind::Char { .. } | Kind::Enum if ty.size() <= Some(8) => {
            Some(variable.constant_value()?.to_string())
        }
        _ => None,
    }
}

#[derive(Default)]
struct Reader {
    interface: Interface,
    types: Types,
    /// From bindgen.
    values: Vec<Constant>,
    seen: HashSet<usize>,
    /// Those of the constants that are no macros.
    names: HashSet<String>,
}

impl Reader {
    /// The namespaces in it are left for `later`, so that an outer name stays as it is.
    fn scope<'u>(&mut self, scope: Cursor<'u>, later: &mut VecDeque<Cursor<'u>>) {
        for cursor in scope.children() {
            match cursor.node() {
                _ if cursor.is_in_system_header() => {}
                Node::Scope if cursor.name().is_empty() => self.scope(cursor, later),
                Node::Scope => later.push_back(cursor),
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
            let name = self.claim(cursor);
            self.interface.constants.push(Constant {
                name,
                comment: comments::prose(&cursor.comment()),
                ty: ConstantType::Own(self.types.read(ty, "")),
                value: cursor.enumerator_value(ty.is_signed()).to_string(),
            });
        }
    }

    /// A constant's name, with its namespaces in front if another has taken it.
    fn claim(&mut self, constant: Cursor) -> String {
        match self.names.insert(constant.name()) {
            true => constant.name(),
            false => constant.whole_name().replace("::", "_"),
        }
    }

    fn macro_value(&mut self, name: &str, probe: Cursor) {
        let Some(value) = number(probe) else { return };
        let known = self.values.iter().position(|it| it.name == name);
        // bindgen computes in 64 signed bits, and takes a macro's first definition.
        let said = known.map(|it| self.values[it].value.replace(' ', ""));
        let is_right =
            said.is_some_and(
                |said| match (probe.ty().is(Kind::Float), probe.ty().size()) {
                    (true, Some(4)) => said.parse::<f32>() == value.parse(),
                    (true, _) => said.parse::<f64>() == value.parse(),
                    (false, _) => {
                        said == value || said.ends_with("u8") || said.starts_with(['b', '\''])
                    }
                },
            );
        if !is_right && !self.names.contains(name) {
            self.values.retain(|it| it.name != name);
            let (name, ty) = (name.to_owned(), self.types.read(probe.ty().canonical(), ""));
            let (comment, ty) = (String::new(), ConstantType::Own(ty));
            self.values.push(Constant {
                name,
                comment,
                ty,
                value,
            });
        }
    }

    fn variable(&mut self, cursor: Cursor) {
        let (name, ty, comment) = (
            cursor.name(),
            cursor.ty(),
            comments::prose(&cursor.comment()),
        );
        if let Some(name) = name.strip_prefix(PROBE) {
            return self.macro_value(name, cursor);
        }
        let known = self.values.iter().position(|it| it.name == name);
        let constant = match number(cursor) {
            Some(value) => {
                self.values.retain(|it| it.name != name);
                Some((ConstantType::Own(self.types.read(ty, "")), value))
            }
            // bindgen's value may be a namesake's.
            None => (known.map(|it| self.values.remove(it)))
                .filter(|_| self.values.extract_if(.., |it| it.name == name).count() == 0)
                .map(|it| (it.ty, it.value)),
        };
        if let Some((ty, value)) = constant {
            let name = self.claim(cursor);
            (self.interface.constants).push(Constant {
                name,
                comment,
                ty,
                value,
            });
        } else if cursor.is_external() && !is_thread_local(cursor) {
            self.interface.globals.push(Global {
                symbol: cursor.symbol(),
                comment,
                ty: self.types.read(ty, &format!("{name}_type")),
                is_const: ty.is_const(),
                name,
            });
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
