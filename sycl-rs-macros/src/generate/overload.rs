//! `#[device]` on an `impl` of one of std's operator traits, whose twin goes to a trait of ours.

use super::at;
use super::confirm::without_arguments;
use super::device::with_items;
use super::function::{Home, plain, twin};
use super::operator::{Form, code};
use crate::environment::support;
use crate::parse::{hidden, refuse};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericArgument, ImplItem, ItemImpl, Path, PathArguments, PathSegment, Result};

const BINARY: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Unary,
    Binary,
    Assigning,
    Equality,
}

/// `None` if the `impl` does not seem to be of one of std's operators.
pub fn implementation(item: &ItemImpl) -> Option<Result<TokenStream>> {
    let (path, _) = item.trait_.as_ref()?;
    let last = path.segments.last()?;
    let name = last.ident.to_string();
    let (kind, operator) = match name.as_str() {
        "Neg" | "Not" => (Kind::Unary, name.as_str()),
        "PartialEq" => (Kind::Equality, "Eq"),
        name if BINARY.contains(&name) => (Kind::Binary, name),
        name => (Kind::Assigning, name.strip_suffix("Assign").filter(|name| BINARY.contains(name))?),
    };
    Some(overload(item, path, last, kind, &Ident::new(operator, last.ident.span())))
}

/// Compiles only if the trait is std's, and not another of that name.
fn confirm_standard(path: &Path, name: &Ident, kind: Kind) -> TokenStream {
    let span = at(name.span());
    let written = without_arguments(path);
    let module = if kind == Kind::Equality { quote!(cmp) } else { quote!(ops) };
    let arguments = match kind {
        Kind::Unary => quote!(<Output = ()>),
        Kind::Binary => quote!(<(), Output = ()>),
        Kind::Assigning | Kind::Equality => quote!(<()>),
    };
    quote_spanned!(span=>
        const _: ::core::marker::PhantomData<dyn ::core::#module::#name #arguments> =
            ::core::marker::PhantomData::<dyn #written #arguments>;
    )
}

fn overload(item: &ItemImpl, path: &Path, last: &PathSegment, kind: Kind, operator: &Ident) -> Result<TokenStream> {
    let support = support();
    let right = match &last.arguments {
        PathArguments::AngleBracketed(generics) if let Some(GenericArgument::Type(right)) = generics.args.first() => {
            quote!(#right)
        }
        _ if kind == Kind::Unary => quote!(()),
        _ => quote!(Self),
    };
    let code = code(operator, if kind == Kind::Assigning { Form::Assigning } else { Form::Plain }, &support);
    let twin_trait = match kind {
        Kind::Unary => quote!(#support::UnaryTwin<#code, #right>),
        Kind::Binary => quote!(#support::BinaryTwin<#code, #right>),
        Kind::Assigning => quote!(#support::AssignTwin<#code, #right>),
        Kind::Equality => quote!(#support::EqTwin<#code, #right>),
    };

    let mut plain_items = Vec::new();
    let mut twin_items = Vec::new();
    for member in &item.items {
        match member {
            ImplItem::Fn(method) if method.sig.ident == "ne" => {
                return refuse(method.sig.ident.span(), "a kernel takes `!=` to be the opposite of `==`; remove this");
            }
            ImplItem::Fn(method) => {
                plain_items.push(plain(method.into(), quote!(<Self as #twin_trait>::twin)));
                twin_items.push(twin(method.into(), hidden("twin"), &Home::Operator));
            }
            other => {
                plain_items.push(other.to_token_stream());
                twin_items.push(other.to_token_stream());
            }
        }
    }
    let plain = with_items(item, plain_items);
    let confirmation = confirm_standard(path, &last.ident, kind);
    let own = &item.self_ty;
    let (generics, _, bounds) = item.generics.split_for_impl();
    let operands = if kind == Kind::Unary { quote!(__a) } else { quote!(__a, __b) };
    Ok(quote! {
        #plain
        #confirmation

        impl #generics #twin_trait for #own #bounds { #(#twin_items)* }

        // SAFETY: the operator's own method only calls this twin.
        unsafe impl #generics #support::Overload<#code, #right> for #own #bounds {
            fn callee() -> ::core::option::Option<#support::Callee> {
                ::core::option::Option::Some(#support::callee_of(|(#operands,)| <Self as #twin_trait>::twin(#operands)))
            }
        }
    })
}
