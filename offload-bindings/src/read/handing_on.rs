//! Follows a pointer into the functions that it is handed to.
//!
//! A call is known by its name alone, so each function that the name may mean is followed. If the
//! name may mean something that cannot be seen, the host is taken to need the data.

use super::body::Body;
use super::calls::{name_before, starts_arguments};
use super::flow::{Follower, Handle, Site};
use super::lexer::{Tokens, is_word};
use super::libclang::{Cursor, Kind, Node};
use super::view::target;

/// They read or write bytes, and assume nothing of them.
const ON_BYTES: [&str; 4] = ["memcpy", "memmove", "memcmp", "memset"];

/// The place of the argument at `at` in the list that starts at `open`.
fn position(tokens: &Tokens, open: usize, at: usize) -> usize {
    let (mut depth, mut commas) = (0_usize, 0);
    for at in tokens.top_level(open + 1..at) {
        match tokens.at(at) {
            "<" if tokens.is_attached(at) => depth += 1,
            close @ (">" | ">>") if tokens.is_attached(at) => {
                depth = depth.saturating_sub(close.len())
            }
            "," if depth == 0 => commas += 1,
            _ => {}
        }
    }
    commas
}

/// The position of `name` among the function's own parameters.
fn parameter(body: &Body, name: &str) -> Option<usize> {
    (0..body.start).find(|at| body.tokens.at(*at) == name && body.tokens.opener(*at).is_some())
}

impl<'u> Follower<'_, 'u> {
    /// Whether the object whose method is called at `callee` is of one of the user's classes.
    fn is_of_own_class(&self, body: &Body, callee: usize) -> bool {
        let tokens = &body.tokens;
        let object = tokens.before(callee - 1);
        let is_own = |declaration: &usize| {
            let mut before = (0..*declaration).rev();
            let end =
                before.find(|at| !matches!(tokens.at(*at), "*" | "&" | "const" | "__restrict"));
            let class = tokens.at(name_before(tokens, end.unwrap_or(0) + 1));
            let is_own = |it: Cursor| match it.node() {
                Node::Typedef => !target(it.ty())
                    .canonical()
                    .declaration()
                    .is_in_system_header(),
                _ => !it.is_in_system_header(),
            };
            self.globals.find(class).next().is_some() && self.globals.find(class).all(is_own)
        };
        let declarations = Vec::from_iter(
            body.declarations(object)
                .iter()
                .copied()
                .chain(parameter(body, object)),
        );
        let is_named = is_word(object) && !matches!(tokens.before(callee - 2), "." | "->" | "::");
        object == "this"
            || (is_named && !declarations.is_empty() && declarations.iter().all(is_own))
    }

    /// The expression at `at` is an item of a list in brackets.
    pub(super) fn is_passed_on(
        &mut self,
        site: Site,
        at: usize,
        handle: Handle<'u>,
        whole: Site,
    ) -> bool {
        let (tokens, is_place) = (&site.body.tokens, matches!(handle, Handle::Place(_)));
        let Some(open) = tokens
            .opener(at)
            .filter(|open| tokens.at(*open) == "(" && starts_arguments(tokens, *open))
        else {
            return is_place;
        };
        let callee = name_before(tokens, open);
        let name = tokens.at(callee);
        if handle.depth().is_some() && (name.ends_with("_cast") || ON_BYTES.contains(&name)) {
            return tokens.text(callee..open) == "static_cast<bool>";
        }
        if name.ends_with("_cast") {
            let cast = [callee + 2..open - 1, callee..tokens.skip(open)];
            return self.is_harmless_cast(site, cast, handle, whole);
        }
        let position = position(tokens, open, at);
        if ON_BYTES.contains(&name) {
            if !site.on_device {
                self.need_host(site.body, at);
            }
            return is_place || !self.is_const || position > 0 || name == "memcmp";
        }
        let is_member = matches!(tokens.before(callee), "." | "->");
        if !site.body.declarations(name).is_empty()
            || (!is_member && parameter(site.body, name).is_some())
        {
            return is_place;
        }
        if is_member && !site.on_device && !self.is_of_own_class(site.body, callee) {
            self.need_host(site.body, at);
        }
        let may_be_meant = |it: &Cursor| match it.node() {
            Node::Field => is_member,
            Node::Function | Node::Variable => !is_member,
            _ => true,
        };
        let mut is_known = is_place;
        for function in self.globals.find(name).filter(may_be_meant) {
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
        // Another file may override the method, and a constructor may take the argument.
        let is_converted = match handle {
            Handle::Pointer(_) => {
                let own = if ty.is(Kind::Reference) {
                    ty.inner()
                } else {
                    ty
                }
                .canonical();
                own.is(Kind::Record) || (!own.is(Kind::Pointer) && own.spelling().contains('<'))
            }
            Handle::Holder(holder) => {
                !ty.is_dependent() && !self.names_holder(&target(ty).canonical().spelling(), holder)
            }
            Handle::Place(_) => false,
        };
        if is_converted || function.is_virtual() {
            if handle.depth().is_some() {
                return false;
            } else if !site.on_device {
                (self.flow.host_use).get_or_insert_with(|| format!("{}(..)", function.name()));
            }
        }
        if self.is_const
            && handle.depth().is_none()
            && ty.is(Kind::Pointer)
            && !self.globals.has_references()
            && !ty.points_to_const()
        {
            return false;
        }
        if self
            .seen
            .contains(&(identity, name.clone(), site.on_device, handle.depth()))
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
