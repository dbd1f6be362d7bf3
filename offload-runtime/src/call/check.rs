//! The checks that a wrapper makes before anything touches the device.

use super::{Argument, Int};
use crate::{Error, ErrorKind, Pod, Result};
use std::ops::Range;

/// An integer's name, its value, and the slice whose length it is.
type Value<'a> = (&'a str, i128, Option<&'a str>);

/// A thread has a copy for each of `teams`, `parallel` and `simd`, and Rust's threads have 2 MiB.
const REDUCTION_BYTES: usize = 256 << 10;

/// A function's name and integer arguments, which its errors show.
pub struct Check<'a> {
    function: &'a str,
    values: &'a [Value<'a>],
}

#[allow(missing_docs)]
impl<'a> Check<'a> {
    pub fn new(function: &'a str, values: &'a [Value<'a>]) -> Self {
        Self { function, values }
    }

    pub fn requires(&self, text: &str, condition: Int) -> Result<()> {
        let problem = match condition.0 {
            Ok(0) => "is false",
            Ok(_) => return Ok(()),
            Err(why) => why,
        };
        Err(self.error(
            format!("it requires `{text}`, which {problem}"),
            text,
            "pass values that meet the condition".to_owned(),
        ))
    }

    /// Checks a length against the furthest end of `sections`, each a start and a length, in units
    /// of the product of `rows`. `text` is that extent in words.
    pub fn exactly<T: Pod>(
        &self,
        argument: &Argument<T>,
        name: &str,
        text: &str,
        sections: &[(Int, Int)],
        rows: &[Int],
    ) -> Result<()> {
        let extent = self.measure(name, text, sections, rows)?.end;
        match argument.len() {
            len if len as u128 == extent => Ok(()),
            len => Err(self.wrong_length(name, len, "", text, extent)),
        }
    }

    /// Like `exactly`, but allows more elements, and returns the part that the sections span.
    pub fn at_least<'m, T: Pod>(
        &self,
        argument: Argument<'m, T>,
        name: &str,
        text: &str,
        sections: &[(Int, Int)],
        rows: &[Int],
    ) -> Result<Argument<'m, T>> {
        let Range { start, end } = self.measure(name, text, sections, rows)?;
        match argument.len() {
            len if len as u128 >= end => Ok(argument.narrowed(start as usize..end as usize)),
            len => Err(self.wrong_length(name, len, "at least ", text, end)),
        }
    }

    /// Checks that a thread's stack has room for its own copies of `length` elements. `arrays` is
    /// how many arguments the function reduces.
    pub fn reduces<T: Pod>(
        &self,
        _: &Argument<T>,
        name: &str,
        length: Int,
        arrays: usize,
    ) -> Result<()> {
        let most = REDUCTION_BYTES / arrays / size_of::<T>();
        match length.0 {
            Ok(length) if (0..=most as i128).contains(&length) => Ok(()),
            length => Err(self.error(
                format!(
                    "a `reduction` copies `{name}` to each thread's stack, which has room for {most} elements, but its length {}",
                    length.map_or_else(str::to_owned, |length| format!("is {length}"))
                ),
                "",
                "reduce fewer elements, or map the array and use `#pragma omp atomic`".to_owned(),
            )),
        }
    }

    fn measure(
        &self,
        name: &str,
        text: &str,
        sections: &[(Int, Int)],
        rows: &[Int],
    ) -> Result<Range<u128>> {
        span(sections, rows).map_err(|why| {
            let help = "pass values for which every section is a valid range".to_owned();
            self.error(format!("the extent of `{name}`, `{text}`, {why}"), "", help)
        })
    }

    fn wrong_length(&self, name: &str, len: usize, bound: &str, text: &str, extent: u128) -> Error {
        let formula = if text == extent.to_string() {
            String::new()
        } else {
            format!("`{text}` = ")
        };
        self.error(
            format!("`{name}` has {len} elements, but needs {bound}{formula}{extent}"),
            text,
            format!("pass {bound}{extent} elements as `{name}`"),
        )
    }

    /// Shows the values that `formula` names, or all if it is empty.
    #[cold]
    fn error(&self, mut message: String, formula: &str, help: String) -> Error {
        let is_named = |name| {
            formula
                .split(|c: char| !c.is_alphanumeric() && !"_.[]".contains(c))
                .any(|word| word == name)
        };
        for (name, value, source) in self
            .values
            .iter()
            .filter(|(name, ..)| formula.is_empty() || is_named(*name))
        {
            message += &format!("\n  {name} = {value}");
            if let Some(source) = source {
                message += &format!(", the length of `{source}`");
            }
        }
        refuse(
            self.function,
            Error::new(ErrorKind::Argument, message, help),
        )
    }
}

/// The elements from the first start to the furthest end.
fn span(sections: &[(Int, Int)], rows: &[Int]) -> Result<Range<u128>, &'static str> {
    let count = |int: &Int| u128::try_from(int.0?).map_err(|_| "has a negative bound");
    let (mut first, mut end) = (u128::MAX, 0);
    for (start, length) in sections {
        first = first.min(count(start)?);
        end = end.max(count(start)? + count(length)?);
    }
    for row in rows {
        end = end.checked_mul(count(row)?).ok_or("is too large")?;
        first *= count(row)?;
    }
    Ok(first..end)
}

/// The value of the parameter `name`, which is the length of the slice `source`.
pub fn infer<T: TryFrom<usize>>(function: &str, name: &str, source: &str, len: usize) -> Result<T> {
    T::try_from(len).map_err(|_| {
        let message = format!(
            "`{source}` has {len} elements, more than `{name}` can hold as {}",
            std::any::type_name::<T>()
        );
        let help = format!("declare `{name}` as `size_t`, or work on the data in parts");
        refuse(function, Error::new(ErrorKind::Argument, message, help))
    })
}

pub(super) fn refuse(function: &str, error: Error) -> Error {
    error.context(format_args!("cannot call `{function}`"))
}
