//! `#[device]` on functions, `impl` blocks and traits.

use super::function::{Home, lenders, plain, twin, twin_holder};
use super::{data, overload, shadowing, standard, twin_name};
use crate::parse::{Function, hidden, refuse};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{ImplItem, ImplItemFn, Item, ItemImpl, ItemTrait, Result, TraitItem};

/// The item stays even if it is refused, so that its uses on the host do not add errors.
pub fn device(item: &Item) -> TokenStream {
    let with_item = |added: Result<TokenStream>| {
        let added = added.unwrap_or_else(syn::Error::into_compile_error);
        quote!(#item #added)
    };
    match item {
        Item::Fn(item) => {
            let name = &item.sig.ident;
            let mut twins = twin(item.into(), hidden("twin"), &Home::Module);
            twins.extend(lenders(&item.sig));
            let holder = twin_holder(&item.vis, name, &twins);
            let plain = plain(item.into(), quote!(#name::twin));
            quote!(#plain #holder)
        }
        Item::Impl(item) => match overload::implementation(item).or_else(|| standard::implementation(item)) {
            Some(marked) => marked.unwrap_or_else(|error| with_item(Err(error))),
            None => implementation(item),
        },
        Item::Trait(item) => declaration(item),
        Item::Struct(definition) => with_item(data::device(&definition.clone().into())),
        Item::Enum(definition) => with_item(data::device(&definition.clone().into())),
        _ => with_item(refuse(
            Span::call_site(),
            "`#[device]` goes on a function, an `impl`, a trait, a struct or an enum",
        )),
    }
}

/// `item` with other contents.
pub fn with_items(item: &ItemImpl, items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    ItemImpl { items: items.into_iter().map(ImplItem::Verbatim).collect(), ..item.clone() }.into_token_stream()
}

/// A method and its twin.
fn method(function: Function<'_>, home: &Home) -> TokenStream {
    let name = twin_name(&function.signature.ident);
    let prefix = home.prefix();
    let plain = plain(function, quote!(#prefix #name));
    let twin = twin(function, name, home);
    quote!(#plain #twin)
}

fn implementation(item: &ItemImpl) -> TokenStream {
    let implemented = item.trait_.as_ref().map(|(path, _)| path);
    let home = |function: &ImplItemFn| match implemented {
        None => Home::InherentImpl,
        Some(path) if shadowing::is_tested_in_body(item, path, function) => {
            Home::TraitOrInherent(path.to_token_stream())
        }
        Some(path) => Home::Trait(path.to_token_stream()),
    };
    let mut items = Vec::new();
    for member in &item.items {
        items.push(match member {
            ImplItem::Fn(function) => method(function.into(), &home(function)),
            other => other.to_token_stream(),
        });
    }
    items.extend(implemented.map(|path| shadowing::test_in_impl(item, path)));
    with_items(item, items)
}

fn declaration(item: &ItemTrait) -> TokenStream {
    let name = &item.ident;
    let (_, arguments, _) = item.generics.split_for_impl();
    let home = Home::Trait(quote!(#name #arguments));
    let mut items = Vec::new();
    for member in &item.items {
        items.push(match member {
            TraitItem::Fn(function) => method(function.into(), &home),
            other => other.to_token_stream(),
        });
    }
    items.push(shadowing::declaration());
    let declaration = ItemTrait { items: items.into_iter().map(TraitItem::Verbatim).collect(), ..item.clone() };
    let list = shadowing::list_of_methods(item);
    quote!(#declaration #list)
}
