//! The Rust types that own the objects of C code, and which functions are their methods.

use super::modules::Modules;
use super::refuse;
use super::signature::Spell;
use super::{Home, Item, docs};
use crate::emit::text::indent;
use crate::model::{
    Constructor, Handle, Identifier, Interface, Options, Type, TypeName, camel_case,
};
use offload_toolchain::{Diagnostic, Result};
use std::collections::HashMap;

/// One Rust type. It is generic if its struct is a template.
struct Family {
    key: String,
    name: TypeName,
    own: Identifier,
    path: String,
    is_generic: bool,
    /// The names of the functions that free its objects.
    frees: Vec<String>,
    /// The header of each `impl`, and its functions.
    blocks: Vec<(String, String)>,
    has_device_method: bool,
}

#[derive(Default)]
pub(super) struct Handles {
    families: Vec<Family>,
    /// The name to link each constructor's free function by, from the constructor's symbol.
    links: HashMap<String, String>,
}

impl Handles {
    /// Fails unless each handle that a function takes is one that another makes.
    pub(super) fn new(
        options: &Options,
        interfaces: &[Interface],
        items: &[Item],
        modules: &mut Modules,
    ) -> Result<Self> {
        let (mut handles, mut made) = (Self::default(), HashMap::new());
        for item in items {
            let Some(constructor @ Constructor { handle, name, .. }) = &item.kernel.constructor
            else {
                continue;
            };
            if !handles.families.iter().any(|it| it.key == handle.family) {
                let (own, path) = modules.claim(&name.namespaces, &camel_case(&name.name));
                handles.families.push(Family {
                    key: handle.family.clone(),
                    name: name.clone(),
                    own,
                    path,
                    is_generic: handle.argument.is_some(),
                    frees: Vec::new(),
                    blocks: Vec::new(),
                    has_device_method: false,
                });
            }
            handles
                .family_mut(&handle.family)
                .frees
                .push(constructor.free.clone());
            let link = free_link(options, interfaces, constructor)
                .map_err(|it| item.function.blame(it))?;
            handles.links.insert(item.function.symbol.clone(), link);
            made.entry(handles.identity(item, handle))
                .or_insert(item.classes[handle.record]);
        }
        for item in items {
            let taken = item.kernel.parameters.iter().filter_map(|it| it.handle());
            for handle in taken.chain(item.kernel.constructor.as_ref().map(|it| &it.handle)) {
                let (problem, help) = &handle.otherwise;
                let error = match made.get(&handles.identity(item, handle)) {
                    Some(class) if *class == item.classes[handle.record] => continue,
                    Some(_) => {
                        let name = &item.interface.types[handle.record].spelling;
                        Diagnostic::new(format!(
                            "its `{name}` and another struct would be one type in Rust"
                        ))
                        .help(
                            "define the struct once, in a header, or give the two different names",
                        )
                    }
                    None => Diagnostic::new(problem).help(help),
                };
                return Err(item.function.blame(error));
            }
        }
        Ok(handles)
    }

    /// What tells one handle type from another in Rust.
    fn identity(&self, item: &Item, handle: &Handle) -> (String, Option<String>) {
        (
            handle.family.clone(),
            handle.argument.as_ref().map(|it| item.types.ty(it)),
        )
    }

    fn family(&self, key: &str) -> &Family {
        let mut all = self.families.iter();
        all.find(|it| it.key == key).expect("each handle is made")
    }

    fn family_mut(&mut self, key: &str) -> &mut Family {
        let mut all = self.families.iter_mut();
        all.find(|it| it.key == key).expect("each handle is made")
    }

    pub(super) fn path(&self, handle: &Handle) -> &str {
        &self.family(&handle.family).path
    }

