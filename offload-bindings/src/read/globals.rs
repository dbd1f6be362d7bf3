//! The names that a source declares outside its functions.

use super::libclang::{Cursor, Kind, Node, Type};
use super::records::Records;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

/// Each name's declarations, with the scopes that they are in.
type Index<'u> = HashMap<String, Vec<(String, Cursor<'u>)>>;

pub(super) struct Globals<'u> {
    root: Cursor<'u>,
    is_cxx: bool,
    pub records: Records,
    /// Most functions never need it.
    index: OnceCell<Index<'u>>,
    /// What `callees` has found in each definition, since marked functions share theirs.
    pub mentioned: RefCell<HashMap<usize, Vec<Cursor<'u>>>>,
}

impl<'u> Globals<'u> {
    pub(super) fn new(root: Cursor<'u>, records: Records) -> Self {
        Self {
            root,
            records,
            is_cxx: !root.name().ends_with(".c"),
            index: OnceCell::new(),
            mentioned: RefCell::default(),
        }
    }

    pub(super) fn has_signed_char(&self) -> bool {
        self.root.host().has_signed_char
    }

    /// Everything that `path`, such as `std::size_t`, may mean.
    pub(super) fn find(&self, path: &str) -> impl Iterator<Item = Cursor<'u>> + use<'_, 'u> {
        let index = self.index.get_or_init(|| {
            let mut index = Index::new();
            add(self.root, "", &mut index);
            index
        });
        let (scope, name) = path.rsplit_once("::").unwrap_or(("", path));
        let suffix = if scope.is_empty() {
            String::new()
        } else {
            format!("::{}", scope.trim_start_matches("::"))
        };
        let declarations = index.get(name).into_iter().flatten();
        declarations
            .filter(move |(scope, _)| scope.ends_with(&suffix))
            .map(|(_, cursor)| *cursor)
    }

    /// The value and type of an enumerator or a constant, if the name can mean only one.
    pub(super) fn constant(&self, path: &str) -> Option<(i128, Type<'u>)> {
        let mut values = self.find(path).filter_map(|cursor| match cursor.node() {
            Node::Enumerator => Some(Some((
                cursor.enumerator_value(cursor.ty().is_signed()),
                cursor.ty(),
            ))),
            Node::Variable => Some(cursor.constant_value().map(|value| (value, cursor.ty()))),
            _ => None,
        });
        let first = values.next()??;
        values
            .all(|other| other.is_some_and(|(value, _)| value == first.0))
            .then_some(first)
    }

    /// Whether the user declares an enumerator or a variable of this name.
    pub(super) fn is_value(&self, path: &str) -> bool {
        let is_value = |it: Cursor| matches!(it.node(), Node::Enumerator | Node::Variable);
        self.find(path)
            .any(|it| is_value(it) && !it.is_in_system_header())
    }

    /// The type of this name, if it can mean only one.
    pub(super) fn ty(&self, path: &str) -> Option<Type<'u>> {
        let is_type = |cursor: &Cursor| {
            matches!(
                cursor.node(),
                Node::Struct | Node::Union | Node::Enum | Node::Typedef
            )
        };
        let mut types = self
            .find(path)
            .filter(is_type)
            .map(|cursor| cursor.ty().canonical());
        let first = types.next()?;
        types
            .all(|other| other.spelling() == first.spelling())
            .then_some(first)
    }

    /// Whether the source may be C++.
    pub(super) fn has_references(&self) -> bool {
        self.is_cxx
    }

    /// Whether something of this name that can be called may take a mutable reference at
    /// `position`. With `is_member`, it is called on an object.
    pub(super) fn may_write_argument(&self, name: &str, position: usize, is_member: bool) -> bool {
        self.find(name).any(|cursor| match cursor.node() {
            Node::Constructor => false,
            _ if is_member && cursor.is_in_system_header() => false,
            Node::Variable => !is_member && !cursor.is_in_system_header() && self.has_references(),
            _ => takes_reference(cursor, position),
        })
    }

    /// Whether making a value of the type `name` may take a mutable reference at `position`.
    pub(super) fn may_keep_argument(&self, name: &str, position: usize) -> bool {
        let members = |cursor: Cursor<'u>| match cursor.node() {
            Node::Struct | Node::ClassTemplate => cursor.children(),
            Node::Typedef => {
                let class = cursor.ty().canonical().declaration();
                class.template().unwrap_or(class).children()
            }
            _ => Vec::new(),
        };
        let keeps = |member: Cursor| match member.node() {
            _ if member.is_in_system_header() => false,
            Node::Constructor | Node::FunctionTemplate => takes_reference(member, position),
            _ => member.ty().kind() == Kind::Reference && !member.ty().points_to_const(),
        };
        name == "reference_wrapper" || self.find(name).flat_map(members).any(keeps)
    }
}

fn takes_reference(function: Cursor, position: usize) -> bool {
    let parameters = function.ty().parameters();
    // The last one may be a pack.
    let parameter = parameters.get(position).or(parameters.last());
    parameter.is_some_and(|ty| match ty.canonical().kind() {
        // A move constructor takes no variable.
        Kind::Reference
            if function.node() == Node::Constructor && ty.spelling().ends_with("&&") =>
        {
            false
        }
        Kind::Reference => !ty.points_to_const(),
        _ => ty.spelling().ends_with(" &...") && !ty.spelling().starts_with("const "),
    })
}

fn add<'u>(parent: Cursor<'u>, scope: &str, index: &mut Index<'u>) {
    for child in parent.children() {
        let name = child.name();
        let inner = || {
            if name.is_empty() {
                scope.to_owned()
            } else {
                format!("{scope}::{name}")
            }
        };
        match child.node() {
            Node::Enum if !child.is_scoped_enum() => {
                add(child, scope, index);
                add(child, &inner(), index);
            }
            Node::Friend => add(child, scope, index),
            Node::Scope | Node::Enum => add(child, &inner(), index),
            Node::Struct | Node::Union | Node::ClassTemplate if !child.is_in_system_header() => {
                add(child, &inner(), index)
            }
            _ => {}
        }
        index
            .entry(name)
            .or_default()
            .push((scope.to_owned(), child));
    }
}
