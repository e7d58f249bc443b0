//! Calls, which go to twins, and closures.

use super::body::{Both, Generator, List};
use super::coercion::Position;
use super::place::Receiver;
use super::{at, dead_code, twin_name, with_dead_code};
use crate::parse::tree::{Closure, Expr, ExprKind, MethodCall, Mutability, Pattern, PatternKind};
use crate::parse::{Author, hidden, hints, is_capitalised, is_primitive, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{ExprPath, QSelf};

/// The free functions of std that kernels have. `lang::functions` has a stand-in of each name.
const STANDARD_FUNCTIONS: [&str; 12] = [
    "swap",
    "replace",
    "take",
    "min",
    "max",
    "from_fn",
    "once",
    "repeat",
    "repeat_n",
    "repeat_with",
    "successors",
    "zip",
];
/// The traits of std whose functions may be called by the trait's path. Their twins are in traits of ours.
const STANDARD_TRAITS: [&str; 8] = ["Clone", "Default", "From", "Into", "Ord", "PartialOrd", "TryFrom", "Iterator"];
/// As many as `lang::twin::Arguments` has.
const PASSED_ARGUMENTS: usize = 32;
/// The built-in methods that can fault with the name of their receiver.
const INDEXING_METHODS: [&str; 4] = ["atomic", "atomic_part", "swap", "combine_at"];

/// A call whose callee and arguments are translated.
struct Call {
    name: String,
    span: Span,
    /// The slot for what the twin returns.
    slot: TokenStream,
    /// The native call of the twin.
    twin: TokenStream,
    /// Dead code that may use the slot.
    confirmation: TokenStream,
    arguments: Vec<TokenStream>,
    /// The tree's `CallForm`.
    form: TokenStream,
    lends: bool,
}

fn is_associated(path: &ExprPath) -> bool {
    let parent = path.path.segments.iter().rev().nth(1);
    path.qself.is_some() || parent.is_some_and(|parent| is_capitalised(&parent.ident) || is_primitive(&parent.ident))
}

/// A statement of its own ends the loans of a call's arguments as soon as it returns. In the tuple, the result is not coerced.
fn ending_loans(call: TokenStream, lends: bool, span: Span) -> TokenStream {
    if lends { quote_spanned!(at(span)=> { let __returned = #call; (__returned,) }.0) } else { call }
}

impl Generator<'_> {
    fn arguments(&mut self, arguments: &[Expr]) -> List {
        let argument = |argument: &Expr| match &argument.kind {
            ExprKind::Borrow(mutability, place) => self.borrow_as_argument(*mutability, place, argument.span),
            ExprKind::Closure(closure) => self.closure(closure, argument.span),
            _ => self.expression(argument),
        };
        arguments.iter().map(argument).collect()
    }

    fn finish_call(&mut self, call: Call) -> Both {
        let Call { name, span, slot, twin, confirmation, arguments, form, .. } = call;
        let fact = self.fact(span, "callee", &slot);
        if name.ends_with("default") {
            self.note(
                span,
                "teach",
                quote_spanned!(at(span)=> #slot.of_result(), (&#slot.of_result()).type_if_known()),
            );
        }
        let support = &self.support;
        // The first `break` gives the slot its type, which the confirmation needs.
        let slot = with_dead_code(
            quote!(#support::Slot::NEW),
            quote_spanned!(Span::mixed_site()=> if true { break 'dead #slot } #confirmation #slot),
        );
        let native = quote_spanned!(at(span)=> #twin.result(#slot));
        let tree = quote!(Node::Call { name: #name, callee: #fact, arguments: &[#(#arguments),*], form: #form });
        Both::new(span, ending_loans(native, call.lends, span), tree).on_line(span)
    }

    /// A call in a built-in's body. That is dead code with nothing to confirm, and is kept short for the library's build.
    fn library_method_call(&mut self, call: &MethodCall, span: Span) -> Both {
        let name = spelling(&call.method);
        let Both { native: receiver, tree: receiver_tree } = self.expression(&call.receiver);
        let List { natives, trees } = self.arguments(&call.arguments);
        let (receiver_slot, ty) = self.type_slot(span);
        let slot = self.slot(span);
        let method = self.fact(span, "method", quote!(#slot, false));
        let callee = self.fact(span, "callee", &slot);
        let twin = twin_name(&call.method);
        let turbofish = &call.turbofish;
        Both {
            native: quote_spanned!(at(span)=> #receiver_slot.tie(#receiver).#twin #turbofish(#(#natives),*).result(#slot)),
            tree: quote!(Node::Call {
                name: #name,
                callee: #callee,
                arguments: &[#receiver_tree, #(#trees),*],
                form: CallForm::Method { receiver: #ty, method: #method, is_kept: false },
            }),
        }
    }

    pub fn method_call(&mut self, call: &MethodCall, span: Span) -> Both {
        if self.author == Author::Library {
            return self.library_method_call(call, span);
        }
        let name = spelling(&call.method);
        let Receiver { both: Both { native: receiver, tree }, stand_in, ty, lends } = self.receiver(&call.receiver);
        let List { natives, mut trees } = self.arguments(&call.arguments);
        trees.insert(0, tree);
        let twin = twin_name(&call.method);
        let turbofish = &call.turbofish;
        let mut twin = quote_spanned!(span=> #receiver.#twin #turbofish(#(#natives),*));
        if let ExprKind::Variable(variable) = call.receiver.kind
            && INDEXING_METHODS.contains(&name.as_str())
        {
            let support = &self.support;
            let receiver = &self.body.variables[variable].name;
            twin = quote_spanned!(at(span)=> #support::Named(#receiver).pass(#twin));
        }

        let slot = self.slot(span);
        let receiver = hidden("__receiver");
        let probes = self.confirm_method(&call.method, &slot, &receiver);
        let confirmation = quote_spanned!(at(span)=> let #receiver = #stand_in; #probes);
        let method = self.fact(span, "method", quote_spanned!(at(span)=> #slot, (&#slot.self_type()).is_concrete()));
        let is_kept = hints::keeps_receiver(&name);
        self.finish_call(Call {
            span,
            slot,
            twin,
            confirmation,
            arguments: trees,
            form: quote!(CallForm::Method { receiver: #ty, method: #method, is_kept: #is_kept }),
            lends: lends && !is_kept || call.arguments.iter().any(Self::lends),
            name,
        })
    }

    /// Dead code calls the function that the path names in Rust, with the twin's types. Lowering compares the two.
    pub fn path_call(&mut self, path: &ExprPath, arguments: &[Expr], span: Span) -> Both {
        let List { mut natives, trees } = self.arguments(arguments);
        let twin = self.twin_path(path, arguments.len(), span);
        for (position, (argument, native)) in arguments.iter().zip(&mut natives).enumerate().take(PASSED_ARGUMENTS) {
            let passed = if let ExprKind::Borrow(_, place) = &argument.kind { place } else { argument };
            if self.is_capture(passed) && !is_associated(path) {
                let pass = format_ident!("pass{position}", span = at(argument.span));
                let pass = self.beside_twin(path, arguments.len(), quote!(#pass), span);
                *native = quote_spanned!(at(argument.span)=> (#pass)(#native));
            }
        }
        let twin_slot = self.slot(span);
        let live_slot = self.live(&twin_slot);
        let twin = quote_spanned!(span=> #live_slot.tie(#twin)(#(#natives),*));

        let slot = self.slot(span);
        let (written_slot, written) = self.type_slot(span);
        let stand_ins: Vec<_> = (0..arguments.len()).map(|number| hidden(&format!("__argument{number}"))).collect();
        let support = &self.support;
        // A module may have the name of a primitive type, whose twins are found all the same.
        let of_primitive = match &Vec::from_iter(&path.path.segments)[..] {
            [parent, name] if is_primitive(&parent.ident) => {
                quote_spanned!(at(span)=> #written_slot.tie(<#parent>::#name);)
            }
            _ => quote!(),
        };
        let confirmation = quote_spanned!(at(span)=>
            #of_primitive
            #(let #stand_ins = #support::Slot::NEW.value();)*
            // SAFETY: it never runs. If the function is unsafe, the call that does run says so.
            unsafe {
                let _ = #twin_slot.value()(#(#stand_ins),*);
                (&#slot.beside_result(#written_slot.tie(#path)(#(#stand_ins),*))).settle();
            }
        );
        self.finish_call(Call {
            name: path.path.segments.last().map(|last| spelling(&last.ident)).unwrap_or_default(),
            span,
            slot,
            twin,
            confirmation,
            arguments: trees,
            form: quote!(CallForm::Path { written: #written }),
            lends: arguments.iter().any(Self::lends),
        })
    }

    fn twin_path(&mut self, path: &ExprPath, argument_count: usize, span: Span) -> TokenStream {
        let parent = path.path.segments.iter().rev().nth(1);
        let is_of_standard_trait = parent.is_some_and(|parent| STANDARD_TRAITS.iter().any(|name| parent.ident == name));
        let mut renamed = path.clone();
        let Some(last) = renamed.path.segments.last_mut() else { return TokenStream::new() };
        if !is_associated(path) {
            let generics = &last.arguments;
            return self.beside_twin(path, argument_count, quote!(twin #generics), span);
        }
        if is_of_standard_trait {
            self.inferred_functions.insert(spelling(&last.ident));
        } else if self.author == Author::User {
            self.add_method(&last.ident);
        }
        last.ident = twin_name(&last.ident);
        match &path.qself {
            Some(QSelf { ty, .. }) if is_of_standard_trait => quote_spanned!(span=> <#ty>::#last),
            None if is_of_standard_trait => quote_spanned!(span=> <_>::#last),
            _ => renamed.into_token_stream(),
        }
    }

    /// An item of the type that holds a free function's twin.
    fn beside_twin(&self, path: &ExprPath, argument_count: usize, item: TokenStream, span: Span) -> TokenStream {
        let support = &self.support;
        let path = super::confirm::without_arguments(&path.path);
        let name = super::last_name(&path);
        let stand_in = match STANDARD_FUNCTIONS.contains(&name.as_str()) {
            true => {
                // `array` has one of that name too.
                let is_iterator = name == "from_fn" && path.segments.iter().any(|segment| segment.ident == "iter");
                let name = Ident::new(if is_iterator { "iter_from_fn" } else { &name }, span);
                quote!(#support::stand_ins::#name)
            }
            false => quote!(#support::Unmarked<#argument_count>),
        };
        // A marked function has a type of the same name, and importing that hides the stand-in.
        quote_spanned!(at(span)=> {
            #[allow(dead_code, non_camel_case_types)]
            type __callee = #stand_in;
            {
                #[allow(unused_imports)]
                use #path as __callee;
                __callee::#item
            }
        })
    }

    pub fn closure_call(&mut self, closure: &Expr, arguments: &[Expr], span: Span) -> Both {
        let Both { native, tree } = self.expression(closure);
        let List { natives, trees } = self.arguments(arguments);
        let call = quote_spanned!(at(span)=> (#native)(#(#natives),*));
        let native = ending_loans(call, arguments.iter().any(Self::lends), span);
        Both::new(span, native, quote!(Node::CallClosure(&#tree, &[#(#trees),*]))).on_line(span)
    }

    /// It is inlined, so that on the host it gets the launch loop's wide instructions.
    pub fn closure(&mut self, closure: &Closure, span: Span) -> Both {
        let mut parameters = List::default();
        let mut bindings = TokenStream::new();
        for (position, parameter) in closure.parameters.iter().enumerate() {
            let given = format_ident!("__given{position}", span = at(parameter.span));
            let (pattern, annotation) = match &parameter.kind {
                PatternKind::Typed(pattern, ty) => (&**pattern, quote!(: #ty)),
                _ => (parameter, quote!()),
            };
            let Both { native, tree } = self.parameter(pattern, &given);
            parameters.natives.push(quote!(#given #annotation));
            parameters.trees.push(tree);
            bindings.extend(native);
        }
        let Both { native: body, tree } = if closure.body.may_be_reference() || closure.returns_reference {
            let (slot, fact) = self.coercion_slot(span);
            self.label_types.insert(closure.label, fact);
            let Both { native, tree } = self.translate(&closure.body, Position::Operand, Some(fact));
            Both { native: self.tied(&slot, native, Position::Extending, span), tree }
        } else {
            self.expression(&closure.body)
        };

        let Closure { label, is_move, output, .. } = closure;
        let List { natives, trees } = parameters;
        let captured = closure.captured.iter().map(|&variable| variable as u32);
        let keyword = is_move.then(|| quote_spanned!(span=> move));
        Both {
            native: quote_spanned!(at(span)=>
                #[cfg_attr(not(debug_assertions), inline(always))] #keyword |#(#natives),*| #output { #bindings #body }
            ),
            tree: quote!(Node::Closure {
                label: #label, parameters: &[#(#trees),*], captured: &[#(#captured),*], is_move: #is_move, body: &#tree
            }),
        }
    }

    /// The statements that bind a parameter's pattern to the variable `given`, and the tree of the pattern.
    pub fn parameter(&mut self, pattern: &Pattern, given: &Ident) -> Both {
        let span = pattern.span;
        let Both { native, tree } = self.pattern(pattern);
        let (slot, fact) = self.coercion_slot(span);
        let tie = dead_code(quote_spanned!(at(span)=> #slot.tie_target(&#given);));
        let rebinding = (pattern.borrows() == Some(Mutability::Mutable))
            .then(|| quote_spanned!(at(span)=> let mut #given = #given;));
        Both {
            native: quote_spanned!(at(span)=> #rebinding let #native = #given; #tie),
            tree: quote!(Pattern::Coerced(#fact, &#tree)),
        }
    }
}
