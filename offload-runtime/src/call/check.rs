//! The checks that a wrapper makes before anything touches the device.

use super::Int;
use crate::{Error, ErrorKind, Result};

/// An integer's name, its value, and the slice whose length it is.
type Value<'a> = (&'a str, i128, Option<&'a str>);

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

    /// Checks `len` against the furthest end of `sections`, each a start and a length, in units of
    /// the product of `rows`. `text` is that extent in words.
    pub fn extent(
        &self,
        name: &str,
        len: usize,
        text: &str,
        sections: &[(Int, Int)],
        rows: &[Int],
    ) -> Result<()> {
        let (extent, is_exact) = measure(sections, rows).map_err(|why| {
            let help = "pass values for which every section is a valid range".to_owned();
            self.error(format!("the extent of `{name}`, `{text}`, {why}"), "", help)
        })?;
        if len as u128 == extent || (len as u128 > extent && !is_exact) {
            return Ok(());
        }
        let at_least = if is_exact { "" } else { "at least " };
        let formula = if text == extent.to_string() {
            String::new()
        } else {
            format!("`{text}` = ")
        };
        Err(self.error(
            format!("`{name}` has {len} elements, but needs {at_least}{formula}{extent}"),
            text,
            format!("pass {at_least}{extent} elements as `{name}`"),
        ))
    }

    /// Shows the values that `formula` names, or all if it is empty.
    #[cold]
    fn error(&self, mut message: String, formula: &str, help: String) -> Error {
        let is_named = |name| {
            formula
                .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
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

/// The number of elements, and whether a section starts at the first.
fn measure(sections: &[(Int, Int)], rows: &[Int]) -> Result<(u128, bool), &'static str> {
    let count = |int: &Int| u128::try_from(int.0?).map_err(|_| "has a negative bound");
    let (mut extent, mut is_exact) = (0, false);
    for (start, length) in sections {
        extent = extent.max(count(start)? + count(length)?);
        is_exact |= count(start)? == 0;
    }
    for row in rows {
        extent = extent.checked_mul(count(row)?).ok_or("is too large")?;
    }
    Ok((extent, is_exact))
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
