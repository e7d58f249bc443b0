//! Users' types: `derive(DeviceCopy)`, and `#[device]` on a struct or an enum. `lang::marked` has the traits.

use super::derives::derives;
use super::{blaming, shadowing};
use crate::environment::support;
use crate::parse::{find_tokens, member_name, mentions, refuse, spelling};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Data, DataEnum, DataStruct, DeriveInput, Fields, GenericParam, Generics, Result, Type, Visibility, parse_quote,
    parse_quote_spanned,
};

/// What generic code may look up on a type: its operators with itself, and its methods of std's traits.
const BINARY: [&str; 5] = ["Add", "Sub", "Mul", "Div", "Eq"];
const UNARY: [&str; 8] = ["Neg", "Clone", "Default", "PartialCmp", "Cmp", "Next", "Index", "IndexMut"];

/// The bounds that both `u32` and `f32` meet.
const COMMON_BOUNDS: [&str; 9] =
    ["Copy", "Clone", "Default", "Debug", "PartialEq", "PartialOrd", "Scalar", "DeviceValue", "DeviceCopy"];

/// What differs between a struct and an enum.
struct Parts {
    /// The first fields of `lang::marked::Outline`.
    outline: TokenStream,
    unit_variant: TokenStream,
    /// The compiler's type for each part.
    types: Vec<TokenStream>,
    encode: TokenStream,
    decode: TokenStream,
}

fn field_types(input: &DeriveInput) -> Vec<&Type> {
    match &input.data {
        Data::Struct(data) => data.fields.iter().map(|field| &field.ty).collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.ty).collect(),
        Data::Union(_) => Vec::new(),
    }
}

