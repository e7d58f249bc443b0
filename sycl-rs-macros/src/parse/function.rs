//! A function that kernels may call.

use super::hints::{Hints, Holds, Source};
use super::tree::{Body, ExprKind, PatternKind};
use super::{Author, Parser, refuse, refuse_cfg};
use crate::hygiene::Hygiene;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::{Attribute, Block, FnArg, ImplItemFn, ItemFn, ReceiverKind, Result, Signature, TraitItemFn, Visibility};

/// A function, with or without a body.
#[derive(Clone, Copy)]
pub struct Function<'f> {
    pub attributes: &'f [Attribute],
    pub visibility: Option<&'f Visibility>,
    pub signature: &'f Signature,
    pub block: Option<&'f Block>,
}

/// How a function would call itself, if it did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recursion {
    AsFunction,
    AsMethod,
    /// Not by a name that the macro knows: in a trait's `impl`, its own may mean an inherent method.
    Unknown,
}

impl<'f> From<&'f ItemFn> for Function<'f> {
    fn from(item: &'f ItemFn) -> Self {
        Self { attributes: &item.attrs, visibility: Some(&item.vis), signature: &item.sig, block: Some(&item.block) }
    }
}

impl<'f> From<&'f ImplItemFn> for Function<'f> {
    fn from(item: &'f ImplItemFn) -> Self {
        Self { attributes: &item.attrs, visibility: Some(&item.vis), signature: &item.sig, block: Some(&item.block) }
    }
}

impl<'f> From<&'f TraitItemFn> for Function<'f> {
    fn from(item: &'f TraitItemFn) -> Self {
        Self { attributes: &item.attrs, visibility: None, signature: &item.sig, block: item.default.as_ref() }
    }
}

impl Function<'_> {
    pub fn body(&self, block: &Block, author: Author, recursion: Recursion, hygiene: &mut Hygiene) -> Result<Body> {
        if let Some(keyword) = self.signature.asyncness {
            return refuse(keyword.span, "`async` code is not available in a kernel");
        }
        refuse_cfg(block.to_token_stream())?;
        let mut parser = Parser::new(hygiene, author, false, self.signature.ident.span());
        parser.own_name = Some((self.signature.ident.clone(), recursion));
        let mut parameters = Vec::new();
        for input in &self.signature.inputs {
            parameters.push(match input {
                FnArg::Typed(typed) => parser.bind(&typed.pat, Source { ty: Some(&typed.ty), ..Source::default() })?,
                FnArg::Receiver(own) => {
                    if matches!(own.kind, ReceiverKind::Typed(..)) {
                        return refuse(own.self_token.span, "write `self`, `&self` or `&mut self`");
                    }
                    let is_mutable = own.mutability.is_some();
                    let can_change = is_mutable || matches!(own.kind, ReceiverKind::Reference(_, _, Some(_)));
                    let hints = Hints {
                        holds: if can_change { Holds::MutableArray } else { Holds::Fixed },
                        ..Hints::default()
                    };
                    let ident = Ident::from(own.self_token);
                    let variable = parser.scope.add(&ident, is_mutable, hints);
                    let name = parser.scope.hygiene.name_of(&ident);
                    parser.scope.show(vec![(name, variable)]);
                    PatternKind::Binding { variable, by_reference: None, inner: None }.at(ident.span())
                }
            });
        }
        let block = parser.block(block)?;
        let span = block.span;
        Ok(parser.finish(parameters, ExprKind::Block(block).at(span)))
    }
}
