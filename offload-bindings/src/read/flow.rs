//! Follows a pointer through a function, its local copies and the functions that it is handed to.
//!
//! Only a short list of uses is harmless: indexing, comparing, and offsets on the device. Any other
//! makes the pointer escape, and the wrapper then assumes the worst.

use super::body::Body;
use super::calls::{name_before, starts_arguments};
use super::declarations::{is_declaration, statement_start};
use super::globals::Globals;
use super::lexer::is_word;
use super::libclang::{Cursor, Kind, Node, Type};
use super::usage::is_based_on;
use crate::model::Flow;
use std::collections::HashSet;
use std::ops::Range;

const TESTS: [&str; 9] = ["==", "!=", "<", ">", "<=", ">=", "&&", "||", "!"];
const ENDS: [&str; 5] = [",", ";", ")", "]", "}"];
/// They read or write bytes, and assume nothing of them.
const ON_BYTES: [&str; 4] = ["memcpy", "memmove", "memcmp", "memset"];

/// What an expression is to the argument's data.
#[derive(Clone, Copy)]
enum Handle<'u> {
    /// An address in it, of values of this type.
    Pointer(Type<'u>),
    /// A part of it.
    Place(Type<'u>),
}

/// Where an expression is.
#[derive(Clone, Copy)]
struct Site<'b> {
    body: &'b Body,
    /// The function that it is in.
    function: usize,
    on_device: bool,
    returns_reference: bool,
}

struct Follower<'a, 'u> {
    globals: &'a Globals<'u>,
    is_const: bool,
    /// Each function, name and side that has been followed.
    seen: HashSet<(usize, String, bool)>,
    has_plain_regions: Option<bool>,
    flow: Flow,
}

/// What becomes of the parameter `name`, whose type is `ty`.
pub(super) fn of<'u>(name: &str, ty: Type<'u>, body: &Body, globals: &Globals<'u>) -> Flow {
    let mut follower = Follower {
        globals,
        is_const: ty.points_to_const(),
        seen: HashSet::new(),
        has_plain_regions: None,
        flow: Flow::default(),
    };
    let handle = match ty.is(Kind::Reference) {
        true => Handle::Place(ty.inner()),
        false => Handle::Pointer(ty.inner()),
    };
    let site = Site {
        body,
        function: 0,
        on_device: false,
        returns_reference: false,
    };
    follower.variable(site, name, handle);
    follower.flow
}

