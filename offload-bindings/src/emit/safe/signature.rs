//! What a wrapper takes and returns.

use super::views::{self, Generic};
use super::{Item, Writer};
use crate::emit::text::{indent, join};
use crate::model::{
    Form, Identifier, Memory, Names, Parameter, Pointer, Role, Supplied, Type, View, camel_case,
};

/// Writes each type that may follow from a template's argument.
pub(super) type Spell<'s, 'a> = &'s mut dyn FnMut(&'a Type) -> String;

pub(super) struct Signature {
    lifetimes: Vec<String>,
    generics: Vec<String>,
    generic_names: Names,
    pub device: Identifier,
    takes_device: bool,
    /// Each with its place among the C function's.
    parameters: Vec<(usize, Identifier, String)>,
    receiver: Option<usize>,
    result: String,
}

impl Writer<'_> {
    pub(super) fn signature<'a>(&mut self, item: &Item<'a>, spell: Spell<'_, 'a>) -> Signature {
        let kernel = item.kernel;
        let mut signature = Signature {
            lifetimes: Vec::new(),
            generics: Vec::new(),
            generic_names: Names::with(
                (kernel.supplied.iter().map(|it| it.name.label())).chain(Supplied::TAKEN),
            ),
            device: Names::with(kernel.parameters.iter().map(|it| it.name.label())).claim("device"),
            takes_device: true,
            parameters: Vec::new(),
            receiver: None,
            result: match (&kernel.constructor, &kernel.result) {
                (Some(constructor), _) => self.handles.ty(&constructor.handle, spell),
                (None, Some(result)) => spell(result),
                (None, None) => "()".to_owned(),
            },
        };
        for Supplied { name, key, .. } in &kernel.supplied {
            let listed = item.function.instance.as_ref();
            let listed = listed.map_or("()".to_owned(), |it| spell(&it.argument));
            let marker = signature.generic(&format!("how_{}", name.label()), None);
            signature.generics.push(format!(
                "{name}: __offload::Pod + ::offload_kernel::__private::Fits<{marker}, {key}, {listed}>"
            ));
        }
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            let ty = match &parameter.role {
                Role::LengthOf(_) => continue,
                Role::Value => spell(&parameter.ty),
                Role::Pointer(pointer) => signature.pointer(parameter, pointer, spell),
                Role::Handle(handle) => {
                    reference(!handle.is_const) + &self.handles.ty(handle, spell)
                }
                Role::Struct(view) => {
                    let path = self.views.path(view, item.types, &mut self.modules);
                    signature.view(view, &path, spell)
                }
            };
            (signature.parameters).push((index, parameter.name.clone(), ty));
        }
        signature
    }
}

fn reference(is_mutable: bool) -> String {
    (if is_mutable { "&mut " } else { "&" }).to_owned()
}

/// The bound of what can be lent for a pointer to many elements.
fn bound(pointer: &Pointer, element: &str) -> String {
    let memory = match pointer.memory {
        Memory::Any => "",
        Memory::Host => "Host",
        Memory::Device => "Device",
    };
    format!(
        "__offload::{memory}{}<{element}> + ?Sized",
        direction(pointer)
    )
}

fn direction(pointer: &Pointer) -> &'static str {
    if pointer.is_const { "Input" } else { "Output" }
}

impl Signature {
    fn generic(&mut self, name: &str, bound: Option<String>) -> String {
        let name = self.generic_names.claim(&camel_case(name)).to_string();
        (self.generics).push(bound.map_or(name.clone(), |bound| format!("{name}: {bound}")));
        name
    }

