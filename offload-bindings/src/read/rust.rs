//! Gives Rust's kernels the model of marked functions.

use crate::model::{
    Bound, Entry, Flow, Form, Function, Identifier, Instance, Integer, Interface, Kernel,
};
use crate::model::{Names, Operator, Parameter, Pointer, Role, Section, Signature, Supplied, Type};
use crate::model::{RustKernel, RustParameter, RustSize, RustType, Share, Use, Variable};
use offload_toolchain::{Diagnostic, Result};

pub(crate) fn interface(kernels: &[RustKernel]) -> Result<Interface> {
    let read = |kernel: &RustKernel| {
        let place = format!("{}:{}", kernel.file, kernel.line);
        let blame = format!("{place}: cannot wrap `{}`", kernel.name);
        function(kernel, place).map_err(|error| error.context(blame))
    };
    Ok(Interface {
        functions: kernels.iter().map(read).collect::<Result<_>>()?,
        ..Interface::default()
    })
}

/// `None` for a type of the user's, which generated code has no name for.
fn nameable(ty: &RustType) -> Option<Type> {
    let (letter, bits) = ty.path.split_at_checked(1)?;
    let element = match (&*ty.path, letter, bits.parse()) {
        ("bool", ..) => Type::Bool,
        ("isize", ..) => Type::Isize,
        ("usize", ..) => Type::Usize,
        (_, "f", Ok(bits)) => Type::Float(bits),
        (_, "i" | "u", Ok(bits)) => Type::Integer(Integer::new(letter == "i", bits)),
        _ => return None,
    };
    let lengths = ty.lengths.iter().rev();
    Some(lengths.fold(element, |inner, length| Type::Array(inner.into(), *length)))
}

/// The types of the user's that a kernel has so far.
struct SuppliedTypes<'a> {
    names: Names,
    all: Vec<(&'a RustType, Supplied)>,
}

impl<'a> SuppliedTypes<'a> {
    fn type_of(&mut self, parameter: &'a RustParameter) -> Type {
        let ty = &parameter.element;
        if let Some(nameable) = nameable(ty) {
            return nameable;
        }
        if let Some((_, known)) = self.all.iter().find(|it| it.0 == ty) {
            return Type::Supplied(known.name.clone());
        }
        let mut words = ty.path.split('<').take(1).flat_map(|it| it.rsplit("::"));
        let ending = if ty.lengths.is_empty() { "" } else { "Array" };
        let name = (self.names).claim(&format!("{}{ending}", words.next().unwrap_or_default()));
        let supplied = Supplied {
            name: name.clone(),
            key: parameter.key,
            size: ty.size,
            align: ty.align,
        };
        self.all.push((ty, supplied));
        Type::Supplied(name)
    }
}

/// The sizes of one call, in terms of its wrapper's parameters.
struct Sizes<'a> {
    kernel: &'a RustKernel,
    /// Of each parameter, and of its length.
    names: Vec<[Identifier; 2]>,
}

impl Sizes<'_> {
    fn variable(name: &Identifier) -> Bound {
        Bound::variable(Variable::new(name.clone()), Integer::SIZE)
    }

    fn of(&self, size: RustSize) -> Bound {
        match size {
            RustSize::Constant(value) => Bound::constant(value.into(), Integer::SIZE),
            RustSize::Parameter(place) => Self::variable(&self.names[place][0]),
        }
    }

    fn length(&self, place: usize) -> Bound {
        let [slice, length] = &self.names[place];
        let mut bound = Self::variable(length);
        bound.text = format!("{}.len()", slice.label());
        bound
    }

    /// `bound` times or over a size.
    fn scaled(&self, bound: Bound, operator: Operator, size: RustSize) -> Bound {
        match size {
            RustSize::Constant(1) => bound,
            _ => bound.binary(operator, self.of(size)),
        }
    }

    fn iterations(&self) -> Bound {
        match self.kernel.counting_slice() {
            Some((place, size)) => self.scaled(self.length(place), Operator::Over, size),
            None => (self.kernel.shape.iter().map(|size| self.of(*size)))
                .reduce(|rows, columns| rows.binary(Operator::Times, columns))
                .expect("the attribute refuses a kernel without a count"),
        }
    }

    /// What makes [`iterations`](Self::iterations) a whole number that C can compute.
    fn conditions(&self) -> Vec<Bound> {
        let zero = || Bound::int(0);
        let mut all = Vec::new();
        match self.kernel.counting_slice() {
            Some((_, RustSize::Constant(1))) => {}
            Some((place, size)) => {
                if let RustSize::Parameter(_) = size {
                    all.push(self.of(size).binary(Operator::Above, zero()));
                }
                let rest = self.length(place).binary(Operator::Modulo, self.of(size));
                all.push(rest.binary(Operator::Equals, zero()));
            }
            None => {
                let mut most = Bound::constant(isize::MAX as i128, Integer::SIZE);
                most.text = "isize::MAX".to_owned();
                all.push(self.iterations().binary(Operator::AtMost, most));
            }
        }
        all
    }

    /// Nothing, if a slice may have any length.
    fn sections(&self, place: usize) -> Vec<Section> {
        let length = match (
            &self.kernel.parameters[place].share,
            self.kernel.counting_slice(),
        ) {
            (Share::Own(_), Some((counting, _))) if counting == place => return Vec::new(),
            (Share::Own(own), Some((counting, size))) if *own == size => self.length(counting),
            (Share::Own(own), _) => self.scaled(self.iterations(), Operator::Times, *own),
            _ => return Vec::new(),
        };
        vec![Section::first(length)]
    }
}

