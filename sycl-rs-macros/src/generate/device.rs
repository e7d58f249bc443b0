//! `#[device]` on functions, `impl` blocks and traits: the body moves to a twin, and the function calls that.

use super::body::{Body, Both, Outline};
use super::pattern::TEAM_TYPES;
use super::scope::Access;
use super::{at, data, hidden, overload, twin_name};
use crate::environment::support;
use crate::parse::{is_lint, mentions, refuse, refuse_cfg, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Block, FnArg, GenericParam, ImplItem, Item, ItemImpl, ItemTrait, Pat, ReceiverKind, Result, ReturnType,
    Safety, Signature, TraitItem, Type, Visibility, parse_quote,
};

/// A function, with or without a body.
pub struct Function<'f> {
    pub attributes: &'f [Attribute],
    pub visibility: Option<&'f Visibility>,
    pub signature: &'f Signature,
    pub block: Option<&'f Block>,
}

pub fn result_type(signature: &Signature) -> TokenStream {
    if let ReturnType::Type(_, ty) = &signature.output { quote!(#ty) } else { quote!(()) }
}

/// The signature with a plain name for each parameter, and those names.
pub fn with_plain_parameters(signature: &Signature) -> (Signature, Vec<TokenStream>) {
    let mut signature = signature.clone();
    let names = signature.inputs.iter_mut().enumerate().map(|(position, input)| match input {
        FnArg::Receiver(receiver) => {
            receiver.mutability = None;
            receiver.self_token.to_token_stream()
        }
        FnArg::Typed(typed) => {
            let name = match &*typed.pat {
                Pat::Ident(name) => Ident::new_raw(&spelling(&name.ident), at(name.ident.span())),
                _ => hidden(&format!("argument{position}")),
            };
            *typed.pat = parse_quote!(#name);
            name.into_token_stream()
        }
    });
    let names = names.collect();
    (signature, names)
}

/// `path::<generics>(arguments)`, in `unsafe` if the signature is.
pub fn forward(signature: &Signature, path: TokenStream, arguments: &[TokenStream]) -> TokenStream {
    let generics = signature.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    let call = quote!(#path::<#(#generics),*>(#(#arguments),*));
    if let Safety::Unsafe(_) = signature.safety {
        // SAFETY: the function that forwards is as unsafe as its callee, and its caller has made the same promise.
        quote_spanned!(Span::mixed_site()=> (unsafe { #call }))
    } else {
        call
    }
}

/// Whether a receiver is spelled `self: Group<D>`, or so for another team, as in the library's own helpers.
fn is_team(receiver: &ReceiverKind) -> bool {
    let ReceiverKind::Typed(_, ty) = receiver else { return false };
    matches!(&**ty, Type::Path(ty) if TEAM_TYPES.iter().any(|team| ty.path.segments[0].ident == team))
}

impl Function<'_> {
    /// Whether it can reach a barrier.
    fn suspends(&self) -> bool {
        self.signature.inputs.iter().any(|input| match input {
            FnArg::Receiver(own) => is_team(&own.kind),
            FnArg::Typed(typed) => mentions(typed.ty.to_token_stream(), &TEAM_TYPES),
        })
    }

    fn closure(&self, block: &Block, own_name: Option<(Ident, bool)>) -> Result<TokenStream> {
        let (signature, span) = (self.signature, self.signature.ident.span());
        if let Some(keyword) = signature.asyncness {
            return refuse(keyword.span, "`async` code is not available in a kernel");
        }
        refuse_cfg(block.to_token_stream())?;
        let mut body = Body::new(span, self.suspends());
        body.own_name = own_name;
        let (mut parameters, mut given, mut bindings, mut receiver) =
            (Vec::new(), Vec::new(), TokenStream::new(), quote!(None));
        for (position, input) in signature.inputs.iter().enumerate() {
            let Both { native, tree } = match input {
                FnArg::Receiver(own) => {
                    let (mutability, mutable) = (own.mutability, own.mutability.is_some());
                    let is_exclusive;
                    (receiver, is_exclusive) = match own.kind {
                        ReceiverKind::Value => (quote!(Value), mutable),
                        ReceiverKind::Reference(_, _, None) => (quote!(Shared), false),
                        ReceiverKind::Reference(..) => (quote!(Mutable), true),
                        _ if is_team(&own.kind) => (quote!(Value), mutable),
                        _ => return refuse(own.self_token.span, "write `self`, `&self` or `&mut self`"),
                    };
                    let access = if is_exclusive { Access::Mutable } else { Access::Fixed };
                    let variable =
                        body.scope.add("self".into(), &Ident::from(own.self_token), access, is_team(&own.kind));
                    body.scope.show([variable]);
                    let (name, variable) = (&body.scope.variables[variable].native, variable as u32);
                    Both {
                        native: quote!(#mutability #name),
                        tree: quote!(Pattern::Bind { variable: #variable, mutable: #mutable, by_reference: false, inner: &Pattern::Any }),
                    }
                }
                FnArg::Typed(typed) => body.bind_parameter(&typed.pat, &typed.ty)?,
            };
            let name = hidden(&format!("__given{position}"));
            bindings.extend(quote_spanned!(at(span)=> let #native = #name;));
            parameters.push(tree);
            given.push(name);
        }
        let block = body.block(block, None)?;
        let (name, arguments) = (spelling(&signature.ident), quote!((#(#given,)*)));
        Ok(body.into_closure(
            Outline { name: &name, span, receiver, parameters, arguments, bindings, result: result_type(signature) },
            block,
        ))
    }

    /// The twin. After an error it still exists, so that its callers do not add errors of their own.
    pub fn twin(&self, name: Ident, own_name: Option<(Ident, bool)>) -> TokenStream {
        let (support, result, visibility) = (support(), result_type(self.signature), self.visibility);
        let (mut signature, arguments) = with_plain_parameters(self.signature);
        (signature.ident, signature.constness, signature.asyncness) = (name, None, None);
        let (output, expected, finish) = match self.suspends() {
            true => (
                quote!(Waits<impl ::core::future::Future<Output = #result>, impl #support::Describe>),
                quote!(_),
                quote!(.into_waits()),
            ),
            false => (quote!(Call<#result, impl #support::Describe>), result.clone(), quote!()),
        };
        signature.output = parse_quote!(-> #support::#output);
        let attributes =
            self.attributes.iter().filter(|attribute| is_lint(attribute) || attribute.path().is_ident("cfg"));
        let head =
            quote!(#(#attributes)* #[doc(hidden)] #[allow(dead_code, non_snake_case, clippy::too_many_arguments)]);
        let Some(block) = self.block else { return quote!(#head #signature;) };
        let (closure, error) = match self.closure(block, own_name) {
            Ok(closure) => (closure, None),
            Err(error) => {
                let stub = if self.suspends() { quote!(::core::future::Pending<#result>) } else { result };
                (quote!(|_| ::core::option::Option::None::<#stub>), Some(error.into_compile_error()))
            }
        };
        quote_spanned!(Span::mixed_site()=> #head #[cfg_attr(not(debug_assertions), inline(always))] #visibility #signature {
            #error
            // SAFETY: `Body` made the closure's code and its tree together. After an error, the crate does not compile.
            #support::call::<_, #expected, _>(unsafe { #support::Faithful::new() }, (#(#arguments,)*), #closure) #finish
        })
    }

    /// The function under its own name.
    pub fn plain(&self, twin: TokenStream) -> TokenStream {
        let Self { visibility, signature, block, .. } = *self;
        let attributes = self.attributes.iter().filter(|attribute| !attribute.path().is_ident("expect"));
        let ((plain, arguments), support) = (with_plain_parameters(signature), support());
        let call = forward(signature, twin, &arguments);
        match block {
            None => quote!(#(#attributes)* #signature;),
            Some(_) if signature.constness.is_some() => {
                quote!(#(#attributes)* #[allow(dead_code)] #visibility #signature #block)
            }
            Some(_) => {
                quote!(#(#attributes)* #[allow(dead_code)] #visibility #plain { #call.now(#support::Slot::NEW) })
            }
        }
    }
}

/// A free function's twin belongs to a type of the function's name, which any import of the function also imports.
pub fn twin_holder(visibility: &Visibility, name: &Ident, twin: &TokenStream) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations)]
        #visibility struct #name {}

        impl #name { #twin }
    }
}

pub fn device(item: Item) -> Result<TokenStream> {
    match &item {
        Item::Fn(item) => {
            let function = Function {
                attributes: &item.attrs,
                visibility: Some(&item.vis),
                signature: &item.sig,
                block: Some(&item.block),
            };
            let name = &item.sig.ident;
            let holder = twin_holder(&item.vis, name, &function.twin(hidden("twin"), Some((name.clone(), false))));
            let plain = function.plain(quote!(#name::twin));
            Ok(quote!(#plain #holder))
        }
        Item::Impl(item) => overload::implementation(item).unwrap_or_else(|| Ok(implementation(item))),
        Item::Trait(item) => Ok(declaration(item)),
        Item::Struct(definition) => Ok(data::with_value(&item, data::value_struct(&definition.clone().into()))),
        Item::Enum(definition) => Ok(data::with_value(&item, data::value_enum(definition))),
        _ => refuse(Span::call_site(), "`#[device]` goes on a function, an `impl`, a trait, a struct or an enum"),
    }
}

/// `item` with other contents.
pub fn with_items(item: &ItemImpl, items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    ItemImpl { items: items.into_iter().map(ImplItem::Verbatim).collect(), ..item.clone() }.into_token_stream()
}

fn implementation(item: &ItemImpl) -> TokenStream {
    let owner = item.trait_.as_ref().map_or(quote!(Self), |(path, _)| quote!(<Self as #path>));
    let items = item.items.iter().map(|member| {
        let ImplItem::Fn(method) = member else { return member.to_token_stream() };
        let function = Function {
            attributes: &method.attrs,
            visibility: Some(&method.vis),
            signature: &method.sig,
            block: Some(&method.block),
        };
        // In a trait's `impl`, the same name may mean an inherent method.
        let (name, own_name) =
            (twin_name(&method.sig.ident), item.trait_.is_none().then(|| (method.sig.ident.clone(), true)));
        [function.plain(quote!(#owner::#name)), function.twin(name, own_name)].into_iter().collect()
    });
    with_items(
        item,
        items.chain(item.trait_.as_ref().map(|_| {
            quote!(
                fn implemented_with_device_attribute() {}
            )
        })),
    )
}

fn declaration(item: &ItemTrait) -> TokenStream {
    let items = item.items.iter().map(|member| {
        let TraitItem::Fn(method) = member else { return member.to_token_stream() };
        let function = Function {
            attributes: &method.attrs,
            visibility: None,
            signature: &method.sig,
            block: method.default.as_ref(),
        };
        let name = twin_name(&method.sig.ident);
        [function.plain(quote!(Self::#name)), function.twin(name, None)].into_iter().collect()
    });
    // Without it, an unmarked `impl` could override a method while kernels ran the default.
    let marker = quote!(
        #[doc(hidden)]
        #[allow(dead_code)]
        fn implemented_with_device_attribute();
    );
    ItemTrait { items: items.chain([marker]).map(TraitItem::Verbatim).collect(), ..item.clone() }.into_token_stream()
}
