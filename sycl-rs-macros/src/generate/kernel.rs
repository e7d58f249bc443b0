//! `kernel!` and `function!`. The first expands to a closure, because rustc checks closure arguments last, when the launch's id type is known.

use super::body::{Both, Generator, Outline};
use super::{at, line};
use crate::hygiene::Hygiene;
use crate::parse::tree::{Body, Capture, Variable};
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
    let collected = hidden("__collected");
    let taken = quote_spanned!(span=> (&#source).peek_capture().take_capture(#collected));
    if capture.is_specialized {
        quote_spanned!(span=> #support::specialize(#collected, |#collected| #taken))
    } else {
        taken
    }
}

fn held(position: usize) -> TokenStream {
    hidden(&format!("__held{position}")).into_token_stream()
}

/// The statement that gives a capture its name, and the pattern that does so in the tree.
fn bind(body: &Body, capture: &Capture, value: TokenStream) -> Both {
    let Variable { ident, is_mutable, .. } = &body.variables[capture.variable];
    let keyword = is_mutable.then(|| quote_spanned!(Span::mixed_site()=> mut));
    let variable = capture.variable as u32;
    Both {
        native: quote_spanned!(Span::mixed_site()=> #[allow(unused_mut)] let #keyword #ident = #value;),
        tree: quote!(Pattern::Bind { variable: #variable, mutable: false, by_reference: false, inner: &Pattern::Any }),
    }
}

fn result_type(kernel: &Kernel) -> TokenStream {
    if let ReturnType::Type(_, ty) = &kernel.closure.output { quote!(#ty) } else { quote!(_) }
}

pub fn function_value(input: TokenStream) -> Result<TokenStream> {
    let prepared = prepare_function(input, Hygiene::default())?;
    Ok(quote!({ #prepared }))
}

/// A function is called with the list of its captures, and then its input.
pub fn prepare_function(input: TokenStream, mut hygiene: Hygiene) -> Result<TokenStream> {
    let kernel: Kernel = syn::parse2(input.clone())?;
    let body = kernel.function_body(&mut hygiene)?;
    if !hygiene.is_settled() {
        return Ok(hygiene.ask(quote!(value #input)));
    }
    let span = kernel.span();
    let mut generator = Generator::new(&body, Author::User, span);
    let support = generator.support.clone();
    let given = Ident::new("__input", at(span));
    let Both { native: mut bindings, tree: parameter } = generator.parameter(&body.parameters[0], &given);
    let mut captures = quote!(Pattern::Any);
    for (position, capture) in body.captures.iter().enumerate().rev() {
        let Both { native, tree } = bind(&body, capture, held(position));
        bindings = quote!(#native #bindings);
        captures = quote!(Pattern::Sequence { name: "", head: &[#tree, #captures], rest: None, tail: &[] });
    }
    let held = list((0..body.captures.len()).map(held));
    let outline = Outline {
        name: kernel.name.clone().unwrap_or_else(|| "function".into()),
        span,
        parameters: vec![captures, parameter],
        arguments: quote!((#held, #given)),
        bindings,
        result: result_type(&kernel),
    };
    let inner = generator.into_closure(outline, None);
    let keep =
        |Capture { source, .. }: &Capture| quote_spanned!(at(source.span())=> (&#support::Kept(&#source)).keep());
    let kept = list(body.captures.iter().map(keep));
    Ok(quote_spanned!(Span::mixed_site()=> #support::closure(
        // SAFETY: `Generator` made the closure's code and its tree together.
        unsafe { #support::Faithful::new() },
        {
            #[allow(unused_imports)]
            use #support::{KeepCopy as _, KeepReference as _};
            #kept
        },
        #inner
    )))
}

/// The body of the outer closure, which takes the captures.
pub fn prepare(environment: &Ident, input: TokenStream, mut hygiene: Hygiene) -> Result<TokenStream> {
    let kernel: Kernel = syn::parse2(input.clone())?;
    let KernelBody { body, takes_item } = kernel.body(&mut hygiene)?;
    if !hygiene.is_settled() {
        return Ok(hygiene.ask(quote!(kernel #environment #input)));
    }
    let span = kernel.span();
    let mut generator = Generator::new(&body, Author::User, span);
    let support = generator.support.clone();

    let Both { native: id, tree } = generator.pattern(&body.parameters[0]);
    let mut parameters = vec![tree];
    let mut bindings = TokenStream::new();
    for (position, capture) in body.captures.iter().enumerate() {
        let held = held(position);
        let Both { native, tree } = bind(&body, capture, quote_spanned!(Span::mixed_site()=> #held.captured()));
        bindings.extend(native);
        parameters.push(tree);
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
        result: result_type(&kernel),
    };
    let site = generator.site(span, quote!(None));
    let inner = generator.into_closure(outline, None);

    let taken = list(body.captures.iter().map(|capture| take(capture, &support)));
    let Kernel { contract, fast_math, sub_group_size, .. } = kernel;
    // A kernel is compiled once for its type, so the size must be a constant.
    let sub_group_size = sub_group_size
        .as_ref()
        .map_or(quote!(#support::Options::DEFAULT.sub_group_size), |size| quote!(const { #size }));
    let launch = Ident::new(if takes_item { "group_kernel" } else { "range_kernel" }, at(span));
    Ok(quote_spanned!(Span::mixed_site()=> #support::#launch(
        // SAFETY: `Generator` made the closure's code and its tree together.
        unsafe { #support::Faithful::new() },
        #environment,
        #site,
        #support::Options { contract: #contract, fast_math: #fast_math, sub_group_size: #sub_group_size, ..#support::Options::DEFAULT },
        |__collected| {
            #[allow(unused_imports)]
            use #support::{Peek as _, Take as _};
            #taken
        },
        #inner
    )))
}
