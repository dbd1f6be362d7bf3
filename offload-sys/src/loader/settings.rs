//! The runtime's own variables. It warns of most bad values, and aborts on those that are caught here.

use super::{Cause, Problem, environ, environment};
use std::ffi::CStr;
use std::{fs, ptr};

const PREFIXES: [&str; 5] = ["OMP_", "KMP_", "GOMP_", "LIBOMP_", "LIBOMPTARGET_"];

/// With helper threads, `nowait` from several threads crashes, and so does an early exit.
pub(super) const NO_HELPERS: &CStr = c"LIBOMP_USE_HIDDEN_HELPER_TASK=0";
/// Otherwise libomp keeps thread numbers for them, which overflows a small KMP_DEVICE_THREAD_LIMIT.
const NO_HELPER_NUMBERS: &CStr = c"LIBOMP_NUM_HIDDEN_HELPER_THREADS=0";

/// Each thread takes two of the 65,530 memory mappings that Linux allows.
const MOST_THREADS: u64 = 16_384;

/// Variables, what they take, and whether the runtime survives a value.
type Rule = (&'static [&'static str], &'static str, fn(&str) -> bool);

const RULES: &[Rule] = &[
    (
        &["OMP_NUM_THREADS"],
        "a number up to 16384, or a list of them",
        |value| {
            let mut items = value.split(',');
            items.all(|item| trim(item).is_empty() || is_between(item, 0, MOST_THREADS))
        },
    ),
    (
        &["KMP_TEAMS_THREAD_LIMIT"],
        "a number up to 16384",
        |value| is_between(value, 0, MOST_THREADS),
    ),
    (
        &["OMP_STACKSIZE", "GOMP_STACKSIZE"],
        "a size of at least 32K that fits in memory, such as 64M",
        |value| size(value, 1 << 10).is_none_or(is_a_stack),
    ),
    (
        &["KMP_STACKSIZE"],
        "a size of at least 32K that fits in memory, such as 64M",
        |value| size(value, 1).is_none_or(is_a_stack),
    ),
    (
        &["KMP_MALLOC_POOL_INCR"],
        "a size that fits in memory, such as 64M",
        |value| size(value, 1).is_none_or(fits_in_memory),
    ),
    // A thread's stack grows by twice this, times the thread's number.
    (&["KMP_STACKOFFSET"], "a size up to 16M", |value| {
        size(value, 1).is_none_or(|bytes| bytes <= 16 << 20)
    }),
    (&["KMP_ALIGN_ALLOC"], "a size up to 16K", |value| {
        size(value, 1).is_none_or(|bytes| bytes <= 16 << 10)
    }),
    (
        &[
            "OMP_PLACES",
            "OMP_PROC_BIND",
            "KMP_AFFINITY",
            "KMP_HIDDEN_HELPER_AFFINITY",
            "KMP_BLOCKTIME",
        ],
        "a value whose numbers fit in an `int`",
        |value| {
            let mut numbers = value.split(|c: char| !c.is_ascii_digit());
            numbers.all(|number| number.is_empty() || is_int(number))
        },
    ),
    (
        &["GOMP_CPU_AFFINITY"],
        "a list of processors, such as 0,2-8:2",
        |value| {
            let mut numbers = value.split([',', '-', ':', ' ', '\t']);
            numbers.all(|number| number.is_empty() || is_int(number))
        },
    ),
    (
        &[
            "KMP_PLAIN_BARRIER",
            "KMP_FORKJOIN_BARRIER",
            "KMP_REDUCTION_BARRIER",
        ],
        "one or two numbers from 1 to 31",
        |value| value.split(',').all(|item| is_between(item, 1, 31)),
    ),
    (
        &["KMP_HOT_TEAMS_MAX_LEVEL"],
        "a number up to 1024",
        |value| is_between(value, 0, 1024),
    ),
    (
        &["KMP_TASKING"],
        "2, since tasks crash in the other modes",
        |value| value == "2",
    ),
    (
        &["KMP_FORCE_REDUCTION"],
        "critical, atomic or tree",
        |value| is_one_of(value, &["critical", "atomic", "tree"]),
    ),
    (&["KMP_CPUINFO_FILE"], "a file like /proc/cpuinfo", |path| {
        fs::read_to_string(path).is_ok_and(|text| text.contains("processor"))
    }),
    (
        &["OMP_TOOL_VERBOSE_INIT"],
        "stdout or stderr, since libomp writes to a file after closing it",
        |value| is_one_of(value, &["disabled", "stdout", "stderr"]),
    ),
    (
        &["KMP_DEBUG_BUF_CHARS", "KMP_DEBUG_BUF_LINES"],
        "a number from 128 to 16384",
        |value| is_between(value, 128, 16_384),
    ),
    (
        &[
            "LIBOMPTARGET_NUM_INITIAL_STREAMS",
            "LIBOMPTARGET_NUM_INITIAL_EVENTS",
        ],
        "a number up to 16384",
        |value| is_between(value, 0, 16_384),
    ),
    (
        &["LIBOMPTARGET_SHARED_MEMORY_SIZE"],
        "a number of bytes up to 1048576",
        |value| is_between(value, 0, 1 << 20),
    ),
    (&["LIBOMPTARGET_INFO"], "a number", starts_with_int),
    // From LLVM 22 on, it may also name parts of the runtime.
    (&["LIBOMPTARGET_DEBUG"], "a number", |value| {
        super::built::LLVM_MAJOR >= 22 || starts_with_int(value)
    }),
];

