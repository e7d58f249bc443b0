//! The twins of the language's own functions.
//!
//! Lowering knows a *primitive* one by its name. These attributes may be on a function:
//!
//! - `#[derived]`: the body is a kernel's Rust, which lowering inlines and native code runs.
//! - `#[described]`: lowering inlines the body, and native code calls the function of its name instead. In an `extension`
//!   that is std's, and in a trait each `impl` gives it.
//! - `#[typed(T)]` reports a type that the arguments do not reveal.

use super::device::with_items;
use super::function::{closure, forward, receiver_type, result_type, twin_holder, with_plain_parameters};
use super::twin_name;
use crate::environment::support;
use crate::hygiene::Hygiene;
use crate::parse::{Author, Function, Recursion, hidden, mentions, refuse};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, FnArg, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, ReceiverKind, Result, Signature, TraitItem,
    parse_quote,
};

/// Who uses a function's body.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Only native code.
    Primitive,
    Derived,
    /// Only lowering.
    Described,
}

/// What a function's attributes say.
struct Options {
    kind: Kind,
    typed: TokenStream,
}

impl Options {
    fn take_from(attributes: &mut Vec<Attribute>) -> Result<Self> {
        let mut take = |name: &str| {
            attributes.iter().position(|attribute| attribute.path().is_ident(name)).map(|at| attributes.remove(at))
        };
        let kind = if take("derived").is_some() {
            Kind::Derived
        } else if take("described").is_some() {
            Kind::Described
        } else {
            Kind::Primitive
        };
        Ok(Self { kind, typed: take("typed").map_or(Ok(quote!(())), |attribute| attribute.parse_args())? })
    }
}

/// The parameters of a signature that has only plain names.
fn parameter_names(signature: &Signature) -> Vec<TokenStream> {
    let name = |input: &FnArg| match input {
        FnArg::Receiver(own) => own.self_token.to_token_stream(),
        FnArg::Typed(typed) => typed.pat.to_token_stream(),
    };
    signature.inputs.iter().map(name).collect()
}

struct Twin {
    signature: Signature,
    body: TokenStream,
}

