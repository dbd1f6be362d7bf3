//! A safe view of a source file that libclang has parsed.

mod cursor;
mod ffi;
mod ty;

pub(super) use cursor::{Cursor, Node};
pub(super) use ty::{Kind, Type};

use offload_toolchain::{Diagnostic, Host, Result};
use std::cell::OnceCell;
use std::ffi::{CStr, CString, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::{Mutex, PoisonError};

/// Leaves out the instantiation of templates at the end of the file, which is slow.
const INCOMPLETE: u32 = 0x02;
const SKIP_FUNCTION_BODIES: u32 = 0x40;
const SEVERITY_ERROR: i32 = 3;
const SHOW_LOCATION: u32 = 0x03;

/// The parts of an LLVM that sources are read with.
#[derive(Clone, Copy)]
pub struct Clang<'a> {
    /// libclang.
    pub library: &'a Path,
    /// The `clang` program. It is not run, but libclang finds headers from its path.
    pub driver: &'a Path,
    /// Clang's own headers are in `include` under this.
    pub resource_dir: &'a Path,
    /// The platform that the arguments select.
    pub host: Host,
}

/// A parsed source file.
pub(super) struct TranslationUnit {
    api: &'static ffi::Api,
    index: ffi::Handle,
    handle: ffi::Handle,
    cwd: PathBuf,
    /// With the signedness of `char` that the arguments give it.
    host: Host,
    unqualifying_casts: OnceCell<Vec<(PathBuf, u32)>>,
}

/// Calls libclang with values that belong to a unit which is still alive.
macro_rules! call {
    ($unit:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: every cursor and type borrows its unit, and libclang answers a question that
        // does not fit a cursor's or type's kind with an invalid value.
        unsafe { ($unit.api.$function)($($argument),*) }
    };
}

/// Calls a function of libclang whose first argument is a cursor or a type.
macro_rules! ask {
    ($subject:expr, $function:ident($($argument:expr),*)) => {{
        let subject = $subject;
        call!(subject.unit, $function(subject.raw $(, $argument)*))
    }};
}
use {ask, call};

impl TranslationUnit {
    /// Parses `source` as clang's driver would with `args`, in `cwd`. If it has `instances`, those
    /// follow its text.
    pub(super) fn parse(
        clang: Clang,
        cwd: &Path,
        source: &Path,
        args: &[String],
        bodies: bool,
        instances: Option<&str>,
    ) -> Result<Self> {
        let mut contents = Vec::new();
        if let Some(instances) = instances.filter(|it| !it.is_empty()) {
            let path = cwd.join(source);
            contents = std::fs::read(&path).map_err(|it| Diagnostic::io("read", &path, &it))?;
            contents.extend(instances.as_bytes());
        }
        let arguments = command_line(clang, cwd, source, args)?;
        let pointers: Vec<_> = arguments.iter().map(|text| text.as_ptr()).collect();
        let (api, index) = new_index(clang.library)?;
        let mut host = clang.host;
        for arg in args {
            match &**arg {
                "-fsigned-char" | "-fno-unsigned-char" => host.has_signed_char = true,
                "-funsigned-char" | "-fno-signed-char" => host.has_signed_char = false,
                _ => {}
            }
        }
        let mut unit = Self {
            api,
            index,
            handle: ptr::null_mut(),
            cwd: cwd.to_owned(),
            host,
            unqualifying_casts: OnceCell::new(),
        };
        let options = match (instances, bodies) {
            (Some(_), _) => 0,
            (None, true) => INCOMPLETE,
            (None, false) => INCOMPLETE | SKIP_FUNCTION_BODIES,
        };
        let longer = ffi::UnsavedFile {
            name: pointers[pointers.len() - 1],
            contents: contents.as_ptr(),
            length: contents.len() as _,
        };
        // SAFETY: the index is new, and `pointers` and `longer` outlive the call, which copies them.
        let status = unsafe {
            (api.parseTranslationUnit2FullArgv)(
                index,
                ptr::null(),
                pointers.as_ptr(),
                pointers.len() as i32,
                &longer,
                u32::from(!contents.is_empty()),
                options,
                &mut unit.handle,
            )
        };
        match status {
            0 => Ok(unit),
            _ => Err(Self::unreadable(
                source,
                format!("libclang stopped with status {status}"),
            )),
        }
    }

    /// Fails if `source`, which this is the parse of, has errors.
    pub(super) fn check(&self, source: &Path) -> Result<()> {
        match &self.diagnostics(|it| call!(self, getDiagnosticSeverity(it)) >= SEVERITY_ERROR)[..] {
            [] => Ok(()),
            errors => Err(Self::unreadable(source, errors.join("\n"))),
        }
    }

    fn unreadable(source: &Path, evidence: String) -> Diagnostic {
        let message = format!("cannot read the declarations of {}", source.display());
        Diagnostic::new(message).note(evidence).help(
            "libclang parses with the host's flags: check those that only clang itself understands",
        )
    }

