//! The results of what lanes of a warp do together.

use super::WARP_SIZE;
use super::barrier::lanes_in;
use crate::memory::POISON;
use crate::program::{Collective, Reduction, Shuffle};

/// What `lane` gets when `members` have met. `offers` has each member's value.
pub(super) fn result(
    kind: Collective,
    members: u32,
    offers: &[u64; WARP_SIZE],
    lane: usize,
    detail: u64,
) -> u64 {
    let those_where = |test: &dyn Fn(u64) -> bool| {
        let lanes = lanes_in(members).filter(|lane| test(offers[*lane]));
        lanes.fold(0, |mask, lane| mask | 1 << lane)
    };
    let ballot = || those_where(&|vote| vote & 1 == 1);
    let equals = || those_where(&|offer| offer == offers[lane]);
    match kind {
        Collective::Sync | Collective::ActiveMask => members.into(),
        Collective::Shuffle(shuffle) => {
            let source = source_lane(shuffle, lane as i32, detail as i32, (detail >> 32) as i32);
            let value = match source.unwrap_or(lane) {
                source if members >> source & 1 == 1 => offers[source] as u32,
                _ => u32::from_le_bytes([POISON; 4]),
            };
            u64::from(value) | u64::from(source.is_some()) << 32
        }
        Collective::All => (ballot() == members).into(),
        Collective::Any => (ballot() != 0).into(),
        Collective::Uniform => [0, members].contains(&ballot()).into(),
        Collective::Ballot => ballot().into(),
        Collective::MatchAny => equals().into(),
        Collective::MatchAll if equals() == members => u64::from(members) | 1 << 32,
        Collective::MatchAll => 0,
        Collective::Reduce(reduction) => {
            let values = lanes_in(members).map(|lane| offers[lane] as i64);
            let total = values.reduce(|a, b| match reduction {
                Reduction::Add => a.wrapping_add(b),
                Reduction::Min => a.min(b),
                Reduction::Max => a.max(b),
                Reduction::And => a & b,
                Reduction::Or => a | b,
                Reduction::Xor => a ^ b,
            });
            total.unwrap_or_default() as u64
        }
    }
}

/// The lane to read, unless it is outside this lane's segment of the warp.
fn source_lane(shuffle: Shuffle, lane: i32, operand: i32, bounds: i32) -> Option<usize> {
    let (operand, segment) = (operand & 31, bounds >> 8 & 31);
    let first = lane & segment;
    let bound = first | bounds & 31 & !segment;
    let source = match shuffle {
        Shuffle::Up => lane - operand,
        Shuffle::Down => lane + operand,
        Shuffle::Butterfly => lane ^ operand,
        Shuffle::Index => first | operand & !segment,
    };
    let is_inside = if shuffle == Shuffle::Up {
        source >= bound
    } else {
        source <= bound
    };
    is_inside.then_some(source as usize)
}
