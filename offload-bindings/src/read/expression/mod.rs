//! Reads the integer expressions in clauses and marks.

mod local;

use super::body::Body;
use super::changes::changes;
use super::globals::Globals;
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Kind, Type};
use super::records::Class;
use crate::model::{Bound, Identifier, Integer, Names, Operator, Step, Variable};
use std::ops::Range;

/// A value, or why a wrapper cannot compute it.
pub(super) type Reading<T = Bound> = Result<T, String>;

/// What the names in an expression mean.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a, 'u> {
    pub globals: &'a Globals<'u>,
    /// The parameters of the declaration that the expression is in.
    pub parameters: &'a [Cursor<'u>],
    /// Their names in Rust.
    pub names: &'a [Identifier],
    /// The function's body, if the expression is inside it.
    pub body: Option<&'a Body>,
    /// If `parameters` are the fields of a struct, where that is.
    pub owner: Option<&'a Variable>,
    /// Whether a value is checked again when the function uses it, and so may have changed.
    pub is_checked_again: bool,
}

impl Scope<'_, '_> {
    /// The scope before the body has declared or changed anything.
    pub(super) fn on_entry(self) -> Self {
        Self { body: None, ..self }
    }

    pub(super) fn read(self, tokens: &Tokens, range: Range<usize>) -> Reading {
        let mut parser = Parser {
            scope: self,
            tokens,
            at: range.start,
            end: range.end,
        };
        let value = parser.conditional()?;
        if parser.at == range.end {
            Ok(value)
        } else {
            Err(parser.unexpected())
        }
    }

    pub(super) fn read_text(self, text: &str) -> Reading {
        let tokens = Tokens::new(text);
        self.read(&tokens, 0..tokens.len())
    }

    /// Fails if `name`, used at `at`, may no longer be what the caller passed.
    pub(super) fn check_unchanged(self, name: &str, at: usize) -> Reading<()> {
        let parameter = self.parameters.iter().find(|p| p.name() == name);
        match self.body {
            Some(body)
                if changes(body, self.globals, name, parameter.map(|p| p.ty()), at)
                    .iter()
                    .any(|change| body.may_precede(*change, at)) =>
            {
                Err(format!("the function changes or shadows `{name}`"))
            }
            _ => Ok(()),
        }
    }
}

/// What a cast, a declaration or `sizeof` needs to know of a type.
struct TypeName {
    size: Option<u64>,
    integer: Option<Integer>,
}

struct Parser<'a, 'u> {
    scope: Scope<'a, 'u>,
    tokens: &'a Tokens,
    at: usize,
    end: usize,
}

