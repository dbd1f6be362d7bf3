//! The soft arithmetic against the processor's, which has only round-to-nearest.

use crate::softfloat::{Format, Rounder, Rounding};
use fastrand::Rng;

type Soft = fn(Rounder, [f64; 3]) -> u64;
type Native<T> = fn([T; 3]) -> T;

const OPERATIONS: [(Soft, Native<f32>, Native<f64>); 5] = [
    (
        |r, [a, b, _]| r.fma(a, 1.0, b),
        |[a, b, _]| a + b,
        |[a, b, _]| a + b,
    ),
    (
        |r, [a, b, _]| r.mul(a, b),
        |[a, b, _]| a * b,
        |[a, b, _]| a * b,
    ),
    (
        |r, [a, b, _]| r.div(a, b),
        |[a, b, _]| a / b,
        |[a, b, _]| a / b,
    ),
    (
        |r, [a, ..]| r.sqrt(a),
        |[a, ..]| a.sqrt(),
        |[a, ..]| a.sqrt(),
    ),
    (
        |r, [a, b, c]| r.fma(a, b, c),
        |[a, b, c]| a.mul_add(b, c),
        |[a, b, c]| a.mul_add(b, c),
    ),
];

/// Any number, but often a subnormal one, one near 1, or one with few bits, which makes ties.
fn operand(rng: &mut Rng, format: Format) -> f64 {
    let bits = rng.u64(..) << [0, rng.u32(..format.bits())][rng.usize(..2)];
    let one = format.infinity() >> 1 & format.infinity();
    let without_exponent = bits & !format.infinity();
    format.value([bits, without_exponent, without_exponent | one][rng.usize(..3)])
}

#[test]
fn nearest_is_the_processor_s_and_lies_between_down_and_up() {
    let mut rng = Rng::with_seed(1);
    for format in [Format::F32, Format::F64].repeat(20_000) {
        let operands = [(); 3].map(|()| operand(&mut rng, format));
        for (soft, single, double) in OPERATIONS {
            let expected = match format {
                Format::F32 => single(operands.map(|it| it as f32)).into(),
                _ => double(operands),
            };
            let bits = [
                Rounding::Nearest,
                Rounding::Down,
                Rounding::Up,
                Rounding::Zero,
            ]
            .map(|rounding| soft(Rounder { format, rounding }, operands));
            let [nearest, down, up, zero] = bits.map(|bits| format.value(bits));
            if expected.is_nan() {
                assert!(nearest.is_nan(), "{operands:?}");
                continue;
            }
            assert_eq!(nearest.to_bits(), expected.to_bits(), "{operands:?}");
            assert!(down <= nearest && nearest <= up, "{operands:?}");
            assert!(down == up || bits[1].abs_diff(bits[2]) == 1, "{operands:?}");
            assert_eq!(zero, if up > 0.0 { down } else { up }, "{operands:?}");
        }
    }
}
