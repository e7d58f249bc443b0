//! The twins of the language's own functions, which lowering knows by name.
//!
//! On a function, `#[typed(T)]` reports a type that the arguments do not reveal. An `async` function waits for other
//! items: its twin gets the body, and the function itself is made synchronous. Only with `#[can_fault]` does such a
//! twin keep the caller's line, since that makes every work-item's state larger.

use super::device::{forward, result_type, twin_holder, with_items, with_plain_parameters};
use super::{hidden, twin_name};
use crate::parse::refuse;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, ImplItem, Item, ItemImpl, ReceiverKind, Result, Signature, TraitItem, parse_quote};

/// The signature of a twin and the expression that it returns, given the expression for the result.
fn twin(
    attributes: &mut Vec<Attribute>,
    signature: &Signature,
    result: TokenStream,
) -> Result<(Signature, TokenStream)> {
    let mut take = |name: &str| {
        attributes.iter().position(|attribute| attribute.path().is_ident(name)).map(|at| attributes.remove(at))
    };
    let typed = take("typed").map_or(Ok(quote!(())), |attribute| attribute.parse_args())?;
    let (can_fault, output) = (take("can_fault").is_some(), result_type(signature));
    let mut twin =
        Signature { ident: twin_name(&signature.ident), constness: None, asyncness: None, ..signature.clone() };
    let (here, line) = (quote!(crate::lang::twin), quote!(crate::lang::fault::Line::of_caller()));
    let body;
    (twin.output, body) = match signature.asyncness {
        None => (
            parse_quote!(-> #here::Call<#output, #here::Builtin<#typed>>),
            quote!(#here::Call::builtin(#line.pass(#result))),
        ),
        Some(_) => {
            let future = if can_fault {
                quote!({ let line = #line; async move { line.pass(#result) } })
            } else {
                quote!(async move #result)
            };
            (
                parse_quote!(-> #here::Waits<impl Future<Output = #output>, #here::Builtin<#typed>>),
                quote!(#here::Call::builtin(#future).into_waits()),
            )
        }
    };
    Ok((twin, body))
}

fn hidden_attributes() -> TokenStream {
    quote!(#[doc(hidden)] #[inline(always)] #[track_caller] #[allow(clippy::missing_safety_doc, clippy::wrong_self_convention)])
}

/// The twin of a function that stays as it is.
fn beside(
    attributes: &mut Vec<Attribute>,
    signature: &Signature,
    path: TokenStream,
) -> Result<(Signature, TokenStream)> {
    let (signature, arguments) = with_plain_parameters(signature);
    twin(attributes, &signature, forward(&signature, path, &arguments))
}

pub fn builtin(item: Item) -> Result<TokenStream> {
    let hide = hidden_attributes();
    match item {
        Item::Fn(mut item) => {
            let name = item.sig.ident.clone();
            let (signature, body) = beside(&mut item.attrs, &item.sig, quote!(#name))?;
            let signature = Signature { ident: hidden("twin"), ..signature };
            let holder = twin_holder(&item.vis, &name, &quote!(#hide pub #signature { #body }));
            Ok(quote!(#item #holder))
        }
        Item::Impl(item) => {
            let mut items = Vec::new();
            for member in &item.items {
                let ImplItem::Fn(mut method) = member.clone() else { continue };
                let name = method.sig.ident.clone();
                let (signature, body) = match method.sig.asyncness {
                    None => beside(&mut method.attrs, &method.sig, quote!(Self::#name))?,
                    Some(_) => twin(&mut method.attrs, &method.sig, method.block.to_token_stream())?,
                };
                if method.sig.asyncness.take().is_some() {
                    let (arguments, twin);
                    ((method.sig, arguments), twin) = (with_plain_parameters(&method.sig), &signature.ident);
                    method.block = parse_quote!({ Self::#twin(#(#arguments),*).now(crate::lang::twin::Slot::NEW) });
                }
                items.push(quote!(#[inline(always)] #method #hide pub #signature { #body }));
            }
            Ok(with_items(&item, items))
        }
        Item::Trait(mut item) => {
            let (name, mut twins) = (&item.ident, Vec::new());
            for member in &mut item.items {
                if let TraitItem::Fn(method) = member {
                    let function = &method.sig.ident;
                    let (signature, body) = beside(&mut method.attrs, &method.sig, quote!(<Self as #name>::#function))?;
                    twins.push(TraitItem::Verbatim(quote!(#hide #signature { #body })));
                }
            }
            item.items.extend(twins);
            Ok(item.into_token_stream())
        }
        _ => refuse(Span::call_site(), "expected a function, an `impl` or a trait"),
    }
}

pub fn extension(name: &Ident, mut item: ItemImpl) -> Result<TokenStream> {
    let (mut declarations, mut definitions, hide) = (Vec::new(), Vec::new(), hidden_attributes());
    for member in &mut item.items {
        let ImplItem::Fn(method) = member else { continue };
        let ((signature, arguments), function) = (with_plain_parameters(&method.sig), &method.sig.ident);
        let (signature, result) = match method.block.stmts.is_empty() {
            true => (&signature, quote!(Self::#function(#(#arguments),*))),
            false => (&method.sig, method.block.to_token_stream()),
        };
        let (mut signature, body) = twin(&mut method.attrs, signature, result)?;
        definitions.push(quote!(#hide #signature { #body }));
        if matches!(signature.inputs.first(), Some(FnArg::Receiver(receiver)) if matches!(receiver.kind, ReceiverKind::Value))
        {
            signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
        }
        declarations.push(quote!(#[allow(clippy::wrong_self_convention)] #signature;));
    }
    let ((generics, arguments, bounds), own) = (item.generics.split_for_impl(), &item.self_ty);
    Ok(quote! {
        pub trait #name #generics #bounds { #(#declarations)* }

        impl #generics #name #arguments for #own #bounds { #(#definitions)* }
    })
}
