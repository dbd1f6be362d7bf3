//! Version numbers, as tools print them.

use std::fmt;

/// `major.minor.patch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// The first dotted number that starts a word of `text`, such as a tool's `--version`.
    pub fn find(text: &str) -> Option<Self> {
        text.split_whitespace().find_map(|word| {
            let end = word
                .find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(word.len());
            let mut numbers = word[..end].split('.').map(|number| number.parse().ok());
            Some(Self {
                major: numbers.next()??,
                minor: numbers.next()??,
                patch: numbers.next().flatten().unwrap_or(0),
            })
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_tools_print() {
        for (text, expected) in [
            ("Debian clang version 19.1.7 (3~deb12u1)", Some("19.1.7")),
            (
                "LLD 22.0.0git (compatible with GNU linkers)",
                Some("22.0.0"),
            ),
            (
                "Copyright (c) 2005-2025\nCuda compilation tools, release 12.9, V12.9.86",
                Some("12.9.0"),
            ),
            ("no number", None),
        ] {
            assert_eq!(
                Version::find(text).map(|v| v.to_string()).as_deref(),
                expected
            );
        }
    }
}
