//! Finds an unmarked inherent method that has the name of a marked trait's.
//!
//! Rust prefers the inherent method, which has no twin, so `cell.weight()` would get the trait's twin. No expression at the
//! call can tell. The `impl` can, since `Cell::weight` there names the inherent method if there is one. So every `impl` of a
//! marked trait says which of the trait's methods are *shadowed*, and lowering refuses to call those on a concrete type.
//!
//! An `impl` does not name the default methods. It gets the whole list from a macro that has the trait's name.

use super::confirm::without_arguments;
use super::twin_name;
use crate::environment::support;
use crate::parse::{is_capitalised, mentions, spelling};
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::sync::atomic::{AtomicUsize, Ordering};
use syn::parse::ParseStream;
use syn::{
    GenericParam, ItemImpl, ItemTrait, LitStr, Path, Result, Signature, TraitItem, Type, TypeGroup, TypeReference,
    Visibility,
};

const NOT_USERS: [&str; 3] = ["Option", "Result", "Vector"];

/// The trait's method that gives the answer. Since it has no default, an unmarked `impl`, which could override a method
/// while kernels ran the default, does not compile.
pub fn declaration() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn implemented_with_device_attribute(is_shadowed: &::core::primitive::str) -> ::core::primitive::bool;
    }
}

/// Only a function without type parameters can be named without a call.
fn can_be_named(signature: &Signature) -> bool {
    let is_generic = signature.generics.params.iter().any(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    !is_generic && !mentions(signature.inputs.to_token_stream(), &["impl"]) && signature.generics.where_clause.is_none()
}

/// The macro that an `impl` of the trait calls.
pub fn list_of_methods(item: &ItemTrait) -> TokenStream {
    // An exported macro is in the root of its crate, where it needs a name of its own.
    static EXPORTED: AtomicUsize = AtomicUsize::new(0);
    let methods = item.items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) if method.sig.receiver().is_some() && can_be_named(&method.sig) => {
            let name = &method.sig.ident;
            let text = spelling(name);
            let twin = twin_name(name);
            let is_always_there = method.attrs.iter().all(|attribute| !attribute.path().is_ident("cfg"));
            is_always_there.then(|| quote!((#text #name #twin)))
        }
        _ => None,
    });
    let ItemTrait { vis, ident, .. } = item;
    let name = format_ident!("__sycl_rs_{}_{}", spelling(ident), EXPORTED.fetch_add(1, Ordering::Relaxed));
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #name {
            ([$($test:tt)*] $($given:tt)*) => { $($test)*! { $($given)* #(#methods)* } };
        }

        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #name as #ident;
    }
}

fn parameter_name(parameter: &GenericParam) -> String {
    match parameter {
        GenericParam::Lifetime(lifetime) => lifetime.lifetime.ident.to_string(),
        GenericParam::Type(ty) => ty.ident.to_string(),
        GenericParam::Const(constant) => constant.ident.to_string(),
    }
}

/// What an `impl` knows of its type.
enum Subject<'i> {
    /// With any references around it left out.
    Concrete(&'i Type),
    /// A user's type with parameters.
    Generic,
    /// Any type, or one of std's with parameters. The first shows no inherent method, and the second has no user's.
    Open,
}

fn is_users(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    ty.path
        .segments
        .last()
        .is_some_and(|last| is_capitalised(&last.ident) && !NOT_USERS.iter().any(|name| last.ident == name))
}

impl<'i> Subject<'i> {
    fn of(item: &'i ItemImpl) -> Self {
        let mut own = &*item.self_ty;
        while let Type::Reference(TypeReference { elem, .. }) | Type::Group(TypeGroup { elem, .. }) = own {
            own = elem;
        }
        let parameters: Vec<_> = item.generics.params.iter().map(parameter_name).chain(["_".into()]).collect();
        let parameters: Vec<_> = parameters.iter().map(String::as_str).collect();
        if !mentions(own.to_token_stream(), &parameters) {
            Self::Concrete(own)
        } else if is_users(own) && !parameters.contains(&own.to_token_stream().to_string().as_str()) {
            Self::Generic
        } else {
            Self::Open
        }
    }
}

fn has_parameters(implemented: &Path) -> bool {
    implemented.segments.iter().any(|segment| !segment.arguments.is_none())
}

/// Whether only a method's own body can name it as `Self::name`, because that needs the types of its arguments.
pub fn is_tested_in_body(item: &ItemImpl, implemented: &Path, method: &Signature) -> bool {
    method.receiver().is_some()
        && match Subject::of(item) {
            Subject::Concrete(own) => is_users(own) && !can_be_named(method),
            Subject::Generic => has_parameters(implemented) || !can_be_named(method),
            Subject::Open => false,
        }
}

/// The definition of [`declaration`].
pub fn test_in_impl(item: &ItemImpl, implemented: &Path) -> TokenStream {
    let support = support();
    let list = without_arguments(implemented);
    let test = match Subject::of(item) {
        Subject::Concrete(own) => quote!(#list! { [#support::is_shadowed] __method (#implemented) (#own) }),
        Subject::Generic if !has_parameters(implemented) => {
            quote!(#list! { [#support::is_shadowed] __method (#implemented) () })
        }
        Subject::Generic | Subject::Open => quote!(false),
    };
    quote! {
        #[allow(unused_variables)]
        fn implemented_with_device_attribute(__method: &::core::primitive::str) -> ::core::primitive::bool { #test }
    }
}

/// Takes `method (trait) (type) (text name twin)..`, where the type is left out if it is generic.
pub fn is_shadowed(input: ParseStream<'_>) -> Result<TokenStream> {
    let asked: Ident = input.parse()?;
    let implemented = input.parse::<Group>()?.stream();
    let subject = input.parse::<Group>()?.stream();
    let mut texts = Vec::new();
    let mut names = Vec::new();
    let mut twins = Vec::new();
    while !input.is_empty() {
        let method;
        syn::parenthesized!(method in input);
        texts.push(method.parse::<LitStr>()?);
        names.push(method.parse::<Ident>()?);
        twins.push(method.parse::<Ident>()?);
    }
    let support = support();
    let imports = quote!(#[allow(unused_imports)] use #support::{HasReceiver as _, UnknownReceiver as _};);
    // With another type for `self`, one of the two comes first, and `lang::resolution` sees which.
    let is_rival = |name: &Ident, inherent: TokenStream| quote!(#support::may_be_one_type(#inherent, (&<Self as #implemented>::#name).receiver_type()));
    if names.is_empty() || subject.is_empty() {
        let are_rivals = names.iter().map(|name| is_rival(name, quote!((&Self::#name).receiver_type())));
        return Ok(quote!({
            #imports
            match #asked {
                #(#texts => !#support::have_one_type(&Self::#names, &<Self as #implemented>::#names) && #are_rivals,)*
                _ => false,
            }
        }));
    }
    let are_rivals = names.iter().map(|name| is_rival(name, quote!(__receiver)));
    // No other trait is in scope in this module, so a name there is an inherent function, which has no size, or `Absent`'s.
    Ok(quote!({
        #[no_implicit_prelude]
        #[allow(non_upper_case_globals, dead_code, deprecated)]
        mod __sycl_rs_inherent {
            pub(super) trait Key { type Own: ?::core::marker::Sized; }
            type Own = <() as Key>::Own;

            trait Absent { #(const #names: u8 = 0; const #twins: u8 = 0;)* }
            impl<T: ?::core::marker::Sized> Absent for T {}

            // Only another `impl` takes the trait that is being implemented out of scope.
            pub(super) struct Method;
            impl Method {
                /// Whether it is there and unmarked, and the type of its receiver.
                pub(super) fn named(__name: &str) -> (bool, ::core::option::Option<::core::any::TypeId>) {
                    use ::core::mem::size_of_val;
                    #imports
                    match __name {
                        #(#texts => (size_of_val(&Own::#names) == 0 && size_of_val(&Own::#twins) != 0, (&Own::#names).receiver_type()),)*
                        _ => (false, ::core::option::Option::None),
                    }
                }
            }
        }
        impl __sycl_rs_inherent::Key for () { type Own = #subject; }
        #imports
        let (__is_unmarked, __receiver) = __sycl_rs_inherent::Method::named(#asked);
        __is_unmarked && match #asked { #(#texts => #are_rivals,)* _ => false }
    }))
}
