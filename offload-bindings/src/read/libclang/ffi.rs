//! The part of libclang's stable C interface that we call.

#![allow(non_snake_case)]
// Only headers need some of it.
#![cfg_attr(not(feature = "bindgen"), allow(dead_code))]

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::path::Path;

pub(super) type Handle = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub kind: c_int,
    xdata: c_int,
    pub data: [*const c_void; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub kind: c_int,
    data: [*const c_void; 2],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Text {
    data: *const c_void,
    flags: c_uint,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Location {
    data: [*const c_void; 2],
    offset: c_uint,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Span {
    data: [*const c_void; 2],
    offsets: [c_uint; 2],
}

/// Contents that replace a file's.
#[repr(C)]
pub(super) struct UnsavedFile {
    pub name: *const c_char,
    pub contents: *const u8,
    pub length: c_ulong,
}

pub(super) type ChildVisitor = extern "C" fn(Cursor, Cursor, Handle) -> c_int;
pub(super) type FieldVisitor = extern "C" fn(Cursor, Handle) -> c_int;

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// libclang's entry points. The library is never unloaded.
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            pub(super) fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: this is the toolchain's libclang, whose functions have these signatures.
                // It stays loaded, so the pointers stay valid.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
                    // One type for all lookups, since each type costs build time.
                    let get = |name: &str| library.get::<Handle>(name).map(|address| *address);
                    Ok(Self { $($name: std::mem::transmute::<
                        Handle,
                        unsafe extern "C" fn($($parameter),*) $(-> $result)?,
                    >(get(concat!("clang_", stringify!($name)))?),)* })
                }
            }
        }
    };
}

api! {
    createIndex(c_int, c_int) -> Handle;
    disposeIndex(Handle);
    parseTranslationUnit2FullArgv(
        Handle, *const c_char, *const *const c_char, c_int, *const UnsavedFile, c_uint, c_uint,
        *mut Handle
    ) -> c_int;
    disposeTranslationUnit(Handle);
    getTranslationUnitCursor(Handle) -> Cursor;
    getNumDiagnostics(Handle) -> c_uint;
    getDiagnostic(Handle, c_uint) -> Handle;
    getDiagnosticSeverity(Handle) -> c_int;
    formatDiagnostic(Handle, c_uint) -> Text;
    getDiagnosticLocation(Handle) -> Location;
    disposeDiagnostic(Handle);
    getCString(Text) -> *const c_char;
    disposeString(Text);

    visitChildren(Cursor, ChildVisitor, Handle) -> c_uint;
    Cursor_isNull(Cursor) -> c_int;
    getCursorSpelling(Cursor) -> Text;
    Cursor_getMangling(Cursor) -> Text;
    Cursor_getRawCommentText(Cursor) -> Text;
    getCursorType(Cursor) -> Type;
    getCanonicalCursor(Cursor) -> Cursor;
    getCursorDefinition(Cursor) -> Cursor;
    getCursorReferenced(Cursor) -> Cursor;
    getCursorSemanticParent(Cursor) -> Cursor;
    Cursor_isInlineNamespace(Cursor) -> c_uint;
    Cursor_getTemplateArgumentType(Cursor, c_uint) -> Type;
    getCursorPrettyPrinted(Cursor, Handle) -> Text;
    Cursor_Evaluate(Cursor) -> Handle;
    EvalResult_getKind(Handle) -> c_int;
    EvalResult_isUnsignedInt(Handle) -> c_uint;
    EvalResult_getAsLongLong(Handle) -> i64;
    EvalResult_getAsUnsigned(Handle) -> u64;
    EvalResult_getAsDouble(Handle) -> f64;
    EvalResult_dispose(Handle);
    getSpecializedCursorTemplate(Cursor) -> Cursor;
    Cursor_getNumArguments(Cursor) -> c_int;
    Cursor_getArgument(Cursor, c_uint) -> Cursor;
    Cursor_isAnonymous(Cursor) -> c_uint;
    Cursor_getOffsetOfField(Cursor) -> i64;
    getFieldDeclBitWidth(Cursor) -> c_int;
    getTypedefDeclUnderlyingType(Cursor) -> Type;
    getEnumDeclIntegerType(Cursor) -> Type;
    getEnumConstantDeclValue(Cursor) -> i64;
    getEnumConstantDeclUnsignedValue(Cursor) -> u64;
    EnumDecl_isScoped(Cursor) -> c_uint;
    getCXXAccessSpecifier(Cursor) -> c_int;
    CXXMethod_isVirtual(Cursor) -> c_uint;
    CXXMethod_isConst(Cursor) -> c_uint;
    CXXMethod_isDefaulted(Cursor) -> c_uint;
    CXXConstructor_isCopyConstructor(Cursor) -> c_uint;
    CXXConstructor_isMoveConstructor(Cursor) -> c_uint;
    getCursorLocation(Cursor) -> Location;
    getCursorExtent(Cursor) -> Span;
    getRangeEnd(Span) -> Location;
    getCursorLinkage(Cursor) -> c_int;
    Cursor_isFunctionInlined(Cursor) -> c_uint;
    getSpellingLocation(Location, *mut Handle, *mut c_uint, *mut c_uint, *mut c_uint);
    getFileName(Handle) -> Text;
    Location_isInSystemHeader(Location) -> c_int;
    getPresumedLocation(Location, *mut Text, *mut c_uint, *mut c_uint);

    getTypeSpelling(Type) -> Text;
    getCanonicalType(Type) -> Type;
    getUnqualifiedType(Type) -> Type;
    getTypeDeclaration(Type) -> Cursor;
    Type_getNamedType(Type) -> Type;
    getPointeeType(Type) -> Type;
    getElementType(Type) -> Type;
    getNumElements(Type) -> i64;
    Type_getSizeOf(Type) -> i64;
    Type_getAlignOf(Type) -> i64;
    Type_getTemplateArgumentAsType(Type, c_uint) -> Type;
    Type_visitFields(Type, FieldVisitor, Handle) -> c_uint;
    isConstQualifiedType(Type) -> c_uint;
    getResultType(Type) -> Type;
    getNumArgTypes(Type) -> c_int;
    getArgType(Type, c_uint) -> Type;
    isFunctionTypeVariadic(Type) -> c_uint;
    getFunctionTypeCallingConv(Type) -> c_int;
}
