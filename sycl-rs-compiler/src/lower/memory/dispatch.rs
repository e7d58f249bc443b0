//! Accesses whose memory is chosen at run time.
//!
//! The IR has no pointers, so such an access is a chain of `if`s over its *candidates*: the constants that can flow
//! into its *tag*, which is an accessor's selector or a pointer's target. Those are known only after the walk, because
//! a loop can assign a variable below its use. So the walk *defers* the access, and leaves a placeholder:
//!
//! ```text
//! let r = if c { &mut x } else { &mut y };        tag = if c { 1 } else { 2 }
//! *r = 7;                                         if tag == 1 { x = 7 }  if tag == 2 { y = 7 }
//! ```
//!
//! An arm may itself store a tag, so arms are added until no candidate is new. The analysis ignores the order of
//! statements. Still, no store gets an arm for what is read-only: rustc lets no shared reference or read-only accessor
//! into a variable that is written through.

use super::Memory;
use crate::ir::{
    Base, Block, Builder, Class, Label, Op, Operands, Primitive, Program, Query, ResourceId, Statement, ValueId,
    VariableId, walk,
};
use crate::lower::borrows::Time;
use crate::lower::emitter::Source;
use crate::lower::{Borrows, Emitter, Lowered};
use crate::set::Set;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The target of a pointer to nothing. It is also what a load gives whose guard is false.
pub(super) const NO_TARGET: usize = 0;
/// The selector of the accessor in a `None`.
pub(super) const NO_RESOURCE: usize = u32::MAX as usize;

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Selector(ValueId),
    Target(ValueId),
}

/// Emits an access for one candidate, and returns its results.
type Arm = dyn Fn(&Memory<'_>, usize) -> Lowered<Operands>;

struct Deferred {
    placeholder: Label,
    tag: Tag,
    results: Vec<VariableId>,
    emit_arm: Rc<Arm>,
    arms: Vec<(usize, Block)>,
    source: Source,
    time: Time,
}

/// An extent of an accessor that is chosen at run time. It becomes a chain of selects, which the proof can follow.
#[derive(Clone, Copy)]
struct Extent {
    selector: ValueId,
    dimension: usize,
}

pub(in crate::lower) struct Dispatch<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    borrows: &'a Borrows,
    deferred: RefCell<Vec<Deferred>>,
    extents: RefCell<HashMap<ValueId, Extent>>,
}

/// The values that are stored in each variable.
#[derive(Default)]
struct Flow(HashMap<Base, Vec<ValueId>>);

impl Flow {
    fn add(&mut self, block: &Block) {
        walk(block, &mut |statement| {
            if let Statement::Store(address, value) = statement {
                self.0.entry(address.base).or_default().push(*value);
            }
        });
    }

    fn candidates(&self, program: &Program, tag: Tag) -> Set<usize> {
        let (mut pending, nothing) = match tag {
            Tag::Selector(value) => (vec![value], NO_RESOURCE),
            Tag::Target(value) => (vec![value], NO_TARGET),
        };
        let mut seen = HashSet::new();
        let mut candidates = Set::new();
        while let Some(value) = pending.pop() {
            match &program[value].op {
                &Op::Constant(number) if number as usize != nothing => _ = candidates.insert(number as usize),
                &Op::Select(_, a, b) => pending.extend([a, b]),
                Op::Load(address) if seen.insert(address.base) => {
                    pending.extend(self.0.get(&address.base).into_iter().flatten());
                }
                _ => {}
            }
        }
        candidates
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(emitter: &'a Emitter<'a>, borrows: &'a Borrows) -> Self {
        Self { ir: emitter.ir, emitter, borrows, deferred: RefCell::default(), extents: RefCell::default() }
    }

    /// Leaves a placeholder for an access, and returns its results, which have these types.
    pub(super) fn defer(&self, tag: Tag, types: &[Primitive], emit_arm: Rc<Arm>) -> Operands {
        let ir = self.ir;
        let placeholder = ir.label();
        ir.push(Statement::Labelled(placeholder, Block::new()));
        let results: Vec<_> = types.iter().map(|&ty| ir.variable("element".into(), ty, None, Class::Merge)).collect();
        let values = results.iter().map(|&result| ir.get(result)).collect();
        self.deferred.borrow_mut().push(Deferred {
            placeholder,
            tag,
            results,
            emit_arm,
            arms: Vec::new(),
            source: self.emitter.source(),
            time: self.borrows.tick(),
        });
        values
    }

    /// A value whose operation is filled in later.
    pub(super) fn defer_extent(&self, selector: ValueId, dimension: usize) -> ValueId {
        // No real operation takes a lane of a scalar, so only the same extent has this key.
        let extent = self.ir.cse(Primitive::USIZE, Op::Lane(selector, dimension), || Op::Cast(selector));
        self.extents.borrow_mut().insert(extent, Extent { selector, dimension });
        extent
    }

    /// Replaces the placeholders in an entry that has been lowered to its end.
    pub(super) fn resolve(&self, memory: &Memory<'_>, entry: &mut Block) -> Lowered<()> {
        let mut deferred = self.deferred.take();
        if deferred.is_empty() && self.extents.borrow().is_empty() {
            return Ok(());
        }
        let mut flow = Flow::default();
        flow.add(entry);
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for access in &mut deferred {
                has_grown |= self.add_arms(memory, access, &mut flow)?;
            }
        }
        assert!(self.deferred.borrow().is_empty(), "an arm names its memory, and defers nothing");
        let mut chains = HashMap::new();
        for access in deferred {
            chains.insert(access.placeholder, self.chain(access));
        }
        self.fill(entry, &mut chains, &flow);
        Ok(())
    }

