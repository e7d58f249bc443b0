//! Finds an unmarked inherent method that has the name of a marked trait's.
//!
//! Rust prefers the inherent method, which has no twin, so `cell.weight()` would get the trait's twin. No expression at the
//! call can tell. The `impl` can, since `Cell::weight` there names the inherent method if there is one. So every `impl` of a
//! marked trait says which of the trait's methods are *shadowed*, and lowering refuses to call those on a concrete type.
//!
//! An `impl` does not name the default methods. It gets the whole list from a macro that has the trait's name.

use super::confirm::without_arguments;
use super::{at, twin_name};
use crate::environment::support;
use crate::parse::{is_capitalised, mentions, spelling};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::sync::atomic::{AtomicUsize, Ordering};
use syn::parse::{Parse, ParseStream};
use syn::{
    GenericParam, ImplItem, ItemImpl, ItemTrait, Path, ReceiverKind, Result, Signature, TraitItem, TraitItemFn, Type,
    TypeGroup, TypeReference, Visibility,
};

/// The trait's method that gives the answer. Since it has no default, an unmarked `impl`, which could override a method
/// while kernels ran the default, does not compile.
pub fn declaration() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn device_attribute_on_the_impl(is_shadowed: &::core::primitive::str) -> ::core::primitive::bool;
    }
}

/// A generic function can be named only in a call, which gives it its types.
fn is_generic(signature: &Signature) -> bool {
    signature.generics.params.iter().any(|parameter| !matches!(parameter, GenericParam::Lifetime(_)))
        || mentions(signature.inputs.to_token_stream(), &["impl"])
}

/// One of a trait's methods that take `self`, as its macro lists it.
struct Listed {
    name: Ident,
    /// What comes before `Self` in the type of `self`.
    borrow: TokenStream,
    is_generic: bool,
    /// Whether a `#[cfg]` or a bound may keep it from some `impl`.
    is_conditional: bool,
}

impl Listed {
    fn of(method: &TraitItemFn) -> Option<Self> {
        let borrow = match &method.sig.receiver()?.kind {
            ReceiverKind::Reference(_, _, mutability) => quote!(&#mutability),
            _ => quote!(),
        };
        let has_cfg = method.attrs.iter().any(|attribute| attribute.path().is_ident("cfg"));
        let is_conditional = has_cfg || method.sig.generics.where_clause.is_some();
        Some(Self { name: method.sig.ident.clone(), borrow, is_generic: is_generic(&method.sig), is_conditional })
    }
}

impl ToTokens for Listed {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, borrow, is_generic, is_conditional } = self;
        tokens.extend(quote!(#name (#borrow) #is_generic #is_conditional));
    }
}

impl Parse for Listed {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut name: Ident = input.parse()?;
        name.set_span(at(name.span()));
        let borrow = input.parse::<Group>()?.stream();
        let is_generic = input.parse::<syn::LitBool>()?.value;
        Ok(Self { name, borrow, is_generic, is_conditional: input.parse::<syn::LitBool>()?.value })
    }
}

/// The macro that an `impl` of the trait calls.
pub fn list_of_methods(item: &ItemTrait) -> TokenStream {
    // An exported macro is in the root of its crate, where it needs a name of its own.
    static EXPORTED: AtomicUsize = AtomicUsize::new(0);
    let methods = item.items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) => Listed::of(method),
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

/// What an `impl` knows of its type, with any references around that left out.
enum Subject<'i> {
    Concrete(&'i Type),
    Generic,
    /// It is a parameter, so no inherent method can be seen.
    Any,
}

/// Where an `impl` looks for an inherent method of some name.
#[derive(PartialEq, Eq)]
enum Test {
    /// In a module where no trait is in scope.
    Isolated,
    /// By comparing `Self::name` with the trait's.
    Compared,
    /// The same in the method's own body, where a dead call gives both their types.
    InBody,
    Impossible,
}

struct Implementation<'i> {
    item: &'i ItemImpl,
    implemented: &'i Path,
    subject: Subject<'i>,
    /// Whether the type seems to be one of std's.
    is_standard: bool,
}

impl<'i> Implementation<'i> {
    fn new(item: &'i ItemImpl, implemented: &'i Path) -> Self {
        let mut own = &*item.self_ty;
        while let Type::Reference(TypeReference { elem, .. }) | Type::Group(TypeGroup { elem, .. }) = own {
            own = elem;
        }
        let mut parameters = vec!["_".to_owned()];
        parameters.extend(item.generics.lifetimes().map(|parameter| parameter.lifetime.ident.to_string()));
        parameters.extend(item.generics.type_params().map(|parameter| parameter.ident.to_string()));
        parameters.extend(item.generics.const_params().map(|parameter| parameter.ident.to_string()));
        let parameters: Vec<_> = parameters.iter().map(String::as_str).collect();
        let subject = if parameters.contains(&own.to_token_stream().to_string().as_str()) {
            Subject::Any
        } else if mentions(own.to_token_stream(), &parameters) {
            Subject::Generic
        } else {
            Subject::Concrete(own)
        };
        let name = if let Type::Path(own) = own { own.path.segments.last().map(|last| &last.ident) } else { None };
        let is_standard = name.is_none_or(|name| !is_capitalised(name) || name == "Option" || name == "Result");
        Self { item, implemented, subject, is_standard }
    }