impl<'u> Follower<'_, 'u> {
    /// Follows every variable of this name, which is the safe way to be wrong about scopes.
    fn variable(&mut self, site: Site, name: &str, handle: Handle<'u>) {
        let (body, tokens) = (site.body, &site.body.tokens);
        if !self
            .seen
            .insert((site.function, name.to_owned(), site.on_device))
        {
            return;
        }
        for &at in body
            .mentions(name)
            .iter()
            .filter(|at| !is_declaration(tokens, **at))
        {
            if let Some((_, clause)) = body.any_clause_at(at) {
                self.flow.is_said_aligned |= clause.name == "aligned";
                let items = tokens.list(clause.arguments.clone());
                if items.iter().any(|item| is_based_on(tokens, item, at)) {
                    continue;
                }
            }
            let on_device = site.on_device || body.is_in_region(at);
            if !self.is_harmless(Site { on_device, ..site }, at..at + 1, handle, site) {
                self.escape(on_device);
                self.flow.drops_const |= self.is_const;
            }
        }
    }

    fn escape(&mut self, on_device: bool) {
        self.flow.escapes = true;
        self.flow.escapes_on_host |= !on_device;
    }

    /// Widens the expression at `span` until its use is known. `whole` is its function's site.
    fn is_harmless(
        &mut self,
        site: Site,
        mut span: Range<usize>,
        mut handle: Handle<'u>,
        whole: Site,
    ) -> bool {
        use Handle::{Place, Pointer};
        let tokens = &site.body.tokens;
        // On the host, a pointer other than the argument could start a section that is not seen as its.
        let mut is_offset = false;
        loop {
            let (before, after) = (tokens.before(span.start), tokens.at(span.end));
            let is_prefix = tokens.is_attached(span.start);
            let (left, right) = (span.start - 1..span.end, span.start..tokens.skip(span.end));
            (span, handle) = match (handle, before, after) {
                (Pointer(ty), _, "[") => (right, Place(ty)),
                (Place(ty), _, "[") if ty.is(Kind::Array) || ty.is(Kind::Vector) => {
                    (right, Place(ty.inner()))
                }
                (Pointer(ty), _, "->") | (Place(ty), _, ".") => {
                    match ty.field(tokens.at(span.end + 1)) {
                        Some(field) => (span.start..span.end + 2, Place(field.ty())),
                        None => return self.has_plain_methods(ty),
                    }
                }
                (Place(ty), _, "[" | "(") => return self.has_plain_methods(ty),
                (Pointer(_), _, "++" | "--") => (right, handle),
                (_, "(", ")") if !starts_arguments(tokens, span.start - 1) => {
                    if matches!(tokens.before(span.start - 1), "if" | "while" | "sizeof") {
                        return true;
                    }
                    (span.start - 1..span.end + 1, handle)
                }
                (_, "sizeof", _) => return true,
                (Place(ty), "&", _) if is_prefix => (left, Pointer(ty)),
                (Place(ty), _, _) if ty.is(Kind::Array) => (span, Pointer(ty.inner())),
                (Pointer(ty), "*", _) if is_prefix => (left, Place(ty)),
                (_, ")", _) if is_prefix => {
                    let open = tokens.skip_back(span.start);
                    let cast = [tokens.inside(open), open..span.end];
                    return self.is_harmless_cast(site, cast, handle, whole);
                }
                (Pointer(_), "++" | "--", _) => (left, handle),
                (Pointer(_), _, "+" | "-") => {
                    let ends = |at: &usize| {
                        ENDS.contains(&tokens.at(*at))
                            || TESTS.contains(&tokens.at(*at))
                            || matches!(tokens.at(*at), "?" | ":")
                    };
                    let end = tokens.top_level(span.end..tokens.len()).find(ends);
                    (span.start..end.unwrap_or(tokens.len()), handle)
                }
                (Pointer(_), _, _)
                    if TESTS.contains(&before) || TESTS.contains(&after) || after == "?" =>
                {
                    return true;
                }
                (Pointer(_), _, _) if is_offset && !site.on_device => return false,
                (Pointer(_), ";" | "{" | "}" | ")" | ",", "=" | "+=" | "-=")
                | (Pointer(_), ";" | "{" | "}", ";" | ")") => return site.on_device,
                (Place(_), _, _) if !self.globals.has_references() => return true,
                (_, "=", ";" | ",") => return self.is_kept_locally(whole, span.start - 2, handle),
                (_, "(" | ",", ")" | ",") => {
                    return self.is_passed_on(site, span.start, handle, whole);
                }
                (Place(_), "return", ";") => return !site.returns_reference,
                (Place(_), _, _) => return true,
                (Pointer(_), _, _) => return false,
            };
            is_offset |= matches!(handle, Pointer(_)) && !(before == "(" && after == ")");
            let moves = matches!(before, "++" | "--") || matches!(after, "++" | "--" | "+" | "-");
            if moves && matches!(handle, Pointer(_)) && !site.on_device {
                return false;
            }
        }
    }

    /// Whether the methods of a struct can do no more than its fields' types allow.
    fn has_plain_methods(&self, ty: Type) -> bool {
        let class = ty.canonical().declaration();
        class.is_in_system_header() || {
            let text = class.printed();
            let mut methods = class
                .children()
                .into_iter()
                .filter(|it| it.node() == Node::Method);
            ![
                "mutable", "_cast<", "*)", "&)", "this;", "this)", "this,", "#",
            ]
            .iter()
            .any(|sign| text.contains(sign))
                && methods.all(|method| method.printed().contains('{'))
        }
    }

    /// `ty` is the text of the type that the expression is cast to, and `span` that of the result.
    fn is_harmless_cast(
        &mut self,
        site: Site,
        [ty, span]: [Range<usize>; 2],
        handle: Handle<'u>,
        whole: Site,
    ) -> bool {
        let (tokens, is_place) = (&site.body.tokens, matches!(handle, Handle::Place(_)));
        if tokens.has(ty.clone(), &[if is_place { "&" } else { "*" }]) {
            self.escape(site.on_device);
            // It can still be followed far enough to see that it stays `const`.
            return self.is_const
                && tokens.has(ty, &["const"])
                && self.is_harmless(site, span, handle, whole);
        }
        let name = tokens.before(ty.end);
        let is_number = ["char", "short", "int", "long", "bool", "_Bool"].contains(&name)
            || (self.globals.ty(name)).is_some_and(|it| matches!(it.kind(), Kind::Integer { .. }));
        is_place || name == "void" || (is_number && self.stays_a_number(site))
    }

    /// Whether nothing in a region could turn an address that has become a number back.
    fn stays_a_number(&mut self, site: Site) -> bool {
        let tokens = &site.body.tokens;
        let may_convert = |at: usize| match tokens.at(at) {
            "*" | "&" => matches!(tokens.at(at + 1), ")" | ">") || tokens.before(at) == "=",
            "(" => starts_arguments(tokens, at) && tokens.before(at) != "for",
            word => matches!(word, "." | "->"),
        };
        let is_plain = || {
            !(0..tokens.len()).any(|at| {
                site.body.is_in_region(at) && !site.body.is_in_directive(at) && may_convert(at)
            })
        };
        site.on_device && site.function == 0 && *self.has_plain_regions.get_or_insert_with(is_plain)
    }

    /// The expression is given to the variable at `at`.
    fn is_kept_locally(&mut self, site: Site, at: usize, handle: Handle<'u>) -> bool {
        let tokens = &site.body.tokens;
        let is_pointer = matches!(handle, Handle::Pointer(_));
        let is_new = is_word(tokens.at(at)) && is_declaration(tokens, at);
        let is_reference = is_new && matches!(tokens.before(at), "&" | "&&");
        if !is_pointer && !is_reference {
            return true;
        }
        let ty = statement_start(tokens, at)..at;
        if !is_new || tokens.has(ty.clone(), &["static", "thread_local", "_Thread_local"]) {
            return false;
        }
        if !tokens.has(ty.clone(), &["auto"]) && is_pointer {
            let is_plain = tokens.has(ty.clone(), &["*"]);
            if !is_plain || (self.is_const && !tokens.has(ty, &["const"])) {
                return false;
            }
        }
        self.variable(site, tokens.at(at), handle);
        true
    }

    /// The expression at `at` is an item of a list in brackets.
    fn is_passed_on(&mut self, site: Site, at: usize, handle: Handle<'u>, whole: Site) -> bool {
        let (tokens, is_place) = (&site.body.tokens, matches!(handle, Handle::Place(_)));
        let Some(open) = tokens
            .opener(at)
            .filter(|open| tokens.at(*open) == "(" && starts_arguments(tokens, *open))
        else {
            return is_place;
        };
        let callee = name_before(tokens, open);
        let name = tokens.at(callee);
        if name.ends_with("_cast") {
            let cast = [callee + 2..open - 1, callee..tokens.skip(open)];
            return self.is_harmless_cast(site, cast, handle, whole);
        }
        let position = tokens.list(open + 1..at).len();
        if ON_BYTES.contains(&name) {
            return is_place || !self.is_const || position > 0 || name == "memcmp";
        }
        if !site.body.declarations(name).is_empty() {
            return is_place;
        }
        let mut is_known = is_place;
        for function in self.globals.find(name) {
            let parameter = function.declared_parameters().get(position).copied();
            let is_copied = !parameter.is_some_and(|it| it.ty().is(Kind::Reference));
            if is_place && (is_copied || function.is_in_system_header()) {
                continue;
            }
            if !self.enter(site, function, position, handle) {
                // Copying a buffer for each function in another file would cost too much.
                if !parameter.is_some_and(|it| it.ty().points_to_const()) {
                    return false;
                }
                self.escape(site.on_device);
            }
            is_known = true;
        }
        is_known
    }

    /// Follows the parameter at `position` of a function. Returns whether its body is known.
    fn enter(
        &mut self,
        site: Site,
        function: Cursor<'u>,
        position: usize,
        handle: Handle<'u>,
    ) -> bool {
        let definition = function.definition().filter(|it| !it.is_in_system_header());
        let Some(function) = definition.filter(|it| {
            matches!(
                it.node(),
                Node::Function | Node::FunctionTemplate | Node::Method
            )
        }) else {
            return false;
        };
        let Some(parameter) = function.declared_parameters().get(position).copied() else {
            return false;
        };
        let (name, ty, identity) = (parameter.name(), parameter.ty(), function.identity());
        if self.is_const
            && ty.is(Kind::Pointer)
            && !self.globals.has_references()
            && !ty.points_to_const()
        {
            return false;
        }
        if self
            .seen
            .contains(&(identity, name.clone(), site.on_device))
        {
            return true;
        }
        let text = function.printed();
        // The device may run another function in its place, or a vector form of it.
        if ["declare variant", "declare simd", "align_value"]
            .iter()
            .any(|sign| text.contains(sign))
        {
            return false;
        }
        let returns_reference = function.ty().result().is(Kind::Reference);
        let site = Site {
            body: &Body::new(&text),
            function: identity,
            returns_reference,
            ..site
        };
        self.variable(site, &name, handle);
        true
    }
}
