//! C and C++ types.

use super::{Cursor, Unit, call, cursor, ffi};

/// What a type is, as far as we tell types apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Void,
    Bool,
    /// Plain `char`.
    Char {
        signed: bool,
    },
    Integer {
        signed: bool,
    },
    /// `float` or `double`.
    Float,
    /// A float of 16 bits.
    Half,
    Complex,
    Pointer,
    Reference,
    Record,
    Enum,
    Typedef,
    Function,
    Array,
    Vector,
    /// A type that was written with a keyword or a scope in front.
    Elaborated,
    Other,
}

/// A type, as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Type<'u> {
    unit: &'u Unit,
    raw: ffi::Type,
}

const FUNCTION_WITH_PROTOTYPE: i32 = 111;
const C_CALLING_CONVENTION: i32 = 1;

impl<'u> Type<'u> {
    pub(super) fn new(unit: &'u Unit, raw: ffi::Type) -> Self {
        Self { unit, raw }
    }

    pub(crate) fn kind(self) -> Kind {
        match self.raw.kind {
            2 => Kind::Void,
            3 => Kind::Bool,
            4 => Kind::Char { signed: false },
            13 => Kind::Char { signed: true },
            5..=12 => Kind::Integer { signed: false },
            14..=20 => Kind::Integer { signed: true },
            21 | 22 => Kind::Float,
            31 | 32 | 39 => Kind::Half,
            100 => Kind::Complex,
            101 => Kind::Pointer,
            103 | 104 => Kind::Reference,
            105 => Kind::Record,
            106 => Kind::Enum,
            107 => Kind::Typedef,
            110 | FUNCTION_WITH_PROTOTYPE => Kind::Function,
            112 | 114 | 115 => Kind::Array,
            113 | 176 => Kind::Vector,
            119 => Kind::Elaborated,
            _ => Kind::Other,
        }
    }

    /// The type in C's words, without qualifiers.
    pub(crate) fn spelling(self) -> String {
        let bare = call!(self.unit, getUnqualifiedType(self.raw));
        self.unit.text(call!(self.unit, getTypeSpelling(bare)))
    }

    /// The type with every typedef resolved.
    pub(crate) fn canonical(self) -> Self {
        Self::new(self.unit, call!(self.unit, getCanonicalType(self.raw)))
    }

    /// The type with one layer of other names for it taken off, if it has one.
    pub(crate) fn peeled(self) -> Option<Self> {
        match self.kind() {
            Kind::Elaborated => Some(Self::new(
                self.unit,
                call!(self.unit, Type_getNamedType(self.raw)),
            )),
            Kind::Typedef => Some(self.declaration().aliased()),
            Kind::Other => Some(self.canonical()).filter(|ty| ty.kind() != Kind::Other),
            _ => None,
        }
    }

    /// The type without names at its top. Unlike `canonical`, its parts keep theirs.
    pub(crate) fn bare(self) -> Self {
        self.peeled().map_or(self, Self::bare)
    }

    pub(crate) fn declaration(self) -> Cursor<'u> {
        Cursor::new(self.unit, call!(self.unit, getTypeDeclaration(self.raw)))
    }

    /// What a pointer, reference, array, vector or complex number is made of.
    pub(crate) fn inner(self) -> Self {
        let bare = self.bare();
        let inner = match bare.kind() {
            Kind::Pointer | Kind::Reference => call!(self.unit, getPointeeType(bare.raw)),
            _ => call!(self.unit, getElementType(bare.raw)),
        };
        Self::new(self.unit, inner)
    }

    /// The length of an array or vector, if it is a constant.
    pub(crate) fn length(self) -> Option<u64> {
        call!(self.unit, getNumElements(self.bare().raw))
            .try_into()
            .ok()
    }

    /// Whether this is an array whose length is only known at run time.
    pub(crate) fn is_variable_array(self) -> bool {
        self.canonical().raw.kind == 115
    }

    pub(crate) fn size(self) -> Option<u64> {
        if self.is_variable_array()
            || matches!(self.canonical().kind(), Kind::Void | Kind::Function)
        {
            return None;
        }
        call!(self.unit, Type_getSizeOf(self.canonical().raw))
            .try_into()
            .ok()
    }

    pub(crate) fn align(self) -> Option<u64> {
        call!(self.unit, Type_getAlignOf(self.canonical().raw))
            .try_into()
            .ok()
    }

    /// The type of the parts, if this is a `_Complex` or `std::complex` of `float` or `double`.
    pub(crate) fn complex_part(self) -> Option<Self> {
        let ty = self.canonical();
        let part = match ty.kind() {
            Kind::Complex => ty.inner(),
            Kind::Record if ty.spelling().starts_with("std::complex<") => Self::new(
                self.unit,
                call!(self.unit, Type_getTemplateArgumentAsType(ty.raw, 0)),
            ),
            _ => return None,
        };
        Some(part.canonical()).filter(|part| part.kind() == Kind::Float)
    }

    pub(crate) fn fields(self) -> Vec<Cursor<'u>> {
        let mut list = Vec::<ffi::Cursor>::new();
        call!(
            self.unit,
            Type_visitFields(self.raw, cursor::collect, (&raw mut list).cast())
        );
        list.into_iter()
            .map(|raw| Cursor::new(self.unit, raw))
            .collect()
    }

    /// Whether the type is `const`, or an array of what is.
    pub(crate) fn is_const(self) -> bool {
        let ty = self.canonical();
        call!(self.unit, isConstQualifiedType(ty.raw)) != 0
            || (ty.kind() == Kind::Array && ty.inner().is_const())
    }

    /// Whether a parameter of this pointer, reference or array type cannot be written through.
    pub(crate) fn points_to_const(self) -> bool {
        match self.canonical().kind() {
            Kind::Array => self.is_const(),
            _ => self.inner().is_const(),
        }
    }

    pub(crate) fn result(self) -> Self {
        Self::new(self.unit, call!(self.unit, getResultType(self.raw)))
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        (0..call!(self.unit, getNumArgTypes(self.raw)))
            .map(|n| Self::new(self.unit, call!(self.unit, getArgType(self.raw, n as u32))))
            .collect()
    }

    pub(crate) fn is_variadic(self) -> bool {
        self.canonical().raw.kind == FUNCTION_WITH_PROTOTYPE
            && call!(self.unit, isFunctionTypeVariadic(self.raw)) != 0
    }

    pub(crate) fn has_c_calling_convention(self) -> bool {
        call!(self.unit, getFunctionTypeCallingConv(self.raw)) == C_CALLING_CONVENTION
    }
}
