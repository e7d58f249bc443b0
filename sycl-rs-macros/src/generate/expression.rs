//! Values and operators.

use super::at;
use super::body::{Body, Both, child, optional, unzip};
use crate::parse::desugar::{self, Expansion};
use crate::parse::format::Format;
use crate::parse::{bare, is_capitalised, refuse, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprLit, ExprPath, ExprRange, Lit, Member, RangeLimits, Result, UnOp};

/// The name of an operator in the tree, and whether it assigns.
fn operator(op: &BinOp) -> Option<(&'static str, bool)> {
    let symbol = op.to_token_stream().to_string();
    let names = [
        ("+", "Add"),
        ("-", "Sub"),
        ("*", "Mul"),
        ("/", "Div"),
        ("%", "Rem"),
        ("&", "BitAnd"),
        ("|", "BitOr"),
        ("^", "BitXor"),
        ("<<", "Shl"),
        (">>", "Shr"),
        ("==", "Eq"),
        ("!=", "Ne"),
        ("<=", "Le"),
        (">=", "Ge"),
        ("<", "Lt"),
        (">", "Gt"),
    ];
    let find = |symbol: &str| names.iter().find(|known| known.0 == symbol).map(|known| known.1);
    find(&symbol).map(|name| (name, false)).or_else(|| Some((find(symbol.strip_suffix('=')?)?, true)))
}

