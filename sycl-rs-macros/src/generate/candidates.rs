//! Writes the library's table of the types that Rust tries for `self`. `lang::resolution` says what it is for.
//!
//! The Rust Reference gives the order, under "Method-call expressions": the receiver's type, then a `&` and a `&mut` to
//! that; then the same for each type that the receiver dereferences to; and last, for an array, the same for the slice.

use crate::parse::tree::Mutability::{self, Mutable, Shared};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// How many candidates a call's dead code tests.
pub const TESTED: usize = 8;
const MOST_LAYERS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Referent {
    Any,
    Array,
    /// It has one dimension, and so dereferences to a slice.
    Accessor,
    Slice,
}

/// A referent behind layers of reference, the innermost first.
#[derive(Clone, PartialEq)]
struct Shape {
    layers: Vec<Mutability>,
    referent: Referent,
}

impl Shape {
    fn bare(referent: Referent) -> Self {
        Self { layers: Vec::new(), referent }
    }

    fn borrowed(&self, mutability: Mutability) -> Self {
        Self { layers: [&self.layers[..], &[mutability]].concat(), referent: self.referent }
    }

    /// Each type that Rust tries for a receiver of this type, once.
    fn candidates(&self) -> Vec<Self> {
        let with_layers = |count| Self { layers: self.layers[..count].to_vec(), referent: self.referent };
        let mut steps: Vec<_> = (0..=self.layers.len()).rev().map(with_layers).collect();
        if matches!(self.referent, Referent::Array | Referent::Accessor) {
            steps.push(Self::bare(Referent::Slice));
        }
        let mut candidates = Vec::new();
        for step in steps {
            for candidate in [step.clone(), step.borrowed(Shared), step.borrowed(Mutable)] {
                if candidate != Self::bare(Referent::Slice) && !candidates.contains(&candidate) {
                    candidates.push(candidate);
                }
            }
        }
        candidates
    }
}

impl ToTokens for Shape {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for layer in self.layers.iter().rev() {
            tokens.extend(if *layer == Shared { quote!(&'r) } else { quote!(&'r mut) });
        }
        tokens.extend(match self.referent {
            Referent::Any => quote!(T),
            Referent::Array => quote!([T; N]),
            Referent::Accessor => quote!(Accessor<'r, T, 1, M>),
            Referent::Slice => quote!([T]),
        });
    }
}

/// One line of the table, unless Rust never gets to the method. `bare` is written for `T` itself, which may have no size.
fn line(
    receiver: &Shape,
    method: TokenStream,
    taken: &Shape,
    parameters: TokenStream,
    bare: TokenStream,
) -> TokenStream {
    let candidates = receiver.candidates();
    let Some(count) = candidates.iter().position(|candidate| candidate == taken).filter(|&count| count <= TESTED)
    else {
        return TokenStream::new();
    };
    let written =
        |candidate: &Shape| if *candidate == Shape::bare(Referent::Any) { bare.clone() } else { quote!(#candidate) };
    let earlier = candidates[..count].iter().map(written);
    let absent = std::iter::repeat_n(quote!(None), TESTED - count);
    quote! {
        #[diagnostic::do_not_recommend]
        impl<'r, None, Own, #parameters> Earlier<&'r #receiver, None, Own> for #method {
            type Candidates = (#(#earlier,)* #(#absent,)*);
        }
    }
}

/// The lines for each way in which a method can take what `receiver` refers to.
fn lines(receiver: &Shape) -> TokenStream {
    let own = Shape::bare(if receiver.referent == Referent::Any { Referent::Any } else { Referent::Slice });
    let sized = match receiver.referent {
        Referent::Array => quote!(T, const N: usize),
        Referent::Accessor => quote!(T, M),
        Referent::Any | Referent::Slice => quote!(T),
    };
    let mut lines = TokenStream::new();
    if receiver.referent != Referent::Slice {
        let parameters = if receiver.referent == Referent::Any { quote!(T: ?Sized) } else { sized.clone() };
        for (method, taken) in [
            (quote!(ByValue), own.clone()),
            (quote!(ByReference), own.borrowed(Shared)),
            (quote!(ByMutable), own.borrowed(Mutable)),
        ] {
            lines.extend(line(receiver, quote!(#method<#own>), &taken, parameters.clone(), quote!(Own)));
        }
    }
    // `Self` may be a reference. If the receiver holds that very type, the lines above cover it.
    for mutability in [Shared, Mutable] {
        if matches!(receiver.referent, Referent::Array | Referent::Accessor)
            || receiver.layers.first() != Some(&mutability)
        {
            let reference = own.borrowed(mutability);
            lines.extend(line(receiver, quote!(ByValue<#reference>), &reference, sized.clone(), quote!(T)));
        }
    }
    lines
}

pub fn table() -> TokenStream {
    let mut receivers =
        Vec::from([Referent::Any, Referent::Array, Referent::Accessor, Referent::Slice].map(Shape::bare));
    let mut table = TokenStream::new();
    while let Some(receiver) = receivers.pop() {
        if receiver.layers.len() < if receiver.referent == Referent::Accessor { 1 } else { MOST_LAYERS } {
            receivers.extend([receiver.borrowed(Shared), receiver.borrowed(Mutable)]);
        }
        table.extend(lines(&receiver));
    }
    table
}
