//! The statements of a wrapper: they borrow its arguments, check them, lend them, and make the call.

use super::signature::Signature;
use super::{Item, Writer, checks};
use crate::emit::text::{indent, join};
use crate::model::{
    CATCHER, Entry, Form, Identifier, Memory, Names, Parameter, Pointer, Role, Supplied, View,
};
use std::collections::HashMap;

/// The variable that holds each pointer, and each struct as C has it.
pub(super) struct Locals(HashMap<String, Identifier>);

impl Locals {
    pub(super) fn of(&self, part: &Parameter) -> &Identifier {
        &self.0[&part.path]
    }
}

/// The statements before the checks, those between them and the call, and those after it.
struct Statements<'a> {
    item: &'a Item<'a>,
    locals: Locals,
    call: Identifier,
    alignment: u64,
    borrows: String,
    passes: String,
    results: String,
}

impl Writer<'_> {
    pub(super) fn body(&self, item: &Item, signature: &Signature) -> String {
        let (kernel, function, device) = (item.kernel, &item.function.name, &signature.device);
        let own = kernel.parameters.iter().map(|it| it.name.label());
        let mut names = Names::with(own.chain([device.label()]));
        let [call, check, values, caught, result] =
            ["call", "check", "values", "caught", "result"].map(|it| names.claim(it));
        let local = |part: &Parameter| match part.view() {
            None if !part.path.contains('.') => (part.path.clone(), part.name.clone()),
            None => (part.path.clone(), names.claim(&part.label())),
            Some(_) => (
                part.path.clone(),
                names.claim(&format!("raw_{}", part.label())),
            ),
        };
        let mut statements = Statements {
            item,
            locals: Locals(kernel.parts().into_iter().map(local).collect()),
            call: call.clone(),
            alignment: self.alignment,
            borrows: kernel.supplied.iter().map(check_layout).collect(),
            passes: String::new(),
            results: String::new(),
        };
        let (mut inferences, mut arguments) = (String::new(), Vec::new());
        for parameter @ Parameter { name, role, .. } in &kernel.parameters {
            let label = name.label();
            arguments.push(match role {
                Role::Value if parameter.is_promoted => format!("{name}.into()"),
                Role::Value => name.to_string(),
                Role::LengthOf(slice) => {
                    let (ty, texts) = (item.types.ty(&parameter.ty), format!("{function:?}, {label:?}, {:?}", slice.label()));
                    inferences += &format!("let {name}: {ty} = __offload::infer({texts}, {slice}.len())?;\n");
                    name.to_string()
                }
                Role::Pointer(pointer) if kernel.entry == Entry::RustLoop => statements.pointer(parameter, pointer) + ".cast()",
                Role::Pointer(pointer) => statements.pointer(parameter, pointer),
                Role::Struct(view) => statements.parameter_struct(parameter, view, &mut names),
                Role::Handle(_) => {
                    let (own, ty) = (names.claim(&format!("raw_{label}")), item.types.ty(&parameter.ty));
                    statements.borrows += &format!("let {own}: *mut {ty} = {name}.handle.pass({device}, {function:?}, {label:?})?;\n");
                    own.to_string()
                }
            });
        }
        let checks = checks::all(kernel, function, &statements.locals, [&check, &values]);
        let Statements {
            borrows,
            passes,
            results,
            ..
        } = statements;
        let (declarations, run) = self.call(item, &mut names, [device, &call, &caught], arguments);
        let value = match &kernel.constructor {
            Some(constructor) => format!(
                "{} {{ handle: __offload::Handle::made({result}, {function:?})?, elements: ::core::marker::PhantomData }}",
                self.handles.path(&constructor.handle)
            ),
            None if kernel.entry == Entry::Catcher && kernel.result.is_some() => {
                format!("__offload::vouched!({result}.assume_init())")
            }
            None => result.to_string(),
        };
        let ending = match results.is_empty() && value == result.to_string() {
            true => format!("{run}\n"),
            false => {
                format!("let {result} = {run}?;\n{results}::core::result::Result::Ok({value})\n")
            }
        };
        format!(
            "{declarations}{borrows}{inferences}{checks}\
             let mut {call} = __offload::Call::new({device}, __library(), {function:?}, __IN_PLACE)?;\n\
             {passes}{ending}"
        )
    }

    /// What must be declared for the call, and the expression that makes it.
    fn call(
        &self,
        item: &Item,
        names: &mut Names,
        [device, call, caught]: [&Identifier; 3],
        mut arguments: Vec<String>,
    ) -> (String, String) {
        let (function, kernel, mut declared) = (item.function, item.kernel, String::new());
        let callee = match &item.raw {
            Some(raw) if kernel.entry != Entry::Catcher => format!("sys::{raw}"),
            _ => {
                let mut parameters = Vec::from_iter(
                    function
                        .signature
                        .parameters
                        .iter()
                        .map(|it| format!("_: {}", item.types.ty(it))),
                );
                let mut result = function
                    .signature
                    .result
                    .as_ref()
                    .map(|it| item.types.ty(it));
                if kernel.entry == Entry::RustLoop {
                    parameters.push("_: &__offload::Launch".to_owned());
                    arguments.push(caught.to_string());
                }
                if kernel.entry == Entry::Catcher {
                    parameters.push("_: *mut __offload::Caught".to_owned());
                    arguments.push(caught.to_string());
                    // After an exception a pointer is null, and a struct is not written.
                    if kernel.constructor.is_none() {
                        result = result.map(|it| format!("::core::mem::MaybeUninit<{it}>"));
                    }
                }
                let (own, catcher) = (
                    names.claim("function"),
                    if kernel.entry == Entry::Catcher {
                        CATCHER
                    } else {
                        ""
                    },
                );
                let symbol = format!("{}{catcher}{}", function.symbol, self.options.symbol_suffix);
                let result = result.map_or(String::new(), |it| format!(" -> {it}"));
                declared += &format!(
                    "#[link_name = {symbol:?}]\nfn {own}({}){result};\n",
                    parameters.join(", ")
                );
                own.to_string()
            }
        };
        let mut value = format!("__offload::vouched!({callee}({}))", arguments.join(", "));
        if let Some(constructor) = &kernel.constructor {
            let (free, object, symbol) = (
                names.claim("free"),
                names.claim("object"),
                self.handles.free_link(item),
            );
            declared +=
                &format!("#[link_name = {symbol:?}]\nfn {free}(_: *mut ::core::ffi::c_void);\n");
            let free = format!(
                "({:?}, |{object}| __offload::vouched!({free}({object})))",
                constructor.free
            );
            value = format!("__offload::Handle::own({value}.cast(), {device}, {free})");
        }
        if !declared.is_empty() {
            declared = format!("__offload::foreign! {{\n{}}}\n", indent(&declared));
        }
        let run = match kernel.entry {
            Entry::Catcher => format!("run_catching(|{caught}|"),
            Entry::RustLoop => format!("run_kernel(|{caught}|"),
            Entry::Own => "run(||".to_owned(),
        };
        (declared, format!("{call}.{run} {value})"))
    }
}

