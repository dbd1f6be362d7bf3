//! The construct that a thread of the host is in.

use crate::interface::Item;
use crate::memory::Label;
use crate::reports::Place;
use crate::system::text;
use std::ffi::c_char;
use std::sync::Arc;

const TO: i64 = 0x1;
const FROM: i64 = 0x2;
const POINTEE: i64 = 0x10;
const PRIVATE: i64 = 0x80;
/// What is passed by value, and a pointer's own bytes.
const NOT_DATA: i64 = 0x100 | 0x4000;

/// The runtime's `ident_t`.
#[repr(C)]
pub(crate) struct Location {
    numbers: [i32; 4],
    /// `;file;function;line;column;;`
    pub(crate) text: *const c_char,
}

pub(crate) struct Construct {
    pub(crate) place: Arc<Place>,
    pub(crate) items: Vec<Item>,
    /// Its kernel does not check itself, so what that has written is not known.
    pub(crate) is_trusted: bool,
}

impl Place {
    pub(crate) fn of_construct(location: &str) -> Self {
        let mut fields = location.trim_end_matches(';').rsplitn(4, ';').skip(1);
        let mut next = || fields.next().unwrap_or_default().trim_start_matches(';');
        let (line, function, file) = (next(), next(), next());
        Self {
            file: file.to_owned(),
            line: line.parse().unwrap_or(0),
            function: function.to_owned(),
        }
    }
}

impl Item {
    /// The section as the clause spells it.
    fn spelling(&self) -> Option<String> {
        // SAFETY: the loader passes null or the compiler's constant.
        let name = unsafe { text(self.name) };
        let name = name.split(';').nth(1).filter(|name| *name != "unknown")?;
        Some(name.replace("this->", "")).filter(|name| !name.is_empty())
    }

    fn direction(&self) -> &'static str {
        match (self.map_type & TO != 0, self.map_type & FROM != 0) {
            (true, true) => "tofrom",
            (true, false) => "to",
            (false, true) => "from",
            (false, false) => "alloc",
        }
    }

    pub(crate) fn is_private(&self) -> bool {
        self.map_type & PRIVATE != 0
    }
}

impl Construct {
    fn data(&self) -> impl Iterator<Item = &Item> {
        (self.items.iter()).filter(|item| item.size > 0 && item.map_type & NOT_DATA == 0)
    }

    /// The item for which the runtime allocates `bytes`. It may add some in front, for alignment.
    pub(crate) fn item_for(&self, host: usize, bytes: usize) -> Option<&Item> {
        let fits = |item: &&Item| item.begin == host && item.size as usize <= bytes;
        self.data().filter(fits).max_by_key(|item| item.size)
    }

    /// The first item that is a section of the pointer `base`.
    pub(crate) fn item_of(&self, base: usize) -> Option<&Item> {
        self.data().find(|item| item.base == base)
    }

    /// What reports call the memory of `item`, whose first byte is at `begin` on the device.
    pub(crate) fn label(&self, item: &Item, begin: usize) -> Label {
        let section = item.spelling();
        let variable = section.as_deref().map(without_section);
        // The base of a member's section is the struct, from which no index counts.
        let is_member = variable.is_some_and(|name| name.contains(['.', '>']));
        let has_origin = item.map_type & POINTEE != 0 || item.base == item.begin || !is_member;
        // A struct's own item leaves the direction to those of its members.
        let inside = item.begin..item.begin + item.size as usize;
        let moved = self.data().filter(|other| inside.contains(&other.begin));
        let whole = Item {
            map_type: moved.fold(0, |types, other| types | other.map_type),
            ..*item
        };
        Label {
            variable: match has_origin {
                true => variable.map(String::from),
                false => section.clone(),
            },
            origin: match has_origin {
                true => begin.wrapping_sub(item.begin.wrapping_sub(item.base)),
                false => begin,
            },
            section,
            direction: whole.direction(),
            is_from_rust: false,
            place: Some(Arc::clone(&self.place)),
        }
    }
}

/// `a` for `a[i][0:n]`, and `s[i].p` for `s[i].p[0:n]`.
fn without_section(mut name: &str) -> &str {
    while name.ends_with(']') {
        let mut depth = 0;
        let opens = |c: char| {
            depth += i32::from(c == ']') - i32::from(c == '[');
            depth == 0
        };
        match name.rfind(opens) {
            Some(start) => name = &name[..start],
            None => break,
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_location_whose_file_has_a_semicolon() {
        let place = Place::of_construct(";a;b.c;step;12;1;;");
        assert_eq!((&*place.file, &*place.function), ("a;b.c", "step"));
        assert_eq!(place.line, 12);
    }

    #[test]
    fn finds_the_variable_of_a_section() {
        assert_eq!(without_section("s[i].p[at[0]:n][:]"), "s[i].p");
    }
}
