//! Takes a finding to standard error, to the `Device::run` around it, and to the exit status.

use super::{Finding, Kind, Place};
use crate::launch::Launch;
use crate::{lock, system};
use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::io::Write;
use std::sync::{Mutex, Once};

/// `cargo offload sanitize` names a file here. A program's first kernel adds a byte of 1 to it. Each
/// finding adds its fields, each ended by a NUL: the severity, kind, file, line, function, message,
/// help, and the notes as lines.
const LOG: &str = "OFFLOAD_SANITIZE_LOG";

/// Lines of `kind function`.
static ALLOWED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub(crate) fn allow(lines: &str) {
    lock(&ALLOWED).extend(lines.lines().map(String::from));
}

fn is_allowed(kind: Kind, function: &str) -> bool {
    let (kind, allowed) = (kind.name().replace(' ', "-"), lock(&ALLOWED));
    // A C++ function may be named with its scopes or without, and a template has no arguments.
    let mut depth = 0;
    let outside_brackets = |c: &char| {
        let was_outside = depth == 0;
        depth += i32::from(*c == '<') - i32::from(*c == '>');
        was_outside && depth == 0
    };
    let plain = String::from_iter(function.chars().filter(outside_brackets));
    let mut starts = plain.match_indices("::").map(|(at, _)| at + 2).chain([0]);
    starts.any(|start| allowed.contains(&format!("{kind} {}", &plain[start..])))
}

fn say(text: &str) {
    // A closed stream must not make a kernel panic.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Ends the program, which cannot go on being checked.
pub(crate) fn give_up(message: &str, help: &str) -> ! {
    say(&format!("offload: error: {message}\nhelp: {help}\n"));
    system::_exit(1)
}

impl Launch {
    /// Returns `false` if the user has allowed it.
    pub(super) fn deliver(&self, finding: Finding) -> bool {
        static SEEN: Mutex<BTreeSet<(Kind, Place)>> = Mutex::new(BTreeSet::new());
        let Finding {
            kind, place, help, ..
        } = &finding;
        if finding.functions.iter().any(|name| is_allowed(*kind, name)) {
            return false;
        }
        let severity = if kind.is_error() { "error" } else { "warning" };
        let notes = String::from_iter(finding.notes.iter().map(|note| format!("\n  {note}")));
        let text = format!("{} at {place}: {}{notes}", kind.name(), finding.message);
        let mut seen = lock(&SEEN);
        let is_new = seen.insert((*kind, key(place)));
        seen.extend(
            (finding.other_place.iter().filter(|_| is_new)).map(|other| (*kind, key(other))),
        );
        if is_new {
            say(&format!("offload: {severity}: {text}\nhelp: {help}\n"));
            log(severity, &finding);
        }
        match self.owner() {
            _ if !kind.is_error() => {}
            Some(owner) => _ = lock(&owner.error).get_or_insert((text, help.clone())),
            None => fail_at_exit(),
        }
        true
    }
}

/// The instances of a template, and the parts of a construct, share their line.
fn key(place: &Place) -> Place {
    let mut key = place.clone();
    if key.is_known() {
        key.function.clear();
    }
    key
}

fn log(severity: &str, finding: &Finding) {
    let Place {
        file,
        line,
        function,
    } = &finding.place;
    let fields = [
        severity,
        finding.kind.name(),
        file,
        &line.to_string(),
        function,
        &finding.message,
        &finding.help,
        &finding.notes.join("\n"),
    ];
    append(&(fields.join("\0") + "\0"));
}

pub(crate) fn log_first_kernel() {
    append("\u{1}");
}

/// It is one write, so that the records of several programs never mix.
fn append(record: &str) {
    let Some(path) = std::env::var_os(LOG) else {
        return;
    };
    let file = std::fs::File::options().append(true).open(&path);
    if let Err(error) = file.and_then(|mut file| file.write_all(record.as_bytes())) {
        say(&format!(
            "offload: cannot write {}: {error}\n",
            path.display()
        ));
    }
}

fn fail_at_exit() {
    extern "C" fn fail(status: c_int, _: *mut c_void) {
        if status & 0xff == 0 {
            say("offload: error: the sanitizer has found a mistake, which is reported above\n");
            // SAFETY: glibc goes on with the handlers that are left, and takes the new status.
            unsafe { system::exit(1) };
        }
    }
    static ONCE: Once = Once::new();
    // SAFETY: this library is never unloaded.
    ONCE.call_once(|| _ = unsafe { system::on_exit(fail, std::ptr::null_mut()) });
}
