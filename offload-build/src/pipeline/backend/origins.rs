//! Finds the place in the user's sources that an error about linked device code comes from.

use super::Device;
use crate::engine::{Arg, File, Invocation, Job, value};
use crate::ir::names;
use crate::ir::trail::Trail;
use offload_toolchain::Result;

value! {
    pub(super) struct Origins {
        /// Each module's file and origin. Only an error reads them, and errors are not cached.
        modules: Vec<(Arg, Arg)>,
        filter: Invocation,
    }
}

impl Origins {
    pub(super) fn new(device: &Device<'_>) -> Self {
        let modules = device.modules.iter();
        Self {
            modules: Vec::from_iter(modules.map(|it| (it.file.mention(), it.origin.clone()))),
            filter: Invocation::new(&device.library.context.llvm.program("llvm-cxxfilt")),
        }
    }

    /// The IR of each source, before optimisation.
    pub(super) fn modules(&self, job: &Job<'_>) -> Result<Vec<String>> {
        let files = self.modules.iter().map(|(file, _)| File::built(&**file));
        files.map(|file| job.read_text(&file)).collect()
    }

    pub(super) fn of_module(&self, index: usize) -> &str {
        &self.modules[index].1
    }

    /// The user's line on a trail through the [modules](Self::modules), or else its region's.
    pub(super) fn place(&self, trail: &Trail) -> String {
        let line = names::region_of(&trail.functions[0]).map_or("1", |(_, line)| line);
        let of_region = || format!("{}:{line}", self.of_module(trail.module));
        trail.place.clone().unwrap_or_else(of_region)
    }

    /// A trail's region, and the first and last function that it leads through.
    pub(super) fn way(&self, job: &Job<'_>, trail: &Trail) -> String {
        let (region, origin) = (&trail.functions[0], self.of_module(trail.module));
        let called = trail.functions.iter();
        let called = Vec::from_iter(called.filter(|name| names::region_of(name).is_none()));
        let short = |name: &String| format!("`{}`", without_arguments(&self.demangle(job, name)));
        let through = match &called[..] {
            [] => String::new(),
            [only] => format!(", through {}", short(only)),
            [first, .., last] => format!(", through {} and then {}", short(first), short(last)),
        };
        let region = self.demangle(job, &names::describe(region));
        format!("{region} in {origin}{through}")
    }

    /// Spells the C++ names between backquotes as the source does.
    pub(super) fn demangle(&self, job: &Job<'_>, text: &str) -> String {
        let parts = text.split('`').map(|part| {
            let plain = part
                .starts_with("_Z")
                .then(|| job.ask(&self.filter.clone().arg(part)).ok());
            plain
                .flatten()
                .map_or_else(|| part.to_owned(), |plain| plain.trim().to_owned())
        });
        Vec::from_iter(parts).join("`")
    }
}

/// A C++ function's name without its result, and without any list of arguments.
fn without_arguments(name: &str) -> String {
    let (mut plain, mut depth) = (String::new(), 0);
    for letter in name.replace("operator()", "operator\u{1}").chars() {
        let is_symbol = depth == 0
            && plain
                .trim_end_matches(['<', '>', '-'])
                .ends_with("operator");
        depth += i32::from(letter == '(' || letter == '<' && !is_symbol);
        plain.extend((depth == 0).then_some(letter));
        depth -= i32::from(")>".contains(letter) && depth > 0);
    }
    let plain = plain
        .trim_end_matches(" const")
        .replace("operator ", "operator\0");
    let last = plain.rsplit(' ').next().unwrap_or_default();
    last.replace('\0', " ").replace('\u{1}', "()")
}

#[cfg(test)]
mod tests {
    #[test]
    fn shortens_a_function_s_name() {
        for (whole, short) in [
            ("f", "f"),
            ("double const& std::min<double>(int)", "std::min"),
            (
                "int a::b<c<int>>::operator()<d>(d&) const",
                "a::b::operator()",
            ),
            ("a::operator<<(int)", "a::operator<<"),
            ("operator new(unsigned long)", "operator new"),
        ] {
            assert_eq!(super::without_arguments(whole), short);
        }
    }
}
