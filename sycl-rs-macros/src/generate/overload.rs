//! `#[device]` on an `impl` of one of std's operator traits, whose twin goes to a trait of ours.

use super::device::{Function, with_items};
use super::hidden;
use crate::environment::support;
use crate::parse::refuse;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{GenericArgument, ImplItem, ItemImpl, PathArguments, Result};

const BINARY: [&str; 10] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];
const FOREIGN: [&str; 10] =
    ["Clone", "Default", "Deref", "From", "Index", "IndexMut", "Into", "Iterator", "Ord", "PartialOrd"];

/// `None` if the `impl` is not of an operator.
pub fn implementation(item: &ItemImpl) -> Option<Result<TokenStream>> {
    let last = item.trait_.as_ref()?.0.segments.last()?;
    let (name, span) = (last.ident.to_string(), last.ident.span());
    let (kind, operator) = match name.as_str() {
        "Neg" | "Not" => (quote!(UnaryTwin), name.as_str()),
        "PartialEq" => (quote!(EqTwin), "Eq"),
        name if BINARY.contains(&name) => (quote!(BinaryTwin), name),
        name if FOREIGN.contains(&name) => {
            return Some(refuse(
                span,
                format!(
                    "of std's traits a kernel can use only operators and `PartialEq`, not `{name}`; write a `#[device]` method"
                ),
            ));
        }
        name => (quote!(AssignTwin), name.strip_suffix("Assign").filter(|name| BINARY.contains(name))?),
    };
    let is_unary = matches!(operator, "Neg" | "Not");
    let right = match &last.arguments {
        PathArguments::AngleBracketed(generics) if let Some(GenericArgument::Type(right)) = generics.args.first() => {
            quote!(#right)
        }
        _ if is_unary => quote!(()),
        _ => quote!(Self),
    };
    let (support, operator, assigns) = (support(), Ident::new(operator, span), name.ends_with("Assign"));
    let code = quote!({ #support::syntax::Operator::#operator as u8 + #support::ASSIGNING * #assigns as u8 });
    let twin_trait = quote!(#support::#kind<#code, #right>);

    let (mut plain, mut twin) = (Vec::new(), Vec::new());
    for member in &item.items {
        match member {
            ImplItem::Fn(method) if method.sig.ident == "ne" => {
                return Some(refuse(
                    method.sig.ident.span(),
                    "a kernel takes `!=` to be the opposite of `==`; remove this",
                ));
            }
            ImplItem::Fn(method) => {
                let function = Function {
                    attributes: &method.attrs,
                    visibility: None,
                    signature: &method.sig,
                    block: Some(&method.block),
                };
                plain.push(function.plain(quote!(<Self as #twin_trait>::twin)));
                twin.push(function.twin(hidden("twin"), None));
            }
            other => [&mut plain, &mut twin].into_iter().for_each(|items| items.push(other.to_token_stream())),
        }
    }
    let (plain, own, (generics, _, bounds)) = (with_items(item, plain), &item.self_ty, item.generics.split_for_impl());
    let operands = if is_unary { quote!(a) } else { quote!(a, b) };
    Some(Ok(quote! {
        #plain

        impl #generics #twin_trait for #own #bounds { #(#twin)* }

        // SAFETY: the operator's own method only calls this twin.
        unsafe impl #generics #support::Overload<#code, #right> for #own #bounds {
            fn callee() -> ::core::option::Option<#support::Callee> {
                ::core::option::Option::Some(#support::callee_of(|(#operands,)| <Self as #twin_trait>::twin(#operands)))
            }
        }
    }))
}
