//! `#[device]` on an `impl` of one of std's traits that is no operator. Its one method's twin goes to a trait of ours.

use super::device::with_items;
use super::function::{Home, plain, twin};
use super::{shadowing, twin_name};
use crate::environment::support;
use crate::parse::{hidden, mentions, refuse};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{GenericArgument, ImplItem, ItemImpl, Path, PathArguments, Result};

/// The methods of `Iterator` that kernels have.
const ITERATOR_METHODS: [&str; 46] = [
    "peekable",
    "try_for_each",
    "eq",
    "is_sorted",
    "try_fold",
    "next",
    "rev",
    "cycle",
    "flatten",
    "step_by",
    "skip",
    "take",
    "enumerate",
    "zip",
    "chain",
    "filter",
    "take_while",
    "skip_while",
    "inspect",
    "filter_map",
    "map_while",
    "flat_map",
    "scan",
    "map",
    "copied",
    "cloned",
    "by_ref",
    "fold",
    "for_each",
    "count",
    "sum",
    "product",
    "nth",
    "last",
    "find",
    "find_map",
    "any",
    "all",
    "position",
    "reduce",
    "min_by",
    "max_by",
    "min",
    "max",
    "min_by_key",
    "max_by_key",
];

/// Those that kernels have no use for, and std's that they lack.
const IGNORED: [&str; 6] = ["Copy", "Eq", "Debug", "Display", "Hash", "Error"];
const LACKING: [&str; 11] = [
    "Hasher",
    "Deref",
    "DerefMut",
    "Drop",
    "Into",
    "TryInto",
    "IntoIterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "FromIterator",
    "AsRef",
];

#[derive(Clone, Copy)]
struct Standard {
    name: &'static str,
    module: &'static str,
    method: &'static str,
    /// The compiler's name for that, if lowering calls it unasked.
    operator: Option<&'static str>,
    arguments: usize,
    /// The methods that a kernel calls by name, and that an inherent one could hide.
    called: &'static [&'static str],
}

const fn standard(
    [module, name, method]: [&'static str; 3],
    operator: Option<&'static str>,
    arguments: usize,
    called: &'static [&'static str],
) -> Standard {
    Standard { name, module, method, operator, arguments, called }
}

const TRAITS: [Standard; 11] = [
    standard(["clone", "Clone", "clone"], Some("Clone"), 1, &["clone"]),
    standard(["default", "Default", "default"], Some("Default"), 0, &[]),
    standard(["cmp", "PartialOrd", "partial_cmp"], Some("PartialCmp"), 2, &["partial_cmp"]),
    standard(["cmp", "Ord", "cmp"], Some("Cmp"), 2, &["cmp", "min", "max"]),
    standard(["iter", "Iterator", "next"], Some("Next"), 1, &ITERATOR_METHODS),
    standard(["ops", "Index", "index"], Some("Index"), 2, &[]),
    standard(["ops", "IndexMut", "index_mut"], Some("IndexMut"), 2, &[]),
    standard(["convert", "From", "from"], Some("From"), 1, &[]),
    standard(["iter", "Sum", "sum"], None, 1, &[]),
    standard(["iter", "Product", "product"], None, 1, &[]),
    standard(["convert", "TryFrom", "try_from"], None, 1, &[]),
];

/// `None` if the `impl` does not seem to be of one of these traits. A marked trait of the user's may have the name of one that
/// kernels lack, so such a name is taken for std's only after `std::` or `core::`, or if kernels never could have had it.
pub fn implementation(item: &ItemImpl) -> Option<Result<TokenStream>> {
    let (path, _) = item.trait_.as_ref()?;
    let name = &path.segments.last()?.ident;
    let is_std = path.segments.first().is_some_and(|first| first.ident == "std" || first.ident == "core");
    let has =
        |method: &str| item.items.iter().any(|member| matches!(member, ImplItem::Fn(own) if own.sig.ident == method));
    let is_own_total = (name == "Sum" || name == "Product") && !mentions(item.to_token_stream(), &["Iterator"]);
    if let Some(standard) =
        TRAITS.iter().find(|standard| name == standard.name && has(standard.method) && !is_own_total)
    {
        return Some(marked(item, path, standard));
    }
    if IGNORED.iter().any(|ignored| name == ignored) && (is_std || has("fmt") || name == "Copy" || name == "Eq") {
        return Some(Ok(item.to_token_stream()));
    }
    let is_sure = is_std || ["Deref", "Drop", "Into", "IntoIterator"].iter().any(|sure| name == sure);
    let is_sure = is_sure || name == "Hasher" && has("write") && has("finish");
    (is_sure && LACKING.iter().any(|lacking| name == lacking)).then(|| {
        let cure = if name == "Into" || name == "TryInto" { "implement `From`" } else { "write a `#[device]` method" };
        refuse(name.span(), format!("a kernel cannot use your own `{name}`; {cure}"))
    })
}

