//! Users' types: `derive(DeviceCopy)`, and `#[device]` on a struct or an enum.

use super::blaming;
use crate::environment::support;
use crate::parse::{member_name, mentions, refuse};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Generics, Item, ItemEnum, Result, Type, Visibility, parse_quote_spanned};

/// The item stays even if it is refused, so that its uses do not add errors.
pub fn with_value(item: &Item, implementation: Result<TokenStream>) -> TokenStream {
    let implementation = implementation.unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #implementation)
}

fn fields(input: &DeriveInput) -> Result<&Fields> {
    match (&input.data, input.generics.lifetimes().next()) {
        (Data::Struct(data), None) => Ok(&data.fields),
        (Data::Struct(_), Some(lifetime)) => refuse(
            lifetime.span(),
            "a struct in a kernel cannot borrow; pass the reference or the accessor as an argument",
        ),
        _ => refuse(
            input.ident.span(),
            "only a struct can be `DeviceCopy`, since every bit pattern must be valid; mark a field-less enum `#[device]` to use it in \
             kernels, and store it in buffers as an integer",
        ),
    }
}

/// The struct's generics, with a bound on the type of each field.
fn bounded(input: &DeriveInput, bound: impl Fn(&Type) -> TokenStream) -> Result<Generics> {
    let mut generics = input.generics.clone();
    for ty in fields(input)?.iter().map(|field| &field.ty) {
        let bound = bound(ty);
        generics.make_where_clause().predicates.push(parse_quote_spanned!(ty.span()=> #ty: #bound));
    }
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    if !input.generics.params.is_empty() {
        generics.make_where_clause().predicates.push(syn::parse_quote!(#name #arguments: Copy));
    }
    Ok(generics)
}

/// The path of the module inside which a field can be named. It is always one around the struct's own.
fn visible_in(visibility: &Visibility, support: &TokenStream) -> TokenStream {
    let steps: Vec<_> = match visibility {
        Visibility::Public(_) => return quote!(""),
        Visibility::Restricted(within) => within.path.segments.iter().map(|step| step.ident.to_string()).collect(),
        Visibility::Inherited => Vec::new(),
    };
    quote!(#support::enclosing_module(::core::module_path!(), &[#(#steps),*]))
}

fn value(input: &DeriveInput, generics: &Generics) -> Result<TokenStream> {
    let support = support();
    let name = &input.ident;
    let fields = fields(input)?;
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let names = members.iter().map(member_name);
    let visibilities = fields.iter().map(|field| visible_in(&field.vis, &support));
    let operators = ["Add", "Sub", "Mul", "Div", "Eq", "Neg"].map(|operator| {
        let right = if operator == "Neg" { quote!(()) } else { quote!(Self) };
        let operator = format_ident!("{operator}");
        let operator = quote!(#support::syntax::Operator::#operator);
        quote!(#operator => (&#support::Operands::<{ #operator as u8 }, Self, #right>(#support::Slot::NEW)).find_overload())
    });
    let (generics, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #support::Concrete for #name #arguments #bounds {}

        // SAFETY: the type and the leaves are those of the fields, in one order, and the bounds make each a `DeviceValue`.
        #[automatically_derived]
        unsafe impl #generics #support::DeviceValue for #name #arguments #bounds {
            type Owned = Self;

            fn device_type() -> #support::Type {
                #[allow(unused_imports)]
                use #support::twins::*;
                let fields = ::std::vec![#(#support::Field {
                    name: #names,
                    ty: <#types as #support::DeviceValue>::device_type(),
                    offset: ::core::mem::offset_of!(Self, #members),
                    visible_in: #visibilities,
                }),*];
                #support::struct_type::<Self>(fields, |__operator| match __operator { #(#operators,)* _ => ::core::option::Option::None })
            }

            fn encode_leaves(&self, _encoder: &mut #support::Encoder) {
                #(#support::DeviceValue::encode_leaves(&{ self.#members }, _encoder);)*
            }

            fn decode_leaves(_leaves: &mut #support::Leaves<'_>) -> Self {
                Self { #(#members: <#types as #support::DeviceValue>::decode_leaves(_leaves)),* }
            }
        }
    })
}

pub fn value_struct(input: &DeriveInput) -> Result<TokenStream> {
    let support = support();
    value(input, &bounded(input, |ty| blaming(ty.span(), &quote!(#support::DeviceValue<Owned = #ty>)))?)
}

pub fn device_copy(input: &DeriveInput) -> Result<TokenStream> {
    let support = support();
    let name = &input.ident;
    let mut generics = bounded(input, |ty| blaming(ty.span(), &quote!(#support::DeviceCopy)))?;
    let has_repr = |names: &[&str]| {
        input
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("repr") && mentions(attribute.to_token_stream(), names))
    };
    if !has_repr(&["C", "transparent"]) || has_repr(&["packed"]) {
        return refuse(
            name.span(),
            "a `DeviceCopy` struct needs `#[repr(C)]`, and not `packed`, so that host and device agree on its layout",
        );
    }
    let fields = fields(input)?;
    let value = value(input, &generics)?;
    let members: Vec<_> = fields.members().collect();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(syn::parse_quote!(::core::marker::Send));
        parameter.bounds.push(syn::parse_quote!(::core::marker::Sync));
        parameter.bounds.push(syn::parse_quote!('static));
    }
    let (generics, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #value

        // SAFETY: the bounds make each field `DeviceCopy`, so any bits are valid. It is not packed, so each is aligned.
        #[automatically_derived]
        unsafe impl #generics #support::DeviceCopy for #name #arguments #bounds {
            const PADDED: bool = ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())* #(|| <#types as #support::DeviceCopy>::PADDED)*;

            #[inline(always)]
            fn visit_leaves(_offset: usize, _visit: &mut impl FnMut(usize, usize)) {
                #(<#types as #support::DeviceCopy>::visit_leaves(_offset + ::core::mem::offset_of!(Self, #members), _visit);)*
            }
        }
    })
}

pub fn value_enum(item: &ItemEnum) -> Result<TokenStream> {
    if let Some(variant) = item.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit)) {
        return refuse(variant.ident.span(), "an enum in a kernel cannot have fields; use a struct or an `Option`");
    }
    let support = support();
    let name = &item.ident;
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let Some(first) = variants.first() else {
        return refuse(name.span(), "an enum in a kernel needs a variant");
    };
    // A device compares discriminants. A constant can be a pattern only if `PartialEq` is derived, and so does too.
    let derives_eq = quote_spanned!(super::at(name.span())=> { const FIRST: #name = #name::#first; let _ = ::core::matches!(FIRST, FIRST); });
    Ok(quote! {
        const _: () = {
            #[allow(dead_code)]
            trait AnEnumInAKernelCannotImplementDeref {}
            impl<T: ::core::ops::Deref> AnEnumInAKernelCannotImplementDeref for T {}
            impl AnEnumInAKernelCannotImplementDeref for #name {}

            let are_signed = true #(&& #name::#variants as i128 == #name::#variants as i64 as i128)*;
            let are_unsigned = true #(&& #name::#variants as i128 == #name::#variants as u64 as i128)*;
            ::core::assert!(are_signed || are_unsigned, "the discriminants of an enum in a kernel must fit in 64 bits");
        };

        #[automatically_derived]
        impl #support::Concrete for #name {}

        // SAFETY: an enum with no fields is its discriminant, and decoding gives only its variants.
        #[automatically_derived]
        unsafe impl #support::DeviceValue for #name {
            type Owned = Self;

            fn device_type() -> #support::Type {
                #[allow(unreachable_patterns)]
                #derives_eq
                #support::Type::Enum
            }

            fn encode_leaves(&self, _encoder: &mut #support::Encoder) {
                #support::DeviceValue::encode_leaves(&(*self as i64), _encoder);
            }

            fn decode_leaves(leaves: &mut #support::Leaves<'_>) -> Self {
                let discriminant = <i64 as #support::DeviceValue>::decode_leaves(leaves);
                [#(Self::#variants),*].into_iter().find(|variant| *variant as i64 == discriminant).unwrap_or(Self::#first)
            }
        }
    })
}