impl Twin {
    /// `result` is the native code, which may name the parameters of `signature`.
    fn new(options: &Options, signature: &Signature, result: TokenStream) -> Self {
        let support = support();
        let output = result_type(signature);
        let typed = &options.typed;
        let receiver = receiver_type(signature, &support);
        let builtin = quote!(crate::lang::twin::Builtin<#typed>);
        let line = quote!(crate::lang::fault::Line::of_caller());
        let mut twin = Signature { ident: twin_name(&signature.ident), constness: None, ..signature.clone() };
        twin.output = parse_quote!(-> #support::Call<#output, #builtin, #receiver>);
        Self { signature: twin, body: quote!(#support::Call::builtin(#line.pass(#result))) }
    }

    /// The twin of a function that native code finds at `path`.
    fn beside(options: &Options, signature: &Signature, path: TokenStream) -> Self {
        let (plain, arguments) = with_plain_parameters(signature);
        Self::new(options, &plain, forward(&plain, path, &arguments))
    }

    /// Has the twin describe `block` to lowering, unless the function is a primitive.
    fn inlining(mut self, options: &Options, signature: &Signature, block: &Block) -> Result<Self> {
        if options.kind == Kind::Primitive {
            return Ok(self);
        }
        let function = Function { attributes: &[], visibility: None, signature, block: Some(block) };
        let body = function.body(block, Author::Library, Recursion::Unknown, &mut Hygiene::default())?;
        let closure = closure(function, &body, None);
        let support = support();
        let output = result_type(signature);
        let receiver = receiver_type(signature, &support);
        let arguments = parameter_names(&self.signature);
        let types = quote!(crate::lang::twin::Referents::slot((#(&#arguments,)*)));
        let native = &self.body;
        self.body = quote!(crate::lang::twin::derived::<_, #output, _, _>(#types, #native, #closure));
        self.signature.output = parse_quote!(-> #support::Call<#output, impl #support::Describe, #receiver>);
        Ok(self)
    }

    fn with_visibility(&self, visibility: TokenStream) -> TokenStream {
        let Self { signature, body } = self;
        quote! {
            #[doc(hidden)]
            #[inline(always)]
            #[track_caller]
            #[allow(unreachable_code, unused_braces, clippy::missing_safety_doc, clippy::wrong_self_convention)]
            #visibility #signature { #body }
        }
    }
}

pub fn builtin(item: Item) -> Result<TokenStream> {
    match item {
        Item::Fn(item) => free_function(item),
        Item::Impl(item) => inherent_methods(&item),
        Item::Trait(item) => trait_methods(item),
        _ => refuse(Span::call_site(), "expected a function, an `impl` or a trait"),
    }
}

/// An import can rename it, so it tells lowering its own name.
fn free_function(item: ItemFn) -> Result<TokenStream> {
    let support = support();
    let name = &item.sig.ident;
    let text = name.to_string();
    let (mut signature, arguments) = with_plain_parameters(&item.sig);
    let call = forward(&signature, quote!(#name), &arguments);
    let generics = signature.generics.type_params().map(|parameter| &parameter.ident);
    let body =
        quote!(crate::lang::twin::function(#call, || crate::lang::twin::callee::<()>(#text, &#name::<#(#generics),*>)));
    let output = result_type(&signature);
    signature.ident = hidden("twin");
    signature.output = parse_quote!(-> #support::Call<#output, impl #support::Describe>);
    let holder = twin_holder(&item.vis, name, &Twin { signature, body }.with_visibility(quote!(pub)));
    Ok(quote!(#item #holder))
}

fn inherent_methods(item: &ItemImpl) -> Result<TokenStream> {
    let mut items = Vec::new();
    for member in &item.items {
        let ImplItem::Fn(mut method) = member.clone() else { continue };
        let options = Options::take_from(&mut method.attrs)?;
        let name = &method.sig.ident;
        let twin = Twin::beside(&options, &method.sig, quote!(Self::#name));
        let twin = twin.inlining(&options, &method.sig, &method.block)?.with_visibility(quote!(pub));
        items.push(quote!(#[inline(always)] #method #twin));
    }
    Ok(with_items(item, items))
}

fn trait_methods(mut item: ItemTrait) -> Result<TokenStream> {
    let name = &item.ident;
    let (_, arguments, _) = item.generics.split_for_impl();
    let owner = quote!(#name #arguments);
    let mut twins = Vec::new();
    for member in &mut item.items {
        let TraitItem::Fn(method) = member else { continue };
        let options = Options::take_from(&mut method.attrs)?;
        let name = &method.sig.ident;
        let mut twin = Twin::beside(&options, &method.sig, quote!(<Self as #owner>::#name));
        if let Some(block) = &method.default {
            twin = twin.inlining(&options, &method.sig, block)?;
        }
        if options.kind == Kind::Described {
            method.default = None;
        }
        twins.push(TraitItem::Verbatim(twin.with_visibility(quote!())));
    }
    item.items.extend(twins);
    Ok(item.into_token_stream())
}

/// An empty body stands for calling std's method of that name.
pub fn extension(name: &Ident, mut item: ItemImpl) -> Result<TokenStream> {
    let mut declarations = Vec::new();
    let mut definitions = Vec::new();
    for member in &mut item.items {
        let ImplItem::Fn(method) = member else { continue };
        let options = Options::take_from(&mut method.attrs)?;
        let function = &method.sig.ident;
        let twin = if method.block.stmts.is_empty() || options.kind == Kind::Described {
            let (signature, arguments) = with_plain_parameters(&method.sig);
            Twin::new(&options, &signature, quote!(Self::#function(#(#arguments),*)))
        } else {
            // In a closure, `return` leaves only the body.
            let block = &method.block;
            let returns = mentions(block.to_token_stream(), &["return"]);
            Twin::new(
                &options,
                &method.sig,
                if returns { quote!(crate::lang::facts::run((), |()| #block)) } else { quote!(#block) },
            )
        };
        let twin = twin.inlining(&options, &method.sig, &method.block)?;
        definitions.push(twin.with_visibility(quote!()));
        let mut signature = twin.signature;
        if matches!(signature.inputs.first(), Some(FnArg::Receiver(own)) if matches!(own.kind, ReceiverKind::Value)) {
            signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
        }
        declarations.push(quote!(#[allow(clippy::wrong_self_convention)] #signature;));
    }
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    let own = &item.self_ty;
    Ok(quote! {
        pub trait #name #generics #bounds { #(#declarations)* }

        impl #generics #name #arguments for #own #bounds { #(#definitions)* }
    })
}