fn has_repr(input: &DeriveInput, names: &[&str]) -> bool {
    input
        .attrs
        .iter()
        .any(|attribute| attribute.path().is_ident("repr") && mentions(attribute.to_token_stream(), names))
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

fn struct_parts(input: &DeriveInput, data: &DataStruct) -> Parts {
    let support = support();
    let members: Vec<_> = data.fields.members().collect();
    let types = field_types(input);
    let names = members.iter().map(member_name);
    let visibilities = data.fields.iter().map(|field| visible_in(&field.vis, &support));
    let is_packed = has_repr(input, &["packed"]);
    let borrowed =
        members.iter().map(|member| if is_packed { quote!(&{ self.#member }) } else { quote!(&self.#member) });
    Parts {
        outline: quote! {
            fields: ::std::vec![#((#names, ::core::mem::offset_of!(Self, #members), #visibilities)),*],
            tag: ::core::option::Option::None,
            variants: ::std::vec![],
        },
        unit_variant: quote!(::core::option::Option::None),
        types: types.iter().map(|ty| quote!(<#ty as #support::Encode>::device_type())).collect(),
        encode: quote!(#(#support::Encode::encode_leaves(#borrowed, _encoder);)*),
        decode: quote!(Self { #(#members: #support::decode_field::<#types>(_leaves)),* }),
    }
}

fn enum_parts(input: &DeriveInput, data: &DataEnum) -> Result<Parts> {
    let support = support();
    if data.variants.is_empty() {
        return refuse(input.ident.span(), "an enum in a kernel needs a variant");
    }
    let is_plain = data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    if let Some(variant) = data.variants.iter().find(|variant| variant.discriminant.is_some() && !is_plain) {
        return refuse(
            variant.ident.span(),
            "in a kernel, an enum with fields cannot choose its discriminants; remove this",
        );
    }
    // A derived order compares discriminants as their `repr` does.
    let tag = match is_plain {
        true if has_repr(input, &["u64", "usize", "u128"]) => quote!(u64),
        true => quote!(i64),
        false => quote!(i32),
    };
    let mut types = vec![quote!(<#tag as #support::Encode>::device_type())];
    let mut fields = Vec::new();
    let mut variants = Vec::new();
    let mut tags = Vec::new();
    let mut units = Vec::new();
    let mut payloads = TokenStream::new();
    let mut candidates = Vec::new();
    for (position, variant) in data.variants.iter().enumerate() {
        let name = &variant.ident;
        let text = spelling(name);
        let discriminant = if is_plain { quote!(Self::#name as #tag) } else { quote!(#position as i32) };
        let members: Vec<_> = variant.fields.members().collect();
        let own_types: Vec<_> = variant.fields.iter().map(|field| &field.ty).collect();
        let mut payload = quote!(None);
        if members.is_empty() {
            units.push(quote!(Self::#name {} => ::core::option::Option::Some(#position)));
        } else {
            let place = types.len();
            payload = quote!(Some(#place));
            fields.push(quote!((#text, 0, "")));
            types.push(quote!(#support::Type::Tuple([#(<#own_types as #support::Encode>::device_type()),*].into())));
            let bound: Vec<_> = (0..members.len()).map(|at| format_ident!("__field{at}")).collect();
            payloads.extend(quote! {
                match self {
                    Self::#name { #(#members: #bound),* } => { #(#support::Encode::encode_leaves(#bound, _encoder);)* }
                    _ => { #(#support::encode_absent::<#own_types>(_encoder);)* }
                }
            });
        }
        let names = members.iter().map(member_name);
        let is_default = variant.attrs.iter().any(|attribute| attribute.path().is_ident("default"));
        variants.push(quote!(#support::Variant {
            name: #text,
            discriminant: #discriminant as i64,
            fields: &[#(#names),*],
            payload: ::core::option::Option::#payload,
            is_default: #is_default,
        }));
        tags.push(quote!(Self::#name { .. } => #discriminant));
        candidates.push(
            quote!((#discriminant, Self::#name { #(#members: #support::decode_field::<#own_types>(_leaves)),* })),
        );
    }
    Ok(Parts {
        outline: quote! {
            fields: ::std::vec![#(#fields),*],
            tag: ::core::option::Option::Some(<#tag as #support::Encode>::device_type()),
            variants: ::std::vec![#(#variants),*],
        },
        unit_variant: quote!(match self { #(#units,)* _ => ::core::option::Option::None }),
        types,
        encode: quote!(#support::Encode::encode_leaves(&match self { #(#tags),* }, _encoder); #payloads),
        decode: quote! {
            let __tag = #support::decode_field::<#tag>(_leaves);
            let mut __all = ::std::vec![#(#candidates),*];
            let __position = ::core::iter::Iterator::position(&mut __all.iter(), |__one| __one.0 == __tag);
            __all.swap_remove(__position.unwrap_or(0)).1
        },
    })
}

/// A trait does not count if an unmarked inherent method hides one of its own.
fn derived_traits(input: &DeriveInput) -> TokenStream {
    let support = support();
    let derives = derives(input);
    let has = |name: &str| derives.iter().any(|derived| derived == name);
    let name = &input.ident;
    let unless_hidden = |derived: &str, methods: &[&str]| match has(derived) {
        true if input.generics.params.is_empty() => {
            let is_hidden = shadowing::hides_any(&parse_quote!(#name), methods);
            quote!(!#is_hidden)
        }
        known => quote!(#known),
    };
    let clone = unless_hidden("Clone", &["clone"]);
    let partial_ord = unless_hidden("PartialOrd", &["partial_cmp"]);
    let ord = unless_hidden("Ord", &["cmp", "min", "max"]);
    // The derive copies only a type that has no parameters.
    let copy = has("Copy") && input.generics.type_params().next().is_none();
    let default = has("Default");
    let partial_eq = match &input.data {
        // The derive may be where `derives` cannot see it. For so few values, the answer can be tried out.
        Data::Enum(data) if !has("PartialEq") && data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            let variants = data.variants.iter().map(|variant| &variant.ident);
            quote!({
                #[allow(unused_imports)]
                use #support::{AssumesNot as _, HasEquality as _};
                !::core::matches!(operator(#support::syntax::Operator::Eq, &[]), ::core::option::Option::Some(#support::Callee::Device(_)))
                    && (&#support::Slot::<Self>::NEW).equals_by_variant(&[#(Self::#variants {}),*])
            })
        }
        _ => has("PartialEq").to_token_stream(),
    };
    quote!({
        let clone = #clone;
        #support::Derives {
            clone, copy: clone && #copy, default: #default, partial_eq: #partial_eq, partial_ord: #partial_ord, ord: #ord
        }
    })
}

/// Arguments that a generic enum is sure to accept, if its bounds are simple.
fn instance(generics: &Generics) -> Option<TokenStream> {
    let mut arguments = Vec::new();
    for parameter in &generics.params {
        arguments.push(match parameter {
            GenericParam::Lifetime(_) => quote!('static),
            GenericParam::Const(constant) if mentions(constant.ty.to_token_stream(), &["usize"]) => quote!(1),
            GenericParam::Const(_) => return None,
            GenericParam::Type(ty) => {
                let is_float = mentions(ty.bounds.to_token_stream(), &["Float"]);
                let own: &[&str] = if is_float { &["Float"] } else { &["Integer", "Ord", "Eq"] };
                let is_other = |run: &[TokenTree]| match &run[0] {
                    TokenTree::Ident(bound) => !COMMON_BOUNDS.iter().chain(own).any(|known| bound == known),
                    _ => false,
                };
                if find_tokens(ty.bounds.to_token_stream(), &is_other).is_some() {
                    return None;
                }
                if is_float { quote!(f32) } else { quote!(u32) }
            }
        });
    }
    (generics.where_clause.is_none() && !arguments.is_empty()).then(|| quote!(<#(#arguments),*>))
}

/// What only an enum needs.
fn enum_items(input: &DeriveInput, data: &DataEnum) -> TokenStream {
    let support = support();
    let name = &input.ident;
    if let Some(arguments) = instance(&input.generics) {
        return quote!(impl #support::Instance for #name #arguments {});
    }
    if !input.generics.params.is_empty() || !data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit))
    {
        return TokenStream::new();
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    quote! {
        const _: () = {
            let are_signed = true #(&& #name::#variants as i128 == #name::#variants as i64 as i128)*;
            let are_unsigned = true #(&& #name::#variants as i128 == #name::#variants as u64 as i128)*;
            ::core::assert!(are_signed || are_unsigned, "the discriminants of an enum in a kernel must fit in 64 bits");
        };
    }
}

/// `#[device]` on a type, which adds nothing to `derive(DeviceCopy)`.
pub fn device(input: &DeriveInput) -> Result<TokenStream> {
    if derives(input).iter().any(|derived| derived == "DeviceCopy") { Ok(TokenStream::new()) } else { marked(input) }
}

/// Any such type can be made in a kernel. The host can hand one over if it can hand over each field.
fn marked(input: &DeriveInput) -> Result<TokenStream> {
    let support = support();
    let (parts, items) = match &input.data {
        Data::Struct(data) => (struct_parts(input, data), TokenStream::new()),
        Data::Enum(data) => (enum_parts(input, data)?, enum_items(input, data)),
        Data::Union(data) => return refuse(data.union_token.span, "a kernel cannot have a union; use an enum"),
    };
    let Parts { outline, unit_variant, types, encode, decode } = parts;
    let derives = derived_traits(input);
    let operators = BINARY.iter().chain(&UNARY).map(|name| {
        let right = if BINARY.contains(name) { quote!(Self) } else { quote!(()) };
        let operator = format_ident!("{name}");
        let operator = quote!(#support::syntax::Operator::#operator);
        quote!(#operator => (&#support::Operands::<{ #operator as u8 }, Self, #right>(#support::Slot::NEW)).find_overload())
    });
    let field_types = field_types(input);
    let mut encoded = input.generics.clone();
    for ty in &field_types {
        // With `for`, a bound that does not hold leaves the `impl` out, and is no error.
        encoded.make_where_clause().predicates.push(parse_quote!(for<'__any> #ty: #support::Encode));
    }
    let encoded_bounds = &encoded.where_clause;
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #items

        #[automatically_derived]
        impl #generics #support::Concrete for #name #arguments #bounds {}

        #[automatically_derived]
        #[allow(unreachable_patterns, non_local_definitions)]
        #[diagnostic::do_not_recommend]
        impl #generics #support::Marked for #name #arguments #bounds {
            fn shell() -> #support::Type {
                #[allow(unused_imports)]
                use #support::twins::*;
                let operator = |__operator, _: &[#support::Type]| match __operator { #(#operators,)* _ => ::core::option::Option::None };
                #support::Outline { #outline derives: #derives, operator }.shell::<Self>()
            }

            fn unit_variant(&self) -> ::core::option::Option<usize> {
                #unit_variant
            }
        }

        // SAFETY: the type and the leaves are those of the fields, in one order.
        #[automatically_derived]
        #[allow(unreachable_patterns)]
        unsafe impl #generics #support::Encode for #name #arguments #encoded_bounds {
            type Owned = Self;
            const IS_PLAIN: bool = true #(&& <#field_types as #support::Encode>::IS_PLAIN)*;

            fn device_type() -> #support::Type {
                #support::complete::<Self>(::std::vec![#(#types),*])
            }

            fn encode_leaves(&self, _encoder: &mut #support::Encoder) {
                #encode
            }

            fn decode_leaves(_leaves: &mut #support::Leaves<'_>) -> Self {
                #decode
            }
        }
    })
}

pub fn device_copy(input: &DeriveInput) -> Result<TokenStream> {
    let support = support();
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return refuse(
            name.span(),
            "only a struct can be `DeviceCopy`; mark an enum `#[device]` to use it in \
             kernels, and store it in buffers as numbers",
        );
    };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return refuse(lifetime.span(), "a buffer's element cannot borrow; mark the struct `#[device]` instead");
    }
    if !has_repr(input, &["C", "transparent"]) || has_repr(input, &["packed"]) {
        return refuse(
            name.span(),
            "a `DeviceCopy` struct needs `#[repr(C)]`, and not `packed`, so that host and device agree on its layout",
        );
    }
    let marked = marked(input)?;
    let members: Vec<_> = data.fields.members().collect();
    let types = field_types(input);
    let mut generics = input.generics.clone();
    for ty in &types {
        let bound = blaming(ty.span(), &quote!(#support::DeviceCopy));
        generics.make_where_clause().predicates.push(parse_quote_spanned!(ty.span()=> #ty: #bound));
    }
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Copy));
    }
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::core::marker::Send));
        parameter.bounds.push(parse_quote!(::core::marker::Sync));
        parameter.bounds.push(parse_quote!('static));
    }
    let (generics, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        #marked

        // SAFETY: the bounds make each field `DeviceCopy`. It is not packed, so each is aligned.
        #[automatically_derived]
        unsafe impl #generics #support::DeviceCopy for #name #arguments #bounds {
            const PADDED: bool = ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())* #(|| <#types as #support::DeviceCopy>::PADDED)*;
            const HOLDS_BOOL: bool = false #(|| <#types as #support::DeviceCopy>::HOLDS_BOOL)*;

            #[inline(always)]
            fn visit_leaves(_offset: usize, _visit: &mut impl FnMut(usize, usize)) {
                #(<#types as #support::DeviceCopy>::visit_leaves(_offset + ::core::mem::offset_of!(Self, #members), _visit);)*
            }
        }
    })
}
