//! One generic function for the instances of a template, and the sealed trait that chooses among them.

use super::modules::Modules;
use super::refuse;
use super::{Item, Writer};
use crate::emit::text::{indent, join};
use crate::model::{Entry, Shape, Type, camel_case};
use offload_toolchain::Result;

/// Stands for the template's argument in a type.
const ARGUMENT: &str = "\0";

/// The trait of all the templates that are for the same types, so that one bound serves them all.
struct Trait {
    /// Sorted, each with the items of its `impl`.
    types: Vec<(String, String)>,
    namespaces: Vec<String>,
    name: String,
    path: String,
    items: String,
    count: usize,
    /// What its first function is called, and what lists that one's types.
    words: [&'static str; 2],
}

#[derive(Default)]
pub(super) struct Traits(Vec<Trait>);

fn argument<'a>(item: &Item<'a>) -> &'a Type {
    &item
        .function
        .instance
        .as_ref()
        .expect("it is an instance")
        .argument
}

/// A type in terms of the template's argument.
fn in_terms(item: &Item, ty: &Type) -> String {
    match ty {
        _ if item.types.ty(ty) == item.types.ty(argument(item)) => ARGUMENT.to_owned(),
        Type::Array(element, length) => format!("[{}; {length}]", in_terms(item, element)),
        Type::Complex(part) => format!("__offload::Complex<{}>", in_terms(item, part)),
        Type::Named(index) => match &item.interface.types[*index].shape {
            Shape::Alias(aliased) => in_terms(item, aliased),
            _ => item.types.ty(ty),
        },
        _ => item.types.ty(ty),
    }
}

fn words(item: &Item) -> [&'static str; 2] {
    match item.kernel.entry == Entry::RustLoop {
        true => ["kernel", "`for`"],
        false => ["template", "OFFLOAD_FOR"],
    }
}

fn common(mut all: impl Iterator<Item = String>) -> Option<String> {
    all.next().filter(|first| all.all(|other| other == *first))
}

impl Writer<'_> {
    pub(super) fn generic(&mut self, instances: &[&Item]) -> Result<()> {
        let mut instances =
            Vec::from_iter(instances.iter().map(|it| (it.types.ty(argument(it)), *it)));
        instances.sort_by(|a, b| a.0.cmp(&b.0));
        if let Some(pair) = instances.windows(2).find(|it| it[0].0 == it[1].0) {
            return refuse(
                format!(
                    "two types of its {} are both `{}` in Rust",
                    words(pair[0].1)[1],
                    pair[0].0
                ),
                "keep one of them",
            );
        }
        // Each type in each instance's signature.
        let slots = Vec::from_iter(instances.iter().map(|(_, item)| {
            let mut slots = Vec::new();
            let outline = self.signature(item, &mut |ty| {
                slots.push(ty);
                String::new()
            });
            (slots, outline.text(None))
        }));
        if common(slots.iter().map(|it| it.1.clone())).is_none() {
            let problem = "its instances take different kinds of memory, or different structs";
            return refuse(
                problem,
                "use each pointer in the same way for every type, or mark a plain function for each",
            );
        }
        let first = instances[0].1;
        let (number, bound) = self.traits.of(&instances, &mut self.modules);
        let own = &mut self.traits.0[number];
        own.count += 1;
        let method = format!("__call_{}", own.count);
        let mut spellings = Vec::new();
        for slot in 0..slots[0].0.len() {
            let all =
                || (instances.iter().zip(&slots)).map(|((_, item), slots)| (*item, slots.0[slot]));
            let generic = common(all().map(|(item, ty)| in_terms(item, ty)));
            let fixed = common(all().map(|(item, ty)| item.types.ty(ty)));
            let spelling = generic.filter(|it| it.contains(ARGUMENT)).or(fixed);
            spellings.push(spelling.unwrap_or_else(|| {
                let name = format!("{}{}Type{slot}", camel_case(&first.function.name), own.count);
                own.items += &format!("/// A type that follows from this one in `{}`.\ntype {name}: __offload::Pod;\n", first.function.name);
                for ((item, ty), (_, items)) in all().zip(&mut own.types) {
                    *items += &format!("type {name} = {};\n", item.types.ty(ty));
                }
                format!("{ARGUMENT}::{name}")
            }));
        }
        let mut signature = |name: &str| {
            let mut next = spellings.iter().map(|it| it.replace(ARGUMENT, name));
            self.signature(first, &mut |_| next.next().unwrap_or_default())
        };
        let (public, hidden) = (signature("T"), signature("Self"));
        let qualifiers = if first.kernel.is_safe {
            ""
        } else {
            "#[allow(unsafe_code)]\nunsafe "
        };
        let head = format!("{qualifiers}fn {method}{}", hidden.text(None));
        for (index, (_, item)) in instances.iter().enumerate() {
            let body = indent(&self.body(item, &hidden));
            self.traits.0[number].types[index].1 += &format!("{head} {{\n{body}}}\n");
        }
        self.traits.0[number].items += &format!("#[doc(hidden)]\n{head};\n");
        let call = format!("T::{method}({})", public.arguments());
        let call = if first.kernel.is_safe {
            call
        } else {
            format!("__offload::vouched!({call})")
        };
        self.add(first, public, Some(&bound), &(call + "\n"))
    }
}

impl Traits {
    /// The number of a template's trait, and the path that it has for that template.
    fn of(&mut self, instances: &[(String, &Item)], modules: &mut Modules) -> (usize, String) {
        let function = instances[0].1.function;
        let namespaces = function.namespaces.clone().unwrap_or_default();
        let (own, path) = modules.claim(&namespaces, &(camel_case(&function.name) + "For"));
        let is_same =
            |it: &Trait| (it.types.iter().map(|it| &it.0)).eq(instances.iter().map(|it| &it.0));
        if let Some(number) = self.0.iter().position(is_same) {
            modules.add(
                &namespaces,
                &format!("\npub use {} as {own};\n", self.0[number].path),
            );
            return (number, path);
        }
        self.0.push(Trait {
            types: (instances.iter().map(|it| (it.0.clone(), String::new()))).collect(),
            namespaces,
            name: own.to_string(),
            path: path.clone(),
            items: String::new(),
            count: 0,
            words: words(instances[0].1),
        });
        (self.0.len() - 1, path)
    }

    pub(super) fn write(self, modules: &mut Modules) {
        let mut seals = String::new();
        for (number, own) in self.0.iter().enumerate() {
            let (name, seal) = (&own.name, format!("__root::__sealed::Seal{number}"));
            let listed = join(
                own.types
                    .iter()
                    .map(|it| format!("`{}`", it.0.replace("__offload::", ""))),
            );
            let [noun, list] = own.words;
            let mut code = format!(
                "
/// The types that a {noun} is compiled for: {listed}.
///
/// It is sealed. All of this library's {noun}s for these types have the same trait.
#[diagnostic::on_unimplemented(
    message = \"the {noun} is not compiled for `{{Self}}`\",
    note = \"its {list} has {listed}\"
)]
pub trait {name}: __offload::Pod + ::core::marker::Send + ::core::marker::Sync + {seal} {{
{}}}
",
                indent(&own.items)
            );
            for (ty, items) in &own.types {
                code += &format!(
                    "\nimpl {seal} for {ty} {{}}\nimpl {name} for {ty} {{\n{}}}\n",
                    indent(items)
                );
            }
            modules.add(&own.namespaces, &code);
            seals += &format!("    pub trait Seal{number} {{}}\n");
        }
        if !seals.is_empty() {
            modules.add(&[], &format!("\nmod __sealed {{\n{seals}}}\n"));
        }
    }
}
