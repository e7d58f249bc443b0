//! The input of `kernel!` or `function!`: a closure with options.

use super::expression::field_path;
use super::hints::{self, Source};
use super::scope::Resolution;
use super::tree::{Block, Body, Brackets, ExprKind, PatternKind};
use super::{Author, Parser, bare, find_tokens, mentions, refuse, refuse_cfg};
use crate::environment::support;
use crate::hygiene::Hygiene;
use proc_macro2::{Span, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprClosure, ExprLit, Lit, Meta, Pat, Result, Token, parse_quote};

pub struct Kernel {
    pub closure: ExprClosure,
    pub name: Option<String>,
    pub contract: bool,
    pub fast_math: bool,
    /// A constant expression.
    pub sub_group_size: Option<Expr>,
    /// The captures to compile in.
    specialized: Vec<Expr>,
    /// The first option that applies to a whole kernel, as all but the name do.
    kernel_option: Option<Span>,
}

pub struct KernelBody {
    /// Its one parameter is the id.
    pub body: Body,
    pub takes_item: bool,
}

impl Parse for Kernel {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        refuse_cfg(input.fork().parse()?)?;
        let attributes = input.call(Attribute::parse_outer)?;
        let span = input.span();
        let mut expr: Expr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        let closure = loop {
            expr = match expr {
                Expr::Closure(closure) => break closure,
                Expr::Paren(inner) => *inner.expr,
                Expr::Group(inner) => *inner.expr,
                _ => return refuse(span, "`kernel!` takes a closure written in place, such as `|i| a[i] += 1`"),
            }
        };
        let mut kernel = Self {
            closure,
            name: None,
            contract: false,
            fast_math: false,
            sub_group_size: None,
            specialized: Vec::new(),
            kernel_option: None,
        };
        for attribute in &attributes {
            kernel.add_option(attribute)?;
        }
        Ok(kernel)
    }
}

impl Kernel {
    fn add_option(&mut self, attribute: &Attribute) -> Result<()> {
        let option = attribute.path().get_ident().map(ToString::to_string).unwrap_or_default();
        match (option.as_str(), &attribute.meta) {
            ("contract", Meta::Path(_)) => self.contract = true,
            ("fast_math", Meta::Path(_)) => self.fast_math = true,
            ("name", Meta::NameValue(pair))
                if let Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) = bare(&pair.value) =>
            {
                self.name = Some(name.value())
            }
            ("sub_group_size", _) => self.sub_group_size = Some(attribute.parse_args()?),
            ("specialize", _) => {
                self.specialized.extend(attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?)
            }
            _ => {
                let options = "`#[name = \"..\"]`, `#[contract]`, `#[fast_math]`, `#[sub_group_size(..)]` and `#[specialize(..)]`";
                return refuse(attribute.path().span(), format!("a kernel's options are {options}"));
            }
        }
        if option != "name" {
            self.kernel_option.get_or_insert(attribute.path().span());
        }
        Ok(())
    }

    pub fn span(&self) -> Span {
        self.closure.inputs_begin.span
    }

    /// Whether the parameter seems to be an `NdItem`: by its type, or by the methods that the body calls on it.
    fn takes_item(&self) -> bool {
        let parameter = match self.closure.inputs.first() {
            Some(Pat::Type(typed)) => return mentions(typed.ty.to_token_stream(), &["NdItem"]),
            Some(Pat::Ident(parameter)) => &parameter.ident,
            _ => return false,
        };
        let calls_item_method = |run: &[TokenTree]| match run {
            [TokenTree::Ident(receiver), TokenTree::Punct(dot), TokenTree::Ident(method), TokenTree::Group(_), ..] => {
                receiver == parameter && dot.as_char() == '.' && hints::is_item_method(&method.to_string())
            }
            _ => false,
        };
        find_tokens(self.closure.body.to_token_stream(), &calls_item_method).is_some()
    }

    pub fn body(&self, hygiene: &mut Hygiene) -> Result<KernelBody> {
        if let Some(second) = self.closure.inputs.iter().nth(1) {
            return refuse(second.span(), "a kernel takes one id; for several dimensions write `|[row, col]|`");
        }
        self.parse_body(hygiene, self.closure.inputs.first(), self.takes_item())
    }

    /// The body of `function!`. Its one parameter is a tuple, unless the closure has one.
    pub fn function_body(&self, hygiene: &mut Hygiene) -> Result<Body> {
        if let Some(option) = self.kernel_option {
            return refuse(option, "a function has the options of the kernel that calls it; move this there");
        }
        let inputs = &self.closure.inputs;
        let split = |input: &Pat| match input {
            Pat::Type(typed) => (typed.pat.to_token_stream(), typed.ty.to_token_stream()),
            other => (other.to_token_stream(), quote!(_)),
        };
        let (patterns, types): (Vec<_>, Vec<_>) = inputs.iter().map(split).unzip();
        let tuple = Pat::Type(parse_quote!((#(#patterns,)*): (#(#types,)*)));
        let parameter = if inputs.len() == 1 { &inputs[0] } else { &tuple };
        Ok(self.parse_body(hygiene, Some(parameter), false)?.body)
    }

    fn parse_body(&self, hygiene: &mut Hygiene, parameter: Option<&Pat>, takes_item: bool) -> Result<KernelBody> {
        let mut parser = Parser::new(hygiene, Author::User, true, self.closure.inputs_begin.span);
        let id = match parameter {
            Some(Pat::Ident(name)) if takes_item => {
                let support = support();
                parser.bind(&Pat::Type(parse_quote!(#name: #support::NdItem<_>)), Source::default())?
            }
            Some(pattern) => parser.bind(pattern, Source::default())?,
            None => PatternKind::Sequence { brackets: Brackets::Tuple, head: Vec::new(), rest: None, tail: None }
                .at(self.span()),
        };
        let value = parser.expression(&self.closure.body)?;
        let span = value.span;
        let value = ExprKind::Block(Block::new(span, Vec::new(), Some(value))).at(span);
        for wanted in &self.specialized {
            let is_captured = if let Some((root, path)) = field_path(wanted)
                && let Resolution::Outer(name) = parser.scope.resolve(root, true)
            {
                parser.scope.specialize(name, &path)
            } else {
                false
            };
            if !is_captured {
                return refuse(wanted.span(), "the kernel does not capture this, so it cannot specialize on it");
            }
        }
        Ok(KernelBody { body: parser.finish(vec![id], value), takes_item })
    }
}