    pub(super) fn ty<'a>(&self, handle: &'a Handle, spell: Spell<'_, 'a>) -> String {
        let argument = handle
            .argument
            .as_ref()
            .map(|it| format!("<{}>", spell(it)));
        format!("{}{}", self.path(handle), argument.unwrap_or_default())
    }

    pub(super) fn free_link(&self, constructor: &Item) -> &str {
        &self.links[&constructor.function.symbol]
    }

    /// Whether a function is a handle's destructor, which a method would let safe code call twice.
    pub(super) fn is_freed_by(&self, item: &Item) -> bool {
        let mut taken = item.kernel.parameters.iter().filter_map(|it| it.handle());
        item.kernel.parameters.len() == 1
            && taken.any(|it| self.family(&it.family).frees.contains(&item.function.name))
    }

    pub(super) fn home(&self, item: &Item) -> Home {
        let all = item.kernel.parameters.iter().enumerate();
        let mut taken =
            Vec::from_iter(all.filter_map(|(index, it)| Some((index, &it.handle()?.family))));
        let made = item.kernel.constructor.as_ref().map(|it| &it.handle.family);
        let name = &item.function.name;
        let is_named = |family: &str| self.method_name(family, name).len() < name.len();
        // The handle that the function is named after comes first.
        taken.sort_by_key(|(_, family)| !is_named(family));
        match (taken.first(), made) {
            (Some((index, family)), Some(made))
                if *family == made || (is_named(family) && !is_named(made)) =>
            {
                Home::Handle((*family).clone(), Some(*index))
            }
            (_, Some(made)) => Home::Handle(made.clone(), None),
            (Some((index, family)), None) => Home::Handle((*family).clone(), Some(*index)),
            (None, None) => Home::Module(item.function.namespaces.clone().unwrap_or_default()),
        }
    }

    /// A function's name without its type's in front: `step` for `heat_sim_step` or `HeatSim_step`.
    pub(super) fn method_name<'n>(&self, family: &str, function: &'n str) -> &'n str {
        let mut rest = function;
        for letter in self
            .family(family)
            .name
            .name
            .chars()
            .filter(|it| *it != '_')
        {
            match rest
                .trim_start_matches('_')
                .strip_prefix(|it: char| it.eq_ignore_ascii_case(&letter))
            {
                Some(shorter) => rest = shorter,
                None => return function,
            }
        }
        let short = rest.trim_start_matches('_');
        let is_word = rest.starts_with(|it: char| it == '_' || it.is_uppercase());
        if is_word && short.starts_with(char::is_alphabetic) {
            short
        } else {
            function
        }
    }

    pub(super) fn add_method(
        &mut self,
        family: &str,
        header: String,
        name: &Identifier,
        code: &str,
    ) {
        let family = self.family_mut(family);
        family.has_device_method |= name.label() == "device";
        match family.blocks.iter_mut().find(|it| it.0 == header) {
            Some((_, functions)) => *functions += code,
            None => family.blocks.push((header, code.trim_start().to_owned())),
        }
    }

    pub(super) fn write(self, modules: &mut Modules) {
        for family in self.families {
            let Family { own, name, .. } = &family;
            let (generics, marker) = if family.is_generic {
                ("<T>", "T")
            } else {
                ("", "()")
            };
            let visibility = match name.namespaces.len() {
                0 => String::new(),
                depth => format!("pub(in {}) ", vec!["super"; depth].join("::")),
            };
            let mut code = format!(
                "
{}///
/// It stays on the device that made it. Dropping it calls `{}` there.
pub struct {own}{generics} {{
    {visibility}handle: __offload::Handle,
    {visibility}elements: ::core::marker::PhantomData<{marker}>,
}}

impl{generics} ::core::fmt::Debug for {own}{generics} {{
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        self.handle.describe({:?}, f)
    }}
}}
",
                docs::of_type(name, "Owns a `{}` of the C code."),
                family.frees[0],
                own.label(),
            );
            let device = "/// The device that made it, and that its methods run on.\n\
                          pub fn device(&self) -> &__offload::Device {\n    self.handle.device()\n}\n";
            let device = (format!("impl{generics} {own}{generics}"), device.to_owned());
            for (header, functions) in family
                .blocks
                .iter()
                .chain((!family.has_device_method).then_some(&device))
            {
                code += &format!("\n{header} {{\n{}}}\n", indent(functions));
            }
            modules.add(&name.namespaces, &code);
        }
    }
}

/// The symbol to link a constructor's free function by.
fn free_link(
    options: &Options,
    interfaces: &[Interface],
    constructor: &Constructor,
) -> Result<String> {
    let Constructor { free, .. } = constructor;
    let symbol = match &constructor.free_symbol {
        Some(symbol) => symbol,
        None => {
            let mut all = interfaces.iter().flat_map(|it| &it.functions);
            let Some(function) = all.find(|it| it.name == *free) else {
                let help = "define it, and declare it before the end of this source";
                return refuse(
                    format!("OFFLOAD_NEW names `{free}`, and there is no such function"),
                    help,
                );
            };
            match function.signature.parameters[..] {
                [Type::MutPointer(_) | Type::ConstPointer(_) | Type::Named(_)] => &function.symbol,
                _ => return Err(Constructor::wrong_free(free)),
            }
        }
    };
    let is_own = constructor.has_free || options.defined.contains(&**symbol);
    Ok(format!(
        "{symbol}{}",
        if is_own { options.symbol_suffix } else { "" }
    ))
}
