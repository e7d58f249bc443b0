//! Patterns.

use super::hints::{Hints, Holds, Source};
use super::tree::{
    Brackets, ExprKind, Mutability, Pattern, PatternConstant, PatternKind, VariableId, Variant, VariantKind,
};
use super::{Parser, bare, is_capitalised, refuse};
use crate::hygiene::Name;
use syn::spanned::Spanned;
use syn::{ExprPath, Lit, Pat, PatIdent, RangeLimits, Result};

/// The variables of one pattern so far. Its alternatives share them.
type Bound = Vec<(Name, VariableId)>;

fn literal(literal: &Lit) -> Result<PatternConstant> {
    let decimal = match literal {
        Lit::Int(number) => number.base10_digits().into(),
        Lit::Float(number) => number.base10_digits().into(),
        Lit::Bool(truth) => u8::from(truth.value).to_string(),
        Lit::Byte(byte) => byte.value().to_string(),
        Lit::Char(letter) => u32::from(letter.value()).to_string(),
        other => return refuse(other.span(), "a string is not available as a pattern in a kernel"),
    };
    Ok(PatternConstant::Literal(literal.clone(), decimal))
}

fn range_end(end: &Option<Box<syn::Expr>>) -> Result<Option<PatternConstant>> {
    match end.as_deref().map(bare) {
        None => Ok(None),
        Some(syn::Expr::Lit(end)) => literal(&end.lit).map(Some),
        Some(syn::Expr::Path(end)) => Ok(Some(PatternConstant::Path(end.clone()))),
        Some(other) => refuse(other.span(), "a range in a pattern ends at a literal or a constant"),
    }
}

/// A constant, or a variant without fields.
fn named(path: ExprPath) -> PatternKind {
    match Variant::written(&path.path) {
        Some(variant) if variant.kind == VariantKind::None => PatternKind::Variant(variant, None),
        _ => PatternKind::Constant(PatternConstant::Path(path)),
    }
}

