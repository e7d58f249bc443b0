//! The macros of std that a kernel has, as the expressions that they stand for.

use super::format::Message;
use super::tree::{
    Arm, Block, Brackets, Expr, ExprKind, Format, FormatArgument, Operator, PatternKind, Sink, Statement,
};
use super::{Author, Parser, bare, refuse};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{ExprLit, Lit, Macro, Result, Token};

/// Leading expressions, and the message that may follow them.
fn operands(call: &Macro, count: usize) -> Result<(Vec<syn::Expr>, Message)> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let mut operands = Vec::new();
        for _ in 0..count {
            operands.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok((operands, input.parse()?))
    })
}

/// `if holds {} else { panic!(..) }`.
fn unless(holds: Expr, message: Format, span: Span) -> Expr {
    let otherwise = Some(Box::new(ExprKind::Format(Sink::Panic, message).at(span)));
    ExprKind::If { condition: Box::new(holds), then: Block::new(span, Vec::new(), None), otherwise }.at(span)
}

impl Parser<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Expr> {
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let span = call.path.span();
        let expansion = match name.as_str() {
            // rustc expands these itself, whichever macro they are.
            "cfg" | "line" => return Ok(ExprKind::Constant(call.to_token_stream()).at(span)),
            "panic" if call.tokens.is_empty() => self.panic(call, "explicit panic")?,
            "panic" => ExprKind::Format(Sink::Panic, self.format(call.parse_body()?)?).at(span),
            "unreachable" => self.panic(call, "internal error: entered unreachable code")?,
            "todo" => self.panic(call, "not yet implemented")?,
            "unimplemented" => self.panic(call, "not implemented")?,
            "print" => self.print(call, Sink::Stdout, "")?,
            "println" => self.print(call, Sink::Stdout, "\n")?,
            "eprint" => self.print(call, Sink::Stderr, "")?,
            "eprintln" => self.print(call, Sink::Stderr, "\n")?,
            "assert" => self.assert(call)?,
            "assert_eq" => self.assert_comparison(call, Operator::Eq)?,
            "assert_ne" => self.assert_comparison(call, Operator::Ne)?,
            "debug_assert" => in_debug_builds(self.assert(call)?),
            "debug_assert_eq" => in_debug_builds(self.assert_comparison(call, Operator::Eq)?),
            "debug_assert_ne" => in_debug_builds(self.assert_comparison(call, Operator::Ne)?),
            "matches" => self.matches(call)?,
            "vec" | "format" => {
                return refuse(span, format!("`{name}!` allocates, which a device cannot; use an array or a buffer"));
            }
            _ => {
                let available = "which has std's macros that assert, panic and print, and `matches!`";
                return refuse(
                    span,
                    format!("`{name}!` is not available in a kernel, {available}; use a `#[device]` function"),
                );
            }
        };
        Ok(ExprKind::Macro(call.path.clone(), Box::new(expansion)).at(span))
    }

    fn format(&mut self, message: Message) -> Result<Format> {
        let mut arguments = Vec::new();
        for (name, argument) in message.arguments {
            let argument = match bare(&argument) {
                syn::Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => FormatArgument::Text(text.clone()),
                value => FormatArgument::Value(self.expression(value)?),
            };
            arguments.push((name, argument));
        }
        Ok(Format { text: message.text, arguments })
    }

    fn panic(&mut self, call: &Macro, heading: &str) -> Result<Expr> {
        let separator = if call.tokens.is_empty() { "" } else { ": " };
        let message = call.parse_body::<Message>()?.between(&format!("{heading}{separator}"), "");
        Ok(ExprKind::Format(Sink::Panic, self.format(message)?).at(call.path.span()))
    }

    fn print(&mut self, call: &Macro, sink: Sink, ending: &str) -> Result<Expr> {
        let message = call.parse_body::<Message>()?.between("", ending);
        Ok(ExprKind::Format(sink, self.format(message)?).at(call.path.span()))
    }

    fn assert(&mut self, call: &Macro) -> Result<Expr> {
        let span = call.path.span();
        let (operands, mut message) = operands(call, 1)?;
        let holds = self.expression(&operands[0])?;
        if self.author == Author::Library {
            return Ok(ExprKind::Check(Box::new(holds), message.text).at(span));
        }
        if message.text.value().is_empty() {
            let source = call.tokens.to_string().trim_end_matches(',').replace('{', "{{").replace('}', "}}");
            message = message.between("assertion failed: ", &source);
        }
        Ok(unless(holds, self.format(message)?, span))
    }

    /// `match (a, b) { (left, right) => if left == right {} else { panic!(..) } }`.
    fn assert_comparison(&mut self, call: &Macro, operator: Operator) -> Result<Expr> {
        let span = call.path.span();
        let (operands, message) = operands(call, 2)?;
        let operands = ExprKind::Tuple(self.expressions(&operands)?).at(span);
        let symbol = if operator == Operator::Eq { "==" } else { "!=" };
        let separator = if message.text.value().is_empty() { "" } else { ": " };
        let heading = format!("assertion `left {symbol} right` failed{separator}");
        let mut message = self.format(message.between(&heading, "\n  left: {__left:?}\n right: {__right:?}"))?;

        let sides = ["left", "right"].map(|name| (name, self.scope.add_hidden(name.into())));
        let mut head = Vec::new();
        for (name, variable) in sides {
            head.push(PatternKind::Binding { variable, by_reference: None, inner: None }.at(span));
            let shown = FormatArgument::Value(ExprKind::Variable(variable).at(span));
            message.arguments.push((Some(format_ident!("__{name}")), shown));
        }
        let [left, right] = sides.map(|(_, variable)| Box::new(ExprKind::Variable(variable).at(span)));
        let body = unless(ExprKind::Binary(operator, left, right).at(span), message, span);
        let pattern = PatternKind::Sequence { brackets: Brackets::Tuple, head, rest: None, tail: None }.at(span);
        Ok(ExprKind::Match(Box::new(operands), vec![Arm { pattern, guard: None, body }]).at(span))
    }

    fn matches(&mut self, call: &Macro) -> Result<Expr> {
        let span = call.path.span();
        let (scrutinee, pattern) = call.parse_body_with(|input: ParseStream<'_>| {
            let scrutinee = input.parse::<syn::Expr>()?;
            input.parse::<Token![,]>()?;
            Ok((scrutinee, input.parse::<TokenStream>()?))
        })?;
        let mut pattern: Vec<_> = pattern.into_iter().collect();
        pattern.pop_if(|last| last.to_string() == ",");
        let arm: syn::Arm = syn::parse2(quote_spanned!(span=> #(#pattern)* => true,))?;

        let scrutinee = self.boxed(&scrutinee)?;
        let matching = self.arm(&arm.pat, |_| Ok(ExprKind::Literal(quote!(true)).at(span)))?;
        let other =
            Arm { pattern: PatternKind::Any.at(span), guard: None, body: ExprKind::Literal(quote!(false)).at(span) };
        Ok(ExprKind::Match(scrutinee, vec![matching, other]).at(span))
    }
}

fn in_debug_builds(assertion: Expr) -> Expr {
    let span = assertion.span;
    let condition = Box::new(ExprKind::Constant(quote!(::core::cfg!(debug_assertions))).at(span));
    let then = Block::new(span, vec![Statement::Expr(assertion)], None);
    ExprKind::If { condition, then, otherwise: None }.at(span)
}