    /// The node whose children are the file's declarations.
    pub(super) fn root(&self) -> Cursor<'_> {
        Cursor::new(self, call!(self, getTranslationUnitCursor(self.handle)))
    }

    /// What clang says of each attribute that it drops, and that the header of this name wrote.
    pub(super) fn ignored_attributes(&self, header: &str) -> Vec<String> {
        self.diagnostics(|diagnostic| {
            let (mut file, none) = (ptr::null_mut(), ptr::null_mut());
            let location = call!(self, getDiagnosticLocation(diagnostic));
            call!(
                self,
                getSpellingLocation(location, &mut file, none, none, none)
            );
            Path::new(&self.text(call!(self, getFileName(file)))).ends_with(header)
        })
    }

    /// The line of each of C's casts that drops a qualifier, whatever its type is called.
    fn unqualifying_casts(&self) -> &[(PathBuf, u32)] {
        self.unqualifying_casts.get_or_init(|| {
            let mut lines = Vec::new();
            let texts = self.diagnostics(|it| {
                lines.push(self.line_of(call!(self, getDiagnosticLocation(it))));
                true
            });
            let all = lines.into_iter().zip(texts);
            (all.filter(|it| it.1.contains("cast from ")).map(|it| it.0)).collect()
        })
    }

    /// A location's file, relative to the package where it can be, and its line.
    fn line_of(&self, location: ffi::Location) -> (PathBuf, u32) {
        let mut file = std::mem::MaybeUninit::uninit();
        let (mut line, mut column) = (0, 0);
        call!(
            self,
            getPresumedLocation(location, file.as_mut_ptr(), &mut line, &mut column)
        );
        // SAFETY: libclang writes the name even for an invalid location.
        let file = PathBuf::from(self.text(unsafe { file.assume_init() }));
        (
            file.strip_prefix(&self.cwd).unwrap_or(&file).to_owned(),
            line,
        )
    }

    fn diagnostics(&self, mut is_wanted: impl FnMut(ffi::Handle) -> bool) -> Vec<String> {
        let describe = |number| {
            let diagnostic = call!(self, getDiagnostic(self.handle, number));
            let text = is_wanted(diagnostic)
                .then(|| self.text(call!(self, formatDiagnostic(diagnostic, SHOW_LOCATION))));
            call!(self, disposeDiagnostic(diagnostic));
            text
        };
        (0..call!(self, getNumDiagnostics(self.handle)))
            .filter_map(describe)
            .collect()
    }

    /// Copies a string of libclang's, and frees it.
    fn text(&self, text: ffi::Text) -> String {
        let characters = call!(self, getCString(text));
        let copy = if characters.is_null() {
            String::new()
        } else {
            // SAFETY: it is a C string until it is disposed of.
            unsafe { CStr::from_ptr(characters) }
                .to_string_lossy()
                .into_owned()
        };
        call!(self, disposeString(text));
        copy
    }
}

impl Drop for TranslationUnit {
    fn drop(&mut self) {
        call!(self, disposeTranslationUnit(self.handle));
        call!(self, disposeIndex(self.index));
    }
}

/// Loads libclang once. Making an index sets up LLVM's global tables, so it takes the lock too.
fn new_index(path: &Path) -> Result<(&'static ffi::Api, ffi::Handle)> {
    static LOADED: Mutex<Vec<(PathBuf, &'static ffi::Api)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let api = match loaded.iter().find(|(known, _)| known == path) {
        Some((_, api)) => *api,
        None => {
            let api = ffi::Api::load(path).map_err(|error| {
                let cause = std::error::Error::source(&error);
                Diagnostic::new(format!("cannot load {}", path.display()))
                    .note(cause.unwrap_or(&error).to_string())
                    .help("run `cargo offload doctor`")
            })?;
            let api = &*Box::leak(Box::new(api));
            loaded.push((path.to_owned(), api));
            api
        }
    };
    // SAFETY: the function takes two flags.
    Ok((api, unsafe { (api.createIndex)(0, 0) }))
}

fn command_line(clang: Clang, cwd: &Path, source: &Path, args: &[String]) -> Result<Vec<CString>> {
    let mut line = vec![OsString::from(clang.driver)];
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        // A parse writes no files and has one side.
        let dropped = ["-M", "--offload-", "-fopenmp-targets", "-save-temps"];
        if let "-MF" | "-MT" | "-MQ" | "-o" = &**arg {
            args.next();
        } else if arg != "-w" && !dropped.iter().any(|prefix| arg.starts_with(prefix)) {
            line.push(arg.into());
        }
    }
    // The driver's option of this name would change the folder of the whole process.
    let mut working_directory = OsString::from("-working-directory=");
    working_directory.push(cwd);
    let warnings = [
        "-Wno-everything",
        "-Wno-error",
        "-Wignored-attributes",
        "-Wno-error=ignored-attributes",
        "-Wcast-qual",
        "-Wno-error=cast-qual",
    ];
    line.extend(warnings.map(OsString::from));
    line.extend(["-fparse-all-comments", "-resource-dir"].map(OsString::from));
    line.extend([
        clang.resource_dir.into(),
        "-Xclang".into(),
        working_directory,
        cwd.join(source).into(),
    ]);
    line.iter()
        .map(|arg| {
            CString::new(arg.as_bytes())
                .map_err(|_| Diagnostic::new(format!("the flag {arg:?} holds a NUL character")))
        })
        .collect()
}
