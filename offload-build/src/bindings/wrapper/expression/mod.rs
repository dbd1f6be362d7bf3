//! Reads the integer expressions in clauses and marks.

mod local;

use super::body::Body;
use super::changes::changes;
use super::globals::Globals;
use super::tokens::{Tokens, is_word};
use super::value::{Integer, Value, literal, precedence};
use crate::bindings::clang::{Cursor, Kind};
use crate::bindings::text::Names;
use std::ops::Range;

/// A value, or why a wrapper cannot compute it.
pub(super) type Reading<T = Value> = Result<T, String>;

/// What the names in an expression mean.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a, 'u> {
    pub globals: &'a Globals<'u>,
    /// The parameters of the declaration that the expression is in.
    pub parameters: &'a [Cursor<'u>],
    /// Their names in Rust.
    pub names: &'a [String],
    /// The function's body, if the expression is inside it.
    pub body: Option<&'a Body>,
}

impl Scope<'_, '_> {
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
        while let Some(strength) = precedence(self.peek()).filter(|strength| *strength >= weakest) {
            let operator = self.take();
            left = left.binary(operator, self.binary(strength + 1)?);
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
            return Ok(Value::constant(size.into(), Integer::SIZE));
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
        } else if ty.canonical().kind() == Kind::Array {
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
        let ty = match named {
            Some(ty) => TypeName {
                size: ty.size(),
                integer: Integer::of(ty).filter(|_| ty.kind() != Kind::Bool),
            },
            None if words.is_empty() => return None,
            None if has("float") => TypeName {
                size: Some(4),
                integer: None,
            },
            None if has("double") => TypeName {
                size: (!has("long")).then_some(8),
                integer: None,
            },
            None => {
                let sizes = [("char", 1), ("short", 2), ("long", 8)];
                let size = sizes
                    .into_iter()
                    .find(|(word, _)| has(word))
                    .map_or(4, |(_, size)| size);
                let is_plain_char = words == ["char"];
                let signed = if is_plain_char {
                    std::ffi::c_char::MIN != 0
                } else {
                    !has("unsigned")
                };
                TypeName {
                    size: Some(size),
                    integer: Some(Integer {
                        signed,
                        bits: size * 8,
                    }),
                }
            }
        };
        Some(if self.accept("*") {
            TypeName {
                size: Some(Integer::SIZE.bits / 8),
                integer: None,
            }
        } else {
            ty
        })
    }

    fn path(&mut self) -> String {
        let mut path = self.take().to_owned();
        while self.peek() == "::" || (path.ends_with("::") && is_word(self.peek())) {
            path += self.take();
        }
        path
    }

    fn parameter(&self, name: &str) -> Option<(usize, Cursor<'u>)> {
        self.scope
            .parameters
            .iter()
            .copied()
            .enumerate()
            .find(|(_, parameter)| parameter.name() == name)
    }

    fn name(&mut self) -> Reading {
        let at = self.at;
        let name = self.path();
        match self.peek() {
            "(" => return Err(format!("it calls `{name}`")),
            "[" | "->" => return Err(format!("it reads memory through `{name}`")),
            _ => {}
        }
        if let Some((index, parameter)) = self.parameter(&name) {
            self.scope.check_unchanged(&name, at)?;
            return self.field(index, parameter);
        }
        if let Some(body) = self.scope.body {
            match changes(body, self.scope.globals, &name, None, at)[..] {
                [] => {}
                [declaration] => return self.local(&name, declaration, at),
                _ => return Err(format!("the function changes or shadows `{name}`")),
            }
        }
        if let "true" | "false" = &*name {
            return Ok(Value::constant((name == "true").into(), Integer::INT));
        }
        let constant = self.scope.globals.constant(&name);
        constant
            .and_then(|(value, ty)| {
                let is_int = ty.canonical().kind() == Kind::Enum && Integer::INT.holds(value);
                Some(Value::constant(
                    value,
                    if is_int {
                        Integer::INT
                    } else {
                        Integer::of(ty)?
                    },
                ))
            })
            .ok_or_else(|| format!("`{name}` is neither a parameter nor an integer constant"))
    }

    /// A parameter, and the fields that follow it.
    fn field(&mut self, index: usize, parameter: Cursor<'u>) -> Reading {
        let (mut rust, mut ty, mut whole) =
            (self.scope.names[index].clone(), parameter.ty(), Some(index));
        while self.accept(".") {
            let name = self.take();
            let field = ty
                .canonical()
                .fields()
                .into_iter()
                .find(|field| field.name() == name);
            let field = field.ok_or_else(|| format!("a wrapper cannot read the field `{name}`"))?;
            let call = if field.bit_width().is_some() {
                "()"
            } else {
                ""
            };
            (rust, ty, whole) = (
                format!("{rust}.{}{call}", Names::default().claim(name)),
                field.ty(),
                None,
            );
            while self.accept("[") {
                let index = self.conditional()?.constant;
                self.expect("]")?;
                let length = ty.length().filter(|_| ty.canonical().kind() == Kind::Array);
                let index = index
                    .filter(|index| (0..length.unwrap_or(0).into()).contains(index))
                    .ok_or_else(|| {
                        format!("the index of `{rust}` is not a constant in its bounds")
                    })?;
                (rust, ty) = (format!("{rust}[{index}]"), ty.inner());
            }
        }
        let integer = Integer::of(ty)
            .ok_or_else(|| format!("`{rust}` is not an integer of up to 64 bits"))?;
        Ok(Value::variable(rust, integer, whole))
    }
}
