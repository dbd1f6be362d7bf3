//! Declarations, statements and expressions.

use super::{Type, Unit, call, ffi};
use std::ffi::c_int;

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
    Function,
    FunctionTemplate,
    ClassTemplate,
    Enumerator,
    Method,
    Constructor,
    Destructor,
    Base,
    Other,
}

/// A node of the syntax tree.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'u> {
    unit: &'u Unit,
    raw: ffi::Cursor,
}

const CONTINUE: c_int = 1;

pub(super) extern "C" fn collect(cursor: ffi::Cursor, list: ffi::Handle) -> c_int {
    // SAFETY: every caller hands libclang a pointer to its own vector.
    unsafe { &mut *list.cast::<Vec<ffi::Cursor>>() }.push(cursor);
    CONTINUE
}

impl<'u> Cursor<'u> {
    pub(super) fn new(unit: &'u Unit, raw: ffi::Cursor) -> Self {
        Self { unit, raw }
    }

    fn other(self, raw: ffi::Cursor) -> Option<Self> {
        (call!(self.unit, Cursor_isNull(raw)) == 0).then(|| Self::new(self.unit, raw))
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
            31 => Node::ClassTemplate,
            406 => Node::Annotation,
            7 => Node::Enumerator,
            8 => Node::Function,
            21 => Node::Method,
            24 => Node::Constructor,
            25 => Node::Destructor,
            44 => Node::Base,
            _ => Node::Other,
        }
    }

    pub(crate) fn children(self) -> Vec<Self> {
        extern "C" fn visit(child: ffi::Cursor, _: ffi::Cursor, list: ffi::Handle) -> c_int {
            collect(child, list)
        }
        let mut list = Vec::<ffi::Cursor>::new();
        call!(
            self.unit,
            visitChildren(self.raw, visit, (&raw mut list).cast())
        );
        list.into_iter()
            .map(|raw| Self::new(self.unit, raw))
            .collect()
    }

    /// The same number for every declaration of one thing.
    pub(crate) fn identity(self) -> usize {
        call!(self.unit, getCanonicalCursor(self.raw)).data[0] as usize
    }

    pub(crate) fn name(self) -> String {
        self.unit
            .text(call!(self.unit, getCursorSpelling(self.raw)))
    }

    /// A function's name in the object file.
    pub(crate) fn symbol(self) -> String {
        self.unit
            .text(call!(self.unit, Cursor_getMangling(self.raw)))
    }

    /// The comment in front of a declaration, with its markers.
    pub(crate) fn comment(self) -> String {
        if self.is_in_system_header() {
            return String::new();
        }
        self.unit
            .text(call!(self.unit, Cursor_getRawCommentText(self.raw)))
    }

    pub(crate) fn ty(self) -> Type<'u> {
        Type::new(self.unit, call!(self.unit, getCursorType(self.raw)))
    }

    pub(crate) fn definition(self) -> Option<Self> {
        self.other(call!(self.unit, getCursorDefinition(self.raw)))
    }

    /// A declaration as clang prints it: with its body and directives, and without macros.
    pub(crate) fn printed(self) -> String {
        let default_policy = std::ptr::null_mut();
        self.unit.text(call!(
            self.unit,
            getCursorPrettyPrinted(self.raw, default_policy)
        ))
    }

    /// The value of a `const` integer variable.
    pub(crate) fn constant_value(self) -> Option<i128> {
        const INTEGER: c_int = 1;
        let variable = self.definition().unwrap_or(self);
        let result = call!(self.unit, Cursor_Evaluate(variable.raw));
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

    /// The template that this was instantiated from.
    pub(crate) fn template(self) -> Option<Self> {
        self.other(call!(self.unit, getSpecializedCursorTemplate(self.raw)))
    }

    pub(crate) fn parameters(self) -> Vec<Self> {
        (0..call!(self.unit, Cursor_getNumArguments(self.raw)))
            .filter_map(|n| self.other(call!(self.unit, Cursor_getArgument(self.raw, n as u32))))
            .collect()
    }

    /// Whether a struct, union or enum has neither a tag nor a typedef to name it.
    pub(crate) fn is_anonymous(self) -> bool {
        call!(self.unit, Cursor_isAnonymous(self.raw)) != 0
    }

    pub(crate) fn offset_in_bits(self) -> Option<u64> {
        call!(self.unit, Cursor_getOffsetOfField(self.raw))
            .try_into()
            .ok()
    }

    pub(crate) fn bit_width(self) -> Option<u64> {
        call!(self.unit, getFieldDeclBitWidth(self.raw))
            .try_into()
            .ok()
    }

    /// What a typedef stands for.
    pub(crate) fn aliased(self) -> Type<'u> {
        Type::new(
            self.unit,
            call!(self.unit, getTypedefDeclUnderlyingType(self.raw)),
        )
    }

    /// The integer type that holds an enum.
    pub(crate) fn enum_integer(self) -> Type<'u> {
        Type::new(
            self.unit,
            call!(self.unit, getEnumDeclIntegerType(self.raw)),
        )
        .canonical()
    }

    pub(crate) fn enumerator_value(self, signed: bool) -> i128 {
        if signed {
            call!(self.unit, getEnumConstantDeclValue(self.raw)).into()
        } else {
            call!(self.unit, getEnumConstantDeclUnsignedValue(self.raw)).into()
        }
    }

    pub(crate) fn is_scoped_enum(self) -> bool {
        call!(self.unit, EnumDecl_isScoped(self.raw)) != 0
    }

    pub(crate) fn is_const_method(self) -> bool {
        call!(self.unit, CXXMethod_isConst(self.raw)) != 0
    }

    /// Whether a member is private or protected.
    pub(crate) fn is_hidden(self) -> bool {
        call!(self.unit, getCXXAccessSpecifier(self.raw)) > 1
    }

    /// Whether this member keeps its class from being copied and passed as plain bytes.
    pub(crate) fn gives_identity(self) -> bool {
        let is_virtual = || call!(self.unit, CXXMethod_isVirtual(self.raw)) != 0;
        let is_custom = || call!(self.unit, CXXMethod_isDefaulted(self.raw)) == 0;
        let copies = || {
            call!(self.unit, CXXConstructor_isCopyConstructor(self.raw)) != 0
                || call!(self.unit, CXXConstructor_isMoveConstructor(self.raw)) != 0
        };
        match self.node() {
            Node::Base => true,
            Node::Method => is_virtual(),
            Node::Destructor => is_virtual() || is_custom(),
            Node::Constructor => copies() && is_custom(),
            _ => false,
        }
    }

    pub(crate) fn is_in_system_header(self) -> bool {
        let location = call!(self.unit, getCursorLocation(self.raw));
        call!(self.unit, Location_isInSystemHeader(location)) != 0
    }

    /// `file:line`, relative to the package where it can be.
    pub(crate) fn place(self) -> String {
        let location = call!(self.unit, getCursorLocation(self.raw));
        let mut file = std::mem::MaybeUninit::uninit();
        let (mut line, mut column) = (0, 0);
        call!(
            self.unit,
            getPresumedLocation(location, file.as_mut_ptr(), &mut line, &mut column)
        );
        // SAFETY: libclang writes the name even for an invalid location.
        let file = self.unit.text(unsafe { file.assume_init() });
        let file = std::path::Path::new(&file);
        let file = file.strip_prefix(&self.unit.cwd).unwrap_or(file);
        format!("{}:{line}", file.display())
    }
}
