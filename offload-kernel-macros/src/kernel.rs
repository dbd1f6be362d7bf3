//! What a kernel's signature means, and why some cannot be one.

use crate::syntax::{self, Function};
use crate::tokens::{Result, flatten, inside, is, items, refuse, text};
use proc_macro::{Delimiter, TokenStream, TokenTree};

pub(crate) struct Kernel {
    pub(crate) function: Function,
    pub(crate) parameters: Vec<Parameter>,
    /// `sum`, `min` or `max`.
    pub(crate) reduction: Option<String>,
    /// The types of its `for`.
    pub(crate) listed: Vec<Vec<TokenTree>>,
}

pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Its type, without references and slices.
    pub(crate) element: Vec<TokenTree>,
    pub(crate) access: Access,
    /// The arguments of its mark.
    pub(crate) sizes: Vec<Size>,
}

/// offload-build knows these by their names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Index,
    Value,
    Reference,
    Slice,
    Atomics,
    Element,
    Row,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Copied,
    Shared,
    Mutable,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    Constant(usize),
    /// The place of a parameter.
    Parameter(usize),
}

const OPTIONS: &str = "write `reduce = sum`, `reduce = min` or `reduce = max`, and for a generic kernel a list such as `for(f32, f64)`";

impl Kernel {
    pub(crate) fn new(function: Function, options: TokenStream) -> Result<Self> {
        let parameters = (0..function.parameters.len()).map(|at| parameter(&function, at));
        let mut kernel = Self {
            parameters: parameters.collect::<Result<_>>()?,
            function,
            reduction: None,
            listed: Vec::new(),
        };
        for option in items(&flatten(options)) {
            match option {
                [key, sign, value]
                    if is(key, "reduce")
                        && is(sign, "=")
                        && ["sum", "min", "max"].iter().any(|it| is(value, it))
                        && kernel.reduction.is_none() =>
                {
                    kernel.reduction = Some(value.to_string());
                }
                [key, list]
                    if is(key, "for")
                        && let Some(types) = inside(list, Delimiter::Parenthesis) =>
                {
                    (kernel.listed).extend(items(&types).into_iter().map(<[_]>::to_vec));
                }
                _ => return refuse(option, "`#[kernel]` cannot take this option", OPTIONS),
            }
        }
        kernel.check_result()?;
        kernel.check_generics()?;
        kernel.check_count()?;
        Ok(kernel)
    }

    fn check_result(&self) -> Result<()> {
        let result = &self.function.result;
        match (&self.reduction, result.is_empty() || text(result) == "()") {
            (None, false) => refuse(
                result,
                "the iterations' results have nowhere to go",
                "combine them with `#[kernel(reduce = sum)]`, `min` or `max`, or write each to an `#[each]` parameter of the type `&mut T`",
            ),
            (Some(_), true) => refuse(
                &[],
                "`reduce` combines what the iterations return, and this function returns nothing",
                "return a number, or remove `reduce`",
            ),
            _ => Ok(()),
        }
    }

    fn check_generics(&self) -> Result<()> {
        match (&self.function.generics[..], self.listed.first()) {
            ([], None) => Ok(()),
            ([], Some(ty)) => refuse(
                ty,
                "`for` lists the types of a generic kernel, and this one is not generic",
                "give the function a type parameter, or remove `for`",
            ),
            ([.., last], _) if self.function.generics.len() > 1 || is(&last[0], "const") => refuse(
                last,
                "a kernel's only generic parameter is one type",
                "call a function that has more from the kernel",
            ),
            ([only], None) => refuse(
                only,
                "a generic kernel is compiled ahead of its calls, so it needs its types",
                "list them, as in `#[kernel(for(f32, f64))]`",
            ),
            _ => Ok(()),
        }
    }

    fn check_count(&self) -> Result<()> {
        let all = self.parameters.iter();
        if let Some(second) = all.clone().filter(|it| it.kind == Kind::Index).nth(1) {
            let help =
                "for two dimensions, write `#[index(rows, columns)] (row, column): (usize, usize)`";
            return refuse(&second.element, "a kernel has one `#[index]`", help);
        }
        match all
            .clone()
            .any(|it| it.kind == Kind::Element || !it.sizes.is_empty())
        {
            true => Ok(()),
            false => refuse(
                std::slice::from_ref(&self.function.name),
                "nothing says how many iterations this kernel has",
                "mark an element of a slice, as in `#[each] x: &f32`, or give the count, as in `#[index(n)] i: usize, n: usize`",
            ),
        }
    }
}

/// Its name, if its pattern is only that.
fn name_of(parameter: &syntax::Parameter) -> Option<String> {
    let is_decoration = |token: &&TokenTree| ["mut", "ref", "&"].iter().any(|it| is(token, it));
    match Vec::from_iter(parameter.pattern.iter().skip_while(is_decoration))[..] {
        [TokenTree::Ident(name)] => Some(name.to_string().replace("r#", "")),
        _ => None,
    }
}

