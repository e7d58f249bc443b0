//! Where a body's slots are declared.
//!
//! Each time that rustc needs a type, it goes through all that it has yet to infer. If every slot were declared at the start,
//! a body would take quadratic time. So most come in *batches*, each just before the statements that use it. One slot at the
//! start stands for a whole batch, and gives it to the description.

use super::dead_code;
use crate::parse::hidden;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// A statement gets a new batch once the current one has so many.
const BATCH_SLOTS: usize = 64;

#[derive(Default)]
pub struct Slots {
    count: usize,
    /// Those of the innermost batch, or else of the body's start.
    current: Vec<Ident>,
    finished: Vec<Vec<Ident>>,
    /// A closure that the body returns borrows the slots that it names, so they are behind references that outlive the call.
    pub are_borrowed: bool,
}

/// The batch around one that has been opened.
pub struct Outer(Vec<Ident>);

fn batch_name(number: usize) -> Ident {
    hidden(&format!("__batch{number}"))
}

impl Slots {
    pub fn add(&mut self, span: Span) -> TokenStream {
        let name = format_ident!("__slot{}", self.count, span = span);
        self.current.push(hidden(&name.to_string()));
        self.count += 1;
        if self.are_borrowed { quote_spanned!(span=> (*#name)) } else { quote!(#name) }
    }

    pub fn is_batch_full(&self) -> bool {
        self.current.len() >= BATCH_SLOTS && !self.are_borrowed
    }

    pub fn open_batch(&mut self) -> Outer {
        Outer(std::mem::take(&mut self.current))
    }

    /// The statements that declare the batch.
    pub fn close_batch(&mut self, outer: Outer, support: &TokenStream) -> TokenStream {
        let slots = std::mem::replace(&mut self.current, outer.0);
        let batch = batch_name(self.finished.len());
        let tie = dead_code(quote!((#support::Slot { ty: ::core::marker::PhantomData, ..#batch }).tie((#(#slots,)*));));
        let declarations = quote!(#(let #slots = #support::Slot::NEW;)* #tie);
        self.finished.push(slots);
        declarations
    }

    /// The statements at the body's start.
    pub fn declarations(&self, support: &TokenStream) -> TokenStream {
        let borrow = self.are_borrowed.then(|| quote!(&));
        let names = self.current.iter().cloned().chain((0..self.finished.len()).map(batch_name));
        quote!(#(let #names = #borrow #support::Slot::NEW;)*)
    }

    /// The statements that give the description all slots.
    pub fn unpacking(&self) -> TokenStream {
        let unpack = |(number, slots): (usize, &Vec<Ident>)| {
            let batch = batch_name(number);
            quote!(#[allow(unused_variables)] let (#(#slots,)*) = #batch.slots();)
        };
        self.finished.iter().enumerate().map(unpack).collect()
    }
}