fn marked(item: &ItemImpl, path: &Path, standard: &Standard) -> Result<TokenStream> {
    let support = support();
    let argument = match path.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(all)) if let Some(GenericArgument::Type(ty)) = all.args.first() => Some(ty),
        _ => None,
    };
    if let (Some(other), "PartialOrd") = (argument, standard.name) {
        return refuse(
            syn::spanned::Spanned::span(other),
            "a kernel orders a type only against itself; remove this argument",
        );
    }
    let is_conversion = standard.module == "convert";
    let is_total = matches!(standard.name, "Sum" | "Product");
    let itself = syn::parse_quote!(Self);
    let argument = argument.or(is_total.then_some(&itself));
    let twin_trait = format_ident!("{}Twin", standard.name);
    let twin_trait = quote!(#support::#twin_trait<#argument>);
    let (name, home) = match is_conversion {
        true => (twin_name(&hidden(standard.method)), Home::Trait(path.to_token_stream())),
        false if is_total => (twin_name(&hidden(&format!("{}_of", standard.method))), Home::Operator),
        false => (hidden("twin"), Home::Operator),
    };
    let mut plain_items = Vec::new();
    let mut twins = Vec::new();
    for member in &item.items {
        match member {
            ImplItem::Fn(method) if method.sig.ident == standard.method => {
                plain_items.push(plain(method.into(), quote!(<Self as #twin_trait>::#name)));
                twins.push(twin(method.into(), name.clone(), &home));
            }
            ImplItem::Fn(method) if method.sig.ident != "size_hint" && method.sig.ident != "clone_from" => {
                let reason = format!("a kernel takes this to follow from `{}`; remove it", standard.method);
                return refuse(method.sig.ident.span(), reason);
            }
            other => plain_items.push(other.to_token_stream()),
        }
    }
    let plain = with_items(item, plain_items);
    let own = &item.self_ty;
    let (generics, _, bounds) = item.generics.split_for_impl();
    let [module, real, method] = [standard.module, standard.name, standard.method].map(|name| format_ident!("{name}"));
    let items_type = is_total.then(|| quote!(::<::core::iter::Empty<#argument>>));
    let mut items = quote! {
        #plain

        // It compiles only if the trait is std's, and not another of that name.
        #[allow(dead_code, clippy::extra_unused_lifetimes)]
        const _: () = {
            trait Confirmed {
                fn confirm();
            }

            impl #generics Confirmed for #own #bounds {
                fn confirm() {
                    let _ = [&<Self as #path>::#method #items_type, &<Self as ::core::#module::#real<#argument>>::#method #items_type];
                }
            }
        };

        impl #generics #twin_trait for #own #bounds { #(#twins)* }
    };
    if let Some(operator) = standard.operator {
        let operator = format_ident!("{operator}");
        let right = if is_conversion { quote!(#argument) } else { quote!(()) };
        let operands: Vec<_> = (0..standard.arguments).map(|at| format_ident!("__operand{at}")).collect();
        let is_iterator = standard.name == "Iterator";
        let is_concrete = item.generics.params.is_empty() && !standard.called.is_empty();
        let is_hidden = if is_concrete { shadowing::hides_any(own, standard.called) } else { quote!(false) };
        items.extend(quote! {
            // SAFETY: the trait's own method only calls this twin.
            #[allow(non_local_definitions)]
            unsafe impl #generics #support::Overload<{ #support::syntax::Operator::#operator as u8 }, #right> for #own #bounds {
                fn callee() -> ::core::option::Option<#support::Callee> {
                    #[allow(unused_imports)]
                    use #support::{AssumesNot as _, HasItems as _};
                    // Lowering takes a reference to an iterator for a `&mut`.
                    let is_hidden = #is_hidden || #is_iterator && (&#support::Slot::<&Self>::NEW).is_iterable();
                    (!is_hidden).then(|| #support::callee_of(|(#(#operands,)*)| <Self as #twin_trait>::#name(#(#operands),*)))
                }
            }
        });
    }
    // Native code indexes by `lang::index`.
    let key = quote!(#support::Checked<#argument>);
    let output = quote!(<Self as ::core::ops::Index<#argument>>::Output);
    items.extend(match standard.name {
        "Index" => quote! {
            #[doc(hidden)]
            impl #generics ::core::ops::Index<#key> for #own #bounds {
                type Output = #output;

                fn index(&self, key: #key) -> &#output {
                    <Self as ::core::ops::Index<#argument>>::index(self, key.0)
                }
            }

            impl #generics #support::Private<#output, #argument> for #own #bounds {}
        },
        "IndexMut" => quote! {
            #[doc(hidden)]
            impl #generics ::core::ops::IndexMut<#key> for #own #bounds {
                fn index_mut(&mut self, key: #key) -> &mut #output {
                    <Self as ::core::ops::IndexMut<#argument>>::index_mut(self, key.0)
                }
            }
        },
        _ => TokenStream::new(),
    });
    Ok(items)
}