/// libomp passes over spaces and tabs, but not over the `\r` of a file from Windows.
fn trim(text: &str) -> &str {
    text.trim_matches([' ', '\t'])
}

fn is_between(text: &str, least: u64, most: u64) -> bool {
    let text = trim(text);
    let is_in_range = text
        .parse()
        .is_ok_and(|number| (least..=most).contains(&number));
    is_in_range && !text.starts_with('+')
}

fn is_int(text: &str) -> bool {
    is_between(text, 0, i32::MAX as u64)
}

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The leading digits, and the rest.
fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// What C++'s `stoi` takes without throwing.
fn starts_with_int(text: &str) -> bool {
    let text = trim(text);
    is_int(split_number(text.strip_prefix(['-', '+']).unwrap_or(text)).0)
}

/// The bytes in a size such as `64M`, or `None` if libomp would only warn of the text.
fn size(text: &str, default_unit: usize) -> Option<usize> {
    let (digits, suffix) = split_number(trim(text));
    let unit = match suffix.trim_start().bytes().next() {
        None => default_unit,
        Some(letter) => {
            let power = "bkmgtpezy".find(char::from(letter.to_ascii_lowercase()))?;
            1024_usize.saturating_pow(power as u32)
        }
    };
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX).saturating_mul(unit))
}

/// libomp allows 16 KiB, which a construct on one of its threads can overflow.
fn is_a_stack(bytes: usize) -> bool {
    bytes >= 32 << 10 && fits_in_memory(bytes)
}

fn fits_in_memory(bytes: usize) -> bool {
    let (rights, flags) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    let bytes = bytes.max(1);
    // SAFETY: the kernel chooses the address, and only that mapping is removed.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), bytes, rights, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, bytes) == 0
    }
}

/// Refuses a value that the runtime would abort on.
pub(super) fn check() -> Result<(), Problem> {
    for (names, expected, is_survived) in RULES {
        for name in *names {
            let value = std::env::var_os(name).unwrap_or_default();
            let value = value.to_string_lossy();
            if !value.trim().is_empty() && !is_survived(&value) {
                let value = value.escape_debug();
                return Err(Problem::new(
                    Cause::Environment,
                    format!("OpenMP's runtime cannot work with {name}={value}"),
                    format!("unset {name}, or set it to {expected}"),
                ));
            }
        }
    }
    Ok(())
}

/// While the result lives, the runtime sees none of its variables that are blank, which count as
/// unset here. Unless the user wants helper threads, it also sees that it needs none.
pub(super) fn prepare() -> environ::Swap {
    let is_blank = |entry: &CStr| {
        let entry = entry.to_string_lossy();
        entry.split_once('=').is_some_and(|(name, value)| {
            PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && value.trim().is_empty()
        })
    };
    let mut added =
        Vec::from_iter(super::built::HAS_SANITIZER.then_some(super::sanitizer::NO_POOL));
    if !wants_helpers() {
        added.extend([NO_HELPERS, NO_HELPER_NUMBERS]);
    }
    environ::Swap::new(&added, is_blank)
}

pub(super) fn wants_helpers() -> bool {
    environment::variable("LIBOMP_USE_HIDDEN_HELPER_TASK").is_some_and(|value| {
        is_one_of(
            &value,
            &["1", "true", ".true.", ".t.", "on", "yes", "enabled"],
        )
    })
}
