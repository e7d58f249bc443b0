//! Messages. A device records the values, and the host formats them with the same string as native code.

use super::body::{Both, Generator, List};
use super::{at, dead_code, variant_name};
use crate::parse::hidden;
use crate::parse::tree::{Format, FormatArgument, Sink};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

impl Generator<'_> {
    pub fn format(&mut self, sink: Sink, format: &Format, span: Span) -> Both {
        let leaves = hidden("__leaves");
        // The arguments as native code shows them, and as they are read from a device's record.
        let mut direct = Vec::new();
        let mut decoded = Vec::new();
        let mut names = Vec::new();
        let mut values = Vec::new();
        let mut ties = TokenStream::new();
        for (position, (name, argument)) in format.arguments.iter().enumerate() {
            let prefix = name.as_ref().map(|name| quote!(#name =));
            match argument {
                FormatArgument::Text(text) => {
                    direct.push(quote!(#prefix #text));
                    decoded.push(quote!(#prefix #text));
                }
                FormatArgument::Value(value) => {
                    let span = at(value.span);
                    let slot = self.slot(value.span);
                    let shown = format_ident!("__shown{position}", span = span);
                    direct.push(quote_spanned!(span=> #prefix #shown));
                    decoded.push(quote_spanned!(span=> #prefix #slot.decode(#leaves)));
                    ties.extend(quote_spanned!(span=> #slot.tie_target(&#shown);));
                    names.push(shown);
                    values.push(value);
                }
            }
        }
        let List { natives, trees } = self.expressions(values);
        let text = &format.text;
        let formatter = quote_spanned!(at(span)=> move |#leaves| ::std::format!(#text #(, #decoded)*));
        let formatter = self.fact(span, "formatter", formatter);

        let support = &self.support;
        let message = quote_spanned!(at(span)=> ::core::format_args!(#text #(, #direct)*));
        let name = variant_name(sink);
        let action = if sink == Sink::Panic {
            let site = self.site(span, quote!(None));
            let panic = quote_spanned!(span=> ::core::panic!("{}", #message));
            quote_spanned!(at(span)=> let __placed = #support::Placed(#site); #panic)
        } else {
            quote!(#support::print(#support::syntax::Sink::#name, #message))
        };
        let ties = dead_code(ties);
        let native = quote_spanned!(at(span)=> match (#(#natives,)*) { (#(#names,)*) => { #ties #action } });
        let tree = quote!(Node::Format { sink: Sink::#name, formatter: #formatter, arguments: &[#(#trees),*] });
        Both::new(span, native, tree).on_line(span)
    }
}