/// A literal under signs. Its type and range depend on what is directly around it, so nothing may come between.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => !matches!(literal.lit, Lit::Str(_) | Lit::CStr(_)),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => spelling(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Body {
    pub fn expressions<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        all.into_iter().map(|expr| self.expression(expr)).collect::<Result<_>>().map(unzip)
    }

    pub fn expression(&mut self, expr: &Expr) -> Result<Both> {
        let unsupported = |what: &str| refuse(expr.span(), format!("{what} is not available in a kernel"));
        match expr {
            Expr::Paren(_) | Expr::Group(_) => self.expression(bare(expr)),
            Expr::Lit(_) if is_literal(expr) => Ok(self.literal(expr)),
            Expr::Lit(_) => unsupported("a string, other than directly in a message,"),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) && is_literal(expr) => Ok(self.literal(expr)),
            Expr::Cast(cast) if is_literal(&cast.expr) => Ok(self.literal(expr)),
            Expr::Const(block) => Ok(self.constant(block.const_token.span, &block.block)),
            Expr::Path(path) => self.path(expr, path),
            Expr::Field(_) | Expr::Index(_) => self.read(expr),
            Expr::Reference(reference) => self.borrow(reference, false),
            Expr::Assign(assign) => match desugar::destructure(&assign.left, &assign.right) {
                Some(plain) => self.expression(&plain),
                None => self.assign(&assign.left, &assign.right, assign.eq_token.span),
            },
            Expr::Unary(unary) => self.unary(&unary.op, &unary.expr),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => {
                let (Both { native, tree }, ty, span) = (self.expression(&cast.expr)?, &cast.ty, cast.as_token.span);
                let (slot, fact) = self.slot_fact(ty.span(), "type_of");
                Ok(Both::new(
                    span,
                    quote_spanned!(at(span)=> #slot.tie(#native as #ty)),
                    quote!(Node::Cast(&#tree, #fact)),
                ))
            }
            Expr::Tuple(tuple) => {
                let (natives, trees) = self.expressions(&tuple.elems)?;
                Ok(Both::new(tuple.paren_token.span.join(), quote!(#(#natives,)*), quote!(Node::Tuple(&[#(#trees),*]))))
            }
            Expr::Array(array) => {
                let ((natives, trees), span) = (self.expressions(&array.elems)?, array.bracket_token.span.join());
                Ok(Both::new(span, quote_spanned!(at(span)=> [#(#natives),*]), quote!(Node::Array(&[#(#trees),*]))))
            }
            Expr::Repeat(repeat) => {
                let (Both { native, tree }, length, span) =
                    (self.expression(&repeat.expr)?, &repeat.len, repeat.bracket_token.span.join());
                let (slot, fact) = self.slot_fact(span, "length");
                Ok(Both::new(
                    span,
                    quote_spanned!(at(span)=> #slot.tie_length([#native; #length])),
                    quote!(Node::Repeat(&#tree, #fact)),
                ))
            }
            Expr::Struct(literal) => {
                let fields = literal.fields.iter().map(|field| (field.member.clone(), &field.expr)).collect();
                self.construct(&literal.path, fields, literal.rest.as_deref())
            }
            Expr::Range(range) => self.range(range),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Async(_) | Expr::Await(_) => unsupported("`async` code"),
            Expr::RawAddr(_) => unsupported("a raw pointer"),
            _ => self.control(expr),
        }
    }

    fn literal(&mut self, expr: &Expr) -> Both {
        let span = expr.span();
        let slot = self.slot(span);
        let tied = quote_spanned!(at(span)=> #slot.tie(#expr));
        let fact = self.fact(span, "value", tied.clone());
        Both::new(span, tied, quote!(Node::Constant(#fact)))
    }

    /// The native code for a constant, and its fact. `const { }` has rustc confirm that it is one.
    pub fn constant_fact(&mut self, span: Span, constant: impl ToTokens) -> (TokenStream, u32) {
        let (slot, fact) = self.slot_fact(span, "constant");
        (quote_spanned!(at(span)=> #slot.constant(|| const { #constant })), fact)
    }

    fn constant(&mut self, span: Span, constant: impl ToTokens) -> Both {
        let (native, fact) = self.constant_fact(span, constant);
        Both::new(span, native, quote!(Node::Constant(#fact)))
    }

    fn path(&mut self, expr: &Expr, path: &ExprPath) -> Result<Both> {
        if let Some(variable) = self.variable(expr) {
            return Ok(variable);
        }
        match path.path.segments.last() {
            Some(last) if !is_capitalised(&last.ident) && path.path.get_ident().is_none() => {
                refuse(last.ident.span(), "a kernel cannot hold a function as a value; call it in a closure")
            }
            _ => Ok(self.constant(path.span(), path)),
        }
    }

    pub fn construct(&mut self, path: &syn::Path, fields: Vec<(Member, &Expr)>, rest: Option<&Expr>) -> Result<Both> {
        let (natives, trees) = self.expressions(fields.iter().map(|field| field.1))?;
        let (members, names) = (fields.iter().map(|field| &field.0), fields.iter().map(|field| member_name(&field.0)));
        let (rest_native, rest_tree) = self.expressions(rest)?;
        let (span, rest_tree) = (path.span(), child(rest_tree.first()));
        let (slot, fact) = self.slot_fact(span, "type_of");
        let native = quote_spanned!(at(span)=> #slot.tie(#path { #(#members: #natives,)* #(..#rest_native)* }));
        Ok(Both::new(
            span,
            native,
            quote!(Node::Struct { ty: #fact, fields: &[#((#names, #trees)),*], rest: #rest_tree }),
        ))
    }

    fn range(&mut self, range: &ExprRange) -> Result<Both> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return refuse(range.span(), "a range in a kernel needs both ends");
        };
        let is_integer = |end: &Expr| matches!(bare(end), Expr::Lit(ExprLit { lit: Lit::Int(_), .. }));
        let (may_hold_chars, span) = (!is_integer(start) && !is_integer(end), range.limits.span());
        let (Both { native: mut start, tree: start_tree }, Both { native: end, tree: end_tree }) =
            (self.expression(start)?, self.expression(end)?);
        let holds_chars = optional(may_hold_chars.then(|| {
            let (slot, fact) = self.slot_fact(span, "is_char");
            start = quote_spanned!(at(span)=> #slot.tie(#start));
            fact
        }));
        let (limits, inclusive) = (range.limits, matches!(range.limits, RangeLimits::Closed(_)));
        let tree = quote!(Node::Range { start: &#start_tree, end: &#end_tree, inclusive: #inclusive, holds_chars: #holds_chars });
        Ok(Both::new(span, quote!(#start #limits #end), tree))
    }

    /// The statement that ties an operator's slot to references to its operands, and the fact of its overload.
    pub fn overload(&mut self, span: Span, name: &str, assigns: bool, operands: TokenStream) -> (TokenStream, u32) {
        let (slot, support) = (self.slot(span), &self.support);
        let name = Ident::new(if name == "Ne" { "Eq" } else { name }, Span::call_site());
        let code = quote!({ #support::syntax::Operator::#name as u8 + #support::ASSIGNING * #assigns as u8 });
        let found = quote_spanned!(at(span)=> (&#support::Operands::<#code, _, _>(#slot)).find_overload());
        let slot = self.uncaptured(&slot);
        (
            Self::unreached(quote!(), quote_spanned!(at(span)=> #slot.tie_operands(#operands))),
            self.fact(span, "overload", found),
        )
    }

    fn unary(&mut self, op: &UnOp, operand: &Expr) -> Result<Both> {
        let (Both { native, tree }, span) = (self.expression(operand)?, op.span());
        let name = match op {
            UnOp::Deref(_) => {
                return Ok(Both::new(span, quote_spanned!(at(span)=> *#native), quote!(Node::Deref(&#tree))));
            }
            UnOp::Not(_) => "Not",
            _ => "Neg",
        };
        let operand = Ident::new("__operand", span);
        let ((tie, fact), name) = (self.overload(span, name, false, quote!(&#operand, &())), format_ident!("{name}"));
        let tree = quote!(Node::Operation { operator: Operator::#name, operands: &[#tree], overload: Some(#fact) });
        Ok(Both::new(span, quote_spanned!(at(span)=> match #native { #operand => { #tie; #op #operand } }), tree)
            .on_line(span))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<Both> {
        let (op, span) = (&binary.op, binary.op.span());
        let known = operator(op);
        if let Some((name, true)) = known {
            return self.update(binary, name);
        }
        let (Both { native: left, tree: left_tree }, Both { native: right, tree: right_tree }) =
            (self.expression(&binary.left)?, self.expression(&binary.right)?);
        let Some((name, _)) = known else {
            let node = if let BinOp::And(_) = op { quote!(And) } else { quote!(Or) };
            return Ok(Both::new(span, quote!(#left #op #right), quote!(Node::#node(&#left_tree, &#right_tree))));
        };
        let (native, fact) = if matches!(name, "Lt" | "Le" | "Gt" | "Ge") {
            (quote!(#left #op #right), None)
        } else {
            // With the user's span, the operation panics at the user's line.
            let (a, b) = (Ident::new("__a", span), Ident::new("__b", span));
            let (tie, fact) = self.overload(span, name, false, quote!(&#a, &#b));
            (quote_spanned!(at(span)=> match (#left, #right) { (#a, #b) => { #tie; #a #op #b } }), Some(fact))
        };
        let (name, fact) = (format_ident!("{name}"), optional(fact));
        let tree = quote!(Node::Operation { operator: Operator::#name, operands: &[#left_tree, #right_tree], overload: #fact });
        Ok(Both::new(span, native, tree).on_line(span))
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> Result<Both> {
        let span = call.path.span();
        match desugar::expand(call)? {
            Expansion::Plain(expr) => self.expression(&expr),
            Expansion::Constant => Ok(self.constant(span, call)),
            Expansion::Panic(format) => self.format(span, "Panic", &format),
            Expansion::Print { format, is_error } => {
                self.format(span, if is_error { "Stderr" } else { "Stdout" }, &format)
            }
        }
    }

    /// A device records the values, and the host formats them with the same string as native code.
    fn format(&mut self, span: Span, sink: &str, format: &Format) -> Result<Both> {
        let leaves = super::hidden("__leaves");
        let (mut direct, mut decoded, mut names, mut ties, mut values) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (name, argument)) in format.arguments.iter().enumerate() {
            let (prefix, span) = (name.as_ref().map(|name| quote!(#name =)), at(argument.span()));
            if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = bare(argument) {
                [&mut direct, &mut decoded].into_iter().for_each(|arguments| arguments.push(quote!(#prefix #text)));
                continue;
            }
            let (slot, value) = (self.slot(argument.span()), format_ident!("__shown{position}", span = span));
            direct.push(quote_spanned!(span=> #prefix #value));
            decoded.push(quote_spanned!(span=> #prefix #slot.decode(#leaves)));
            let tied = self.uncaptured(&slot);
            ties.push(Self::unreached(quote!(), quote!(#tied.tie_target(&#value))));
            names.push(value);
            values.push(argument);
        }
        let ((natives, trees), text) = (self.expressions(values)?, &format.text);
        let fact = self.fact(
            span,
            "formatter",
            quote_spanned!(at(span)=> move |#leaves| ::std::format!(#text #(, #decoded)*)),
        );
        let (arguments, support) =
            (quote_spanned!(at(span)=> ::core::format_args!(#text #(, #direct)*)), &self.support);
        let is_panic = sink == "Panic";
        let sink = format_ident!("{sink}");
        let action = match is_panic {
            true => quote_spanned!(span=> ::core::panic!("{}", #arguments)),
            false => quote!(#support::print(#support::syntax::Sink::#sink, #arguments)),
        };
        let native = quote_spanned!(at(span)=> match (#(#natives,)*) { (#(#names,)*) => { #(#ties;)* #action } });
        Ok(Both::new(
            span,
            native,
            quote!(Node::Format { sink: Sink::#sink, formatter: #fact, arguments: &[#(#trees),*] }),
        )
        .on_line(span))
    }
}
