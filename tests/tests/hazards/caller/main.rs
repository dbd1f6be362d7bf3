//! Calls each function through its wrapper and through `sys`, and compares what they write.

use offload_runtime::{Device, ErrorKind, Result};

mod k {
    offload_runtime::include_kernels!("k");
}

type Wrapper = fn(&Device, i32, i32, &[i32], &mut [i32]) -> Result<()>;
type Raw = unsafe extern "C" fn(i32, i32, *const i32, *mut i32);

macro_rules! functions {
    ($($name:ident),*) => {
        [$((stringify!($name), (|d, n, m, a, b| k::$name(d, n, m, a, b)) as Wrapper, k::sys::$name as Raw)),*]
    };
}

/// The elements in a page.
const PAGE: usize = 1024;

/// A page of distinct numbers, between two that cannot be touched.
fn guarded(first: i32, access: i32) -> &'static mut [i32] {
    // SAFETY: the mapping is new, and is never unmapped.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let start = libc::mmap(
            std::ptr::null_mut(),
            12 * PAGE,
            libc::PROT_NONE,
            flags,
            -1,
            0,
        );
        let page = start.cast::<i32>().add(PAGE);
        assert_eq!(
            libc::mprotect(page.cast(), 4 * PAGE, libc::PROT_READ | libc::PROT_WRITE),
            0
        );
        (0..PAGE).for_each(|i| *page.add(i) = first + i as i32);
        assert_eq!(libc::mprotect(page.cast(), 4 * PAGE, access), 0);
        std::slice::from_raw_parts_mut(page, PAGE)
    }
}

/// The length that an error asks for, and whether it is of `b`.
fn wanted(error: &str) -> Option<(bool, usize)> {
    let (count, name) = error
        .split_once("help: pass ")?
        .1
        .split_once(" elements as ")?;
    Some((name == "`b`", count.rsplit(' ').next()?.parse().ok()?))
}

fn main() -> Result<()> {
    let d = &Device::best()?;
    let input = &*guarded(1000, libc::PROT_READ);
    let output = guarded(5000, libc::PROT_READ | libc::PROT_WRITE);
    let (fresh, mut state) = (output.to_vec(), 1_u64);
    let mut below = |limit: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let (mut equal, mut early, mut late) = (0, 0, 0);
    for (name, wrapper, raw) in include!("functions.rs") {
        for _ in 0..24 {
            let (n, m) = (below(9) as i32 - 1, below(5) as i32);
            let mut lengths = [below(20), below(20)];
            // An error says which length would do, so most calls get past the wrapper's own checks.
            for _ in 0..3 {
                let [a, b] = lengths.map(|len| [0..len, PAGE - len..PAGE][below(2)].clone());
                let call = format!("{name}({n}, {m}, {a:?}, {b:?})");
                output.copy_from_slice(&fresh);
                let result = wrapper(d, n, m, &input[a.clone()], &mut output[b.clone()]);
                let mut expected = fresh.clone();
                expected[b.clone()].copy_from_slice(&output[b.clone()]);
                assert!(*output == *expected, "{call} wrote outside `b`");
                if let Err(error) = result {
                    assert_eq!(error.kind(), ErrorKind::Argument, "{call}: {error}");
                    let error = error.to_string();
                    *if error.starts_with("cannot call") {
                        &mut early
                    } else {
                        &mut late
                    } += 1;
                    let Some((is_b, len)) = wanted(&error) else {
                        break;
                    };
                    lengths[usize::from(is_b)] = len;
                    continue;
                }
                let padded = |middle: &[i32]| [&[-1; 200], middle, &[-1; 200]].concat();
                let (mut large_a, mut large_b) = (padded(&input[a]), padded(&fresh[b.clone()]));
                let pointers =
                    [&mut large_a, &mut large_b].map(|all| all.as_mut_ptr().wrapping_add(200));
                // SAFETY: no section reaches 200 elements from its pointer.
                d.run(|| unsafe { raw(n, m, pointers[0], pointers[1]) })?;
                assert_eq!(padded(&output[b]), large_b, "{call}");
                equal += 1;
                break;
            }
        }
    }
    println!(
        "on {d}, {equal} calls were equal; {early} were refused at once, and {late} at a construct"
    );
    assert!(equal > 100 && early > 100 && late > 20);
    Ok(())
}
