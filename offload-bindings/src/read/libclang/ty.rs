//! C and C++ types.

use super::{Cursor, TranslationUnit, ask, call, cursor, ffi};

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
    unit: &'u TranslationUnit,
    raw: ffi::Type,
}

const FUNCTION_WITH_PROTOTYPE: i32 = 111;
const C_CALLING_CONVENTION: i32 = 1;

impl<'u> Type<'u> {
    pub(super) fn new(unit: &'u TranslationUnit, raw: ffi::Type) -> Self {
        Self { unit, raw }
    }

    fn other(self, raw: ffi::Type) -> Self {
        Self::new(self.unit, raw)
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

    /// Whether the type is of `kind`, under any name.
    pub(crate) fn is(self, kind: Kind) -> bool {
        self.canonical().kind() == kind
    }

    /// The type in C's words, without qualifiers.
    pub(crate) fn spelling(self) -> String {
        let bare = ask!(self, getUnqualifiedType());
        self.unit.text(call!(self.unit, getTypeSpelling(bare)))
    }

    /// The type with every typedef resolved.
    pub(crate) fn canonical(self) -> Self {
        self.other(ask!(self, getCanonicalType()))
    }

    /// The type with one layer of other names for it taken off, if it has one.
    pub(crate) fn peeled(self) -> Option<Self> {
        match self.kind() {
            Kind::Elaborated => Some(self.other(ask!(self, Type_getNamedType()))),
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
        Cursor::new(self.unit, ask!(self, getTypeDeclaration()))
    }

    /// What a pointer, reference, array, vector or complex number is made of.
    pub(crate) fn inner(self) -> Self {
        let bare = self.bare();
        let inner = match bare.kind() {
            Kind::Pointer | Kind::Reference => ask!(bare, getPointeeType()),
            _ => ask!(bare, getElementType()),
        };
        self.other(inner)
    }

    /// The length of an array or vector, if it is a constant.
    pub(crate) fn length(self) -> Option<u64> {
        ask!(self.bare(), getNumElements()).try_into().ok()
    }

    /// Whether this is an array whose length is only known at run time.
    pub(crate) fn is_variable_array(self) -> bool {
        self.canonical().raw.kind == 115
    }

    pub(crate) fn size(self) -> Option<u64> {
        if self.is_variable_array() || self.is(Kind::Void) || self.is(Kind::Function) {
            return None;
        }
        ask!(self.canonical(), Type_getSizeOf()).try_into().ok()
    }

    pub(crate) fn align(self) -> Option<u64> {
        ask!(self.canonical(), Type_getAlignOf()).try_into().ok()
    }

    /// Its alignment with the attributes of its typedefs.
    pub(crate) fn written_align(self) -> Option<u64> {
        ask!(self, Type_getAlignOf()).try_into().ok()
    }

    /// The type of the parts, if this is a `_Complex` or `std::complex` of `float` or `double`.
    pub(crate) fn complex_part(self) -> Option<Self> {
        let ty = self.canonical();
        let part = match ty.kind() {
            Kind::Complex => ty.inner(),
            Kind::Record if ty.spelling().starts_with("std::complex<") => ty.template_argument()?,
            _ => return None,
        };
        Some(part.canonical()).filter(|part| part.kind() == Kind::Float)
    }

    /// The first argument of an instance of a class template, if that is a type.
    pub(crate) fn template_argument(self) -> Option<Self> {
        let argument = self.other(ask!(self.canonical(), Type_getTemplateArgumentAsType(0)));
        (argument.raw.kind != 0).then_some(argument)
    }

    /// Whether it follows from a template's parameter.
    pub(crate) fn is_dependent(self) -> bool {
        const DEPENDENT: i64 = -3;
        ask!(self.canonical(), Type_getSizeOf()) == DEPENDENT
    }

    pub(crate) fn fields(self) -> Vec<Cursor<'u>> {
        let visit = |list| ask!(self, Type_visitFields(cursor::collect, list));
        Cursor::visited(self.unit, visit)
    }

    pub(crate) fn field(self, name: &str) -> Option<Cursor<'u>> {
        let fields = self.canonical().fields();
        fields.into_iter().find(|field| field.name() == name)
    }

    /// Whether an integer or enum type has negative values.
    pub(crate) fn is_signed(self) -> bool {
        match self.canonical().kind() {
            Kind::Char { signed } | Kind::Integer { signed } => signed,
            Kind::Enum => self.canonical().declaration().enum_integer().is_signed(),
            _ => false,
        }
    }

    /// Whether the type is `const`, or an array of what is.
    pub(crate) fn is_const(self) -> bool {
        let ty = self.canonical();
        ask!(ty, isConstQualifiedType()) != 0 || (ty.kind() == Kind::Array && ty.inner().is_const())
    }

    /// Whether a parameter of this pointer, reference or array type cannot be written through.
    pub(crate) fn points_to_const(self) -> bool {
        match self.canonical().kind() {
            Kind::Array => self.is_const(),
            _ => self.inner().is_const(),
        }
    }

    pub(crate) fn result(self) -> Self {
        self.other(ask!(self, getResultType()))
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        (0..ask!(self, getNumArgTypes()))
            .map(|n| self.other(ask!(self, getArgType(n as u32))))
            .collect()
    }

    pub(crate) fn is_variadic(self) -> bool {
        self.canonical().raw.kind == FUNCTION_WITH_PROTOTYPE
            && ask!(self, isFunctionTypeVariadic()) != 0
    }

    pub(crate) fn has_c_calling_convention(self) -> bool {
        ask!(self, getFunctionTypeCallingConv()) == C_CALLING_CONVENTION
    }
}