fn without_reference(ty: &[TokenTree]) -> (Access, &[TokenTree]) {
    let target = match ty {
        [sign, quote, _, target @ ..] if is(sign, "&") && is(quote, "'") => target,
        [sign, target @ ..] if is(sign, "&") => target,
        _ => return (Access::Copied, ty),
    };
    match target {
        [word, target @ ..] if is(word, "mut") => (Access::Mutable, target),
        _ => (Access::Shared, target),
    }
}

fn parameter(function: &Function, place: usize) -> Result<Parameter> {
    let written @ syntax::Parameter { ty, marks, .. } = &function.parameters[place];
    if ty.is_empty() || name_of(written).is_some_and(|name| name == "self") {
        let help = "make it a free function, which may call methods";
        return refuse(&written.pattern, "a kernel cannot be a method", help);
    }
    if !written.condition.is_empty() {
        let problem = "a kernel's parameters cannot depend on `cfg`";
        return refuse(&written.condition, problem, "put it on the whole function");
    }
    if let Some(second) = marks.get(1) {
        return refuse(second, "a parameter takes one mark", "remove this one");
    }
    let sizes = marks
        .first()
        .map_or(Ok(Vec::new()), |it| sizes(function, it))?;
    let (access, target) = without_reference(ty);
    let of_slice = match target {
        [only] => inside(only, Delimiter::Bracket).filter(|it| !it.iter().any(|it| is(it, ";"))),
        _ => None,
    };
    let (is_slice, element) = (of_slice.is_some(), of_slice.unwrap_or(target.to_vec()));
    let name = name_of(written).unwrap_or(format!("argument_{}", place + 1));
    let is_atomic = (element.last()).is_some_and(|it| {
        let (name, kinds) = (it.to_string(), ["AtomicI", "AtomicU", "AtomicBool"]);
        kinds.contains(
            &name
                .trim_end_matches("size")
                .trim_end_matches(char::is_numeric),
        )
    });
    let (shown, mutable) = (
        text(&element),
        if access == Access::Mutable {
            "mut "
        } else {
            ""
        },
    );
    let kind = match (marks.first().map(|it| is(&it[0], "index")), is_slice) {
        (Some(true), _) => index(ty, &sizes)?,
        (Some(false), false) if sizes.is_empty() => Kind::Element,
        (Some(false), true) if sizes.len() == 1 => Kind::Row,
        (Some(false), _) => {
            let help = format!(
                "for one element write `#[each] {name}: &{mutable}{shown}`, and for a row `#[each(columns)] {name}: &{mutable}[{shown}], columns: usize`"
            );
            return refuse(
                ty,
                "`#[each]` takes a length for a slice, and none for an element",
                &help,
            );
        }
        (None, _) if access == Access::Mutable => {
            let help = format!(
                "give each iteration its own element with `#[each] {name}: &mut {shown}`, or its own row with `#[each(columns)] {name}: &mut [{shown}]`; to combine values, use `#[kernel(reduce = sum)]` or a slice of atomics, such as `&[AtomicU32]`"
            );
            let problem =
                format!("all iterations would write to `{name}` at once, which is a race");
            return refuse(ty, &problem, &help);
        }
        (None, true) if is_atomic => Kind::Atomics,
        (None, true) => Kind::Slice,
        (None, false) if access == Access::Shared => Kind::Reference,
        (None, false) => Kind::Value,
    };
    Ok(Parameter {
        name,
        kind,
        element,
        access,
        sizes,
    })
}

fn index(ty: &[TokenTree], sizes: &[Size]) -> Result<Kind> {
    match (text(ty).replace([' ', '\n'], "").as_str(), sizes.len()) {
        ("usize", 0 | 1) | ("(usize,usize)", 2) => Ok(Kind::Index),
        _ => refuse(
            ty,
            "this is no form of an index",
            "write `#[index] i: usize`, `#[index(n)] i: usize` or `#[index(rows, columns)] (row, column): (usize, usize)`",
        ),
    }
}

/// The arguments of a mark.
fn sizes(function: &Function, mark: &[TokenTree]) -> Result<Vec<Size>> {
    let size = |tokens: &[TokenTree]| {
        let word = text(tokens).replace("r#", "");
        let is_it = |it: &syntax::Parameter| {
            name_of(it).as_ref() == Some(&word) && it.marks.is_empty() && text(&it.ty) == "usize"
        };
        match (
            function.parameters.iter().position(is_it),
            word.replace('_', "").parse(),
        ) {
            (Some(place), _) => Ok(Size::Parameter(place)),
            (None, Ok(constant @ 1..)) => Ok(Size::Constant(constant)),
            _ => refuse(
                tokens,
                "a size is a positive number, or the name of a parameter of the type `usize`",
                "add a parameter such as `columns: usize`, and name it here",
            ),
        }
    };
    match &mark[1..] {
        [] => Ok(Vec::new()),
        [list] if let Some(list) = inside(list, Delimiter::Parenthesis) => {
            items(&list).into_iter().map(size).collect()
        }
        rest => refuse(
            rest,
            "a mark's sizes go in parentheses",
            "write `#[each(columns)]`",
        ),
    }
}
