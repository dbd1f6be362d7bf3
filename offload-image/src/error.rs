//! Why some bytes cannot be used.

use std::fmt;

/// The result of reading a format.
pub type Result<T> = std::result::Result<T, Error>;

/// What is wrong with the bytes, as a clause. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    #[cfg(feature = "objects")]
    pub(crate) fn in_member(self, name: &str) -> Self {
        Self(format!("its member `{name}` cannot be used: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "objects")]
impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self(format!("it is damaged or truncated ({error})"))
    }
}
