//! `kernel!`. It expands to a closure, because rustc checks closure arguments last, when the launch's id type is known.

use super::body::{Body, Both, Outline, line};
use super::place::field_path;
use super::{at, hidden};
use crate::parse::{Kernel, refuse};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Pat, Result, ReturnType, parse_quote, parse_quote_spanned};

/// `(a, (b, ()))`.
fn list(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}

pub fn kernel(kernel: Kernel) -> Result<TokenStream> {
    let (closure, takes_item) = (&kernel.closure, kernel.takes_item());
    let span = closure.inputs_begin.span;
    let mut body = Body::new(span, takes_item);
    body.captures = Some(Vec::new());
    let support = body.support.clone();

    let id = match closure.inputs.first() {
        Some(Pat::Ident(name)) if takes_item => Pat::Type(parse_quote!(#name: #support::NdItem<_>)),
        Some(pattern) => pattern.clone(),
        None => Pat::Type(parse_quote_spanned!(at(span)=> (): ())),
    };
    let Both { native: id, tree: id_tree } = body.bind(&id, None)?;
    let expr = &closure.body;
    let block = body.block(&parse_quote_spanned!(expr.span()=> { #expr }), None)?;

    let captures = body.captures.take().unwrap_or_default();
    let name_of = |expr| field_path(expr).map(|(_, path)| path);
    if let Some(unknown) =
        kernel.specialized.iter().find(|wanted| captures.iter().all(|(expr, _)| name_of(expr) != name_of(wanted)))
    {
        return refuse(unknown.span(), "the kernel does not capture this, so it cannot specialize on it");
    }
    let environment = hidden("__environment");
    let held = |position| hidden(&format!("__held{position}")).into_token_stream();
    let taken = captures.iter().map(|(expr, _)| {
        let is_constant = kernel.specialized.iter().any(|wanted| name_of(expr) == name_of(wanted));
        let function = if is_constant {
            quote_spanned!(at(expr.span())=> specialize)
        } else {
            quote_spanned!(at(expr.span())=> capture)
        };
        quote_spanned!(at(expr.span())=> #support::#function(&mut #environment, (&#expr).peek_capture().capturable()))
    });
    let taken = list(taken);
    let bindings = captures.iter().enumerate().map(|(position, &(_, variable))| {
        let (name, held) = (&body.scope.variables[variable].native, held(position));
        quote_spanned!(Span::mixed_site()=> let #name = #held.captured();)
    });
    let (bindings, held, given) =
        (bindings.collect::<TokenStream>(), list((0..captures.len()).map(held)), syn::Ident::new("__id", at(span)));
    let parameters = captures.iter().map(|&(_, variable)| variable as u32);
    let parameters =
        parameters.map(|variable| quote!(Pattern::Bind { variable: #variable, mutable: false, by_reference: false, inner: &Pattern::Any }));

    let file_name = body.file.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = kernel.name.clone().unwrap_or_else(|| format!("{file_name}:{}", line(span)));
    let outline = Outline {
        name: &name,
        span,
        receiver: quote!(None),
        parameters: [id_tree].into_iter().chain(parameters).collect(),
        arguments: quote!((#held, #given)),
        bindings: quote_spanned!(at(span)=> #bindings let #id = #given;),
        result: if let ReturnType::Type(_, ty) = &closure.output { quote!(#ty) } else { quote!(_) },
    };
    let (inner, capture) = (body.into_closure(outline, block), closure.capture);
    let Kernel { contract, fast_math, .. } = kernel;
    let prepare =
        if takes_item { quote_spanned!(at(span)=> group_kernel) } else { quote_spanned!(at(span)=> range_kernel) };
    Ok(quote_spanned!(Span::mixed_site()=> #capture |#[allow(unused_mut)] mut #environment| {
        #[allow(unused_imports)]
        use #support::{Peek as _, PeekReference as _, PeekValue as _};
        let __captures = #taken;
        let __options = #support::Options { contract: #contract, fast_math: #fast_math };
        // SAFETY: `Body` made the closure's code and its tree together.
        #support::#prepare(unsafe { #support::Faithful::new() }, #environment, __captures, __options, #inner)
    }))
}
