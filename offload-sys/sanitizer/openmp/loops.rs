//! Shares out the iterations of loops. A thread's share depends on nothing but its number.

use super::Unused;
use super::teams::Count;
use crate::exports;
use crate::launch::{Launch, with};
use std::ops::{Range, RangeInclusive};

// The runtime's `sched_type`.
const MODIFIERS: i32 = 3 << 29;
const STATIC: i32 = 34;
const ORDERED: RangeInclusive<i32> = 65..=72;
const DISTRIBUTE_CHUNKED: i32 = 91;
const DISTRIBUTE: i32 = 92;

/// A loop's first value, step and number of iterations. All counters fit in an `i128`.
#[derive(Clone, Copy)]
struct Space {
    first: i128,
    step: i128,
    count: i128,
}

impl Space {
    fn new(first: i128, last: i128, step: i128) -> Self {
        let count = match step {
            1 => last - first + 1,
            _ => (last - first + step) / step,
        };
        Self {
            first,
            step,
            count: count.max(0),
        }
    }

    /// The first and the last value of some iterations. With none, the first is past the last.
    fn bounds(self, iterations: &Range<i128>) -> [i128; 2] {
        let end = iterations.end.min(self.count);
        [iterations.start.min(end), end - 1].map(|index| self.first + index * self.step)
    }
}

/// One of `parts` pieces of `count` iterations.
///
/// On a GPU, neighbouring iterations are on different threads. So that their races show, the first
/// few pieces are single iterations, unless the source has chosen the number and may count on sizes.
fn piece(count: i128, number: u32, parts: Count) -> Range<i128> {
    let (count, number, total) = (count as u64, u64::from(number), u64::from(parts.value));
    let singles = if parts.is_stated {
        0
    } else {
        count.min(total / 4)
    };
    let (size, extra) = (
        (count - singles) / (total - singles),
        (count - singles) % (total - singles),
    );
    let start = |number: u64| match number.checked_sub(singles) {
        Some(later) => singles + later * size + later.min(extra),
        None => number,
    };
    start(number).into()..start(number + 1).into()
}

/// A thread's part in a loop whose chunks it asks for one by one.
pub(crate) struct Dispatch {
    space: Space,
    next: Range<i128>,
    stride: i128,
}

impl Launch {
    /// The running thread's first chunk, and how many iterations later each further one starts.
    fn first_chunk(&mut self, space: Space, schedule: i32, chunk: i128) -> (Range<i128>, i128) {
        let (number, parts) = match schedule {
            DISTRIBUTE | DISTRIBUTE_CHUNKED => self.place_in_league(),
            _ => self.place_in_region(),
        };
        let chunk = chunk.clamp(1, space.count.max(1));
        let start = i128::from(number) * chunk;
        match schedule {
            // One thread keeps the order that the iterations wait for.
            _ if ORDERED.contains(&schedule) || self.kernel.thread.has_doacross => match number {
                0 if schedule == STATIC || ORDERED.contains(&schedule) => {
                    (0..space.count, space.count)
                }
                0 => (0..chunk, chunk),
                _ => (space.count..space.count, space.count),
            },
            STATIC | DISTRIBUTE => (piece(space.count, number, parts), space.count),
            _ => (start..start + chunk, chunk * i128::from(parts.value)),
        }
    }
}

/// The bounds of the first chunk, the stride, and whether the thread has the last iteration.
fn share(schedule: i32, space: Space, chunk: i128) -> ([i128; 2], i128, bool) {
    let (first, stride) = with(|launch| launch.first_chunk(space, schedule & !MODIFIERS, chunk));
    let to_last = space.count - 1 - first.start;
    let is_last = to_last >= 0 && to_last % stride < first.end - first.start;
    (space.bounds(&first), stride * space.step, is_last)
}

fn begin_dispatch(schedule: i32, space: Space, chunk: i128) {
    with(|launch| {
        let (next, stride) = launch.first_chunk(space, schedule & !MODIFIERS, chunk);
        launch.kernel.thread.loops.push(Dispatch {
            space,
            next,
            stride,
        });
    });
}

/// The bounds of the next chunk, the step, and whether the chunk is the last.
fn dispatch() -> Option<([i128; 2], i128, bool)> {
    with(|launch| {
        let loops = &mut launch.kernel.thread.loops;
        let Dispatch {
            space,
            next,
            stride,
        } = loops.pop()?;
        (!next.is_empty() && next.start < space.count).then(|| {
            let later = next.start + stride..next.end + stride;
            loops.push(Dispatch {
                space,
                next: later,
                stride,
            });
            (space.bounds(&next), space.step, next.end >= space.count)
        })
    })
}

/// The compiler calls one set of functions for each type of counter.
macro_rules! counters {
    ($($counter:ty, $signed:ty: $static_init:ident, $init:ident, $next:ident, $fini:ident;)*) => {$(
        exports! {
            fn $static_init(
                _: Unused, _: i32, schedule: i32, is_last: &mut i32, first: &mut $counter,
                last: &mut $counter, stride: &mut $signed, step: $signed, chunk: $signed
            ) {
                let space = Space::new((*first).into(), (*last).into(), step.into());
                let (bounds, distance, has_last) = share(schedule, space, chunk.into());
                [*first, *last] = bounds.map(|value| value as $counter);
                // A longer stride would overflow, and leads past the end all the same.
                *stride = distance.min(space.count * space.step) as $signed;
                *is_last = has_last.into();
            }

            fn $init(_: Unused, _: i32, schedule: i32, first: $counter, last: $counter, step: $signed, chunk: $signed) {
                begin_dispatch(schedule, Space::new(first.into(), last.into(), step.into()), chunk.into());
            }

            fn $next(
                _: Unused, _: i32, is_last: &mut i32, first: &mut $counter, last: &mut $counter, stride: &mut $signed
            ) -> i32 {
                let Some((bounds, step, has_last)) = dispatch() else { return 0 };
                [*first, *last] = bounds.map(|value| value as $counter);
                (*stride, *is_last) = (step as $signed, has_last.into());
                1
            }

            fn $fini() {}
        }
    )*};
}

counters! {
    i32, i32: __kmpc_for_static_init_4, __kmpc_dispatch_init_4, __kmpc_dispatch_next_4, __kmpc_dispatch_fini_4;
    u32, i32: __kmpc_for_static_init_4u, __kmpc_dispatch_init_4u, __kmpc_dispatch_next_4u, __kmpc_dispatch_fini_4u;
    i64, i64: __kmpc_for_static_init_8, __kmpc_dispatch_init_8, __kmpc_dispatch_next_8, __kmpc_dispatch_fini_8;
    u64, i64: __kmpc_for_static_init_8u, __kmpc_dispatch_init_8u, __kmpc_dispatch_next_8u, __kmpc_dispatch_fini_8u;
}

exports! {
    fn __kmpc_doacross_init() { with(|launch| launch.kernel.thread.has_doacross = true) }
    fn __kmpc_doacross_fini() { with(|launch| launch.kernel.thread.has_doacross = false) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_a_loop_are_all_of_it() {
        for (value, is_stated) in [(1, true), (7, true), (16, false), (2, false)] {
            for count in (0..100).chain([i128::from(u64::MAX)]) {
                let pieces =
                    (0..value).map(|number| piece(count, number, Count { value, is_stated }));
                let end = pieces.fold(0, |end, piece| {
                    assert_eq!(piece.start, end);
                    piece.end
                });
                assert_eq!(end, count);
            }
        }
    }
}
