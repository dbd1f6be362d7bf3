//! Rust and C agree on the types in `sys`.

use offload_safe_tests::raw::{self, sys};

#[test]
fn structs_have_the_layout_and_convention_of_c() {
    let mut mixed = sys::mixed {
        anonymous: sys::mixed_anonymous { whole: 100 },
        r#in: sys::mixed_in { letter: 20 },
        wide: 0.5,
        ..Default::default()
    };
    mixed.set_low(5);
    mixed.set_sign(-3);
    mixed.set_flag(true);
    // SAFETY: the functions only use their arguments.
    unsafe {
        assert_eq!(sys::digest(&mut mixed), 123.5);
        assert_eq!(
            sys::bump(sys::packed { tag: 1, value: 7 }, sys::DOWN),
            sys::packed { tag: 1, value: 6 }
        );
        assert_eq!(sys::take_same(sys::same { a: 3 }), 3);
        assert_eq!(
            sys::take_other(sys::same_2 { a: 1.0, b: 2.0 }, sys::Mode_On),
            3.0
        );
        assert_eq!(sys::sum_of(2, 3, 4), 7);
        assert_eq!(sys::r#match(), 5);
    }
    assert_eq!((mixed.low(), mixed.sign(), mixed.flag()), (5, -64, true));
}

#[test]
fn pointers_pass_between_sources() {
    unsafe extern "C" fn weigh(node: sys::node) -> i32 {
        node.weight as i32
    }
    let node = |next, weight| sys::node {
        next,
        visit: Some(weigh),
        weight,
    };
    let mut last = node(std::ptr::null_mut(), 2);
    let first = node(&mut last, 1);
    // SAFETY: the list ends, and the counter is deleted after its last use.
    unsafe {
        assert_eq!(sys::walk(&first), 3);
        assert_eq!(sys::peek_twice(sys::make_secret(), &first), 85);
        let counter = sys::new_counter();
        assert_eq!((sys::count(counter), sys::count(counter)), (1, 2));
        sys::delete_counter(counter);
    }
}

#[test]
fn an_unsafe_wrapper_has_the_same_shape() {
    let device = offload_runtime::Device::cpu().unwrap();
    // SAFETY: the index is inside the slice.
    assert_eq!(unsafe { raw::pick(&device, &[4, 5], 1) }.unwrap(), 5);
}

#[test]
fn calls_on_one_device_run_at_the_same_time() {
    let (device, shared) = (offload_runtime::Device::cpu().unwrap(), [1, 1]);
    let counter = std::sync::atomic::AtomicI32::new(0);
    // SAFETY: the counter outlives both calls, which only use it atomically.
    let meet = || unsafe { raw::meet(&device, counter.as_ptr() as usize, &shared) }.unwrap();
    std::thread::scope(|scope| {
        let other = scope.spawn(meet);
        assert!(meet() && other.join().unwrap());
    });
}
