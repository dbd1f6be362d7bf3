//! The keys whose values can take more than one form.

use crate::config::{CompileCommands, Pass, RustCrate};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::marker::PhantomData;
use toml::Spanned;

/// A string, or the longer form `T`. Unlike an untagged enum, it keeps the place of an error in `T`.
enum StringOr<T> {
    String(String),
    Long(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for StringOr<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Forms<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Forms<T> {
            type Value = StringOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(StringOr::String(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                T::deserialize(SeqAccessDeserializer::new(list)).map(StringOr::Long)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(table)).map(StringOr::Long)
            }
        }
        input.deserialize_any(Forms(PhantomData))
    }
}

/// A macro's value: `None` leaves it undefined, and `Some(None)` defines it without a value.
struct Definition(Option<Option<String>>);

impl<'de> Deserialize<'de> for Definition {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(match toml::Value::deserialize(input)? {
            toml::Value::Boolean(is_defined) => is_defined.then_some(None),
            toml::Value::Integer(number) => Some(Some(number.to_string())),
            toml::Value::String(text) => Some(Some(text)),
            _ => return Err(D::Error::custom("invalid type: other, expected a string")),
        }))
    }
}

pub(crate) fn defines<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<(String, Option<String>)>, D::Error> {
    let mut all = Vec::from_iter(BTreeMap::<Spanned<String>, Definition>::deserialize(input)?);
    all.sort_by_key(|(name, _)| name.span().start);
    let defined = all.into_iter();
    Ok(Vec::from_iter(defined.filter_map(|(name, value)| {
        Some((name.into_inner(), value.0?))
    })))
}

pub(crate) fn flags<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<OsString>, D::Error> {
    Ok(Vec::from_iter(
        Vec::<String>::deserialize(input)?
            .into_iter()
            .map(OsString::from),
    ))
}

pub(crate) fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(match StringOr::deserialize(input)? {
        StringOr::String(one) => vec![one],
        StringOr::Long(many) => many,
    })
}

/// A table of strings or lists of them, as pairs of a key and one string.
pub(crate) fn lists_by_key<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<(String, String)>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct List(#[serde(deserialize_with = "one_or_many")] Vec<String>);
    let table = BTreeMap::<String, List>::deserialize(input)?.into_iter();
    let pairs = table.flat_map(|(key, list)| list.0.into_iter().map(move |it| (key.clone(), it)));
    Ok(pairs.collect())
}

pub(crate) fn opt_level<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Definition::deserialize(input) {
        Ok(Definition(Some(Some(level)))) if level.len() == 1 && "0123sz".contains(&level) => {
            Ok(Some(level))
        }
        _ => Err(D::Error::custom(
            "this is not an optimisation level\nhelp: use 0, 1, 2, 3, \"s\" or \"z\"",
        )),
    }
}

pub(crate) fn passes<'de, D: Deserializer<'de>, const ON_HOST: bool>(
    input: D,
) -> Result<Vec<Pass>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "kebab-case")]
    struct Table {
        pipeline: String,
        #[serde(default)]
        options: Vec<String>,
        #[serde(default)]
        only: Vec<String>,
        #[serde(default)]
        after_optimization: bool,
    }
    let new = if ON_HOST { Pass::host } else { Pass::device };
    let pass = |item: StringOr<Table>| match item {
        StringOr::String(pipeline) => new(pipeline),
        StringOr::Long(table) => Pass {
            options: table.options,
            only: table.only,
            is_late: table.after_optimization,
            ..new(table.pipeline)
        },
    };
    Ok(Vec::deserialize(input)?.into_iter().map(pass).collect())
}

pub(crate) fn rust_crates<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<RustCrate>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "kebab-case")]
    struct Table {
        path: String,
        #[serde(default)]
        features: Vec<String>,
        default_features: Option<bool>,
    }
    let rust_crate = |item: StringOr<Table>| match item {
        StringOr::String(path) => RustCrate::new(path),
        StringOr::Long(table) => RustCrate::new(table.path)
            .features(table.features)
            .default_features(table.default_features.unwrap_or(true)),
    };
    Ok(Vec::deserialize(input)?
        .into_iter()
        .map(rust_crate)
        .collect())
}

pub(crate) fn compile_commands<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<CompileCommands>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        path: String,
        #[serde(default, deserialize_with = "one_or_many")]
        only: Vec<String>,
        #[serde(default, deserialize_with = "one_or_many")]
        except: Vec<String>,
    }
    let database = |item: StringOr<Table>| match item {
        StringOr::String(path) => CompileCommands::new(path),
        StringOr::Long(Table { path, only, except }) => CompileCommands {
            path: path.into(),
            only,
            except,
        },
    };
    struct Forms;
    impl<'de> Visitor<'de> for Forms {
        type Value = Vec<StringOr<Table>>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_str<E>(self, path: &str) -> Result<Self::Value, E> {
            Ok(vec![StringOr::String(path.to_owned())])
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
            Ok(vec![StringOr::deserialize(MapAccessDeserializer::new(
                table,
            ))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }
    Ok(input
        .deserialize_any(Forms)?
        .into_iter()
        .map(database)
        .collect())
}
