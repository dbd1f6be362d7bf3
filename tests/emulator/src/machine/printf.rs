//! Device `printf`. Like the driver, it has the host's C library format each value.

use super::spaces::Spaces;
use crate::status::Checked;
use std::ffi::{CString, c_char};

/// The values of one call, each at its natural alignment.
struct Values<'v, 's, 'a> {
    spaces: &'v mut Spaces<'s, 'a>,
    address: u64,
    count: u64,
}

impl Values<'_, '_, '_> {
    fn next(&mut self, size: u8) -> Checked<u64> {
        let address = self.address.next_multiple_of(size.into());
        self.address = address + u64::from(size);
        self.count += 1;
        self.spaces.read(address, size)
    }
}

enum Value {
    Int(i32),
    Long(u64),
    Double(f64),
    Text(CString),
}

/// Returns the number of values, as CUDA's `printf` does.
pub(super) fn print(spaces: &mut Spaces<'_, '_>, format: u64, address: u64) -> Checked<u64> {
    if format == 0 {
        return Ok(u64::MAX);
    }
    let mut format = spaces.string(format, usize::MAX)?.into_iter();
    let mut values = Values {
        spaces,
        address,
        count: 0,
    };
    let mut output = Vec::new();
    while let Some(byte) = format.next() {
        match byte {
            b'%' => output.extend(conversion(&mut format, &mut values)?),
            _ => output.push(byte),
        }
    }
    values.spaces.grid.hardware.output.extend(output);
    Ok(values.count)
}

/// Formats what follows a `%`. A conversion that CUDA does not know is printed as it is.
fn conversion(
    format: &mut impl Iterator<Item = u8>,
    values: &mut Values<'_, '_, '_>,
) -> Checked<Vec<u8>> {
    let (mut spec, mut length) = (String::from("%"), String::new());
    for letter in format.map(char::from) {
        let is_long = !length.is_empty() && !length.starts_with('h');
        let (length, value) = match letter {
            '%' => return Ok(b"%".into()),
            '-' | '+' | ' ' | '#' | '.' | '0'..='9' => {
                spec.push(letter);
                continue;
            }
            '*' => {
                match values.next(4)? as i32 {
                    ..0 if spec.ends_with('.') => _ = spec.pop(),
                    number => spec += &number.to_string(),
                }
                continue;
            }
            'h' | 'l' | 'z' | 'j' | 't' => {
                length.push(letter);
                continue;
            }
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' if is_long => ("ll", Value::Long(values.next(8)?)),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' if ["", "h", "hh"].contains(&&*length) => {
                (&*length, Value::Int(values.next(4)? as i32))
            }
            'c' => ("", Value::Int(values.next(4)? as i32)),
            'p' => ("", Value::Long(values.next(8)?)),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                ("", Value::Double(f64::from_bits(values.next(8)?)))
            }
            's' => {
                // With a precision, the text need not end in a zero.
                let limit = spec
                    .split_once('.')
                    .map(|(_, digits)| digits.parse().unwrap_or(0));
                let text = match values.next(8)? {
                    0 => b"(null)".into(),
                    address => values.spaces.string(address, limit.unwrap_or(usize::MAX))?,
                };
                ("", Value::Text(CString::new(text).unwrap_or_default()))
            }
            _ => return Ok(format!("{spec}{length}{letter}").into()),
        };
        return Ok(format_one(&format!("{spec}{length}{letter}\0"), &value));
    }
    Ok((spec + &length).into())
}

fn format_one(spec: &str, value: &Value) -> Vec<u8> {
    let spec: *const c_char = spec.as_ptr().cast();
    let format_into = |buffer: &mut [u8]| {
        let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
        // SAFETY: `spec` ends in a zero and has one conversion, which takes this type of value.
        let length = unsafe {
            match value {
                Value::Int(value) => libc::snprintf(start, size, spec, *value),
                Value::Long(value) => libc::snprintf(start, size, spec, *value),
                Value::Double(value) => libc::snprintf(start, size, spec, *value),
                Value::Text(text) => libc::snprintf(start, size, spec, text.as_ptr()),
            }
        };
        usize::try_from(length).unwrap_or(0)
    };
    let mut buffer = vec![0; format_into(&mut []) + 1];
    let length = format_into(&mut buffer);
    buffer.truncate(length);
    buffer
}
