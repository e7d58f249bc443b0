//! One marked function: its body moves to a twin, and the function calls that.

use super::body::{Both, Generator, Outline};
use super::{at, dead_code};
use crate::environment::support;
use crate::hygiene::Hygiene;
use crate::parse::tree::Body;
use crate::parse::{Author, Function, Recursion, hidden, is_lint, mentions, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::{
    FnArg, GenericParam, Pat, ReceiverKind, Result, ReturnType, Safety, Signature, Type, Visibility, parse_quote,
};

/// Where a function is declared.
#[derive(Clone)]
pub enum Home {
    Module,
    InherentImpl,
    /// In a trait or an `impl` of it, with the trait's path.
    Trait(TokenStream),
    /// In an `impl` of a trait, where the body has to look for an inherent method of its name. See `shadowing`.
    TraitOrInherent(TokenStream),
    /// In an `impl` of one of std's operators, which a kernel cannot call by its name.
    Operator,
}

impl Home {
    /// What comes before the function's name in a path to it.
    pub fn prefix(&self) -> TokenStream {
        match self {
            Self::Module | Self::Operator => quote!(),
            Self::InherentImpl => quote!(Self::),
            Self::Trait(path) | Self::TraitOrInherent(path) => quote!(<Self as #path>::),
        }
    }

    fn recursion(&self) -> Recursion {
        match self {
            Self::Module => Recursion::AsFunction,
            Self::InherentImpl => Recursion::AsMethod,
            Self::Trait(_) | Self::TraitOrInherent(_) | Self::Operator => Recursion::Unknown,
        }
    }

    fn write(&self) -> TokenStream {
        match self {
            Self::Module => quote!(module {}),
            Self::InherentImpl => quote!(inherent {}),
            Self::Trait(path) => quote!(within { #path }),
            Self::TraitOrInherent(path) => quote!(either { #path }),
            Self::Operator => quote!(operator {}),
        }
    }

    fn read(input: ParseStream<'_>) -> Result<Self> {
        let kind: Ident = input.parse()?;
        let path;
        syn::braced!(path in input);
        Ok(match kind.to_string().as_str() {
            "module" => Self::Module,
            "inherent" => Self::InherentImpl,
            "within" => Self::Trait(path.parse()?),
            "either" => Self::TraitOrInherent(path.parse()?),
            _ => Self::Operator,
        })
    }
}

pub fn result_type(signature: &Signature) -> TokenStream {
    if let ReturnType::Type(_, ty) = &signature.output { quote!(#ty) } else { quote!(()) }
}

/// The result's type where a body names it. It cannot name an `impl Trait`.
fn inner_result_type(signature: &Signature) -> TokenStream {
    let result = result_type(signature);
    if mentions(result.clone(), &["impl"]) { quote!(_) } else { result }
}

/// For a parameter that is spelled as a reference to a `Buffer`, `Usm` or `Window`: the generics of the function that passes its argument.
fn lending(input: &FnArg) -> Option<TokenStream> {
    let FnArg::Typed(typed) = input else { return None };
    let Type::Reference(reference) = &*typed.ty else { return None };
    let Type::Path(target) = &*reference.elem else { return None };
    let last = target.path.segments.last()?;
    let support = support();
    match spelling(&last.ident).as_str() {
        "Buffer" => Some(quote!(A: #support::Lend<#support::AsBuffer>)),
        // Users have windows of their own, and ours always names its element.
        _ if last.arguments.is_none() => None,
        "Usm" => Some(quote!(A: #support::Lend<#support::AsUsm<K>>, K)),
        "Window" => Some(quote!(A: #support::Lend<#support::AsWindow>)),
        _ => None,
    }
}

/// What a free function's twin has for those. See `lang::twin::Arguments`.
pub fn lenders(signature: &Signature) -> TokenStream {
    let lender = |(position, input)| {
        let name = format_ident!("pass{position}");
        let generics = lending(input)?;
        Some(quote!(
            #[doc(hidden)]
            #[allow(dead_code)]
            pub fn #name<#generics>(argument: A) -> A::Lent {
                argument.lend()
            }
        ))
    };
    signature.inputs.iter().enumerate().filter_map(lender).collect()
}

/// The type by which a twin says how it takes `self`. See `lang::resolution`.
pub fn receiver_type(signature: &Signature, support: &TokenStream) -> TokenStream {
    match signature.receiver().map(|receiver| &receiver.kind) {
        None => quote!(()),
        Some(ReceiverKind::Reference(_, _, None)) => quote!(#support::ByReference<Self>),
        Some(ReceiverKind::Reference(..)) => quote!(#support::ByMutable<Self>),
        Some(_) => quote!(#support::ByValue<Self>),
    }
}

/// The signature with a plain name for each parameter, and those names.
pub fn with_plain_parameters(signature: &Signature) -> (Signature, Vec<TokenStream>) {
    let mut signature = signature.clone();
    let mut names = Vec::new();
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(receiver) => {
                receiver.mutability = None;
                names.push(receiver.self_token.to_token_stream());
            }
            FnArg::Typed(typed) => {
                let plain = match &*typed.pat {
                    Pat::Ident(name) => Some(Ident::new_raw(&spelling(&name.ident), at(name.ident.span()))),
                    _ => None,
                };
                // Two parameters from different macros may be spelled alike.
                let is_new = |name: &Ident| names.iter().all(|earlier: &TokenStream| *name != earlier.to_string());
                let name = plain.filter(is_new).unwrap_or_else(|| hidden(&format!("argument{position}")));
                *typed.pat = parse_quote!(#name);
                names.push(name.into_token_stream());
            }
        }
    }
    (signature, names)
}

/// `path::<generics>`.
fn with_generics(signature: &Signature, path: TokenStream) -> TokenStream {
    let generics = signature.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#path::<#(#generics),*>)
}

/// The call, in `unsafe` if the signature is.
fn call(signature: &Signature, callee: TokenStream, arguments: &[impl ToTokens]) -> TokenStream {
    let call = quote!(#callee(#(#arguments),*));
    if let Safety::Unsafe(_) = signature.safety {
        // SAFETY: the function that forwards is as unsafe as its callee, and its caller has made the same promise.
        quote_spanned!(Span::mixed_site()=> (unsafe { #call }))
    } else {
        call
    }
}

/// `path::<generics>(arguments)`.
pub fn forward(signature: &Signature, path: TokenStream, arguments: &[TokenStream]) -> TokenStream {
    call(signature, with_generics(signature, path), arguments)
}

/// Dead code by which a twin tells which function it belongs to, and whether Rust prefers another.
fn name_itself(generator: &mut Generator<'_>, signature: &Signature, home: &Home, given: &[Ident]) -> TokenStream {
    let name = &signature.ident;
    let span = name.span();
    let support = generator.support.clone();
    let result = inner_result_type(signature);
    let mut statements = TokenStream::new();
    let mut slot_of = |generator: &mut Generator<'_>, prefix: TokenStream| {
        let function = with_generics(signature, quote!(#prefix #name));
        let slot = generator.slot(span);
        let call = call(signature, quote_spanned!(at(span)=> #slot.tie(#function)), given);
        statements.extend(quote_spanned!(at(span)=> #[allow(deprecated)] let _: #result = #call;));
        slot
    };
    if let Home::Operator = home {
        return TokenStream::new();
    }
    let prefix = home.prefix();
    let own = slot_of(generator, prefix.clone());
    generator.note(span, "twin_of", &own);
    match home {
        Home::Trait(_) if signature.receiver().is_some() => {
            let name = spelling(name);
            generator.note(span, "is_shadowed", quote!(#prefix device_attribute_on_the_impl(#name)));
        }
        Home::TraitOrInherent(_) => {
            let preferred = slot_of(generator, quote!(Self::));
            generator.note(span, "is_shadowed", quote!(!#support::have_one_type(&#own, &#preferred)));
        }
        _ => {}
    }
    statements
}

/// The closure that runs and describes a function's body. `home` is `None` for a built-in.
pub fn closure(function: Function<'_>, body: &Body, home: Option<&Home>) -> TokenStream {
    let signature = function.signature;
    let name = &signature.ident;
    let span = name.span();
    let author = if home.is_some() { Author::User } else { Author::Library };
    let mut generator = Generator::new(body, author, span);
    generator.slots.are_borrowed = mentions(result_type(signature), &["impl"]);
    let support = generator.support.clone();

    let given: Vec<_> =
        (0..body.parameters.len()).map(|position| format_ident!("__given{position}", span = at(span))).collect();
    let mut parameters = Vec::new();
    let mut bindings = TokenStream::new();
    if let Some(home) = home {
        bindings = dead_code(name_itself(&mut generator, signature, home, &given));
    }
    for ((pattern, given), input) in body.parameters.iter().zip(&given).zip(&signature.inputs) {
        let Both { native, tree } = generator.parameter(pattern, given);
        bindings.extend(native);
        parameters.push(if lending(input).is_some() { quote!(Pattern::Lent(&#tree)) } else { tree });
    }
    let result = inner_result_type(signature);
    let result_type = home
        .filter(|_| !generator.slots.are_borrowed)
        .map(|_| generator.coercion_fact(span, &quote!(#support::Slot::<#result>::NEW)));
    let outline =
        Outline { name: spelling(name), span, parameters, arguments: quote!((#(#given,)*)), bindings, result };
    generator.into_closure(outline, result_type)
}

/// What a twin returns. After an error it still has its type, so that callers do not add errors of their own.
fn twin_body(function: Function<'_>, home: &Home, arguments: TokenStream, mut hygiene: Hygiene) -> TokenStream {
    let support = support();
    let result = inner_result_type(function.signature);
    let Function { signature, block, .. } = function;
    let Some(block) = block else { return TokenStream::new() };
    let closure = match function.body(block, Author::User, home.recursion(), &mut hygiene) {
        Ok(_) if !hygiene.is_settled() => {
            let home = home.write();
            return hygiene.ask(quote!(function #home #arguments #signature #block));
        }
        Ok(body) => closure(function, &body, Some(home)),
        Err(error) => {
            let error = error.into_compile_error();
            quote!(|_| { #error ::core::option::Option::None::<#result> })
        }
    };
    // SAFETY: `Generator` made the closure's code and its tree together. After an error, the crate does not compile.
    quote_spanned!(Span::mixed_site()=>
        #support::call::<_, #result, _, _>(unsafe { #support::Faithful::new() }, #arguments, #closure)
    )
}

/// Goes on with [`twin_body`].
pub fn resume(input: ParseStream<'_>, hygiene: Hygiene) -> Result<TokenStream> {
    let home = Home::read(input)?;
    let arguments: proc_macro2::Group = input.parse()?;
    let signature = input.parse()?;
    let block = input.parse()?;
    let function = Function { attributes: &[], visibility: None, signature: &signature, block: Some(&block) };
    Ok(twin_body(function, &home, arguments.into_token_stream(), hygiene))
}

pub fn twin(function: Function<'_>, name: Ident, home: &Home) -> TokenStream {
    let support = support();
    let result = result_type(function.signature);
    let (mut signature, arguments) = with_plain_parameters(function.signature);
    let receiver = if let Home::Operator = home { quote!(()) } else { receiver_type(&signature, &support) };
    signature.ident = name;
    signature.constness = None;
    signature.asyncness = None;
    signature.output = parse_quote!(-> #support::Call<#result, impl #support::Describe, #receiver>);
    let attributes =
        function.attributes.iter().filter(|attribute| is_lint(attribute) || attribute.path().is_ident("cfg"));
    let head = quote!(#(#attributes)* #[doc(hidden)] #[allow(dead_code, non_snake_case, clippy::too_many_arguments)]);
    if function.block.is_none() {
        return quote!(#head #signature;);
    }
    let visibility = function.visibility;
    let body = twin_body(function, home, quote!((#(#arguments,)*)), Hygiene::default());
    quote_spanned!(Span::mixed_site()=> #head #[cfg_attr(not(debug_assertions), inline(always))] #visibility #signature { #body })
}

/// The function under its own name. `twin` is the path of its twin.
pub fn plain(function: Function<'_>, twin: TokenStream) -> TokenStream {
    let Function { visibility, signature, block, .. } = function;
    let attributes = function.attributes.iter().filter(|attribute| !attribute.path().is_ident("expect"));
    match block {
        None => quote!(#(#attributes)* #signature;),
        Some(_) if signature.constness.is_some() => {
            quote!(#(#attributes)* #[allow(dead_code)] #visibility #signature #block)
        }
        Some(_) => {
            let support = support();
            let (plain, arguments) = with_plain_parameters(signature);
            let call = forward(signature, twin, &arguments);
            quote!(#(#attributes)* #[allow(dead_code)] #visibility #plain { #call.result(#support::Slot::NEW) })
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
