//! For the tests that look for growth.

/// The runs under the sanitizer and the emulator ask for fewer.
pub(crate) fn calls() -> usize {
    std::env::var("TEST_CALLS").map_or(100_000, |calls| calls.parse().unwrap())
}

/// The process's resident and reserved memory, in pages.
pub(crate) fn pages() -> [usize; 2] {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    [1, 0].map(|field| statm.split(' ').nth(field).unwrap().parse().unwrap())
}
