//! Patterns. A capitalised name is a constant and any other a binding; rustc is made to confirm both.

use super::at;
use super::body::{Body, Both, optional, unzip};
use super::expression::member_name;
use super::scope::Access;
use crate::parse::{bare, is_capitalised, lone_ident, mentions, refuse, spelling};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Pat, PatIdent, RangeLimits, Result, Type};

pub const TEAM_TYPES: [&str; 3] = ["NdItem", "Group", "SubGroup"];

/// What syntax tells of the value that a pattern takes.
#[derive(Clone, Copy)]
struct Source<'s> {
    value: Option<&'s Expr>,
    ty: Option<&'s Type>,
}

/// Whether the pattern has alternatives, and any of them binds a name.
pub fn binds_in_alternatives(pattern: &Pat) -> bool {
    fn visit(pattern: &Pat, inside: bool) -> bool {
        match pattern {
            Pat::Ident(name) => {
                inside && !is_capitalised(&name.ident)
                    || name.subpat.as_ref().is_some_and(|inner| visit(&inner.1, inside))
            }
            Pat::Or(or) => or.cases.iter().any(|case| visit(case, true)),
            Pat::Paren(inner) => visit(&inner.pat, inside),
            Pat::Reference(inner) => visit(&inner.pat, inside),
            Pat::Tuple(tuple) => tuple.elems.iter().any(|part| visit(part, inside)),
            Pat::TupleStruct(tuple) => tuple.elems.iter().any(|part| visit(part, inside)),
            Pat::Slice(slice) => slice.elems.iter().any(|part| visit(part, inside)),
            Pat::Struct(fields) => fields.fields.iter().any(|field| visit(&field.pat, inside)),
            _ => false,
        }
    }
    visit(pattern, false)
}

impl Body {
    /// Translates a pattern, and makes its names visible.
    pub fn bind(&mut self, pattern: &Pat, value: Option<&Expr>) -> Result<Both> {
        self.bind_from(pattern, Source { value, ty: None })
    }

    /// [`Self::bind`] for a function's parameter, whose type is not written again.
    pub fn bind_parameter(&mut self, pattern: &Pat, ty: &Type) -> Result<Both> {
        self.bind_from(pattern, Source { value: None, ty: Some(ty) })
    }

    fn bind_from(&mut self, pattern: &Pat, source: Source<'_>) -> Result<Both> {
        let mut bound = Vec::new();
        let both = self.pattern(pattern, source, &mut bound)?;
        self.scope.show(bound);
        Ok(both)
    }

    /// Whether an expression may be a copy of an accessor.
    fn may_be_accessor(&self, value: &Expr) -> bool {
        match bare(value) {
            Expr::Path(_) => lone_ident(value).is_some_and(|name| match self.scope.find(name) {
                Some(local) => self.scope.variables[local].access != Access::Mutable,
                None => !is_capitalised(name),
            }),
            Expr::MethodCall(call) => call.method == "read_only",
            other => matches!(other, Expr::If(_) | Expr::Match(_) | Expr::Field(_)),
        }
    }

