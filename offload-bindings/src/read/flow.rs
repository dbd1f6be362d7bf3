//! Follows a pointer through a function, its local copies and the functions that it is handed to.
//!
//! Only a short list of uses is harmless: indexing, comparing, and offsets on the device. Any other
//! makes the pointer escape, and the wrapper then assumes the worst. On the way it notes whether the
//! host needs the data, and what the clauses of other functions do with it.

use super::body::Body;
use super::calls::starts_arguments;
use super::declarations::{is_declaration, statement_start};
use super::directive::{Clause, Directive};
use super::globals::Globals;
use super::holder::{Holder, Selection};
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Kind, Node, Type};
use super::usage::{copies_back, is_based_on};
use crate::model::Flow;
use std::collections::HashSet;
use std::ops::Range;

const TESTS: [&str; 9] = ["==", "!=", "<", ">", "<=", ">=", "&&", "||", "!"];
const ENDS: [&str; 5] = [",", ";", ")", "]", "}"];

/// What an expression is to the argument's data.
#[derive(Clone, Copy)]
pub(super) enum Handle<'u> {
    /// An address in it, of values of this type.
    Pointer(Type<'u>),
    /// A part of it.
    Place(Type<'u>),
    /// A struct through which the code can get to it.
    Holder(Holder),
}

/// Where an expression is.
#[derive(Clone, Copy)]
pub(super) struct Site<'b> {
    pub body: &'b Body,
    /// The function that it is in.
    pub function: usize,
    pub on_device: bool,
    pub returns_reference: bool,
}

pub(super) struct Follower<'a, 'u> {
    /// For a struct's pointer, the fields on the way to it.
    pub route: &'a [Cursor<'u>],
    pub globals: &'a Globals<'u>,
    pub is_const: bool,
    /// Each function, name and side that has been followed, and how far along the route.
    pub seen: HashSet<(usize, String, bool, Option<usize>)>,
    has_plain_regions: Option<bool>,
    pub flow: Flow,
}

