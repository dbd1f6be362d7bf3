//! What a kernel's symbol says: `__omp_offloading_<id>_<id>_<function>_l<line>[_<count>]`.

use serde::Serialize;
use std::fmt;

const PREFIX: &str = "__omp_offloading_";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct KernelName {
    /// The function that holds the region, demangled.
    pub(crate) function: String,
    pub(crate) line: u32,
    pub(crate) symbol: String,
}

impl KernelName {
    /// `None` for any other symbol, also for a kernel's outlined parts and its variables.
    pub(crate) fn parse(symbol: &str) -> Option<Self> {
        let named = symbol.strip_prefix(PREFIX)?.splitn(3, '_').nth(2)?;
        let (function, place) = named.rsplit_once("_l")?;
        // Further regions on one line are counted.
        let (line, count) = place.split_once('_').unwrap_or((place, "0"));
        count.parse::<u32>().ok()?;
        Some(Self {
            function: demangle(function),
            line: line.parse().ok()?,
            symbol: symbol.to_owned(),
        })
    }

    /// The kernels that IR or assembly names, in order and without repeats.
    pub(crate) fn all_in(text: &str) -> Vec<Self> {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c));
        let mut all: Vec<_> = words.filter_map(Self::parse).collect();
        all.sort();
        all.dedup();
        all
    }
}

fn demangle(name: &str) -> String {
    // Without this check a C function named `f` would be read as the type `float`.
    let symbol = name
        .starts_with("_Z")
        .then(|| cpp_demangle::Symbol::new(name).ok())
        .flatten();
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    symbol
        .and_then(|symbol| symbol.demangle_with_options(&options).ok())
        .unwrap_or_else(|| name.to_owned())
}

impl fmt::Display for KernelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.function, self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_kernels_and_nothing_else() {
        for (rest, expected) in [
            ("norm_l2_l15", Some("norm_l2:15")),
            ("f_l7_1", Some("f:7")),
            ("_Z5totalIdET_PKS0_i_l4", Some("total<double>:4")),
            ("f_l7_omp_outlined", None),
            ("f_l7_kernel_environment", None),
            ("f_l7_debug__", None),
            ("f", None),
        ] {
            let name = KernelName::parse(&format!("{PREFIX}fe00_98c5_{rest}"));
            assert_eq!(
                name.map(|name| name.to_string()).as_deref(),
                expected,
                "{rest}"
            );
        }
    }
}
