//! The input of `kernel!`: a closure with options.

use super::{find_tokens, mentions, refuse, refuse_cfg};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprClosure, ExprLit, Lit, Meta, Pat, Result, Token};

pub struct Kernel {
    pub closure: ExprClosure,
    pub name: Option<String>,
    pub contract: bool,
    pub fast_math: bool,
    /// The captures to compile in.
    pub specialized: Vec<Expr>,
}

impl Parse for Kernel {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        refuse_cfg(input.fork().parse()?)?;
        let attributes = input.call(Attribute::parse_outer)?;
        let span = input.span();
        let expr: Expr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        let Expr::Closure(closure) = super::bare(&expr).clone() else {
            return refuse(span, "`kernel!` takes a closure written in place, such as `|i| a[i] += 1`");
        };
        if let Some(second) = closure.inputs.iter().nth(1) {
            return refuse(second.span(), "a kernel takes one id; for several dimensions write `|[row, col]|`");
        }
        let mut kernel = Self { closure, name: None, contract: false, fast_math: false, specialized: Vec::new() };
        for attribute in attributes {
            let option = attribute.path().get_ident().map(ToString::to_string).unwrap_or_default();
            match (option.as_str(), &attribute.meta) {
                ("contract", Meta::Path(_)) => kernel.contract = true,
                ("fast_math", Meta::Path(_)) => kernel.fast_math = true,
                ("name", Meta::NameValue(pair))
                    if let Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) = super::bare(&pair.value) =>
                {
                    kernel.name = Some(name.value())
                }
                ("specialize", _) => kernel
                    .specialized
                    .extend(attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?),
                _ => {
                    return refuse(
                        attribute.path().span(),
                        "a kernel's options are `#[name = \"..\"]`, `#[contract]`, `#[fast_math]` and `#[specialize(..)]`",
                    );
                }
            }
        }
        Ok(kernel)
    }
}

impl Kernel {
    /// Whether the parameter is an `NdItem`: by its type, or by the methods that the body calls on it.
    pub fn takes_item(&self) -> bool {
        let is_item_method = |name: &str| {
            ["global_", "local_", "group", "sub_group", "barrier"].iter().any(|start| name.starts_with(start))
        };
        match self.closure.inputs.first() {
            Some(Pat::Type(typed)) => mentions(typed.ty.to_token_stream(), &["NdItem"]),
            Some(Pat::Ident(parameter)) => find_tokens(self.closure.body.to_token_stream(), &|run| {
                matches!(run, [TokenTree::Ident(receiver), TokenTree::Punct(dot), TokenTree::Ident(method), TokenTree::Group(_), ..]
                    if *receiver == parameter.ident && dot.as_char() == '.' && is_item_method(&method.to_string()))
            })
            .is_some(),
            _ => false,
        }
    }
}
