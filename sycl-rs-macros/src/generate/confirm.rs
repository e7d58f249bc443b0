//! Dead code that compiles only if a name means what the parser took it to mean.

use super::body::Generator;
use super::{at, candidates, twin_name, variant_name};
use crate::parse::tree::{Variant, VariantKind};
use crate::parse::{Author, is_capitalised, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::HashSet;
use syn::spanned::Spanned;
use syn::{Path, PathArguments};

/// The statements of one block. Its items have one meaning all through it, so each name is confirmed once.
#[derive(Default)]
pub struct Confirmations {
    statements: TokenStream,
    names: HashSet<String>,
}

impl Confirmations {
    pub fn push(&mut self, statement: TokenStream) {
        self.statements.extend(statement);
    }

    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }
}

impl ToTokens for Confirmations {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.statements.to_tokens(tokens);
    }
}

pub fn without_arguments(path: &Path) -> Path {
    let mut path = path.clone();
    for segment in &mut path.segments {
        segment.arguments = PathArguments::None;
    }
    path
}

/// The path of a variant of std's `Option` or `Result`.
fn standard_variant(kind: VariantKind, span: Span) -> TokenStream {
    let name = variant_name(kind);
    match kind {
        VariantKind::Some | VariantKind::None => quote_spanned!(at(span)=> ::core::option::Option::#name),
        VariantKind::Ok | VariantKind::Err => quote_spanned!(at(span)=> ::core::result::Result::#name),
    }
}

impl Generator<'_> {
    fn confirm_once(&mut self, name: String, statement: TokenStream) {
        if self.author == Author::User && self.confirmations.names.insert(name) {
            self.confirmations.push(statement);
        }
    }

    /// rustc calls an import ambiguous if a glob and an outer scope give it two different macros.
    pub fn confirm_standard_macro(&mut self, path: &Path) {
        let Some(name) = path.segments.last().map(|last| &last.ident) else { return };
        let support = &self.support;
        let outer = (path.get_ident().is_none()).then(|| quote!(use #path;));
        let statement = if name == "panic" {
            // core's is another macro than std's. Any that never returns ends the item with a fault.
            quote_spanned!(at(path.span())=> let _ = || -> ::core::convert::Infallible { #path!("") };)
        } else {
            quote_spanned!(at(path.span())=>
                #[allow(unused_imports)]
                { #outer { use #support::macros_that_kernels_have::*; use #name as _; } };
            )
        };
        self.confirm_once(format!("{}!", path.to_token_stream()), statement);
    }

    /// The path of a variant in native code. Another function or variant may have the name `Some`.
    pub fn variant_path(&mut self, variant: &Variant, span: Span) -> TokenStream {
        let standard = standard_variant(variant.kind, span);
        let written = &variant.written;
        let plain = without_arguments(written);
        let ty = match variant.kind {
            VariantKind::Some | VariantKind::None => quote!(::core::option::Option<()>),
            VariantKind::Ok | VariantKind::Err => quote!(::core::result::Result<(), ()>),
        };
        let payload = (variant.kind != VariantKind::None).then(|| quote!((())));
        let statement = quote_spanned!(at(span)=> const _: () = {
            let __written: #ty = #plain #payload;
            ::core::assert!(::core::matches!(__written, #standard #payload), "in a kernel, this name must mean std's variant");
        };);
        // `Option::Some` and `Alias::Ok` may fix the payload's type. A variant of that name can be no other, if it fits.
        if plain.segments.iter().rev().nth(1).is_none_or(|parent| !is_capitalised(&parent.ident)) {
            self.confirm_once(plain.to_token_stream().to_string(), statement);
        }
        let arguments =
            written.segments.iter().rev().map(|segment| &segment.arguments).find(|arguments| !arguments.is_none());
        quote!(#standard #arguments)
    }

    /// Only a constructor can be a pattern.
    pub fn confirm_constructor(&mut self, path: &Path, slot: &TokenStream) {
        self.confirmations.push(quote_spanned!(at(path.span())=> match #slot.value() { #path(..) => {} #[allow(unreachable_patterns)] _ => {} }));
    }

    /// One trait for each method that the body calls, with a method of that name for every type. See `lang::resolution`.
    pub fn probes(&self) -> TokenStream {
        let support = &self.support;
        let mut modules = TokenStream::new();
        for method in self.methods.values() {
            let module = probe_module(method);
            let twin = twin_name(method);
            let mut method = method.clone();
            method.set_span(at(method.span()));
            let is_inferred = self.inferred_functions.contains(&spelling(&method));
            let import = (!is_inferred).then(|| quote!(#[allow(unused_imports)] use #module::InKernels as _;));
            modules.extend(quote_spanned!(method.span()=>
                #[allow(dead_code)]
                mod #module {
                    pub trait RustWouldCallAMethodThatIsNotMarkedDevice: ::core::marker::Sized {
                        fn #method(self) -> #support::NoUnmarkedMethod { #support::NoUnmarkedMethod }
                    }
                    impl<T> RustWouldCallAMethodThatIsNotMarkedDevice for T {}

                    // An inherent method, since some traits are for every type.
                    pub struct NoCandidate;
                    impl NoCandidate {
                        pub fn #method(self) -> #support::NoUnmarkedMethod { #support::NoUnmarkedMethod }
                    }

                    // No type has it. Where there is no twin, rustc reports this bound, with its message. It does so only
                    // if the bound is on the receiver's very type, and `&mut` keeps that from being generalised.
                    pub trait InKernels { fn #twin(&mut self) {} }
                    impl<T: ?::core::marker::Sized + #support::MarkedDevice> InKernels for T {}
                }
                #import
            ));
        }
        modules
    }

    pub fn add_method(&mut self, method: &Ident) {
        self.methods.entry(spelling(method)).or_insert_with(|| method.clone());
    }

    /// Confirms that Rust finds no method of this name before it gets to the one whose twin `call` describes.
    pub fn confirm_method(&mut self, method: &Ident, call: &TokenStream, receiver: &Ident) -> TokenStream {
        self.add_method(method);
        let support = &self.support;
        let module = probe_module(method);
        let positions = (0..candidates::TESTED as u32).map(|index| syn::Index { index, span: at(method.span()) });
        quote_spanned!(at(method.span())=>
            use #module::RustWouldCallAMethodThatIsNotMarkedDevice as _;
            let __own = (&#call.self_type()).if_sized(#module::NoCandidate);
            let __earlier = #call.earlier_candidates(#receiver, #module::NoCandidate, __own);
            let _: [#support::NoUnmarkedMethod; _] = [#(__earlier.#positions.#method()),*];
        )
    }
}

fn probe_module(method: &Ident) -> Ident {
    format_ident!("__sycl_rs_{}", spelling(method), span = at(method.span()))
}
