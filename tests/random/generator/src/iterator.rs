//! Iterator chains, which always have few items, in the order of adaptors that kernels allow.

use crate::Number;
use crate::types::{Type, USIZE};
use crate::writer::Writer;

pub struct Chain {
    pub text: String,
    pub item: Type,
    /// Whether it is an `ExactSizeIterator`, which `rev` needs after most adaptors.
    is_sized: bool,
    is_reversible: bool,
}

impl Writer {
    fn source(&mut self, depth: usize) -> Chain {
        if self.random.one_in(2) {
            let item = self.ty(0);
            let arrays = self.places().into_iter().filter_map(|place| match place.ty {
                Type::Array(element, _) => Some((place.name, *element)),
                _ => None,
            });
            let fresh = Type::Array(item.clone().into(), 1 + self.random.below(4));
            let (array, item) = self.random.any(arrays).unwrap_or_else(|| (self.expression(&fresh, depth), item));
            let start = match item {
                Type::Number(_) => self.random.pick(&["iter().copied()", "iter().cloned()", "into_iter()"]),
                _ => self.random.pick(&["iter().copied()", "into_iter()"]),
            };
            return Chain { text: format!("{array}.{start}"), item, is_sized: true, is_reversible: true };
        }
        let (number, dots) = (self.integer(), self.random.pick(&["..", "..="]));
        let (start, end) = (self.number(number, depth), self.number(number, depth));
        // std's `ExactSizeIterator` covers only the ranges whose length fits a `usize` on every target.
        let is_sized = number.bits() <= 16 || dots == ".." && !matches!(number, Number::U64 | Number::I64);
        let (text, is_reversible) = match self.random.below(6) {
            0 => (format!("({start}{dots}{end}).take(5)"), false),
            1 => (format!("({start}{dots}{end}).rev().take(4)"), false),
            2 => (format!("({start}{dots}{end}).step_by({})", number.greatest() / 3), false),
            3 => (format!("(({number}::MAX - ({start} & 7)){dots}({number}::MAX - ({end} & 3)))"), true),
            _ => (format!("(({start} % 4){dots}({end} & 7))"), true),
        };
        Chain { text, item: Type::Number(number), is_sized, is_reversible }
    }

    fn count(&mut self, depth: usize) -> String {
        match self.random.one_in(2) {
            true => self.random.below(4).to_string(),
            false => format!("{} % 4", self.number(Number::Usize, depth)),
        }
    }

    /// Its closures change nothing, except that one may change `trace` if `traces`.
    pub fn chain(&mut self, depth: usize, traces: bool) -> Chain {
        self.frozen(|this| {
            let mut traces = std::mem::take(&mut this.scope.traces) && traces;
            let mut chain = this.source(depth);
            for _ in 0..this.random.below(3) {
                let adaptor = match this.random.below(6) {
                    0 if chain.is_reversible => {
                        chain.text += ".rev()";
                        continue;
                    }
                    1 => format!("skip({})", this.count(depth)),
                    2 => format!("take({})", this.count(depth)),
                    3 => format!("step_by({} + {})", this.count(depth), usize::from(!this.dares())),
                    4 => {
                        let other = this.source(depth);
                        chain.item = Type::Tuple(vec![chain.item, other.item]);
                        chain.is_sized &= other.is_sized;
                        chain.is_reversible &= other.is_reversible;
                        format!("zip({})", other.text)
                    }
                    _ => {
                        chain.item = Type::Tuple(vec![USIZE, chain.item]);
                        "enumerate()".into()
                    }
                };
                chain.is_reversible &= chain.is_sized;
                chain.text += &format!(".{adaptor}");
            }
            for _ in 0..this.random.pick(&[0, 0, 1, 1, 2]) {
                this.scope.traces = std::mem::take(&mut traces);
                chain.text += &if this.random.one_in(2) {
                    format!(".filter({})", this.predicate(&chain.item, depth))
                } else {
                    let result = this.ty(0);
                    let from = std::mem::replace(&mut chain.item, result);
                    format!(".map({})", this.closure(&[from], &chain.item, depth))
                };
            }
            if chain.is_reversible && this.random.one_in(4) {
                chain.text += ".rev()";
            }
            chain
        })
    }

    pub fn consumed_iterator(&mut self, ty: &Type, depth: usize) -> Option<String> {
        // A chain is long, whatever is in it.
        self.fuel = self.fuel.saturating_sub(2);
        let traces_inside = self.random.one_in(2);
        let Chain { text, item, .. } = self.chain(depth, traces_inside);
        let consumer = self.frozen(|this| {
            this.scope.traces &= !traces_inside;
            let (items, is_special) = (std::slice::from_ref(&item), !this.random.one_in(3));
            match ty {
                Type::Bool if is_special => {
                    format!("{}({})", this.random.pick(&["any", "all"]), this.closure(items, ty, depth))
                }
                &USIZE if is_special => "count()".into(),
                Type::Option(inner) if **inner == USIZE && is_special => {
                    format!("position({})", this.closure(items, &Type::Bool, depth))
                }
                Type::Option(inner) if matches!(**inner, Type::Number(number) if !number.is_float()) => {
                    format!("map({}).{}()", this.closure(items, inner, depth), this.random.pick(&["min", "max"]))
                }
                Type::Number(number) if is_special => {
                    let (terms, name) = (this.closure(items, ty, depth), this.random.pick(&["sum", "sum", "product"]));
                    let is_free = number.is_float() || this.overflow == crate::Overflow::Wrapping || this.dares();
                    let tamed = if name == "sum" { ".map(|x| x >> 4)" } else { ".map(|x| x % 3)" };
                    format!("map({terms}){}.{name}::<{ty}>()", if is_free { "" } else { tamed })
                }
                _ => format!("fold({}, {})", this.leaf(ty), this.closure(&[ty.clone(), item.clone()], ty, depth)),
            }
        });
        Some(format!("{text}.{consumer}"))
    }
}
