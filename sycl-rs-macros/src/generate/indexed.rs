//! The native code for a place, which may have indices in it.
//!
//! In `a[i].f[k]`, only the first index can be an accessor's, so that one becomes a method of `lang::index`, and the
//! rest of the place goes with it as a closure; a write never lands in a temporary copy. The values of the indices are
//! the place's *keys*. Rust checks each before it evaluates the next, and uses the place after the last.

use super::at;
use crate::parse::hidden;
use crate::parse::tree::Mutability;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Member;

pub struct Index {
    pub value: TokenStream,
    pub value_span: Span,
    pub site: TokenStream,
    pub span: Span,
    /// Whether evaluating it can neither fault nor do anything else.
    pub is_trivial: bool,
    /// Whether it can do no more than fault.
    pub is_pure: bool,
}

pub enum Step {
    Field(Member),
    Deref(Span),
    Index(Index),
    /// By a `Sliced`. No index follows it.
    Slice(TokenStream, Span),
}

/// A variable or a temporary, and the way from there.
pub struct Place {
    pub root: TokenStream,
    pub is_temporary: bool,
    pub steps: Vec<Step>,
    pub tree: TokenStream,
}

/// How native code holds an element. Each is a method of `lang::index`, and for an array gives a plain reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// An accessor lends a copy, and takes it back if a method changes it.
    Receiver,
    /// The same in a `mut` variable, which may be an array.
    MutableReceiver,
    /// `&mut` for one call, for which an accessor lends a copy.
    Argument,
    /// A `&mut` that may be kept. If it is into an accessor, only the IR is run.
    Lasting,
}

impl Hold {
    fn method(self) -> &'static str {
        match self {
            Self::Receiver => "index_receiver",
            Self::MutableReceiver => "index_receiver_mut",
            Self::Argument => "index_argument_mut",
            Self::Lasting => "index_borrow_mut",
        }
    }
}

fn key(position: usize, index: &Index) -> TokenStream {
    format_ident!("__key{position}", span = at(index.value_span)).into_token_stream()
}

