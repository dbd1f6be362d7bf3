//! Declarations, statements and expressions.

use super::{TranslationUnit, Type, ask, call, ffi};
use offload_toolchain::Host;
use std::ffi::c_int;
use std::path::Path;

/// What a cursor is, as far as we tell cursors apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    /// The file, a namespace or an `extern "C"` block.
    Scope,
    Struct,
    Union,
    Enum,
    Typedef,
    Variable,
    Annotation,
    /// `alignas`, or the attribute.
    Alignment,
    Function,
    FunctionTemplate,
    ClassTemplate,
    Enumerator,
    Method,
    Constructor,
    Destructor,
    Base,
    Field,
    Friend,
    Other,
}

/// A node of the syntax tree.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'u> {
    unit: &'u TranslationUnit,
    raw: ffi::Cursor,
}

const CONTINUE: c_int = 1;

pub(super) extern "C" fn collect(cursor: ffi::Cursor, list: ffi::Handle) -> c_int {
    // SAFETY: every caller hands libclang a pointer to its own vector.
    unsafe { &mut *list.cast::<Vec<ffi::Cursor>>() }.push(cursor);
    CONTINUE
}

impl<'u> Cursor<'u> {
    pub(super) fn new(unit: &'u TranslationUnit, raw: ffi::Cursor) -> Self {
        Self { unit, raw }
    }

    fn other(self, raw: ffi::Cursor) -> Option<Self> {
        (call!(self.unit, Cursor_isNull(raw)) == 0).then(|| Self::new(self.unit, raw))
    }

    /// The platform that its source is read for.
    pub(crate) fn host(self) -> Host {
        self.unit.host
    }

    pub(crate) fn node(self) -> Node {
        match self.raw.kind {
            1 | 22 | 23 | 300 | 350 => Node::Scope,
            2 | 4 => Node::Struct,
            3 => Node::Union,
            5 => Node::Enum,
            9 => Node::Variable,
            20 | 36 => Node::Typedef,
            30 => Node::FunctionTemplate,
            31 | 32 => Node::ClassTemplate,
            603 => Node::Friend,
            406 => Node::Annotation,
            441 => Node::Alignment,
            7 => Node::Enumerator,
            8 => Node::Function,
            21 => Node::Method,
            24 => Node::Constructor,
            25 => Node::Destructor,
            44 => Node::Base,
            6 => Node::Field,
            _ => Node::Other,
        }
    }

    pub(crate) fn children(self) -> Vec<Self> {
        extern "C" fn visit(child: ffi::Cursor, _: ffi::Cursor, list: ffi::Handle) -> c_int {
            collect(child, list)
        }
        Self::visited(self.unit, |list| ask!(self, visitChildren(visit, list)))
    }

    /// The cursors that `visit` has libclang hand to `collect`.
    pub(super) fn visited(
        unit: &'u TranslationUnit,
        visit: impl Fn(ffi::Handle) -> u32,
    ) -> Vec<Self> {
        let mut list = Vec::<ffi::Cursor>::new();
        visit((&raw mut list).cast());
        list.into_iter().map(|raw| Self::new(unit, raw)).collect()
    }

    /// The same number for every declaration of one thing.
    pub(crate) fn identity(self) -> usize {
        ask!(self, getCanonicalCursor()).data[0] as usize
    }

    pub(crate) fn name(self) -> String {
        self.unit.text(ask!(self, getCursorSpelling()))
    }

    /// A function's name in the object file.
    pub(crate) fn symbol(self) -> String {
        self.unit.text(ask!(self, Cursor_getMangling()))
    }

    /// The comment in front of a declaration, with its markers.
    pub(crate) fn comment(self) -> String {
        if self.is_in_system_header() {
            return String::new();
        }
        self.unit.text(ask!(self, Cursor_getRawCommentText()))
    }