    fn binding(&mut self, binding: &PatIdent, source: Source<'_>, bound: &mut Vec<usize>) -> Result<Both> {
        let PatIdent { by_ref, mutability, ident, .. } = binding;
        if let Some(keyword) = by_ref {
            return refuse(keyword.span, "`ref` is not available in a kernel; match on `&value` or `&mut value`");
        }
        let type_mentions = |names: &[&str]| source.ty.map(|ty| mentions(ty.to_token_stream(), names));
        let borrows_mutably = matches!(source.ty, Some(Type::Reference(reference)) if reference.mutability.is_some())
            || match source.value.map(bare) {
                Some(Expr::Reference(reference)) => reference.mutability.is_some(),
                Some(value @ Expr::Path(_)) => {
                    mutability.is_none()
                        && lone_ident(value)
                            .and_then(|name| self.scope.find(name))
                            .is_some_and(|local| self.scope.variables[local].access == Access::Mutable)
                }
                Some(value @ Expr::MethodCall(_)) => mentions(value.to_token_stream(), &["iter_mut"]),
                _ => false,
            };
        let may_be_accessor =
            type_mentions(&["Accessor", "LocalAccessor"]).or(source.value.map(|value| self.may_be_accessor(value)));
        let access = match mutability {
            _ if borrows_mutably => Access::Mutable,
            None => Access::Fixed,
            Some(_) if may_be_accessor == Some(false) => Access::Mutable,
            Some(_) => Access::Either,
        };
        let is_team = type_mentions(&TEAM_TYPES) == Some(true) || source.value.is_some_and(|value| self.is_team(value));
        let variable = self
            .scope
            .find_among(bound, spelling(ident), ident)
            .unwrap_or_else(|| self.scope.add(spelling(ident), ident, access, is_team));
        bound.push(variable);
        let inner = match &binding.subpat {
            Some((_, inner)) => self.pattern(inner, source, bound)?,
            None => Both { native: quote_spanned!(at(ident.span())=> (_)), tree: quote!(Pattern::Any) },
        };
        let (Both { native, tree }, variable, mutable) = (inner, variable as u32, mutability.is_some());
        // Before `@`, a name cannot be a constant. The brackets keep clippy from calling that redundant.
        let confirmed = quote_spanned!(at(ident.span())=> @ #native);
        Ok(Both {
            native: quote!(#mutability #ident #confirmed),
            tree: quote!(Pattern::Bind { variable: #variable, mutable: #mutable, by_reference: false, inner: &#tree }),
        })
    }

    /// The fact for a literal or a constant in a pattern.
    fn pattern_constant(&mut self, constant: &Expr) -> Result<u32> {
        let text = match bare(constant) {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => number.base10_digits().into(),
                Lit::Float(number) => number.base10_digits().into(),
                Lit::Bool(truth) => u8::from(truth.value).to_string(),
                Lit::Byte(byte) => byte.value().to_string(),
                Lit::Char(letter) => u32::from(letter.value()).to_string(),
                other => return refuse(other.span(), "a string is not available as a pattern in a kernel"),
            },
            path => {
                let (native, fact) = self.constant_fact(path.span(), path);
                self.preludes.push(quote!(let _ = #native;));
                return Ok(fact);
            }
        };
        Ok(self.fact(constant.span(), "literal", quote!(#text)))
    }

    fn sequence<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p Pat>,
        source: Source<'_>,
        bound: &mut Vec<usize>,
    ) -> Result<(Vec<TokenStream>, TokenStream)> {
        let (mut natives, mut trees, mut after_rest) = (Vec::new(), [Vec::new(), Vec::new()], false);
        for (position, part) in parts.into_iter().enumerate() {
            let value = match source.value.map(bare) {
                Some(Expr::Tuple(tuple)) if !after_rest => tuple.elems.get(position),
                _ => source.value,
            };
            match part {
                Pat::Rest(rest) => {
                    after_rest = true;
                    natives.push(quote!(#rest));
                }
                _ => {
                    let Both { native, tree } = self.pattern(part, Source { value, ty: None }, bound)?;
                    natives.push(native);
                    trees[usize::from(after_rest)].push(tree);
                }
            }
        }
        let [head, tail] = trees;
        Ok((natives, quote!(Pattern::Sequence { head: &[#(#head),*], has_rest: #after_rest, tail: &[#(#tail),*] })))
    }

    fn pattern(&mut self, pattern: &Pat, source: Source<'_>, bound: &mut Vec<usize>) -> Result<Both> {
        let span = at(pattern.span());
        let inside = Source { ty: None, ..source };
        let (native, tree) = match pattern {
            Pat::Wild(_) => (quote!(#pattern), quote!(Pattern::Any)),
            Pat::Ident(name) if name.ident == "None" => {
                (quote_spanned!(span=> ::core::option::Option::None), quote!(Pattern::None))
            }
            Pat::Ident(name) if !is_capitalised(&name.ident) || name.mutability.is_some() || name.subpat.is_some() => {
                return self.binding(name, source, bound);
            }
            Pat::Ident(_) | Pat::Path(_) | Pat::Lit(_) => {
                let constant = if let Pat::Lit(literal) = pattern {
                    Expr::Lit(literal.clone())
                } else {
                    syn::parse2(quote!(#pattern))?
                };
                let fact = self.pattern_constant(&constant)?;
                (quote!(#pattern), quote!(Pattern::Constant(#fact)))
            }
            Pat::Range(range) => {
                let mut bound = |end: &Option<Box<Expr>>| {
                    end.as_ref().map(|end| self.pattern_constant(end)).transpose().map(optional)
                };
                let (start, end, inclusive) =
                    (bound(&range.start)?, bound(&range.end)?, matches!(range.limits, RangeLimits::Closed(_)));
                (quote!(#pattern), quote!(Pattern::Range { start: #start, end: #end, inclusive: #inclusive }))
            }
            Pat::Type(typed) => {
                let (Both { native, tree }, ty) =
                    (self.pattern(&typed.pat, Source { ty: Some(&typed.ty), ..source }, bound)?, &typed.ty);
                (quote!(#native: #ty), tree)
            }
            Pat::Paren(inner) => {
                let Both { native, tree } = self.pattern(&inner.pat, source, bound)?;
                (quote_spanned!(span=> (#native)), tree)
            }
            Pat::Reference(reference) => {
                let (Both { native, tree }, mutability) =
                    (self.pattern(&reference.pat, source, bound)?, reference.mutability);
                (quote_spanned!(span=> &#mutability #native), quote!(Pattern::Reference(&#tree)))
            }
            Pat::Or(or) => {
                let (natives, trees) =
                    or.cases.iter().map(|case| self.pattern(case, inside, bound)).collect::<Result<_>>().map(unzip)?;
                (quote_spanned!(span=> #(#natives)|*), quote!(Pattern::Or(&[#(#trees),*])))
            }
            Pat::Tuple(tuple) => {
                let (natives, tree) = self.sequence(&tuple.elems, source, bound)?;
                (quote_spanned!(span=> (#(#natives,)*)), tree)
            }
            Pat::Slice(slice) => {
                let (natives, tree) = self.sequence(&slice.elems, source, bound)?;
                (quote_spanned!(span=> [#(#natives),*]), tree)
            }
            Pat::TupleStruct(tuple) => match tuple.path.segments.last().map(|last| &last.ident) {
                Some(variant)
                    if tuple.elems.len() == 1 && ["Some", "Ok", "Err"].iter().any(|known| variant == known) =>
                {
                    let Both { native, tree } = match &tuple.elems[0] {
                        Pat::Rest(rest) => Both { native: quote!(#rest), tree: quote!(Pattern::Any) },
                        payload => self.pattern(payload, inside, bound)?,
                    };
                    let ty = if variant == "Some" {
                        quote_spanned!(span=> ::core::option::Option)
                    } else {
                        quote_spanned!(span=> ::core::result::Result)
                    };
                    (quote_spanned!(span=> #ty::#variant(#native)), quote!(Pattern::#variant(&#tree)))
                }
                _ => {
                    let ((natives, tree), path) = (self.sequence(&tuple.elems, source, bound)?, &tuple.path);
                    (quote_spanned!(span=> #path(#(#natives),*)), tree)
                }
            },
            Pat::Struct(fields) => {
                let parts = fields.fields.iter().map(|field| self.pattern(&field.pat, inside, bound));
                let ((natives, trees), path, rest) =
                    (parts.collect::<Result<_>>().map(unzip)?, &fields.path, &fields.rest);
                let (members, names) = (
                    fields.fields.iter().map(|field| &field.member),
                    fields.fields.iter().map(|field| member_name(&field.member)),
                );
                (
                    quote_spanned!(span=> #path { #(#members: #natives,)* #rest }),
                    quote!(Pattern::Struct(&[#((#names, #trees)),*])),
                )
            }
            _ => return refuse(pattern.span(), "this pattern is not available in a kernel"),
        };
        Ok(Both { native, tree })
    }
}