/// What becomes of a parameter, or of the pointer that `route` leads to from it.
pub(super) fn of<'u>(
    parameter: Cursor<'u>,
    route: &[Cursor<'u>],
    body: &Body,
    globals: &Globals<'u>,
) -> Flow {
    let (name, ty) = (&parameter.name(), parameter.ty());
    let mut follower = Follower {
        route,
        globals,
        is_const: route.last().unwrap_or(&parameter).ty().points_to_const(),
        seen: HashSet::new(),
        has_plain_regions: None,
        flow: Flow::default(),
    };
    let handle = match ty.is(Kind::Reference) {
        _ if !route.is_empty() => Handle::Holder(Holder {
            depth: 0,
            is_pointer: ty.is(Kind::Pointer),
        }),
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

/// Whether a `?` is at `at`, and what comes before it is not also the result, as in `a ?: b`.
pub(super) fn is_condition(tokens: &Tokens, at: usize) -> bool {
    tokens.at(at) == "?" && tokens.at(at + 1) != ":"
}

impl Handle<'_> {
    pub(super) fn depth(self) -> Option<usize> {
        match self {
            Self::Holder(holder) => Some(holder.depth),
            _ => None,
        }
    }
}

impl<'u> Follower<'_, 'u> {
    /// Follows every variable of this name, which is the safe way to be wrong about scopes.
    pub(super) fn variable(&mut self, site: Site, name: &str, handle: Handle<'u>) {
        let (body, tokens) = (site.body, &site.body.tokens);
        let key = (
            site.function,
            name.to_owned(),
            site.on_device,
            handle.depth(),
        );
        // `usage` reads the clauses that have the parameter itself.
        let is_parameter = self.seen.is_empty() && self.route.is_empty();
        if !self.seen.insert(key) {
            return;
        }
        for &at in body
            .mentions(name)
            .iter()
            .filter(|at| !is_declaration(tokens, **at))
        {
            let on_device = site.on_device || body.is_in_region(at);
            let here = Site { on_device, ..site };
            let (span, handle) = match handle {
                Handle::Holder(holder) => match self.select(here, at..at + 1, holder) {
                    Selection::OtherField => continue,
                    Selection::Unknown => (at..at + 1, None),
                    Selection::Found(span, handle) => (span, Some(handle)),
                },
                _ => (at..at + 1, Some(handle)),
            };
            // A lambda's text does not show where it runs.
            self.flow.reaches_device |= on_device || body.jumps;
            if !site.on_device && body.may_run_on_host(at) {
                self.need_host(body, at);
            }
            if let Some((directive, clause)) = body.any_clause_at(at) {
                self.flow.is_said_aligned |= clause.name == "aligned";
                let items = tokens.list(clause.arguments.clone());
                let item = items.iter().find(|item| is_based_on(tokens, item, at));
                if let Some(item) = item.filter(|_| handle.is_some()) {
                    if !on_device && let Some(Handle::Pointer(_) | Handle::Place(_)) = handle {
                        let is_bare = !tokens.has(span.end..item.end, &["[", "->", "."])
                            && !tokens.has(item.start..span.start, &["*"]);
                        self.clause(body, (directive, clause), is_bare, is_parameter);
                    }
                    continue;
                }
            }
            let is_harmless = match handle {
                Some(Handle::Holder(holder)) => self.is_harmless_holder(here, span, holder, site),
                Some(handle) => self.is_harmless(here, span, handle, site),
                None => false,
            };
            if !is_harmless {
                self.escape(on_device);
                // A struct's pointer to `const` stays one, wherever the struct goes.
                self.flow.drops_const |=
                    self.is_const && handle.is_some_and(|it| it.depth().is_none());
            }
            if self.flow.escapes_on_host {
                self.need_host(body, at);
            }
        }
    }

    pub(super) fn need_host(&mut self, body: &Body, at: usize) {
        (self.flow.host_use).get_or_insert_with(|| body.excerpt(at));
    }

    /// A clause outside regions has the pointer, or with `is_bare` only its name.
    fn clause(
        &mut self,
        body: &Body,
        (directive, clause): (&Directive, &Clause),
        is_bare: bool,
        is_parameter: bool,
    ) {
        let is_plain =
            directive.is_target() && !clause.has("always") && !directive.may_run_on_host();
        match &*clause.name {
            "depend" | "shared" | "aligned" | "nontemporal" | "affinity" => return,
            "is_device_ptr" | "has_device_addr" => self.flow.is_device_address = true,
            // It maps a struct's pointer, and not what that points to.
            "map" if is_bare && !self.route.is_empty() => {}
            "map" | "reduction" if is_plain && !is_bare => {
                self.flow.is_mapped |= !is_parameter;
                self.flow.discards_writes |= !is_parameter && !copies_back(clause);
            }
            _ => self.need_host(body, clause.arguments.start),
        }
        self.flow.reaches_device = true;
    }

    pub(super) fn escape(&mut self, on_device: bool) {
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
            if let (Pointer(_), _, "[" | "->") | (Pointer(_), "*", _) | (Place(_), _, _) =
                (handle, before, after)
                && !site.on_device
                && !site.body.is_only_measured(span.start)
            {
                self.need_host(site.body, span.start);
            }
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
                    if TESTS.contains(&before)
                        || TESTS.contains(&after)
                        || is_condition(tokens, span.end) =>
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
                _ => return false,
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
    pub(super) fn is_harmless_cast(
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
        let is_number = ["char", "short", "int", "long"].contains(&name)
            || (self.globals.ty(name)).is_some_and(|it| matches!(it.kind(), Kind::Integer { .. }));
        is_place
            || ["void", "bool", "_Bool"].contains(&name)
            || (is_number && self.stays_a_number(site))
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
    pub(super) fn is_kept_locally(&mut self, site: Site, at: usize, handle: Handle<'u>) -> bool {
        let tokens = &site.body.tokens;
        let is_pointer = matches!(handle, Handle::Pointer(_));
        let is_new = is_word(tokens.at(at)) && is_declaration(tokens, at);
        let is_reference = is_new && matches!(tokens.before(at), "&" | "&&");
        if matches!(handle, Handle::Place(_)) && !is_reference {
            return true;
        }
        let ty = statement_start(tokens, at)..at;
        if !is_new || tokens.has(ty.clone(), &["static", "thread_local", "_Thread_local"]) {
            return false;
        }
        if !tokens.has(ty.clone(), &["auto"]) && is_pointer {
            let is_plain = tokens.has(ty.clone(), &["*"]);
            if !is_plain || (self.is_const && !tokens.has(ty.clone(), &["const"])) {
                return false;
            }
        }
        if let Handle::Holder(holder) = handle
            && !tokens.has(ty.clone(), &["auto"])
            && !self.names_holder(tokens.text(ty), holder)
        {
            return false;
        }
        self.variable(site, tokens.at(at), handle);
        true
    }
}