    pub(crate) fn ty(self) -> Type<'u> {
        Type::new(self.unit, ask!(self, getCursorType()))
    }

    pub(crate) fn definition(self) -> Option<Self> {
        self.other(ask!(self, getCursorDefinition()))
    }

    /// A declaration as clang prints it: with its body and directives, and without macros.
    pub(crate) fn printed(self) -> String {
        let default_policy = std::ptr::null_mut();
        self.unit
            .text(ask!(self, getCursorPrettyPrinted(default_policy)))
    }

    /// The value of a `const` integer variable.
    pub(crate) fn constant_value(self) -> Option<i128> {
        const INTEGER: c_int = 1;
        let variable = self.definition().unwrap_or(self);
        let result = ask!(variable, Cursor_Evaluate());
        if result.is_null() {
            return None;
        }
        let value = match call!(self.unit, EvalResult_isUnsignedInt(result)) {
            0 => call!(self.unit, EvalResult_getAsLongLong(result)).into(),
            _ => call!(self.unit, EvalResult_getAsUnsigned(result)).into(),
        };
        let is_integer = call!(self.unit, EvalResult_getKind(result)) == INTEGER;
        call!(self.unit, EvalResult_dispose(result));
        (is_integer && self.ty().is_const()).then_some(value)
    }

    /// The value of a `const` variable that is a float.
    #[cfg(feature = "bindgen")]
    pub(crate) fn float_value(self) -> Option<f64> {
        const FLOAT: c_int = 2;
        let result = ask!(self.definition().unwrap_or(self), Cursor_Evaluate());
        if result.is_null() {
            return None;
        }
        let is_float = call!(self.unit, EvalResult_getKind(result)) == FLOAT;
        let value = is_float.then(|| call!(self.unit, EvalResult_getAsDouble(result)));
        call!(self.unit, EvalResult_dispose(result));
        value.filter(|_| self.ty().is_const())
    }

    /// The template that this was instantiated from.
    pub(crate) fn template(self) -> Option<Self> {
        self.other(ask!(self, getSpecializedCursorTemplate()))
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        (0..ask!(self, Cursor_getNumArguments()))
            .filter_map(|n| self.other(ask!(self, Cursor_getArgument(n as u32))))
            .collect()
    }

    /// Like [`parameters`](Self::parameters), for a template too.
    pub(crate) fn declared_parameters(self) -> Vec<Self> {
        const PARAMETER: c_int = 10;
        let mut all = self.parameters();
        if self.node() == Node::FunctionTemplate {
            all.extend(self.children().iter().filter(|it| it.raw.kind == PARAMETER));
        }
        all
    }

    /// The namespaces that it is in, without those that its name need not spell.
    pub(crate) fn namespaces(self) -> Vec<String> {
        let mut all = self.enclosing_namespaces();
        all.retain(|(name, is_inline)| !is_inline && !name.is_empty());
        all.into_iter().map(|(name, _)| name).collect()
    }

    /// The name of each, from the outermost, and whether it is `inline`.
    pub(crate) fn enclosing_namespaces(self) -> Vec<(String, bool)> {
        const NAMESPACE: c_int = 22;
        let parents = std::iter::successors(self.parent(), |it| it.parent());
        let mut all = Vec::from_iter(
            (parents.filter(|it| it.raw.kind == NAMESPACE))
                .map(|it| (it.name(), ask!(it, Cursor_isInlineNamespace()) != 0)),
        );
        all.reverse();
        all
    }

    /// Its name with its namespaces.
    pub(crate) fn whole_name(self) -> String {
        [self.namespaces(), vec![self.name()]].concat().join("::")
    }

    /// Whether it is declared in a class.
    pub(crate) fn is_member(self) -> bool {
        self.parent().is_some_and(|it| it.node() != Node::Scope)
    }

    /// The scope or the struct that it belongs to.
    pub(crate) fn parent(self) -> Option<Self> {
        self.other(ask!(self, getCursorSemanticParent()))
    }

    pub(crate) fn is_virtual(self) -> bool {
        ask!(self, CXXMethod_isVirtual()) != 0
    }

    /// The function that a variable's initial value names.
    pub(crate) fn named_function(self) -> Option<Self> {
        const NAME: c_int = 101;
        let own = (self.raw.kind == NAME).then(|| self.other(ask!(self, getCursorReferenced())));
        (own.flatten().filter(|it| it.node() == Node::Function)).or_else(|| {
            self.children()
                .into_iter()
                .rev()
                .find_map(Self::named_function)
        })
    }

    /// A template's parameters, and whether each is a type.
    pub(crate) fn template_parameters(self) -> Vec<(Self, bool)> {
        let all = self.children().into_iter();
        (all.filter(|it| (27..=29).contains(&it.raw.kind)))
            .map(|it| (it, it.raw.kind == 27))
            .collect()
    }

    /// The first argument of an instance of a function template.
    pub(crate) fn template_argument(self) -> Type<'u> {
        Type::new(self.unit, ask!(self, Cursor_getTemplateArgumentType(0)))
    }

    pub(crate) fn is_inline(self) -> bool {
        ask!(self, Cursor_isFunctionInlined()) != 0
    }

    pub(crate) fn is_external(self) -> bool {
        const EXTERNAL: c_int = 4;
        ask!(self, getCursorLinkage()) == EXTERNAL
    }

    /// Whether a struct, union or enum has neither a tag nor a typedef to name it.
    pub(crate) fn is_anonymous(self) -> bool {
        ask!(self, Cursor_isAnonymous()) != 0
    }

    pub(crate) fn offset_in_bits(self) -> Option<u64> {
        ask!(self, Cursor_getOffsetOfField()).try_into().ok()
    }

    pub(crate) fn bit_width(self) -> Option<u64> {
        ask!(self, getFieldDeclBitWidth()).try_into().ok()
    }

    /// What a typedef stands for.
    pub(crate) fn aliased(self) -> Type<'u> {
        Type::new(self.unit, ask!(self, getTypedefDeclUnderlyingType()))
    }

    /// The integer type that holds an enum.
    pub(crate) fn enum_integer(self) -> Type<'u> {
        Type::new(self.unit, ask!(self, getEnumDeclIntegerType())).canonical()
    }

    pub(crate) fn enumerator_value(self, signed: bool) -> i128 {
        if signed {
            ask!(self, getEnumConstantDeclValue()).into()
        } else {
            ask!(self, getEnumConstantDeclUnsignedValue()).into()
        }
    }

    pub(crate) fn is_scoped_enum(self) -> bool {
        ask!(self, EnumDecl_isScoped()) != 0
    }

    pub(crate) fn is_const_method(self) -> bool {
        ask!(self, CXXMethod_isConst()) != 0
    }

    /// Whether a member is private or protected.
    pub(crate) fn is_hidden(self) -> bool {
        ask!(self, getCXXAccessSpecifier()) > 1
    }

    /// Whether this member keeps its class from being copied and passed as plain bytes.
    pub(crate) fn prevents_byte_copy(self) -> bool {
        let is_custom = || ask!(self, CXXMethod_isDefaulted()) == 0;
        let copies = || {
            ask!(self, CXXConstructor_isCopyConstructor()) != 0
                || ask!(self, CXXConstructor_isMoveConstructor()) != 0
        };
        match self.node() {
            Node::Base => true,
            Node::Method => self.is_virtual(),
            Node::Destructor => self.is_virtual() || is_custom(),
            Node::Constructor => copies() && is_custom(),
            _ => false,
        }
    }

    pub(crate) fn is_in_system_header(self) -> bool {
        let location = ask!(self, getCursorLocation());
        call!(self.unit, Location_isInSystemHeader(location)) != 0
    }

    /// `file:line`, relative to the package where it can be.
    pub(crate) fn place(self) -> String {
        let (file, line) = self.unit.line_of(ask!(self, getCursorLocation()));
        format!("{}:{line}", file.display())
    }

    /// Whether a definition has a cast that may drop `const`.
    pub(crate) fn may_drop_const(self) -> bool {
        let (text, mut casts) = (self.printed(), self.unit.unqualifying_casts().iter());
        // Clang says nothing of a named cast, or of one in a template.
        text.contains("const_cast<")
            || (text.starts_with("template") && (text.contains(" &)") || text.contains(" *)&")))
            || casts.any(|(file, line)| self.has_line(file, *line))
    }

    /// Whether a definition has this line, of a file that is named as in [`place`](Self::place).
    pub(crate) fn has_line(self, file: &Path, line: u32) -> bool {
        let end = call!(
            self.unit,
            getRangeEnd((self.unit.api.getCursorExtent)(self.raw))
        );
        let (own, first) = self.unit.line_of(ask!(self, getCursorLocation()));
        self.unit.cwd.join(own) == self.unit.cwd.join(file)
            && (first..=self.unit.line_of(end).1).contains(&line)
    }
}