/// `base` and then `steps`. `index` writes a place's element, and is told how many indices came before.
fn walk(base: TokenStream, steps: &[Step], index: impl Fn(TokenStream, &Index, usize) -> TokenStream) -> TokenStream {
    let mut place = base;
    for (position, step) in steps.iter().enumerate() {
        place = match step {
            Step::Field(member) => quote!(#place.#member),
            Step::Deref(span) => quote_spanned!(at(*span)=> (*#place)),
            Step::Slice(range, span) => quote_spanned!(at(*span)=> #place[#range]),
            Step::Index(step) => index(place, step, indices(&steps[..position]).count()),
        };
    }
    place
}

/// `base` and then `steps`, whose indices are arrays'. `keys` has the text for each of those.
fn follow(base: TokenStream, steps: &[Step], keys: &[TokenStream], support: &TokenStream) -> TokenStream {
    walk(base, steps, |place, Index { site, span, .. }, number| {
        let key = &keys[number];
        quote_spanned!(at(*span)=> #place[#support::Checked(#key, #site)])
    })
}

fn indices(steps: &[Step]) -> impl Iterator<Item = &Index> {
    steps.iter().filter_map(|step| if let Step::Index(index) = step { Some(index) } else { None })
}

fn values(steps: &[Step]) -> Vec<TokenStream> {
    indices(steps).map(|index| index.value.clone()).collect()
}

fn key_names(steps: &[Step]) -> Vec<TokenStream> {
    indices(steps).enumerate().map(|(position, index)| key(position, index)).collect()
}

fn changing(place: TokenStream, target: &Ident, change: &TokenStream) -> TokenStream {
    quote_spanned!(at(target.span())=> match &mut #place { #target => #change })
}

/// A place cut at its first index.
struct Split<'p> {
    before: &'p [Step],
    first: &'p Index,
    after: &'p [Step],
}

impl<'p> Split<'p> {
    fn of(steps: &'p [Step]) -> Option<Self> {
        let position = steps.iter().position(|step| matches!(step, Step::Index(_)))?;
        Some(Self { before: &steps[..position], first: indices(steps).next()?, after: &steps[position + 1..] })
    }

    /// Calls a method that takes the first key, the others, the closure that applies those, and then `last`.
    fn call(
        &self,
        method: &str,
        root: &TokenStream,
        keys: &[TokenStream],
        reach: Mutability,
        last: TokenStream,
        support: &TokenStream,
    ) -> TokenStream {
        let Index { site, span, .. } = self.first;
        let base = follow(root.clone(), self.before, &[], support);
        let method = Ident::new(method, at(*span));
        let (first, others) = (&keys[0], &keys[1..]);
        let names = key_names(self.after);
        let part = follow(quote_spanned!(at(*span)=> (*__element)), self.after, &names, support);
        let borrow = match reach {
            Mutability::Shared => quote!(&),
            Mutability::Mutable => quote!(&mut),
        };
        quote_spanned!(at(*span)=> #base.#method(#first, #site, (#(#others,)*), |__element, (#(#names,)*)| #borrow #part, #last))
    }

    /// The same for a whole element, which needs no closure.
    fn call_whole(
        &self,
        method: &str,
        root: &TokenStream,
        key: &TokenStream,
        last: TokenStream,
        support: &TokenStream,
    ) -> TokenStream {
        let Index { site, span, .. } = self.first;
        let base = follow(root.clone(), self.before, &[], support);
        let method = Ident::new(method, at(*span));
        quote_spanned!(at(*span)=> #base.#method(#key, #site, #last))
    }
}

impl Place {
    pub fn has_index(&self) -> bool {
        indices(&self.steps).next().is_some()
    }

    /// Whether it is behind a reference that an array holds. Only Rust's own indexing can change that without `mut` on the array.
    fn is_behind_element(&self) -> bool {
        Split::of(&self.steps).is_some_and(|split| split.after.iter().any(|step| matches!(step, Step::Deref(_))))
    }

    /// `use_place` is given [`Self::with_keys`].
    fn indexed_by_rust(
        &self,
        support: &TokenStream,
        use_place: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let keys = self.checked_keys(support);
        let pattern = self.key_pattern();
        let used = use_place(self.with_keys());
        quote_spanned!(Span::mixed_site()=> match #keys { #pattern => #used })
    }

    /// The place as Rust itself indexes it, which an accessor does not allow.
    pub fn direct(&self, support: &TokenStream) -> TokenStream {
        follow(self.root.clone(), &self.steps, &values(&self.steps), support)
    }

    /// A place of the same type, for dead code. `root` stands for the root.
    pub fn stand_in(&self, root: TokenStream, support: &TokenStream) -> TokenStream {
        let first_slice = self.steps.iter().position(|step| matches!(step, Step::Slice(..)));
        let steps = &self.steps[..first_slice.unwrap_or(self.steps.len())];
        let place = walk(root, steps, |place, index, _| quote_spanned!(at(index.span)=> (*#place.index_stand_in())));
        if first_slice.is_some() { quote!(#place[#support::Sliced::WHOLE]) } else { place }
    }

    /// The place itself, through a method that returns a reference or a loan.
    pub fn through(&self, hold: Hold, support: &TokenStream) -> TokenStream {
        let Some(split) = Split::of(&self.steps) else { return self.direct(support) };
        let span = at(split.first.span);
        if hold != Hold::Receiver && self.is_behind_element() && !self.is_temporary {
            let borrowed = self.indexed_by_rust(support, |place| quote_spanned!(span=> &mut #place));
            return quote_spanned!(span=> (*#borrowed));
        }
        let mut held = split.call_whole(hold.method(), &self.root, &split.first.value, quote!(), support);
        let (narrow, borrow) = match hold {
            Hold::Receiver => (quote_spanned!(span=> index_part), quote!(&)),
            _ => (quote_spanned!(span=> index_part_mut), quote!(&mut)),
        };
        let mut rest = split.after;
        // A loan is a copy, so it is made again once an index has had its chance to write the element.
        if indices(rest).any(|index| !index.is_pure) {
            while let Some(Split { before, first, after }) = Split::of(rest) {
                let name = key(0, first);
                let part =
                    follow(quote_spanned!(span=> (*__element)), &rest[..=before.len()], &[key(0, first)], support);
                let value = &first.value;
                held = quote_spanned!(span=> #held.#narrow(#value, |__element, #name| #borrow #part));
                rest = after;
            }
        }
        follow(quote_spanned!(span=> (*#held)), rest, &values(rest), support)
    }

    /// What stands for the root once [`Self::key_pattern`] has been matched.
    fn bound_root(&self) -> TokenStream {
        if self.is_temporary { hidden("__root").into_token_stream() } else { self.root.clone() }
    }

    pub fn key_pattern(&self) -> TokenStream {
        let root = self.is_temporary.then(|| self.bound_root()).into_iter();
        let keys = key_names(&self.steps);
        quote_spanned!(Span::mixed_site()=> (#(mut #root,)* #(#keys,)*))
    }

    /// A tuple of the root, if that is a temporary, and the keys. A key is checked if a later one could show the difference.
    pub fn keys(&self, support: &TokenStream) -> TokenStream {
        let all: Vec<_> = indices(&self.steps).collect();
        if self.is_behind_element() {
            return self.checked_keys(support);
        }
        self.evaluate_keys(all.iter().rposition(|index| !index.is_trivial).unwrap_or(0), support)
    }

    /// The same, with every key checked.
    pub fn checked_keys(&self, support: &TokenStream) -> TokenStream {
        self.evaluate_keys(usize::MAX, support)
    }

    fn evaluate_keys(&self, checked: usize, support: &TokenStream) -> TokenStream {
        let span = Span::mixed_site();
        let root = self.bound_root();
        let names = key_names(&self.steps);
        let mut statements = TokenStream::new();
        let mut count = 0;
        for (position, step) in self.steps.iter().enumerate() {
            let Step::Index(Index { value, .. }) = step else { continue };
            let name = &names[count];
            statements.extend(quote_spanned!(span=> let #name = #value;));
            count += 1;
            if let Some(prefix) = Split::of(&self.steps[..=position]).filter(|_| count <= checked) {
                let check = prefix.call("index_check", &root, &names[..count], Mutability::Shared, quote!(), support);
                statements.extend(quote_spanned!(span=> #check;));
            }
        }
        let temporary = &self.root;
        match self.is_temporary {
            true => quote_spanned!(span=> (match (#temporary,) { (#root,) => { #statements (#root, #(#names,)*) } })),
            false => quote_spanned!(span=> ({ #statements (#(#names,)*) })),
        }
    }

    /// `access` is given the root and the keys. If it borrows a variable mutably, that comes after the keys, which may use it.
    fn access(
        &self,
        reach: Mutability,
        support: &TokenStream,
        access: impl Fn(&TokenStream, &[TokenStream]) -> TokenStream,
    ) -> TokenStream {
        let borrows_variable = reach == Mutability::Mutable && !self.is_temporary;
        if !borrows_variable && indices(&self.steps).skip(1).all(|index| index.is_trivial) {
            return access(&self.root, &values(&self.steps));
        }
        let keys = self.keys(support);
        let pattern = self.key_pattern();
        let access = access(&self.bound_root(), &key_names(&self.steps));
        quote_spanned!(Span::mixed_site()=> match #keys { #pattern => #access })
    }

    pub fn read(&self, support: &TokenStream) -> TokenStream {
        let Some(split) = Split::of(&self.steps) else { return self.direct(support) };
        let read = self.access(Mutability::Shared, support, |root, keys| match split.after {
            [] => split.call_whole("index_get", root, &keys[0], quote!(), support),
            _ => split.call("index_get_part", root, keys, Mutability::Shared, quote!(), support),
        });
        quote_spanned!(at(split.first.span)=> (#read))
    }

    /// `value` is a variable.
    pub fn assign(&self, value: &Ident, support: &TokenStream) -> TokenStream {
        let Some(split) = Split::of(&self.steps).filter(|_| !self.is_behind_element()) else {
            return self.indexed_by_rust(support, |place| quote!(#place = #value));
        };
        self.access(Mutability::Mutable, support, |root, keys| match split.after {
            [] => split.call_whole("index_set", root, &keys[0], quote!(#value), support),
            _ => split.call("index_set_part", root, keys, Mutability::Mutable, quote!(#value), support),
        })
    }

    /// Runs the block `change` with `target` as a `&mut` to the place.
    pub fn update(&self, support: &TokenStream, target: &Ident, change: TokenStream) -> TokenStream {
        if self.is_behind_element() {
            return self.indexed_by_rust(support, |place| changing(place, target, &change));
        }
        if !self.has_index() {
            return changing(self.direct(support), target, &change);
        }
        self.access(Mutability::Mutable, support, |root, keys| self.update_at(root, keys, support, target, &change))
    }

    /// The same, where [`Self::key_pattern`] has been matched.
    pub fn update_with_keys(&self, support: &TokenStream, target: &Ident, change: TokenStream) -> TokenStream {
        self.update_at(&self.bound_root(), &key_names(&self.steps), support, target, &change)
    }

    fn update_at(
        &self,
        root: &TokenStream,
        keys: &[TokenStream],
        support: &TokenStream,
        target: &Ident,
        change: &TokenStream,
    ) -> TokenStream {
        let span = at(target.span());
        match Split::of(&self.steps).filter(|_| !self.is_behind_element()) {
            Some(split) => split.call(
                "index_update",
                root,
                keys,
                Mutability::Mutable,
                quote_spanned!(span=> |#target| #change),
                support,
            ),
            None => changing(self.with_keys(), target, change),
        }
    }

    /// The place as Rust indexes it, where the pattern of [`Self::checked_keys`] has been matched. Nothing borrows it.
    pub fn with_keys(&self) -> TokenStream {
        walk(self.bound_root(), &self.steps, |place, index, number| {
            let key = key(number, index);
            quote_spanned!(at(index.span)=> #place[#key])
        })
    }
}
