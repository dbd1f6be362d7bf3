//! The calls that lead from a kernel to an instruction.

use super::calls::{bodies, names_in};
use super::lines::Lines;
use super::names::KERNEL_PREFIX;
use super::symbols;
use std::collections::{HashMap, HashSet, VecDeque};

pub(crate) struct Trail {
    /// The kernel first, and last the function that has the instruction.
    pub(crate) functions: Vec<String>,
    /// Which module has the kernel.
    pub(crate) module: usize,
    pub(crate) instruction: String,
    /// The last `file:line` of the user's on the way, if there is debug information.
    pub(crate) place: Option<String>,
}

/// Modules that are to be linked.
pub(crate) struct Program<'a> {
    modules: Vec<Module<'a>>,
}

struct Module<'a> {
    /// The text of each function and variable that it defines.
    definitions: HashMap<String, &'a str>,
    lines: Lines<'a>,
    kernels: Vec<String>,
}

/// A definition, by its module and its name.
type Node<'p> = (usize, &'p str);

impl<'a> Program<'a> {
    pub(crate) fn new(modules: impl IntoIterator<Item = &'a String>) -> Self {
        let module = |ir: &'a String| {
            let mut definitions = bodies(ir);
            let (exported, variables) = (symbols::exported(ir), symbols::variables(ir));
            let is_kernel =
                |name: &String| name.starts_with(KERNEL_PREFIX) && definitions.contains_key(name);
            let kernels = exported.into_iter().filter(is_kernel).collect();
            let variables = variables.into_iter().filter(|it| it.is_defined);
            definitions.extend(variables.map(|it| (it.name.into_owned(), it.line)));
            Module {
                definitions,
                lines: Lines::read(ir),
                kernels,
            }
        };
        Self {
            modules: modules.into_iter().map(module).collect(),
        }
    }

    /// For each kernel that reaches a line that `is_wanted`, the shortest way there.
    pub(crate) fn trails(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Trail> {
        let modules = self.modules.iter().enumerate();
        let kernels = modules.flat_map(|(index, it)| it.kernels.iter().map(move |k| (index, &**k)));
        kernels.filter_map(move |kernel| self.search(kernel, &is_wanted))
    }

    /// The definition that `name` means in the module `from`.
    fn resolve(&self, from: usize, name: &str) -> Option<Node<'_>> {
        let mut order = [from].into_iter().chain(0..self.modules.len());
        order.find_map(|at| Some((at, &**self.modules[at].definitions.get_key_value(name)?.0)))
    }

    fn search(&self, kernel: Node<'_>, is_wanted: &dyn Fn(&str) -> bool) -> Option<Trail> {
        // A way is each definition on it, with the line by which it is left.
        let mut pending = VecDeque::from([(kernel, Vec::new())]);
        let mut seen = HashSet::from([kernel]);
        while let Some((node @ (module, name), way)) = pending.pop_front() {
            let lines = self.modules[module].definitions[name].lines();
            for line in lines.filter(|line| !line.starts_with("define")) {
                let further = || [&way[..], &[(node, line)]].concat();
                if is_wanted(line) {
                    return Some(self.trail(&further(), line));
                }
                let used = names_in(line).filter_map(|name| self.resolve(module, &name));
                pending.extend(used.filter(|it| seen.insert(*it)).map(|it| (it, further())));
            }
        }
        None
    }

    fn trail(&self, way: &[(Node<'_>, &str)], instruction: &str) -> Trail {
        let mut places = (way.iter()).map(|((at, _), line)| self.modules[*at].lines.place(line));
        let own = places.rfind(|place| place.line > 0 && !place.is_in_library);
        Trail {
            functions: way.iter().map(|((_, it), _)| it.to_string()).collect(),
            module: way[0].0.0,
            instruction: instruction.to_owned(),
            place: own.map(|place| format!("{}:{}", place.file, place.line)),
        }
    }
}

/// Whether a line mentions the symbol `wanted`.
pub(crate) fn mentions(line: &str, wanted: &str) -> bool {
    names_in(line).any(|name| name == wanted)
}