    fn test(&self, name: &Ident, is_generic: bool, is_conditional: bool) -> Test {
        let is_here =
            self.item.items.iter().any(|member| matches!(member, ImplItem::Fn(own) if own.sig.ident == *name));
        let has_parameters = self.implemented.segments.iter().any(|segment| !segment.arguments.is_none());
        match self.subject {
            Subject::Any => Test::Impossible,
            // std's own method would be generic too. Those that kernels have are safe, since they have twins.
            _ if self.is_standard && (is_generic || name == "map") => Test::Impossible,
            Subject::Concrete(_) if !(is_generic && is_here) => Test::Isolated,
            Subject::Generic if !(is_generic || is_conditional || has_parameters) => Test::Compared,
            _ if is_here => Test::InBody,
            _ => Test::Impossible,
        }
    }
}

pub fn is_tested_in_body(item: &ItemImpl, implemented: &Path, method: &syn::ImplItemFn) -> bool {
    let signature = &method.sig;
    let test = Implementation::new(item, implemented).test(&signature.ident, is_generic(signature), true);
    signature.receiver().is_some() && test == Test::InBody
}

/// The definition of [`declaration`].
pub fn test_in_impl(item: &ItemImpl, implemented: &Path) -> TokenStream {
    let support = support();
    let list = without_arguments(implemented);
    // The methods' bodies are not needed.
    let names = item.items.iter().filter_map(|member| match member {
        ImplItem::Fn(method) => Some(&method.sig.ident),
        _ => None,
    });
    let outline = super::device::with_items(
        &ItemImpl { attrs: Vec::new(), ..item.clone() },
        names.map(|name| quote!(fn #name() {})),
    );
    quote! {
        #[allow(unused_variables)]
        fn device_attribute_on_the_impl(__method: &::core::primitive::str) -> ::core::primitive::bool {
            #list! { [#support::is_shadowed] __method #outline }
        }
    }
}

/// The same type where a lifetime cannot be left out.
fn with_static_lifetimes(ty: TokenStream) -> TokenStream {
    let mut written = TokenStream::new();
    let mut tokens = ty.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_before_lifetime = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == '\'');
        written.extend(match token {
            TokenTree::Punct(mark) if mark.as_char() == '&' && !is_before_lifetime => quote!(&'static),
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), with_static_lifetimes(group.stream())).into_token_stream()
            }
            other => other.into_token_stream(),
        });
    }
    written
}

/// Items that define `__sycl_rs_inherent::Method::NAME()`: whether there is an unmarked inherent function of that name, and
/// the type of its `self`. No other trait is in scope there, so a name is such a function, which has no size, or `Absent`'s.
fn isolated(own: &Type, names: &[&Ident], imports: &TokenStream) -> TokenStream {
    let own = with_static_lifetimes(own.to_token_stream());
    let twins: Vec<_> = names.iter().map(|name| twin_name(name)).collect();
    quote! {
        #[no_implicit_prelude]
        #[allow(dead_code, deprecated)]
        mod __sycl_rs_inherent {
            use ::core::mem::size_of_val;
            #imports

            pub(super) trait Key { type Own: ?::core::marker::Sized; }
            type Own = <() as Key>::Own;

            trait Absent { #(const #names: u8 = 0; const #twins: u8 = 0;)* }
            impl<T: ?::core::marker::Sized> Absent for T {}

            // Only another `impl` takes the trait that is being implemented out of scope.
            pub(super) struct Method;
            impl Method {#(
                pub(super) fn #names() -> (bool, ::core::option::Option<::core::any::TypeId>) {
                    (size_of_val(&Own::#names) == 0 && size_of_val(&Own::#twins) != 0, (&Own::#names).receiver_type())
                }
            )*}
        }
        impl __sycl_rs_inherent::Key for () { type Own = #own; }
    }
}

/// An expression that says whether a type without parameters has an unmarked inherent function of one of these names.
pub fn hides_any(own: &Type, names: &[&str]) -> TokenStream {
    let support = support();
    let names: Vec<_> = names.iter().map(|name| format_ident!("{name}")).collect();
    let imports = quote!(#[allow(unused_imports)] use #support::{HasReceiver as _, UnknownReceiver as _};);
    let items = isolated(own, &Vec::from_iter(&names), &imports);
    quote!({ #items false #(|| __sycl_rs_inherent::Method::#names().0)* })
}

/// Takes the variable that names a method, the outline of the `impl`, and the trait's list.
pub fn is_shadowed(input: ParseStream<'_>) -> Result<TokenStream> {
    let asked: Ident = input.parse()?;
    let item: ItemImpl = input.parse()?;
    let Some((implemented, _)) = &item.trait_ else { return Err(input.error("expected a trait's `impl`")) };
    let implementation = Implementation::new(&item, implemented);
    let mut methods = Vec::new();
    while !input.is_empty() {
        methods.push(input.parse::<Listed>()?);
    }

    let support = support();
    let mut arms = TokenStream::new();
    let mut isolated_names = Vec::new();
    for Listed { name, borrow, is_generic, is_conditional } in &methods {
        let inherent = match implementation.test(name, *is_generic, *is_conditional) {
            Test::Isolated => {
                isolated_names.push(name);
                quote!(__sycl_rs_inherent::Method::#name())
            }
            Test::Compared => {
                quote!((!#support::have_one_type(&Self::#name, &<Self as #implemented>::#name), (&Self::#name).receiver_type()))
            }
            Test::InBody | Test::Impossible => continue,
        };
        let text = spelling(name);
        arms.extend(quote!(#text => #support::is_rival::<#borrow Self>(#inherent),));
    }
    let imports = quote!(#[allow(unused_imports)] use #support::{HasReceiver as _, UnknownReceiver as _};);
    let items = match implementation.subject {
        Subject::Concrete(own) if !isolated_names.is_empty() => Some(isolated(own, &isolated_names, &imports)),
        _ => None,
    };
    Ok(quote!({ #imports #items #[allow(deprecated)] match #asked { #arms _ => false } }))
}
