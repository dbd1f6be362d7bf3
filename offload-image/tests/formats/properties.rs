use crate::every_reader;
use crate::tools::Tools;
use offload_image::binary::OffloadBinary;
use offload_image::bundle::{self, Entry};
use offload_image::{archive, fat};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::LazyLock;

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Watched;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// One file of each format.
static SAMPLES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let tools = Tools::baseline();
    let object = tools.fat("fat.o", "-c");
    let plain = tools.make("plain.o", "clang -c plain.c");
    let host = Entry {
        id: "host-x86_64-unknown-linux-gnu-",
        contents: &plain,
    };
    let device = Entry {
        id: "openmp-nvptx64-nvidia-cuda--sm_90",
        contents: b"code",
    };
    vec![
        ("fat.bc", tools.fat("fat.bc", "-c -emit-llvm")),
        ("fat.ll", tools.make("fat.ll", "llvm-dis fat.bc")),
        (
            "packed",
            crate::fat::binary("nvptx64", "sm_90", b"code").to_bytes(),
        ),
        ("bundle.bc", bundle::write_binary(&[device, device])),
        ("bundle.ll", bundle::write_text(&[device], ";")),
        ("bundle.o", bundle::write_object(&[host, device]).unwrap()),
        (
            "lib.a",
            archive::write(&[("a_rather_long_name.o", &plain)]).unwrap(),
        ),
        ("fat.o", object),
    ]
});

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Bytes to overwrite with: any one, or a whole field with an extreme length.
fn damage() -> impl Strategy<Value = Vec<u8>> {
    let extreme =
        (0..64u32, 0..2u64).prop_map(|(bit, less)| ((1u64 << bit) - less).to_le_bytes().to_vec());
    prop_oneof![vec(any::<u8>(), 1..2), extreme, Just(vec![0xff; 8])]
}

fn parts() -> impl Strategy<Value = Vec<(String, Vec<u8>)>> {
    vec(
        ("[a-zé][a-z0-9 #_.é-]{0,30}[a-z]", vec(any::<u8>(), 0..40)),
        1..5,
    )
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn damage_causes_no_panic_and_no_large_allocation(
        sample: Index,
        changes in vec((any::<Index>(), damage()), 1..5),
    ) {
        let mut bytes = sample.get(&SAMPLES).1.clone();
        for (place, new) in changes {
            let start = place.index(bytes.len()) / new.len() * new.len();
            bytes[start..].iter_mut().zip(new).for_each(|(old, new)| *old = new);
        }
        LARGEST_ALLOCATION.set(0);
        every_reader::check(&bytes);
        prop_assert!(LARGEST_ALLOCATION.get() <= 16 * bytes.len() + 4096);
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn bundles_round_trip(parts in parts()) {
        let entries: Vec<_> = parts.iter().map(|(id, contents)| Entry { id, contents }).collect();
        for bytes in [bundle::write_binary(&entries), bundle::write_text(&entries, "//")] {
            prop_assert_eq!(&bundle::read(&bytes).unwrap(), &entries);
        }
    }

    #[test]
    fn archives_round_trip(parts in parts()) {
        let members: Vec<_> = parts.iter().map(|(name, contents)| (&name[..], &contents[..])).collect();
        let bytes = archive::write(&members).unwrap();
        let read = archive::read(&bytes).unwrap();
        let read: Vec<_> = read.iter().map(|member| (member.name, member.contents.unwrap())).collect();
        prop_assert_eq!(read, members);
    }

    #[test]
    fn binaries_round_trip(parts in parts()) {
        let binaries: Vec<_> = parts.iter().map(|(arch, image)| crate::fat::binary("t", arch, image)).collect();
        let bytes: Vec<_> = binaries.iter().flat_map(OffloadBinary::to_bytes).collect();
        prop_assert_eq!(OffloadBinary::parse_all(&bytes).unwrap(), binaries);
    }
}

#[test]
fn a_truncated_file_is_refused_or_has_lost_no_image() {
    // Text IR has no length to check. LLVM's parser finds what it lacks.
    for (name, whole) in SAMPLES.iter().filter(|(name, _)| *name != "fat.ll") {
        for len in (0..whole.len()).step_by(whole.len() / 400 + 1) {
            let cut = &whole[..len];
            every_reader::check(cut);
            if *name == "lib.a" {
                assert!(
                    archive::read(cut).is_err() || cut == archive::MAGIC,
                    "{len} bytes"
                );
            } else if let Ok(contents) = fat::read(cut) {
                assert!(
                    contents.images == fat::read(whole).unwrap().images,
                    "{len} bytes of {name}"
                );
            }
        }
    }
}

/// `fuzz/README.md` uses this to seed the fuzzer.
#[test]
fn the_samples_are_valid() {
    for (name, bytes) in SAMPLES.iter() {
        assert!(
            archive::read(bytes).is_ok() || !fat::read(bytes).unwrap().images.is_empty(),
            "{name}"
        );
        let corpus = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz-seeds");
        std::fs::create_dir_all(&corpus).unwrap();
        std::fs::write(corpus.join(name), bytes).unwrap();
    }
}
