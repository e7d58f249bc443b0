//! Calls, which go to twins, and closures.

use super::body::{Body, Both, Function, unzip};
use super::{at, twin_name};
use crate::parse::{bare, desugar, is_capitalised, lone_ident, refuse, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprLit, ExprMethodCall, ExprPath, Lit, Member, PathArguments, Result};

const PRIMITIVES: [&str; 15] =
    ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f16", "f32", "f64", "bool", "char"];
const ALLOCATING: [&str; 8] = ["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "BTreeMap"];
/// The functions of std that kernels have, by their modules and names, with the names of their twins.
const STANDARD: [(&str, &str, &str); 5] = [
    ("mem", "swap", "mem_swap"),
    ("mem", "replace", "mem_replace"),
    ("cmp", "min", "min"),
    ("cmp", "max", "max"),
    ("array", "from_fn", "array_from_fn"),
];

/// A call whose callee and arguments are translated.
struct Call {
    name: String,
    span: Span,
    /// The native call of the twin.
    twin: TokenStream,
    trees: Vec<TokenStream>,
    is_method: bool,
    waits: bool,
    lends: bool,
}

impl Body {
    /// Whether an expression is an item, a group or a sub-group. Only a call that is given one can reach a barrier.
    pub fn is_team(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::MethodCall(call) => {
                (call.method == "group" || call.method == "sub_group") && self.is_team(&call.receiver)
            }
            Expr::Reference(reference) => self.is_team(&reference.expr),
            Expr::Unary(unary) => self.is_team(&unary.expr),
            other => lone_ident(other)
                .and_then(|name| self.scope.find(name))
                .is_some_and(|local| self.scope.variables[local].is_team),
        }
    }

    fn arguments<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let argument = |argument| match bare(argument) {
            Expr::Reference(reference) => self.borrow(reference, true),
            Expr::Closure(closure) => self.bare_closure(closure),
            other => self.expression(other),
        };
        arguments.into_iter().map(argument).collect::<Result<_>>().map(unzip)
    }

    /// A statement of its own ends the loans of a call's arguments as soon as it returns.
    fn ending_loans(lends: bool, span: Span, call: TokenStream) -> TokenStream {
        if lends { quote_spanned!(at(span)=> { let __returned = #call; __returned }) } else { call }
    }

    fn finish(&mut self, call: Call) -> Both {
        let Call { name, span, twin, trees, is_method, lends, .. } = call;
        let waits = call.waits && self.function.can_await;
        let (slot, fact) = self.slot_fact(span, "callee");
        let support = &self.support;
        let slot = Self::unreached(quote!(#support::Slot::NEW), self.uncaptured(&slot));
        let native = if waits {
            quote_spanned!(at(span)=> #twin.wait(#slot).await)
        } else {
            quote_spanned!(at(span)=> #twin.now(#slot))
        };
        let tree = quote!(Node::Call { name: #name, callee: #fact, arguments: &[#(#trees),*], is_method: #is_method, waits: #waits });
        Both::new(span, Self::ending_loans(lends, span, native), tree).on_line(span)
    }

    fn refuse_recursion(&self, callee: &Ident, is_method: bool) -> Result<()> {
        match &self.own_name {
            Some((own, own_is_method)) if own == callee && *own_is_method == is_method => {
                refuse(callee.span(), format!("`{own}` calls itself, which a device cannot run; use a loop"))
            }
            _ => Ok(()),
        }
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> Result<Both> {
        let (name, span) = (spelling(&call.method), call.method.span());
        let mut arguments: Vec<_> = call.args.iter().cloned().collect();
        match (name.as_str(), arguments.last().map(bare)) {
            ("expect", Some(Expr::Lit(ExprLit { lit: Lit::Str(message), .. }))) => {
                return self.expression(&desugar::expect(&call.receiver, message, span));
            }
            ("collect" | "to_vec" | "to_string", _) => {
                return refuse(span, format!("`{name}` allocates, which a device cannot; use an array or a buffer"));
            }
            // A path here that is no variable of the body's names a function.
            ("map" | "and_then" | "filter" | "fold", Some(function @ Expr::Path(path)))
                if lone_ident(function).is_none_or(|name| {
                    self.scope.find(name).is_none() && (!is_capitalised(name) || path.path.is_ident("Some"))
                }) && path
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| !is_capitalised(&last.ident) || last.ident == "Some") =>
            {
                let closure = desugar::closure_of(function, if name == "fold" { 2 } else { 1 });
                arguments.pop();
                arguments.push(closure);
            }
            _ => {}
        }
        if lone_ident(&call.receiver).is_some_and(|receiver| receiver == "self") {
            self.refuse_recursion(&call.method, true)?;
        }
        let is_query = name.ends_with("_id")
            || name.ends_with("_range")
            || ["group", "sub_group", "leader"].contains(&name.as_str());
        let waits =
            !is_query && self.is_team(&call.receiver) || arguments.iter().any(|argument| self.is_team(argument));
        let (Both { native: receiver, tree }, lends_receiver) = self.receiver(&call.receiver)?;
        let (natives, trees) = self.arguments(&arguments)?;
        let (twin, turbofish) = (twin_name(&call.method), &call.turbofish);
        let mut twin = quote_spanned!(span=> #receiver.#twin #turbofish(#(#natives),*));
        if let Some(variable) =
            self.resolve(&call.receiver).filter(|_| ["atomic", "swap", "combine_at"].contains(&name.as_str()))
        {
            let (support, receiver) = (&self.support, &self.scope.variables[variable].name);
            twin = quote_spanned!(at(span)=> #support::Named(#receiver).pass(#twin));
        }
        // What `iter` returns borrows its receiver, which it does not change.
        let lends = lends_receiver && name != "iter" || arguments.iter().any(Self::lends);
        Ok(self.finish(Call { name, span, twin, trees: [vec![tree], trees].concat(), is_method: true, waits, lends }))
    }

    pub fn call(&mut self, call: &ExprCall) -> Result<Both> {
        let lends = call.args.iter().any(Self::lends);
        let path = match bare(&call.func) {
            Expr::Path(path) if lone_ident(&call.func).is_none_or(|name| self.scope.find(name).is_none()) => path,
            closure => {
                let (Both { native, tree }, (natives, trees), span) =
                    (self.expression(closure)?, self.arguments(&call.args)?, closure.span());
                let native = Self::ending_loans(lends, span, quote_spanned!(at(span)=> #native(#(#natives),*)));
                return Ok(Both::new(span, native, quote!(Node::CallClosure(&#tree, &[#(#trees),*]))).on_line(span));
            }
        };
        let Some(last) = path.path.segments.last().map(|last| &last.ident) else {
            return refuse(path.span(), "expected a function");
        };
        if is_capitalised(last) {
            return self.constructor(path, last, call);
        }
        let (name, callee) = self.callee(path, last, call.args.len())?;
        let waits = call.args.iter().any(|argument| self.is_team(argument));
        let ((natives, trees), span) = (self.arguments(&call.args)?, last.span());
        Ok(self.finish(Call {
            name,
            span,
            twin: quote_spanned!(span=> #callee(#(#natives),*)),
            trees,
            is_method: false,
            waits,
            lends,
        }))
    }

    /// The name that lowering knows a function by, and the path of its twin.
    fn callee(&self, path: &ExprPath, last: &Ident, arguments: usize) -> Result<(String, TokenStream)> {
        let (support, span) = (&self.support, last.span());
        let parent = path.path.segments.iter().rev().nth(1).map(|parent| &parent.ident);
        let is = |names: &[&str]| parent.is_some_and(|parent| names.iter().any(|name| parent == name));
        if is(&ALLOCATING) {
            return refuse(path.span(), "this allocates, which a device cannot; use an array or a buffer");
        }
        let mut path = path.clone();
        let Some(segment) = path.path.segments.last_mut() else { return refuse(span, "expected a function") };
        if path.qself.is_some() || is(&PRIMITIVES) || parent.is_some_and(is_capitalised) {
            if is(&["Self"]) {
                self.refuse_recursion(last, true)?;
            }
            segment.ident = twin_name(last);
            return Ok((spelling(last), path.into_token_stream()));
        }
        let generics = std::mem::replace(&mut segment.arguments, PathArguments::None);
        if let Some((.., twin)) = STANDARD.iter().find(|(module, function, _)| is(&[module]) && last == function) {
            let twin = Ident::new(twin, span);
            return Ok((twin.to_string(), quote!(#support::Std::#twin #generics)));
        }
        if parent.is_none() {
            self.refuse_recursion(last, false)?;
        }
        // A marked function has a type of the same name, and importing that hides the stand-in.
        let twin = quote_spanned!(at(span)=> ({
            #[allow(dead_code, non_camel_case_types)]
            type __callee = #support::Unmarked<#arguments>;
            {
                #[allow(unused_imports)]
                use #path as __callee;
                __callee::twin #generics
            }
        }));
        Ok((spelling(last), twin))
    }

    fn constructor(&mut self, path: &ExprPath, name: &Ident, call: &ExprCall) -> Result<Both> {
        let span = name.span();
        if call.args.len() != 1 || !["Some", "Ok", "Err"].iter().any(|known| name == known) {
            // Braces work only for a struct, so a function with such a name is refused by rustc.
            let member = |index: usize| Member::Unnamed(syn::Index { index: index as u32, span: at(span) });
            return self.construct(
                &path.path,
                call.args.iter().enumerate().map(|(at, value)| (member(at), value)).collect(),
                None,
            );
        }
        let Both { native, tree } = self.expression(&call.args[0])?;
        let generics = path.path.segments.last().map(|last| &last.arguments);
        if name == "Some" {
            return Ok(Both::new(
                span,
                quote_spanned!(at(span)=> ::core::option::Option::#name #generics(#native)),
                quote!(Node::Some(&#tree)),
            ));
        }
        let ((slot, fact), is_ok) = (self.slot_fact(span, "type_of"), name == "Ok");
        let native = quote_spanned!(at(span)=> #slot.tie(::core::result::Result::#name #generics(#native)));
        Ok(Both::new(span, native, quote!(Node::Result { ty: #fact, is_ok: #is_ok, payload: &#tree })))
    }

    /// An expression can have an attribute only as an argument or at the end of a block.
    pub fn closure(&mut self, closure: &ExprClosure) -> Result<Both> {
        let (Both { native, tree }, span) = (self.bare_closure(closure)?, closure.inputs_begin.span);
        Ok(Both::new(span, quote_spanned!(at(span)=> { #native }), tree))
    }

    /// It is inlined, so that on the host it gets the launch loop's wide instructions and loses its checks.
    fn bare_closure(&mut self, closure: &ExprClosure) -> Result<Both> {
        let span = closure.inputs_begin.span;
        if let Some(asyncness) = closure.asyncness {
            return refuse(asyncness.span, "`async` code is not available in a kernel");
        }
        let (mark, outer_variables, earlier_uses, label) =
            (self.scope.mark(), self.scope.variables.len(), self.scope.uses.len(), self.new_label());
        let outer = std::mem::replace(&mut self.function, Function { label, wraps_result: false, can_await: false });
        let (parameters, patterns) =
            closure.inputs.iter().map(|input| self.bind(input, None)).collect::<Result<_>>().map(unzip)?;
        let Both { native, tree } = self.expression(&closure.body)?;
        self.function = outer;
        self.scope.restore(mark);
        let captured = self.scope.uses[earlier_uses..].iter().filter(|&&used| used < outer_variables);
        let captured: std::collections::BTreeSet<_> = captured.map(|&used| used as u32).collect();
        let (captured, capture, output) = (captured.iter(), closure.capture, &closure.output);
        let is_move = capture.is_some();
        let tree = quote!(Node::Closure { label: #label, parameters: &[#(#patterns),*], captured: &[#(#captured),*], is_move: #is_move, body: &#tree });
        let inline = quote_spanned!(at(span)=> #[cfg_attr(not(debug_assertions), inline(always))]);
        Ok(Both { native: quote_spanned!(at(span)=> #inline #capture |#(#parameters),*| #output { #native }), tree })
    }
}
