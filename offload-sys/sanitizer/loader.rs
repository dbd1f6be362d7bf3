//! The functions that the loader calls.

use crate::construct::{Construct, Location};
use crate::interface::{Interface, Item, Slice, TakeFinding};
use crate::launch::{Launch, with};
use crate::memory::{self, Label};
use crate::owner::View;
use crate::reports::{self, Place};
use crate::system::text;
use crate::{lock, ompt};
use std::ffi::{c_char, c_void};
use std::sync::Arc;

#[unsafe(export_name = "offload_sanitizer")]
static INTERFACE: Interface = Interface {
    start: ompt::start,
    allocate: ompt::allocate,
    free: ompt::free,
    allow,
    copy: ompt::copy,
    add_global,
    note_write,
    set_routine,
    begin_construct,
    set_items,
    begin_kernel,
    end_construct,
    begin_run,
    lend,
    end_run,
    set_parts,
    set_twin,
};

unsafe extern "C" fn set_routine(location: *const c_char) {
    // SAFETY: instrumented code passes a C string.
    let place = (!location.is_null()).then(|| Place::of_construct(&unsafe { text(location) }));
    with(|launch| launch.routine = place.map(Arc::new));
}

extern "C" fn note_write(start: usize, size: usize) {
    memory::note_host_write(&(start..start.saturating_add(size)));
}

unsafe extern "C" fn allow(lines: Slice<u8>) {
    // SAFETY: this is the call that it was passed to.
    reports::allow(&String::from_utf8_lossy(unsafe { lines.get() }));
}

unsafe extern "C" fn add_global(host: usize, device: usize, size: usize, name: *const c_char) {
    // SAFETY: the loader passes the name and the two copies that an entry stands for.
    unsafe { memory::add_global(host, device..device + size, text(name)) };
}

unsafe extern "C" fn begin_construct(location: *const c_void) {
    // SAFETY: the compiler passes null or an `ident_t`, whose text is a C string.
    let location = unsafe { location.cast::<Location>().as_ref().map(|it| text(it.text)) };
    let construct = Construct {
        place: Arc::new(Place::of_construct(&location.unwrap_or_default())),
        items: Vec::new(),
        is_trusted: false,
    };
    with(|launch| launch.construct = Some(construct));
}

unsafe extern "C" fn set_items(items: Slice<Item>) {
    with(|launch| {
        if let Some(construct) = &mut launch.construct {
            // SAFETY: this is the call that it was passed to.
            construct.items = unsafe { items.get() }.to_vec();
        }
    });
}

extern "C" fn begin_kernel(is_checked: bool, shares_host_memory: bool) {
    // The runtime's frames come between the caller's and the kernel's.
    let stack_top = crate::system::stack_pointer();
    with(|launch| match &mut launch.construct {
        Some(construct) if !is_checked => construct.is_trusted = true,
        _ => launch.begin_kernel(stack_top, shares_host_memory),
    });
}

extern "C" fn end_construct() {
    with(Launch::end_construct);
}

extern "C" fn begin_run() {
    with(|launch| launch.owners.push(Arc::default()));
}

unsafe extern "C" fn lend(name: Slice<u8>, start: usize, size: usize, element: usize) {
    let view = View {
        // SAFETY: this is the call that it was passed to.
        name: String::from_utf8_lossy(unsafe { name.get() }).into_owned(),
        range: start..start + size,
        element,
    };
    with(|launch| launch.owner().map(|owner| lock(&owner.views).push(view)));
}

unsafe extern "C" fn end_run(receiver: *mut c_void, take: TakeFinding) {
    let owner = with(|launch| launch.owners.pop());
    if let Some((message, help)) = owner.and_then(|owner| lock(&owner.error).take()) {
        let [message, help] = [&message, &help].map(|text| Slice::new(text.as_bytes()));
        // SAFETY: the loader has paired the function with its argument.
        unsafe { take(receiver, message, help) };
    }
}

unsafe extern "C" fn set_parts(address: usize, parts: Slice<[usize; 2]>) {
    // SAFETY: this is the call that it was passed to.
    let parts = unsafe { parts.get() }
        .iter()
        .map(|[start, end]| *start..*end);
    if let Some(block) = memory::find(address) {
        with(|launch| launch.set_parts(&block, parts.collect()));
    }
}

extern "C" fn set_twin(address: usize, origin: usize, host: usize, alias: usize) {
    let Some(block) = memory::find(address) else {
        return;
    };
    let label = with(|launch| {
        let construct = launch.construct.as_ref()?;
        let item = construct.item_of(alias)?;
        Some(construct.label(item, origin.wrapping_add(item.begin.wrapping_sub(alias))))
    });
    let mut contents = block.contents();
    block.set_twin(
        &mut contents,
        (host != 0).then(|| host.wrapping_sub(origin)),
    );
    contents.label = label.unwrap_or(Label {
        origin,
        is_from_rust: alias == 0,
        ..Label::default()
    });
}
