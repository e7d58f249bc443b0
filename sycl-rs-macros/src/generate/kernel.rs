//! `kernel!`. It expands to a closure, because rustc checks closure arguments last, when the launch's id type is known.

use super::body::{Both, Generator, Outline};
use super::{at, line};
use crate::hygiene::Hygiene;
use crate::parse::tree::Capture;
use crate::parse::{Author, Kernel, KernelBody, hidden};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Result, ReturnType};

pub fn kernel(input: TokenStream) -> Result<TokenStream> {
    let keyword = syn::parse2::<Kernel>(input.clone())?.closure.capture;
    let environment = hidden("__environment");
    let prepared = prepare(&environment, input, Hygiene::default())?;
    Ok(quote_spanned!(Span::mixed_site()=> #keyword |#environment| { #prepared }))
}

/// `(a, (b, ()))`.
fn list(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}

fn take(capture: &Capture, support: &TokenStream) -> TokenStream {
    let source = &capture.source;
    let span = at(source.span());
    let function = Ident::new(if capture.is_specialized { "specialize" } else { "capture" }, span);
    let collected = hidden("__collected");
    quote_spanned!(span=> #support::#function(#collected, (&#source).peek_capture().capturable()))
}

/// The body of the outer closure, which takes the captures.
pub fn prepare(environment: &Ident, input: TokenStream, mut hygiene: Hygiene) -> Result<TokenStream> {
    let kernel: Kernel = syn::parse2(input.clone())?;
    let KernelBody { body, takes_item } = kernel.body(&mut hygiene)?;
    if !hygiene.is_settled() {
        return Ok(hygiene.ask(quote!(kernel #environment #input)));
    }
    let span = kernel.span();
    let mut generator = Generator::new(&body, Author::User, span, takes_item);
    let support = generator.support.clone();

    let Both { native: id, tree } = generator.pattern(&body.parameters[0]);
    let mut parameters = vec![tree];
    let mut bindings = TokenStream::new();
    let held = |position| hidden(&format!("__held{position}")).into_token_stream();
    for (position, capture) in body.captures.iter().enumerate() {
        let name = &body.variables[capture.variable].ident;
        let held = held(position);
        bindings.extend(quote_spanned!(Span::mixed_site()=> let #name = #held.captured();));
        let variable = capture.variable as u32;
        parameters.push(
            quote!(Pattern::Bind { variable: #variable, mutable: false, by_reference: false, inner: &Pattern::Any }),
        );
    }
    let given = Ident::new("__id", at(span));
    let held = list((0..body.captures.len()).map(held));
    let file_name = generator.file.rsplit(['/', '\\']).next().unwrap_or_default();
    let outline = Outline {
        name: kernel.name.clone().unwrap_or_else(|| format!("{file_name}:{}", line(span))),
        span,
        parameters,
        arguments: quote!((#held, #given)),
        bindings: quote_spanned!(at(span)=> #bindings let #id = #given;),
        result: if let ReturnType::Type(_, ty) = &kernel.closure.output { quote!(#ty) } else { quote!(_) },
    };
    let site = generator.site(span, quote!(None));
    let inner = generator.into_closure(outline, None);

    let taken = list(body.captures.iter().map(|capture| take(capture, &support)));
    let Kernel { contract, fast_math, .. } = kernel;
    let launch = Ident::new(if takes_item { "group_kernel" } else { "range_kernel" }, at(span));
    Ok(quote_spanned!(Span::mixed_site()=> #support::#launch(
        // SAFETY: `Generator` made the closure's code and its tree together.
        unsafe { #support::Faithful::new() },
        #environment,
        #site,
        #support::Options { contract: #contract, fast_math: #fast_math },
        |__collected| {
            #[allow(unused_imports)]
            use #support::{Peek as _, PeekReference as _, PeekValue as _};
            #taken
        },
        #inner
    )))
}
