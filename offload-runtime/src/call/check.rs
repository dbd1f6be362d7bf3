//! The checks that a wrapper makes before anything touches the device.

use super::{Argument, Int};
use crate::{Error, ErrorKind, Pod, Result};
use std::ops::Range;

/// An integer's name, its value, and the slice whose length it is.
type Value<'a> = (&'a str, i128, Option<&'a str>);

/// Each thread has a copy for each of `teams`, `parallel` and `simd`. With this limit, a call that
/// works on a few cores has enough memory on many.
const REDUCTION_BYTES: usize = 256 << 10;

/// libomp starts as many threads as a clause asks for, and aborts when the system refuses one.
const MOST_THREADS: i128 = 4096;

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

    /// Checks the value of a clause that libomp divides by. `text` is the clause.
    pub fn divisor(&self, text: &str, is_reached: Int, value: Int) -> Result<()> {
        let rule = ("must be at least 1", "pass values that make it positive");
        self.limit(text, is_reached, value.0 == Ok(0), rule)
    }

    /// Checks the value of the `num_threads` clause `text`.
    pub fn threads(&self, text: &str, is_reached: Int, value: Int) -> Result<()> {
        let is_too_many = value.0.is_ok_and(|value| value > MOST_THREADS);
        let rule = ("must be at most 4096", "ask for fewer threads");
        self.limit(text, is_reached, is_too_many, rule)
    }

    /// Checks that a section's `bytes` do not wrap around to a size that seems to fit.
    pub fn size(&self, text: &str, is_reached: Int, length: Int, bytes: usize) -> Result<()> {
        let most = (isize::MAX as usize / bytes) as i128;
        let wraps = length.0.is_ok_and(|length| length.abs() > most);
        let rule = (
            "must fit in memory",
            "pass values that give a shorter section",
        );
        self.limit(text, is_reached, wraps, rule)
    }

    /// Checks that a `target update` of `rows` rows takes all `columns` of each.
    pub fn whole_rows(
        &self,
        text: &str,
        is_reached: Int,
        length: Int,
        rows: Int,
        columns: Int,
    ) -> Result<()> {
        let is_part = rows.0 != Ok(0) && length.0 != columns.0;
        let rule = (
            "must be a whole row's length, since clang would update all of each row",
            "update whole rows, or one row at a time",
        );
        self.limit(text, is_reached, is_part, rule)
    }

    fn limit(
        &self,
        text: &str,
        is_reached: Int,
        is_bad: bool,
        (rule, help): (&str, &str),
    ) -> Result<()> {
        if !is_bad || is_reached.0.unwrap_or(0) == 0 {
            return Ok(());
        }
        Err(self.error(
            format!("the value in `{text}` {rule}"),
            text,
            help.to_owned(),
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

    /// Like `exactly` or `at_least`, for sections that the function may not reach. One that it does
    /// not reach need not be a part of the argument.
    pub fn where_reached<'m, T: Pod>(
        &self,
        argument: Argument<'m, T>,
        (name, text, is_exact): (&str, &str, bool),
        sections: &[(Int, Int)],
        are_reached: &[Int],
        rows: &[Int],
    ) -> Result<Argument<'m, T>> {
        let counted = counted(argument.len(), sections, are_reached, rows);
        if counted.len() < sections.len() {
            let end = self.measure(name, text, &counted, rows)?.end;
            return match argument.len() {
                len if len as u128 >= end => Ok(argument),
                len => Err(self.wrong_length(name, len, "at least ", text, end)),
            };
        }
        match is_exact {
            true => self
                .exactly(&argument, name, text, sections, rows)
                .map(|()| argument),
            false => self.at_least(argument, name, text, sections, rows),
        }
    }

    /// Checks the length of a reduction against the limit for every machine. `arrays` is how many
    /// arguments the function reduces.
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
                    "a `reduction` gives each thread a copy of `{name}`, with room for {most} elements, but its length {}",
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

/// The sections that are reached, or are inside `len` elements anyway.
fn counted(
    len: usize,
    sections: &[(Int, Int)],
    are_reached: &[Int],
    rows: &[Int],
) -> Vec<(Int, Int)> {
    let fits = |section| span(&[section], rows).is_ok_and(|span| span.end <= len as u128);
    let all = sections.iter().zip(are_reached);
    all.filter(|(section, is_reached)| is_reached.0 != Ok(0) || fits(**section))
        .map(|(section, _)| *section)
        .collect()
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
        first = first.saturating_mul(count(row)?);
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
