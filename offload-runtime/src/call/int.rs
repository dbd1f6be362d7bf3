//! C's integer arithmetic, with every overflow and undefined result caught.

/// The exact value of an expression, or the end of a sentence that says why it has none.
///
/// A failure is carried along rather than returned, so that `&&`, `||` and `?:` can ignore an
/// operand that C would not evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int(pub(super) Result<i128, &'static str>);

const OVERFLOW: &str = "does not fit its C type";

/// The type that C computes an operation in.
pub trait CType {
    const MIN: i128;
    const MAX: i128;
    const BITS: i128;
}

macro_rules! c_types {
    ($($ty:ty)*) => {$(
        impl CType for $ty {
            const MIN: i128 = <$ty>::MIN as i128;
            const MAX: i128 = <$ty>::MAX as i128;
            const BITS: i128 = <$ty>::BITS as i128;
        }
    )*};
}

c_types!(i8 i16 i32 i64 u8 u16 u32 u64);

/// Operations whose result in C is the exact one whenever that fits, even with mixed signs.
macro_rules! exact {
    ($($name:ident $method:ident,)*) => {$(
        pub fn $name<T: CType>(self, right: Self) -> Self {
            self.with(right, |left, right| left.$method(right).ok_or(OVERFLOW)).to::<T>()
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $operator:tt,)*) => {$(
        pub fn $name<T: CType>(self, right: Self) -> Self {
            self.to::<T>().with(right.to::<T>(), |left, right| Ok((left $operator right).into()))
        }
    )*};
}

/// Operations on bits, for which a negative mask is meant to wrap.
macro_rules! bitwise {
    ($($name:ident $operator:tt,)*) => {$(
        pub fn $name<T: CType>(self, right: Self) -> Self {
            self.with(right, |left, right| Ok(((left $operator right) - T::MIN).rem_euclid(1 << T::BITS) + T::MIN))
        }
    )*};
}

#[allow(missing_docs)]
impl Int {
    pub fn of(value: i128) -> Self {
        Self(Ok(value))
    }

    pub fn to<T: CType>(self) -> Self {
        Self(self.0.and_then(|value| {
            Some(value)
                .filter(|value| (T::MIN..=T::MAX).contains(value))
                .ok_or(OVERFLOW)
        }))
    }

    fn with(
        self,
        right: Self,
        operation: impl FnOnce(i128, i128) -> Result<i128, &'static str>,
    ) -> Self {
        Self(self.0.and_then(|left| operation(left, right.0?)))
    }

    exact!(plus checked_add, minus checked_sub, times checked_mul,);
    comparisons!(equals ==, differs !=, below <, above >, at_most <=, at_least >=,);
    bitwise!(bit_and &, bit_or |, bit_xor ^,);

    pub fn over<T: CType>(self, right: Self) -> Self {
        let divide = |left: i128, right| left.checked_div(right).ok_or("divides by zero");
        self.to::<T>().with(right.to::<T>(), divide).to::<T>()
    }

    pub fn modulo<T: CType>(self, right: Self) -> Self {
        self.minus::<T>(self.over::<T>(right).times::<T>(right))
    }

    pub fn shift_left<T: CType>(self, count: Self) -> Self {
        self.times::<T>(count.power_of_two::<T>())
    }

    pub fn shift_right<T: CType>(self, count: Self) -> Self {
        self.with(count.power_of_two::<T>(), |value, power| {
            Ok(value.div_euclid(power))
        })
    }

    fn power_of_two<T: CType>(self) -> Self {
        Self(
            self.0
                .and_then(|count| match (0..T::BITS).contains(&count) {
                    true => Ok(1 << count),
                    false => Err("shifts by more bits than its C type has"),
                }),
        )
    }

    pub fn and(self, right: Self) -> Self {
        self.choose(right.choose(Self::of(1), Self::of(0)), Self::of(0))
    }

    pub fn or(self, right: Self) -> Self {
        self.choose(Self::of(1), Self::of(1).and(right))
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self(
            self.0
                .and_then(|condition| if condition != 0 { yes.0 } else { no.0 }),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [i32; 9] = [i32::MIN, -65536, -7, -1, 0, 1, 7, 65536, i32::MAX];

    #[test]
    fn agrees_with_checked_arithmetic() {
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let (x, y) = (Int::of(a.into()), Int::of(b.into()));
            let pairs = [
                (x.plus::<i32>(y), a.checked_add(b)),
                (x.minus::<i32>(y), a.checked_sub(b)),
                (x.times::<i32>(y), a.checked_mul(b)),
                (x.over::<i32>(y), a.checked_div(b)),
                (x.modulo::<i32>(y), a.checked_rem(b)),
                (x.shift_right::<i32>(y), a.checked_shr(b as u32)),
                (x.bit_xor::<i32>(y), Some(a ^ b)),
                (x.or(y), Some((a != 0 || b != 0).into())),
            ];
            for (ours, rusts) in pairs {
                assert_eq!(ours.0.ok(), rusts.map(i128::from), "{a}, {b}");
            }
            assert_eq!(x.bit_or::<u32>(y).0, Ok((a as u32 | b as u32).into()));
        }
    }

    #[test]
    fn ignores_an_operand_that_c_skips() {
        let undefined = Int::of(1).over::<i32>(Int::of(0));
        assert_eq!(Int::of(0).and(undefined), Int::of(0));
        assert!(Int::of(1).and(undefined).0.is_err());
    }
}
