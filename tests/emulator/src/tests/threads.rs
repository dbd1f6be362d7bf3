use super::{assert_fails, launch, launch_and_count};

/// `expected` gives the low half of `%d` for a thread of one block.
#[track_caller]
fn check(body: &str, threads: u32, expected: impl Fn(u32) -> u32) {
    let found = launch("", body, 1, threads).unwrap();
    let found = Vec::from_iter(found.iter().map(|word| *word as u32));
    assert_eq!(found, Vec::from_iter((0..threads).map(expected)), "{body}");
}

#[test]
fn warps_shuffle_and_vote() {
    check("shfl.sync.down.b32 %d, %me, 1, 31, -1", 64, |me| {
        me + u32::from(me % 32 != 31)
    });
    check("shfl.sync.up.b32 %d, %me, 2, 0x1800, -1", 32, |me| {
        if me % 8 < 2 { me } else { me - 2 }
    });
    check("shfl.sync.bfly.b32 %d, %me, 5, 31, -1", 32, |me| me ^ 5);
    check("shfl.sync.idx.b32 %d, %me, 3, 0x101f, -1", 32, |me| {
        me & 16 | 3
    });
    check(
        "shfl.sync.down.b32 %a|%p, %me, 30, 31, -1; selp.u32 %d, 1, 0, %p",
        32,
        |me| (me < 2).into(),
    );
    check(
        "setp.lt.u32 %p, %me, 3; vote.sync.ballot.b32 %d, !%p, -1",
        8,
        |_| 0xf8,
    );
    check(
        "and.b32 %a, %me, 1; match.any.sync.b32 %d, %a, -1",
        8,
        |me| 0x55 << (me % 2),
    );
    check(
        "sub.s32 %a, %me, 4; redux.sync.min.s32 %d, %a, -1",
        8,
        |_| -4i32 as u32,
    );
    check("setp.lt.u32 %p, %me, 5; @%p activemask.b32 %d", 32, |me| {
        if me < 5 { 31 } else { 0 }
    });
}

#[test]
fn barriers_count_votes_and_whole_warps() {
    check(
        "setp.lt.u32 %p, %me, 40; bar.red.popc.u32 %d, 0, %p",
        70,
        |_| 40,
    );
    // The third warp stays away, and the second has one live lane.
    let body = "setp.gt.u32 %p, %me, 32; @%p bra end; bar.red.popc.u32 %d, 1, 64, !%p; end:";
    check(body, 96, |me| if me <= 32 { 33 } else { 0 });
    let absent = launch("", "bar.sync 1, 64", 1, 32);
    assert_fails(absent, 702, "32 waiting");
}

#[test]
fn a_race_on_shared_memory_is_caught_and_a_barrier_mends_it() {
    let exchange = |between: &str| {
        let body = format!(
            "mad.lo.u64 %a, %me, 4, tile; st.shared.u32 [%a], %me; {between};
             xor.b64 %a, %a, 128; ld.shared.u32 %d, [%a]"
        );
        launch(".shared .u32 tile[64];", &body, 1, 64)
    };
    assert_fails(exchange(""), 719, "a race on the shared variable `tile`");
    assert_eq!(
        exchange("bar.sync 0").unwrap(),
        Vec::from_iter((0..64).map(|me| me ^ 32))
    );
}

#[test]
fn threads_are_preempted_between_a_read_and_its_write() {
    let count = |increment: &str| {
        let body = format!("{increment}; bar.sync 0; ld.u32 %d, [count]");
        launch(".global .u32 count;", &body, 1, 256).unwrap()[0]
    };
    assert_eq!(count("red.add.u32 [count], 1"), 256);
    assert!(count("ld.u32 %a, [count]; add.u32 %a, %a, 1; st.u32 [count], %a") < 256);
}

#[test]
fn a_block_may_wait_for_one_that_has_not_started() {
    let body = "red.add.u32 [count], 1;
        again: ld.volatile.u32 %d, [count]; setp.lt.u32 %p, %d, 100; @%p bra again";
    assert_eq!(
        launch(".global .u32 count;", body, 100, 1).unwrap(),
        [100; 100]
    );
    assert_fails(launch(".global .u32 count;", body, 99, 1), 702, "only spin");
}

#[test]
fn a_long_computation_is_no_spin_but_an_endless_loop_is() {
    check(
        "again: add.u32 %d, %d, 1; setp.lt.u32 %p, %d, 300000; @%p bra again",
        1,
        |_| 300_000,
    );
    assert_fails(
        launch("", "again: bar.sync 0; bra again", 1, 40),
        702,
        "only spin",
    );
}

#[test]
fn each_instruction_counts_once_for_each_thread_that_reaches_it() {
    let count = |body| launch_and_count("", body, 2, 3).unwrap().1;
    let (one, threads) = (count("mov.u64 %a, 0"), 2 * 3);
    // The harness has five of its own.
    assert_eq!(one, threads * (5 + 1));
    // These take several steps each, and one is skipped by its guard.
    let guarded = "setp.eq.u32 %p|%q, %tid.x, 9; @%p mov.u32 %a, %lanemask_lt";
    assert_eq!(count(guarded), one + threads);
    let repeated = "mov.u64 %a, 0; again: add.u64 %a, %a, 1; setp.lt.u64 %p, %a, 10; @%p bra again";
    assert_eq!(count(repeated), one + threads * 30);
}