fn pointer(parameter: &RustParameter, sections: Vec<Section>) -> Pointer {
    let (form, usage) = match parameter.share {
        Share::Value if parameter.element.is_small() => (Form::Value, Use::Host),
        Share::Value => (Form::Value, Use::RustKernel),
        Share::Reference => (Form::Reference, Use::RustKernel),
        Share::Slice | Share::Own(_) => (Form::Slice, Use::RustKernel),
    };
    Pointer {
        is_const: !parameter.is_written,
        form,
        reached_only_if: Vec::from_iter(sections.iter().map(|_| None)),
        sections,
        named: Vec::new(),
        rows: Vec::new(),
        reductions: Vec::new(),
        usage,
        memory: usage.memory(),
        flow: Flow::default(),
    }
}

fn function(kernel: &RustKernel, place: String) -> Result<Function> {
    let mut names = Names::default();
    let own = Vec::from_iter(kernel.parameters.iter().map(|it| names.claim(&it.name)));
    let with_length = |name: Identifier| {
        let length = names.claim(&format!("{}_len", name.label()));
        [name, length]
    };
    let sizes = Sizes {
        kernel,
        names: own.into_iter().map(with_length).collect(),
    };
    let mut supplied = SuppliedTypes {
        names: Names::with(Supplied::TAKEN.into_iter()),
        all: Vec::new(),
    };
    let (mut parameters, mut in_c) = (Vec::new(), Vec::new());
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        if parameter.element.size == 0 {
            let problem = format!("the elements of `{}` have no bytes", parameter.name);
            return Err(Diagnostic::new(problem).help("remove the parameter"));
        }
        let ([name, length], ty) = (&sizes.names[index], supplied.type_of(parameter));
        let mut add = |name: &Identifier, ty: Type, role: Role| {
            in_c.push(match role {
                Role::Pointer(_) => Type::MutPointer(Type::Void.into()),
                _ => ty.clone(),
            });
            parameters.push(Parameter {
                name: name.clone(),
                path: name.to_string(),
                ty,
                size: None,
                role,
                is_promoted: false,
            });
        };
        match parameter.share {
            Share::Value if parameter.element.is_number() => add(name, ty, Role::Value),
            _ => add(
                name,
                ty,
                Role::Pointer(pointer(parameter, sizes.sections(index))),
            ),
        }
        if let Share::Slice | Share::Own(_) = parameter.share {
            add(length, Type::Usize, Role::LengthOf(name.clone()));
        }
    }
    let result = kernel.reduction.as_ref().and_then(|(_, ty)| nameable(ty));
    Ok(Function {
        name: kernel.name.clone(),
        symbol: kernel.symbol(),
        comment: kernel.comment.clone(),
        parameter_names: Vec::new(),
        signature: Signature {
            parameters: in_c,
            is_variadic: false,
            result: result.clone(),
        },
        is_only_declared: false,
        marks: Vec::new(),
        kernel: Some(Kernel {
            place,
            is_safe: true,
            entry: Entry::RustLoop,
            supplied: supplied.all.into_iter().map(|it| it.1).collect(),
            parameters,
            result,
            constructor: None,
            conditions: sizes.conditions(),
            limits: Vec::new(),
        }),
        namespaces: Some(Vec::new()),
        instance: (kernel.listed.as_ref().map(|ty| instance(kernel, ty))).transpose()?,
    })
}

fn instance(kernel: &RustKernel, listed: &RustType) -> Result<Instance> {
    let argument = nameable(listed).filter(|ty| !matches!(ty, Type::Bool));
    let argument = argument.ok_or_else(|| {
        Diagnostic::new(format!("its `for` has `{}`, which is no number or array of numbers", listed.path))
            .help("make the kernel generic in the number, as in `#[each] z: &Complex<T>`, or write a plain kernel for this type")
    })?;
    Ok(Instance {
        template: kernel.name.clone(),
        argument,
    })
}
