//! Calls a kernel on `cpu` itself, if the runtime would only translate its pointers and copy a few words.
//!
//! The runtime takes several microseconds for that, mostly on texts for tools. So it still gets every
//! launch while a tool or one of its own variables asks to see them.

use super::map_list::MapList;
use super::observer::Admitted;
use super::{Library, Runtime, Section, Slot, repairs};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::{MaybeUninit, transmute};
use std::ptr::{self, NonNull};
use std::sync::{LazyLock, PoisonError, RwLock};

/// The version of `KernelArgsTy` whose kernels take one word before the list's.
const KNOWN_ARGUMENTS: u32 = 3;
const MOST_WORDS: usize = 24;

const TO: i64 = 0x1;
const FROM: i64 = 0x2;
const ARGUMENT: i64 = 0x20;
const BY_VALUE: i64 = ARGUMENT | 0x100;
const PRESENT: i64 = 0x1000;
const ATTACH: i64 = 0x4000;
/// With implicit and `ompx_hold`, these mean nothing for what stays mapped.
const WITHOUT_EFFECT: i64 = TO | FROM | PRESENT | 0x200 | 0x2000;

/// A kernel and its arguments.
pub(super) struct Launch {
    kernel: usize,
    words: [usize; MOST_WORDS],
    variables: Vec<Variable>,
}

/// A variable that is mapped for this launch alone, as a reduction's result is.
struct Variable {
    /// Its place among the arguments.
    word: usize,
    section: Section,
    bytes: Bytes,
}

#[repr(align(16))]
struct Bytes(MaybeUninit<[u8; 16]>);

impl Launch {
    /// `None` stands for a launch that the runtime must make.
    pub(super) fn new(
        runtime: &Runtime,
        (library, region): (&Library, usize),
        admitted: &Admitted,
        version: u32,
    ) -> Option<Self> {
        let (id, list) = (admitted.device(), admitted.list());
        let is_known = runtime.slots[id] == Slot::Cpu && version == KNOWN_ARGUMENTS;
        if !is_known || admitted.is_observed() || is_watched() {
            return None;
        }
        let (mut words, mut word, mut variables) = ([0; MOST_WORDS], 0, Vec::new());
        for index in 0..list.count as usize {
            let section = list.section(index);
            let value = match section.map_type & !WITHOUT_EFFECT {
                // The runtime attaches only what is newly mapped, which `can_copy` rules out.
                ATTACH => continue,
                BY_VALUE => list.base(index),
                ARGUMENT if list.mapper(index).is_some() => return None,
                ARGUMENT => admitted.translate(&section).or_else(|| {
                    let (word, bytes) = (word + 1, Bytes(MaybeUninit::uninit()));
                    variables.push(Variable {
                        word,
                        section,
                        bytes,
                    });
                    (can_copy(list, index) && !runtime.has_mapped(&section, id)).then_some(0)
                })?,
                _ => return None,
            };
            word += 1;
            *words.get_mut(word)? = value;
        }
        let kernel = runtime.kernel(library, region, id)?;
        Some(Self {
            kernel,
            words,
            variables,
        })
    }

    /// # Safety
    ///
    /// It was made from the list of a launch that is in progress.
    pub(super) unsafe fn run(mut self) {
        let exchange = |variable: &mut Variable, direction| {
            let Section {
                begin,
                size,
                map_type,
                ..
            } = variable.section;
            let host = ptr::with_exposed_provenance_mut::<u8>(begin);
            let own = variable.bytes.0.as_mut_ptr().cast::<u8>();
            let [to, from] = if direction == TO {
                [own, host]
            } else {
                [host, own]
            };
            if map_type & direction != 0 {
                // SAFETY: the copy has room for the section, and the runtime would do the same.
                unsafe { to.copy_from_nonoverlapping(from, size as usize) };
            }
            own.expose_provenance()
        };
        for variable in &mut self.variables {
            self.words[variable.word] = exchange(variable, TO);
        }
        macro_rules! call {
            ($($index:literal)*) => {{
                // Each argument is a word, and a C function ignores those that it does not take.
                type Kernel = unsafe extern "C" fn($(word!($index)),*);
                // SAFETY: the address is the kernel's, and these are the words that the runtime would pass.
                unsafe { transmute::<usize, Kernel>(self.kernel)($(self.words[$index]),*) }
            }};
        }
        macro_rules! word {
            ($index:literal) => {
                usize
            };
        }
        call!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
        self.variables
            .iter_mut()
            .for_each(|it| _ = exchange(it, FROM));
    }
}

