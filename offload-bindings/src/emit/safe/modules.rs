//! The modules that stand for C++'s namespaces, and the names of the types in each.

use crate::emit::text::indent;
use crate::model::{Identifier, Names};

/// What every module has in scope.
const PRELUDE: &str = "__IN_PLACE, __library, __offload, __root, Int, Use, sys";

pub(super) struct Modules {
    types: Names,
    code: String,
    /// Each with its name in C++ and in Rust.
    inner: Vec<(String, Identifier, Modules)>,
}

impl Default for Modules {
    fn default() -> Self {
        let mut types = Names::for_types();
        for name in PRELUDE.split(", ").chain(["T", "Sized", "__sealed"]) {
            types.claim(name);
        }
        Self {
            types,
            code: String::new(),
            inner: Vec::new(),
        }
    }
}

impl Modules {
    /// The module for these namespaces, and its path from any module.
    fn find(&mut self, namespaces: &[String]) -> (&mut Self, String) {
        let (mut module, mut path) = (self, "__root".to_owned());
        for name in namespaces {
            let known = module.inner.iter().position(|it| it.0 == *name);
            if known.is_none() {
                let own = module.types.claim(name);
                module.inner.push((name.clone(), own, Self::default()));
            }
            let last = module.inner.len() - 1;
            let (_, own, inner) = &mut module.inner[known.unwrap_or(last)];
            (module, path) = (inner, format!("{path}::{own}"));
        }
        (module, path)
    }

    /// A name for a new type, and its path.
    pub(super) fn claim(&mut self, namespaces: &[String], name: &str) -> (Identifier, String) {
        let (module, path) = self.find(namespaces);
        let own = module.types.claim(name);
        let path = format!("{path}::{own}");
        (own, path)
    }

    pub(super) fn add(&mut self, namespaces: &[String], code: &str) {
        self.find(namespaces).0.code += code;
    }

    pub(super) fn code(self) -> String {
        let module = |(name, own, inner): (String, Identifier, Self)| {
            let items = format!("use super::{{{PRELUDE}}};\n{}", inner.code());
            format!(
                "\n/// The namespace `{name}`.\npub mod {own} {{\n{}}}\n",
                indent(&items)
            )
        };
        self.code + &String::from_iter(self.inner.into_iter().map(module))
    }
}