    fn pointer<'a>(
        &mut self,
        parameter: &'a Parameter,
        pointer: &Pointer,
        spell: Spell<'_, 'a>,
    ) -> String {
        let element = spell(&parameter.ty);
        reference(!pointer.is_const)
            + &match pointer.form {
                Form::Value => return element,
                Form::Text => "::core::ffi::CStr".to_owned(),
                Form::Reference => element,
                Form::Slice => format!("(impl {})", bound(pointer, &element)),
                Form::Number => {
                    let how = self.generic(&format!("how_{}", parameter.label()), None);
                    format!(
                        "(impl __offload::Single{}<{element}, {how}> + ?Sized)",
                        direction(pointer)
                    )
                }
            }
    }

    fn view<'a>(&mut self, view: &'a View, path: &str, spell: Spell<'_, 'a>) -> String {
        let first = self.lifetimes.len();
        let lifetime = |number: usize| format!("'a{}", first + number);
        let argument = |(number, generic)| match generic {
            // Inside `impl Borrow`, Rust allows neither of the shorter forms, and implies no bounds.
            Generic::Lifetime(shorter) if view.is_by_value => {
                let bound = shorter.map_or(String::new(), |it| format!(": {}", lifetime(it)));
                self.lifetimes.push(lifetime(number) + &bound);
                lifetime(number)
            }
            Generic::Array(part, pointer, own) if view.is_by_value => {
                let bound = format!("{} + {}", bound(pointer, &spell(&part.ty)), lifetime(own));
                self.generic(&part.label(), Some(bound))
            }
            Generic::Lifetime(_) => "'_".to_owned(),
            Generic::Array(part, pointer, _) => {
                format!("impl {}", bound(pointer, &spell(&part.ty)))
            }
            Generic::Value(part) => spell(&part.ty),
        };
        let generics = views::generics(view).concat().into_iter().enumerate();
        let ty = format!("{path}<{}>", join(generics.map(argument)));
        match (view.is_by_value, view.is_mutable()) {
            (true, true) => format!("impl ::core::borrow::BorrowMut<{ty}>"),
            (true, false) => format!("impl ::core::borrow::Borrow<{ty}>"),
            (false, is_mutable) => reference(is_mutable) + &ty,
        }
    }

    /// The type of the handle that is this parameter of the C function, or else its result.
    pub(super) fn handle_type(&self, parameter: Option<usize>) -> String {
        let mut all = self.parameters.iter();
        let ty = all
            .find(|it| Some(it.0) == parameter)
            .map_or(&self.result, |it| &it.2);
        ty.trim_start_matches('&')
            .trim_start_matches("mut ")
            .to_owned()
    }

    /// Makes it a method's, and returns the statements that give the body its usual names.
    pub(super) fn make_receiver(&mut self, parameter: usize) -> String {
        (self.receiver, self.takes_device) = (Some(parameter), false);
        let mut all = self.parameters.iter();
        let name = &all
            .find(|it| it.0 == parameter)
            .expect("a handle is a parameter")
            .1;
        format!(
            "let {name} = self;\nlet {} = &{name}.handle.device().clone();\n",
            self.device
        )
    }

    /// What to call a function that has it with.
    pub(super) fn arguments(&self) -> String {
        let names = self.parameters.iter().map(|it| &it.1);
        join(
            [&self.device]
                .into_iter()
                .chain(names)
                .map(Identifier::to_string),
        )
    }

    /// All that follows a function's name. `first` is a generic parameter that comes before its own.
    pub(super) fn text(&self, first: Option<String>) -> String {
        let generics = self
            .lifetimes
            .iter()
            .cloned()
            .chain(first)
            .chain(self.generics.clone());
        let generics = Some(join(generics)).filter(|it| !it.is_empty());
        let mut list = String::new();
        if self.takes_device {
            list += &format!("{}: &__offload::Device,\n", self.device);
        }
        for (index, name, ty) in &self.parameters {
            match Some(*index) == self.receiver {
                true => {
                    list.insert_str(0, &format!("{}self,\n", reference(ty.starts_with("&mut "))))
                }
                false => list += &format!("{name}: {ty},\n"),
            }
        }
        format!(
            "{}(\n{}) -> __offload::Result<{}>",
            generics.map_or(String::new(), |it| format!("<{it}>")),
            indent(&list),
            self.result
        )
    }
}