/// Whether an item is small, and has nothing to do with the others.
fn can_copy(list: MapList, index: usize) -> bool {
    let own = list.section(index);
    let end = own.begin.saturating_add(own.size as usize);
    let is_apart = |other: Section| {
        let other_end = other.begin.saturating_add(other.size.max(1) as usize);
        let holds_base = (own.begin..end).contains(&other.base);
        other.map_type & BY_VALUE == BY_VALUE
            || !holds_base && (end <= other.begin || other_end <= own.begin)
    };
    (1..=size_of::<Bytes>() as i64).contains(&own.size)
        && own.base == own.begin
        && own.map_type & PRESENT == 0
        && (0..list.count as usize).all(|other| other == index || is_apart(list.section(other)))
}

fn is_watched() -> bool {
    const VARIABLES: [&str; 4] = ["INFO", "DEBUG", "PROFILE", "RECORD"];
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let is_set = |name| std::env::var_os(format!("LIBOMPTARGET_{name}")).is_some();
        VARIABLES.into_iter().any(is_set) || repairs::has_tool()
    });
    *ANSWER
}

impl Runtime {
    /// The address of a region's kernel in the copy of the image that device `id` has.
    fn kernel(&self, library: &Library, region: usize, id: usize) -> Option<usize> {
        static KNOWN: RwLock<BTreeMap<(usize, usize), usize>> = RwLock::new(BTreeMap::new());
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = known.get(&(region, id)) {
            return Some(*kernel);
        }
        drop(known);
        let (image, name) = (self.image(library, id)?, library.kernel_name(region)?);
        // SAFETY: the handle is valid, since no image is ever unloaded.
        let kernel = NonNull::new(unsafe { libc::dlsym(image, name.as_ptr()) })?;
        let kernel = kernel.as_ptr().expose_provenance();
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.insert((region, id), kernel);
        Some(kernel)
    }

    /// Whether any byte of a section is mapped on device `id`.
    fn has_mapped(&self, section: &Section, id: usize) -> bool {
        let (api, bytes) = (self.api(), 0..section.size as usize);
        let mut hosts = bytes.map(|byte| ptr::without_provenance(section.begin + byte));
        // SAFETY: the runtime only looks the addresses up.
        hosts.any(|host| !unsafe { api.omp_get_mapped_ptr(host, id as _) }.is_null())
    }

    /// The handle of the image on device `id`. The library's descriptor is mapped to its anchor from the device's
    /// first construct on, unless an older loader has registered the library.
    fn image(&self, library: &Library, id: usize) -> Option<*mut c_void> {
        /// `RTLD_DL_LINKMAP`. In glibc a link map is a handle.
        const LINK_MAP: libc::c_int = 2;
        let host = ptr::from_ref(library).cast::<c_void>();
        let (mut info, mut image) = (MaybeUninit::uninit(), ptr::null_mut());
        // SAFETY: both only look an address up.
        let is_found = unsafe {
            let anchor = self.api().omp_get_mapped_ptr(host, id as _).cast_const();
            ![ptr::null(), host].contains(&anchor)
                && libc::dladdr1(anchor, info.as_mut_ptr(), &mut image, LINK_MAP) != 0
        };
        is_found.then_some(image)
    }
}