impl Parser<'_> {
    /// Parses a pattern, and makes its names visible.
    pub(super) fn bind(&mut self, pattern: &Pat, source: Source<'_>) -> Result<Pattern> {
        let mut bound = Bound::new();
        let pattern = self.pattern(pattern, source, &mut bound)?;
        self.scope.show(bound);
        Ok(pattern)
    }

    fn pattern(&mut self, pattern: &Pat, source: Source<'_>, bound: &mut Bound) -> Result<Pattern> {
        let inside = Source { ty: None, is_whole: false, ..source };
        let kind = match pattern {
            Pat::Wild(_) => PatternKind::Any,
            Pat::Paren(inner) => return self.pattern(&inner.pat, source, bound),
            Pat::Ident(name @ PatIdent { by_ref: None, mutability: None, subpat: None, .. })
                if is_capitalised(&name.ident) =>
            {
                named(ExprPath { attrs: Vec::new(), qself: None, path: name.ident.clone().into() })
            }
            Pat::Ident(binding) => self.binding(binding, source, bound)?,
            Pat::Path(path) => named(path.clone()),
            Pat::Lit(syn::ExprLit { lit: Lit::ByteStr(text), .. }) => {
                let byte = |byte| {
                    Pat::Lit(syn::ExprLit { attrs: Vec::new(), lit: Lit::Byte(syn::LitByte::new(byte, text.span())) })
                };
                self.sequence(Brackets::Slice, &Vec::from_iter(text.value().into_iter().map(byte)), source, bound)?
            }
            Pat::Lit(constant) => PatternKind::Constant(literal(&constant.lit)?),
            Pat::Range(range) => PatternKind::Range {
                start: range_end(&range.start)?,
                end: range_end(&range.end)?,
                is_inclusive: matches!(range.limits, RangeLimits::Closed(_)),
            },
            Pat::Type(typed) => {
                let inner = self.pattern(&typed.pat, Source { ty: Some(&typed.ty), ..source }, bound)?;
                PatternKind::Typed(Box::new(inner), typed.ty.clone())
            }
            Pat::Reference(reference) => {
                let inner = self.pattern(&reference.pat, source, bound)?;
                PatternKind::Reference(Mutability::of(reference.mutability), Box::new(inner))
            }
            Pat::Or(or) => {
                PatternKind::Or(or.cases.iter().map(|case| self.pattern(case, inside, bound)).collect::<Result<_>>()?)
            }
            Pat::Tuple(tuple) => self.sequence(Brackets::Tuple, &tuple.elems, source, bound)?,
            Pat::Slice(slice) => self.sequence(Brackets::Slice, &slice.elems, source, bound)?,
            Pat::TupleStruct(tuple) => match Variant::written(&tuple.path) {
                Some(variant) if variant.kind != VariantKind::None && tuple.elems.len() == 1 => {
                    let payload = match &tuple.elems[0] {
                        Pat::Rest(rest) => PatternKind::Any.at(rest.span()),
                        payload => self.pattern(payload, inside, bound)?,
                    };
                    PatternKind::Variant(variant, Some(Box::new(payload)))
                }
                _ => self.sequence(Brackets::TupleStruct(tuple.path.clone()), &tuple.elems, source, bound)?,
            },
            Pat::Struct(whole) => {
                let mut fields = Vec::new();
                for field in &whole.fields {
                    fields.push((field.member.clone(), self.pattern(&field.pat, inside, bound)?));
                }
                PatternKind::Struct { path: whole.path.clone(), fields, has_rest: whole.rest.is_some() }
            }
            _ => return refuse(pattern.span(), "this pattern is not available in a kernel"),
        };
        Ok(kind.at(pattern.span()))
    }

    fn binding(&mut self, binding: &PatIdent, source: Source<'_>, bound: &mut Bound) -> Result<PatternKind> {
        let by_reference = binding.by_ref.map(|_| Mutability::of(binding.mutability));
        let is_mutable = by_reference.is_none() && binding.mutability.is_some();
        let mut hints = Hints::of_binding(source, is_mutable, &self.scope.variables);
        if by_reference == Some(Mutability::Mutable) {
            hints.holds = Holds::MutableArray;
        }
        let name = self.scope.hygiene.name_of(&binding.ident);
        let variable = match bound.iter().find(|(earlier, _)| *earlier == name) {
            Some(&(_, variable)) => variable,
            None => self.scope.add(&binding.ident, is_mutable, hints),
        };
        bound.push((name, variable));
        let inner = match &binding.subpat {
            Some((_, inner)) => Some(Box::new(self.pattern(inner, source, bound)?)),
            None => None,
        };
        Ok(PatternKind::Binding { variable, by_reference, inner })
    }

    fn sequence<'p>(
        &mut self,
        brackets: Brackets,
        parts: impl IntoIterator<Item = &'p Pat>,
        source: Source<'_>,
        bound: &mut Bound,
    ) -> Result<PatternKind> {
        let mut head = Vec::new();
        let mut rest = None;
        let mut tail = None;
        for part in parts {
            if let Pat::Ident(binding @ PatIdent { subpat: Some((_, inner)), .. }) = part
                && let Pat::Rest(_) = **inner
            {
                let name = PatIdent { subpat: None, ..binding.clone() };
                rest = Some(Box::new(self.binding(&name, source, bound)?.at(part.span())));
                tail = Some(Vec::new());
                continue;
            }
            if let Pat::Rest(_) = part {
                tail = Some(Vec::new());
                continue;
            }
            let value = match source.value.map(|value| &value.kind) {
                Some(ExprKind::Tuple(values)) if tail.is_none() => values.get(head.len()),
                _ => source.value,
            };
            let part = self.pattern(part, Source { value, ..Source::default() }, bound)?;
            tail.as_mut().unwrap_or(&mut head).push(part);
        }
        Ok(PatternKind::Sequence { brackets, head, rest, tail })
    }
}
