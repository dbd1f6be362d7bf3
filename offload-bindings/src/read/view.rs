//! Reads a parameter that is a struct of pointers, and the structs inside it.

use super::comments::prose;
use super::expression::Scope;
use super::layout::{self, Record};
use super::libclang::{Cursor, Kind, Node, Type};
use super::pointer::{self, Surroundings};
use super::records::{Class, family};
use super::types::Types;
use crate::check::{self, refuse};
use crate::model::{Bound, Member, Names, Parameter, Repr, Role, TypeName, Variable, View};
use offload_toolchain::{Diagnostic, Result};

const FLAT: &str =
    "pass each array as a pointer parameter of its own, to a function that builds the struct";

pub(super) struct Reader<'a, 'u> {
    pub types: &'a mut Types,
    pub around: Surroundings<'a, 'u>,
    pub parameter: Cursor<'u>,
    /// The fields on the way from the parameter.
    pub route: Vec<Cursor<'u>>,
}

/// The struct that a parameter or a field is, or points to.
pub(super) fn target(ty: Type) -> Type {
    match ty.canonical().kind() {
        Kind::Pointer | Kind::Reference => ty.inner(),
        _ => ty,
    }
}

/// What Rust calls a struct that the source has written as `ty`.
pub(super) fn type_name(ty: Type) -> TypeName {
    let declaration = target(ty).canonical().declaration();
    let written = [target(ty), ty].into_iter().find_map(|ty| {
        let mut names = std::iter::successors(Some(ty), |ty| ty.peeled());
        names
            .find(|it| it.kind() == Kind::Typedef)
            .map(Type::declaration)
    });
    // A typedef of an instance names only that one.
    let written = written.filter(|_| declaration.template().is_none());
    let name = written.unwrap_or(declaration).name();
    let pattern = declaration.template().unwrap_or(declaration);
    let comments = written
        .into_iter()
        .chain([pattern])
        .map(|it| prose(&it.comment()));
    TypeName {
        namespaces: declaration.namespaces(),
        name: (name.strip_suffix("_t").or(name.strip_suffix("_s")))
            .unwrap_or(&name)
            .to_owned(),
        comment: comments.max_by_key(String::len).unwrap_or_default(),
    }
}