impl<'a, 'u> Parser<'a, 'u> {
    fn peek(&self) -> &'a str {
        if self.at < self.end {
            self.tokens.at(self.at)
        } else {
            ""
        }
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Reading<()> {
        if self.accept(token) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    fn unexpected(&self) -> String {
        match self.peek() {
            "" => "the expression is incomplete".to_owned(),
            token => format!("a wrapper cannot compute an expression with `{token}` there"),
        }
    }

    fn conditional(&mut self) -> Reading {
        let condition = self.binary(1)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let yes = self.conditional()?;
        self.expect(":")?;
        Ok(condition.choose(yes, self.conditional()?))
    }

    fn binary(&mut self, weakest: u8) -> Reading {
        let mut left = self.unary()?;
        while let Some(operator) = Operator::parse(self.peek()).filter(|o| o.syntax().1 >= weakest)
        {
            self.at += 1;
            left = left.binary(operator, self.binary(operator.syntax().1 + 1)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Reading {
        if let "-" | "+" | "!" | "~" = self.peek() {
            let operator = self.take();
            return Ok(self.unary()?.unary(operator));
        }
        if self.accept("sizeof") {
            let size = self
                .size_of()
                .ok_or("a wrapper cannot compute this `sizeof`")?;
            return Ok(Bound::constant(size.into(), Integer::SIZE));
        }
        if let Some(ty) = self.cast() {
            let integer = ty
                .integer
                .ok_or("it has a cast to a type that is not an integer")?;
            return Ok(self.unary()?.cast(integer));
        }
        if self.accept("(") {
            let value = self.conditional()?;
            return self.expect(")").map(|()| value);
        }
        if is_word(self.peek()) || self.peek() == "::" {
            return self.name();
        }
        let value = literal(self.peek()).ok_or_else(|| self.unexpected())?;
        self.at += 1;
        Ok(value)
    }

    /// Takes `(type)`, `static_cast<type>`, or the `type` of `type(value)`.
    fn cast(&mut self) -> Option<TypeName> {
        let start = self.at;
        let ty = if self.accept("static_cast") && self.accept("<") {
            self.type_name().filter(|_| self.accept(">"))
        } else if self.accept("(") {
            self.type_name().filter(|_| self.accept(")"))
        } else {
            self.type_name().filter(|_| self.peek() == "(")
        };
        if ty.is_none() {
            self.at = start;
        }
        ty
    }

    fn size_of(&mut self) -> Option<u64> {
        if self.peek() == "("
            && let Some(ty) = self.cast()
        {
            return ty.size;
        }
        let in_parentheses = self.accept("(");
        let is_dereferenced = self.accept("*");
        let (name, at) = (self.peek(), self.at);
        let mut ty = self.parameter(name)?.1.ty();
        self.scope.check_unchanged(name, at).ok()?;
        self.at += 1;
        if is_dereferenced {
            ty = ty.inner();
        } else if self.peek() == "[" {
            (ty, self.at) = (ty.inner(), self.tokens.skip(self.at));
        } else if ty.is(Kind::Array) {
            return None;
        }
        ty.size().filter(|_| !in_parentheses || self.accept(")"))
    }

    fn type_name(&mut self) -> Option<TypeName> {
        let (mut words, mut named) = (Vec::new(), None);
        loop {
            match self.peek() {
                "const" | "constexpr" | "register" | "struct" | "union" | "enum" => self.at += 1,
                "signed" | "unsigned" | "char" | "short" | "int" | "long" | "float" | "double" => {
                    words.push(self.take())
                }
                word if (is_word(word) || word == "::") && words.is_empty() && named.is_none() => {
                    // Looking a name up is slow, and most are parameters.
                    if self.parameter(word).is_some() {
                        return None;
                    }
                    named = Some(self.scope.globals.ty(&self.path())?);
                }
                _ => break,
            }
        }
        let has = |word| words.contains(&word);
        let (size, integer) = match named {
            Some(ty) => (ty.size(), integer(ty).filter(|_| ty.kind() != Kind::Bool)),
            None if words.is_empty() => return None,
            None if has("float") => (Some(4), None),
            None if has("double") => ((!has("long")).then_some(8), None),
            None => {
                let sizes = [("char", 1), ("short", 2), ("long", 8)];
                let size = sizes
                    .iter()
                    .find(|size| has(size.0))
                    .map_or(4, |size| size.1);
                let signed = match words[..] {
                    ["char"] => self.scope.globals.has_signed_char(),
                    _ => !has("unsigned"),
                };
                (Some(size), Some(Integer::new(signed, size * 8)))
            }
        };
        let pointer = (Some(Integer::SIZE.bits / 8), None);
        let (size, integer) = if self.accept("*") {
            pointer
        } else {
            (size, integer)
        };
        Some(TypeName { size, integer })
    }

    fn path(&mut self) -> String {
        let mut path = self.take().to_owned();
        while self.peek() == "::" || (path.ends_with("::") && is_word(self.peek())) {
            path += self.take();
        }
        path
    }

    fn parameter(&self, name: &str) -> Option<(usize, Cursor<'u>)> {
        let mut parameters = self.scope.parameters.iter().copied().enumerate();
        parameters.find(|(_, parameter)| parameter.name() == name)
    }

    fn name(&mut self) -> Reading {
        let at = self.at;
        let name = self.path();
        match self.peek() {
            "(" => return Err(format!("it calls `{name}`")),
            "->" if self.parameter(&name).is_some() => {}
            "[" | "->" => return Err(format!("it reads memory through `{name}`")),
            _ => {}
        }
        if let Some((index, parameter)) = self.parameter(&name) {
            self.scope.check_unchanged(&name, at)?;
            return self.field(index, parameter.ty());
        }
        if let Some(body) = self.scope.body {
            match changes(body, self.scope.globals, &name, None, at)[..] {
                [] => {}
                [declaration] => return self.local(&name, declaration, at),
                _ => return Err(format!("the function changes or shadows `{name}`")),
            }
        }
        if let "true" | "false" = &*name {
            return Ok(Bound::int((name == "true").into()));
        }
        let typed = |(value, ty): (i128, Type)| match ty.is(Kind::Enum) && Integer::INT.holds(value)
        {
            true => Some(Bound::int(value)),
            false => Some(Bound::constant(value, integer(ty)?)),
        };
        (self.scope.globals.constant(&name).and_then(typed))
            .ok_or_else(|| format!("`{name}` is neither a parameter nor an integer constant"))
    }

    /// The parameter at `index`, whose type is `ty`, and the fields that follow it.
    fn field(&mut self, index: usize, mut ty: Type<'u>) -> Reading {
        let own = self.scope.names[index].clone();
        let mut variable = match self.scope.owner {
            Some(owner) => owner.clone().field(own),
            None => Variable::new(own),
        };
        // Whether the struct is one that Rust spells anew, and where in a handle's object it is.
        let (mut is_view, mut stored) = (self.scope.owner.is_some(), None);
        if is_view && self.scope.parameters[index].bit_width().is_some() {
            return Err(format!("`{variable}` is a bit-field"));
        }
        while let step @ ("." | "->") = self.peek() {
            self.at += 1;
            let is_followed = step == "->" || ty.is(Kind::Reference);
            let is_const = ty.points_to_const();
            ty = if is_followed { ty.inner() } else { ty };
            let class = self.scope.globals.records.class(ty);
            is_view = class == Class::View && stored.is_none();
            if is_followed {
                let is_settled =
                    is_const || self.scope.body.is_none() || self.scope.is_checked_again;
                match class {
                    Class::View if is_settled && is_view => {}
                    Class::Handle if is_settled && variable.path.is_empty() => stored = Some(0),
                    _ => return Err(format!("it reads memory through `{variable}`")),
                }
            }
            let name = self.take();
            let unknown = || format!("a wrapper cannot read the field `{name}`");
            let (field, name) = (
                ty.field(name).ok_or_else(unknown)?,
                Names::default().claim(name),
            );
            stored = stored
                .zip(field.offset_in_bits())
                .map(|(at, bits)| at + bits / 8);
            variable.path.push(match field.bit_width() {
                Some(_) if is_view || stored.is_some() => return Err(unknown()),
                Some(_) => Step::BitField(name),
                None => Step::Field(name),
            });
            ty = field.ty();
            while self.accept("[") {
                let index = self.conditional()?.value();
                self.expect("]")?;
                let length = ty.length().filter(|_| ty.is(Kind::Array)).unwrap_or(0);
                let index = index.filter(|index| (0..length.into()).contains(index));
                let unknown =
                    || format!("the index of `{variable}` is not a constant in its bounds");
                let index = index.ok_or_else(unknown)?;
                variable.path.push(Step::Index(index));
                ty = ty.inner();
                stored = stored.map(|at| at + index as u64 * ty.size().unwrap_or(0));
            }
        }
        variable.stored = stored.zip(integer(ty));
        match integer(ty) {
            Some(ty) => Ok(Bound::variable(variable, ty)),
            None => Err(format!("`{variable}` is not an integer of up to 64 bits")),
        }
    }
}

/// The type in which a wrapper can compute with values of `ty`.
fn integer(ty: Type) -> Option<Integer> {
    match ty.canonical().kind() {
        Kind::Bool | Kind::Char { .. } | Kind::Integer { .. } | Kind::Enum => {
            let size = ty.size().filter(|size| *size <= 8)?;
            Some(Integer::new(ty.is_signed(), size * 8))
        }
        _ => None,
    }
}

/// An integer literal, with the type that C gives it.
fn literal(token: &str) -> Option<Bound> {
    if let [b'\'', character, b'\''] = token.as_bytes() {
        return Some(Bound::int((*character).into()));
    }
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l', 'z']);
    let suffix = &token[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?.into();
    let (is_unsigned, is_long) = (suffix.contains('u'), suffix.contains(['l', 'z']));
    let candidates = [
        (!is_long && !is_unsigned).then_some(Integer::INT),
        (!is_long && (is_unsigned || radix != 10)).then_some(Integer::new(false, 32)),
        (!is_unsigned).then_some(Integer::new(true, 64)),
        Some(Integer::new(false, 64)),
    ];
    let ty = candidates
        .into_iter()
        .flatten()
        .find(|ty| ty.holds(value))?;
    Some(Bound::constant(value, ty))
}