    /// Returns whether there was a new candidate.
    fn add_arms(&self, memory: &Memory<'_>, access: &mut Deferred, flow: &mut Flow) -> Lowered<bool> {
        let earlier = access.arms.len();
        let candidates = flow.candidates(&self.ir.program(), access.tag);
        for candidate in candidates {
            if access.arms.iter().any(|arm| arm.0 == candidate) {
                continue;
            }
            let emit = || {
                self.emitter.require_few_operations()?;
                let values = self.borrows.at_time(access.time, || (access.emit_arm)(memory, candidate))?;
                for (&result, value) in access.results.iter().zip(values) {
                    self.ir.set(result, value);
                }
                Ok(())
            };
            let arm = self.emitter.with_source(access.source, || self.emitter.block(emit))?;
            flow.add(&arm);
            access.arms.push((candidate, arm));
        }
        Ok(access.arms.len() > earlier)
    }

    fn chain(&self, access: Deferred) -> Block {
        let ir = self.ir;
        let (Tag::Selector(tag) | Tag::Target(tag)) = access.tag;
        let mut arms = access.arms;
        ir.open();
        // An accessor that is indexed is one of its candidates, so the last needs no test. A pointer may be to nothing:
        // a pattern reads the payload of a `None` too.
        let mut chain = Block::new();
        if let Tag::Selector(_) = access.tag
            && let Some((_, last)) = arms.pop()
        {
            chain = last;
        } else {
            for result in access.results {
                let ty = ir.program()[result].ty;
                ir.set(result, ir.constant(ty, 0));
            }
        }
        // Nesting the arms of a pointer, which may have many targets, could pass a C compiler's limit.
        let nests = matches!(access.tag, Tag::Selector(_));
        for (candidate, arm) in arms.into_iter().rev() {
            let is_chosen = ir.eq(tag, ir.like(tag, candidate as i128));
            let otherwise = if nests { std::mem::take(&mut chain) } else { Block::new() };
            chain.push(Statement::If(is_chosen, arm, otherwise));
        }
        let mut block = ir.close();
        block.extend(chain);
        block
    }

    fn fill(&self, block: &mut Block, chains: &mut HashMap<Label, Block>, flow: &Flow) {
        for mut statement in std::mem::take(block) {
            match statement {
                Statement::Labelled(label, _) if let Some(chain) = chains.remove(&label) => {
                    block.extend(chain);
                    continue;
                }
                Statement::Let(value) if let Some(extent) = self.extents.borrow_mut().remove(&value) => {
                    block.extend(self.define_extent(value, extent, flow));
                }
                _ => {}
            }
            for inner in statement.blocks_mut() {
                self.fill(inner, chains, flow);
            }
            block.push(statement);
        }
    }

    /// Gives `value` its operation, and returns the statements that must come before it.
    fn define_extent(&self, value: ValueId, Extent { selector, dimension }: Extent, flow: &Flow) -> Block {
        let ir = self.ir;
        let extent_of = |resource| ir.query(Query::Extent { resource: ResourceId::new(resource), dimension });
        let candidates = flow.candidates(&ir.program(), Tag::Selector(selector));
        ir.open();
        let mut chosen = candidates.last().map_or(ir.usize(0), |&last| extent_of(last));
        for &resource in candidates.iter().rev().skip(1) {
            chosen = ir.select(ir.eq(selector, ir.like(selector, resource as i128)), extent_of(resource), chosen);
        }
        let op = ir.program()[chosen].op.clone();
        ir.program_mut()[value].op = if op.is_global() { Op::Cast(chosen) } else { op };
        ir.close()
    }
}