impl<'u> Reader<'_, 'u> {
    /// `ty` is a struct or a pointer to one, which is at `place`. `in_writable` says whether the
    /// caller sees what C writes to the struct that holds it.
    pub(super) fn view(
        &mut self,
        ty: Type<'u>,
        place: &Variable,
        in_writable: bool,
    ) -> Result<View> {
        let (record, label) = (target(ty).canonical(), place.label());
        let is_by_value = ty.is(Kind::Record);
        let problem = match Record::of(record) {
            None => Some(
                "is a class with bases, virtual functions, private fields, or its own copy or destructor",
            ),
            Some(it) if it.is_union => Some("is a union"),
            Some(it) if matches!(it.repr, Repr::Packed) => Some("is packed"),
            Some(_) => None,
        };
        if let Some(problem) = problem {
            return refuse(
                format!(
                    "`{label}` has lengths for its pointers, but `{}` {problem}",
                    record.spelling()
                ),
                FLAT,
            );
        }
        let (fields, records) = (record.fields(), &self.around.scope.globals.records);
        if let Some(mark) = records
            .restated(record)
            .find(|it| record.field(&it.field).is_none())
        {
            let problem = format!("`{}` has no field `{}`", family(record), mark.field);
            return Err(Diagnostic::new(problem)
                .note(format!("{} marks it", mark.place))
                .help("use the name that the struct's definition has"));
        }
        let is_writable = if is_by_value {
            in_writable
        } else {
            !ty.points_to_const()
        };
        let fields = Vec::from_iter(
            fields
                .into_iter()
                .filter(|it| it.bit_width().is_none() || !it.name().is_empty()),
        );
        let mut names = Names::default();
        let names = Vec::from_iter(
            fields
                .iter()
                .map(|it| names.claim(&layout::field_name(*it))),
        );
        let scope = Scope {
            parameters: &fields,
            names: &names,
            owner: Some(place),
            ..self.around.scope.on_entry()
        };
        let pattern = record.declaration().template().and_then(Cursor::definition);
        let pattern = pattern.map_or(Vec::new(), Cursor::children);
        let mut members = Vec::new();
        for (&field, name) in fields.iter().zip(&names) {
            let place = place.clone().field(name.clone());
            self.route.push(field);
            let (ty, role) = self.member(record, &place, scope, is_writable)?;
            self.route.pop();
            let written =
                (pattern.iter()).find(|it| it.node() == Node::Field && it.name() == field.name());
            members.push(Member {
                part: Parameter {
                    name: name.clone(),
                    path: place.to_string(),
                    size: ty.size(),
                    ty: self
                        .types
                        .read(ty, &format!("{}_{}", family(record), name.label())),
                    role,
                    is_promoted: false,
                },
                comment: prose(&written.unwrap_or(&field).comment()),
                offset: field.offset_in_bits().unwrap_or(0) / 8,
                is_bit_field: field.bit_width().is_some(),
                is_generic: written.is_some_and(|it| it.ty().is_dependent()),
            });
        }
        Ok(View {
            name: type_name(record),
            is_by_value,
            is_writable,
            members,
        })
    }

    /// The last field of the route, which is one of `record`.
    fn member(
        &mut self,
        record: Type<'u>,
        place: &Variable,
        scope: Scope<'_, 'u>,
        in_writable: bool,
    ) -> Result<(Type<'u>, Role)> {
        let (field, label) = (self.route[self.route.len() - 1], place.label());
        let (ty, records) = (field.ty(), &scope.globals.records);
        let marks = records.marks(record, field);
        let mark = |name: &str| marks.iter().find(|it| it.0 == name).map(|it| &*it.1);
        let at_field = |error: Diagnostic| error.note(format!("the field is at {}", field.place()));
        if let Some((name, _)) = marks
            .iter()
            .find(|it| !["len", "device", "str"].contains(&&*it.0))
        {
            let problem = format!(
                "OFFLOAD_{} means nothing on the field `{label}`",
                name.to_uppercase()
            );
            return refuse(problem, "remove it").map_err(at_field);
        }
        let len = mark("len").map(|text| {
            scope.read_text(text).map_err(|why| {
                Diagnostic::new(format!("the extent of `{label}` is unknown: `OFFLOAD_LEN({text})` cannot be checked: {why}"))
                    .help("use only the struct's integer fields, constants and C's operators")
            })
        });
        let len = len.transpose().map_err(at_field)?;
        if !ty.is(Kind::Reference) && records.class(target(ty)) == Class::View {
            self.check_nesting(&label, len).map_err(at_field)?;
            return Ok((target(ty), Role::Struct(self.view(ty, place, in_writable)?)));
        }
        if !ty.is(Kind::Pointer) {
            return check::field(&label, &ty.spelling(), layout::of(ty), !marks.is_empty())
                .map(|()| (ty, Role::Value))
                .map_err(at_field);
        }
        let said = pointer::Said {
            len,
            is_device_address: mark("device").is_some(),
            is_text: mark("str").is_some(),
        };
        let pointer = pointer::of_field(self.parameter, &self.route, &label, said, self.around);
        Ok((ty.inner(), Role::Pointer(pointer.map_err(at_field)?)))
    }

    fn check_nesting(&self, label: &str, len: Option<Bound>) -> Result<()> {
        let identity = |it: &Cursor| target(it.ty()).canonical().declaration().identity();
        let mut outer = [&self.parameter]
            .into_iter()
            .chain(&self.route)
            .map(identity)
            .rev();
        let inner = outer.next();
        if outer.any(|it| Some(it) == inner) {
            let problem = format!("`{label}` leads back to a struct that holds it");
            refuse(
                problem,
                "keep linked data behind a handle, which OFFLOAD_NEW makes",
            )
        } else if len.is_some_and(|it| it.value() != Some(1)) {
            refuse(
                format!("`{label}` is an array of structs that hold pointers"),
                check::ONE_STRUCT,
            )
        } else {
            Ok(())
        }
    }
}