/// Only the program's compile knows which type it is, and `#[cfg]` may differ there.
fn check_layout(
    Supplied {
        name, size, align, ..
    }: &Supplied,
) -> String {
    let message = format!("`{name}` has another layout in the program than on the device");
    format!(
        "const {{ ::core::assert!(::core::mem::size_of::<{name}>() == {size} && ::core::mem::align_of::<{name}>() == {align}, {message:?}) }};\n"
    )
}

impl Statements<'_> {
    /// Returns what C is given.
    fn pointer(&mut self, part: &Parameter, pointer: &Pointer) -> String {
        let (own, label, usage) = (self.locals.of(part), part.label(), pointer.usage);
        let (reference, ending, direction) = match pointer.is_const {
            true => ("&*", "", "input"),
            false => ("&mut *", "_mut", "output"),
        };
        let lent = if part.path.contains('.') {
            format!("{reference}{}", part.path)
        } else {
            part.path.clone()
        };
        let borrow = match (pointer.form, pointer.memory) {
            (Form::Text, _) => format!("text({lent})"),
            (Form::Value, _) => format!("host(::core::slice::from_ref(&{lent}))"),
            (Form::Number, _) => format!("single{ending}({lent})"),
            (Form::Reference, _) if pointer.is_const => {
                format!("host(::core::slice::from_ref({lent}))")
            }
            (Form::Reference, _) => format!("host_mut(::core::slice::from_mut({lent}))"),
            (Form::Slice, Memory::Host) => format!("host{ending}({lent})"),
            (Form::Slice, _) => format!("{direction}({lent})"),
        };
        let (ty, care) = (self.item.types.ty(&part.ty), care(pointer, self.alignment));
        self.borrows += &format!("let {own} = __offload::Argument::<{ty}>::{borrow}{care};\n");
        self.passes += &format!(
            "let {own} = {}.pass({label:?}, {own}, Use::{usage:?})?;\n",
            self.call
        );
        own.to_string()
    }

    fn parameter_struct(
        &mut self,
        parameter: &Parameter,
        view: &View,
        names: &mut Names,
    ) -> String {
        let name = &parameter.name;
        self.borrows += &match (view.is_by_value, view.is_mutable()) {
            (false, _) => String::new(),
            (true, false) => format!("let {name} = ::core::borrow::Borrow::borrow(&{name});\n"),
            (true, true) => format!(
                "let mut {name} = {name};\nlet {name} = ::core::borrow::BorrowMut::borrow_mut(&mut {name});\n"
            ),
        };
        let pointer = self.record(parameter, view, names);
        format!("{}{pointer}", if view.is_by_value { "*" } else { "" })
    }

    /// Builds a struct that has memory of its own, and returns the variable that points to it.
    fn record(&mut self, part: &Parameter, view: &View, names: &mut Names) -> Identifier {
        let (raw, ty) = (
            self.locals.of(part).to_string(),
            self.item.types.ty(&part.ty),
        );
        self.borrows += &format!("let mut {raw}: {ty} = ::core::default::Default::default();\n");
        let mut pointers = Vec::new();
        self.fill(view, (&raw, 0), &mut pointers, names);
        let offsets = join(pointers.iter().map(|it| it.0.to_string()));
        let fields = join(pointers.iter().map(|it| format!("{:?}", it.1)));
        let (own, label, call) = (
            names.claim(&format!("{}_pointer", part.label())),
            part.label(),
            &self.call,
        );
        self.passes += &format!(
            "let {own} = {call}.record({label:?}, &mut {raw}, (&[{offsets}], &[{fields}]), {});\n",
            view.is_writable
        );
        own
    }

    /// Sets the members of the struct at `raw`, which is `offset` bytes into its record.
    fn fill(
        &mut self,
        view: &View,
        (raw, offset): (&str, u64),
        pointers: &mut Vec<(u64, String)>,
        names: &mut Names,
    ) {
        for member in &view.members {
            let (part @ Parameter { name, path, .. }, offset) =
                (&member.part, offset + member.offset);
            let field = format!("{raw}.{name}");
            let pointer = match &part.role {
                Role::Pointer(pointer) => self.pointer(part, pointer),
                Role::Struct(inner) if !inner.is_by_value => {
                    self.record(part, inner, names).to_string()
                }
                Role::Struct(inner) => {
                    self.fill(inner, (&field, offset), pointers, names);
                    continue;
                }
                _ => {
                    let (write, read) = match member.is_bit_field {
                        true => (
                            format!("{raw}.set_{}({path})", name.label()),
                            format!("{field}()"),
                        ),
                        false => (format!("{field} = {path}"), field),
                    };
                    self.passes += &format!("{write};\n");
                    if view.is_writable {
                        self.results += &format!("{path} = {read};\n");
                    }
                    continue;
                }
            };
            self.passes += &format!("{field} = {pointer};\n");
            pointers.push((offset, part.label()));
        }
    }
}

/// The methods of `Argument` that keep the caller's memory from what the code may do to a pointer.
fn care(pointer: &Pointer, assumed: u64) -> String {
    let flow = &pointer.flow;
    let assumed =
        Some(assumed).filter(|bytes| *bytes > 1 && (flow.escapes || flow.is_said_aligned));
    let aligned = assumed
        .max(flow.declared_alignment)
        .map(|bytes| format!(".aligned({bytes})"));
    aligned.unwrap_or_default()
        + if flow.is_mapped && pointer.memory != Memory::Device {
            ".handed_on()"
        } else {
            ""
        }
        + match (pointer.memory, flow) {
            // The code has asked for the memory itself.
            (Memory::Device, _) => "",
            (Memory::Host, _) if flow.escapes_on_host => ".isolated()",
            _ if flow.drops_const => ".overwritten()",
            // A mapper may read its bounds from the elements, so the host needs real ones.
            _ if flow.has_mapper => ".isolated()",
            _ if flow.escapes && pointer.is_const => ".copied()",
            _ => "",
        }
}
