//! Kernels whose barriers are uniform only in some launches.
//!
//! Such a kernel never runs itself. Each launch gets a *variant*, in which the [facts](crate::passes::agreement) that make
//! it uniform are marked, or is refused. A variant has few facts, so that it serves many launches.

use crate::ir::Program;
use crate::passes::agreement::{self, Fact};
use crate::passes::proof::Given;
use crate::passes::uniformity;
use crate::{Arguments, ErrorKind, IndexSpace, Kernel, Result, on_large_stack};
use std::sync::{Mutex, PoisonError};

/// How often the analysis is repeated to find the facts that a variant can do without.
const MOST_ATTEMPTS: usize = 32;
/// The launches that a variant knows again without an analysis.
const KNOWN_LAUNCHES: usize = 16;
/// No device has a larger group, and the analysis takes memory for each item of one.
const LARGEST_GROUP: usize = 1 << 16;

pub(crate) struct Variants {
    /// It still has the user's jumps, which a refusal names.
    as_written: Program,
    made: Mutex<Vec<Variant>>,
}

impl Variants {
    pub fn new(as_written: Program) -> Self {
        Self { as_written, made: Mutex::default() }
    }
}

struct Variant {
    facts: Vec<Fact>,
    /// What the facts rest on, besides the range.
    givens: Vec<Given>,
    /// The latest launches in which they held, each with the numbers of those givens.
    launches: Vec<(IndexSpace, Vec<Option<i128>>)>,
    kernel: &'static Kernel,
}

impl Variant {
    fn numbers<'a>(&'a self, program: &'a Program, arguments: &'a Arguments) -> impl Iterator<Item = Option<i128>> {
        self.givens.iter().map(|&given| agreement::number_of(program, given, arguments))
    }

    fn has_served(&self, program: &Program, arguments: &Arguments) -> bool {
        let is_same = |(space, numbers): &(_, Vec<_>)| {
            *space == arguments.space && self.numbers(program, arguments).eq(numbers.iter().copied())
        };
        self.launches.iter().any(is_same)
    }
}

impl Kernel {
    /// The kernel to run in this launch. It is refused if only some items of a team might reach a barrier or a collective.
    #[inline]
    pub fn for_launch(&'static self, arguments: &Arguments) -> Result<&'static Self> {
        self.variants.as_ref().map_or(Ok(self), |variants| self.variant(variants, arguments))
    }

    fn variant(&self, variants: &Variants, arguments: &Arguments) -> Result<&'static Self> {
        let program = &self.program_with_lines;
        let Variants { as_written, made } = variants;
        let variants = &mut *made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = variants.iter().find(|variant| variant.has_served(program, arguments)) {
            return Ok(variant.kernel);
        }
        let size = arguments.space.local.iter().fold(1usize, |size, &side| size.saturating_mul(side.max(1)));
        self.at_most(ErrorKind::NdRange, size, LARGEST_GROUP, "work-items in a group")?;
        let at = on_large_stack(|| {
            let facts = agreement::find(program, arguments);
            let holds = |variant: &Variant| variant.facts.iter().all(|fact| facts.contains(fact));
            if let Some(at) = variants.iter().position(holds) {
                return Ok(at);
            }
            let explain = |error| uniformity::analyse(&agreement::mark(as_written, &facts)).err().unwrap_or(error);
            variants.push(self.new_variant(needed_facts(program, &facts).map_err(explain)?)?);
            Ok(variants.len() - 1)
        })??;
        let variant = &mut variants[at];
        let numbers = variant.numbers(program, arguments).collect();
        variant.launches.truncate(KNOWN_LAUNCHES - 1);
        variant.launches.insert(0, (arguments.space, numbers));
        Ok(variant.kernel)
    }

    fn new_variant(&self, facts: Vec<Fact>) -> Result<Variant> {
        let program = &self.program_with_lines;
        let mut kernel = Self::analyse(agreement::mark(program, &facts))?;
        kernel.native_bytes = self.native_bytes;
        let givens = agreement::givens(program, &facts);
        Ok(Variant { facts, givens, launches: Vec::new(), kernel: Box::leak(Box::new(kernel)) })
    }
}

/// Leaves out the facts without which the teams stay together just as well.
fn needed_facts(program: &Program, all: &[Fact]) -> Result<Vec<Fact>> {
    let analyse = |facts: &[Fact]| uniformity::analyse(&agreement::mark(program, facts));
    let best = analyse(all)?;
    let mut needed = Vec::new();
    let mut untried = all;
    while !untried.is_empty() {
        let (tried, later) = untried.split_at(all.len().div_ceil(MOST_ATTEMPTS).min(untried.len()));
        let without = analyse(&[&needed[..], later].concat());
        if !without.is_ok_and(|without| without.sub_groups_diverge == best.sub_groups_diverge) {
            needed.extend_from_slice(tried);
        }
        untried = later;
    }
    Ok(needed)
}
