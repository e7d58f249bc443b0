//! Runs a plan's steps, each for all the active lanes of one block.

use super::mask::{Active, Mask};
use super::memory::{Memory, Refusal, Scratch};
use super::plan::{Compute, Entry, Masking, Patience, Plan, Step};
use super::registers::{Form, Layout, Registers, Width};
use crate::Result;
use crate::backend::interpreter::code::{AccessKind, ArrayAccess, Register};
use crate::compiler::ir::{Primitive, SiteId};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering, fence};

/// What the machines of one thread share.
pub(super) struct Context<'c> {
    pub plan: &'c Plan,
    pub entry: &'c Entry,
    pub memory: &'c Memory,
    /// Set when another thread has met a fault.
    pub has_failed: &'c AtomicBool,
}

/// Some lanes of a block, and where they are. Mostly a block has one machine: see [`turns`](super::turns).
pub(super) struct Machine<'l> {
    /// That of the next step.
    pub position: usize,
    pub active: Active,
    pub parked: Vec<Mask>,
    pub registers: Registers<'l>,
    /// Whether its lanes have always run in step. If not, they may disagree where the IR says that they cannot.
    pub is_in_step: bool,
    /// All the lanes of its block.
    pub whole: Active,
    pub sub_group_size: usize,
    scratch: Scratch,
    /// One for each loop that may never end.
    streaks: Vec<Streak>,
}

/// The latest rounds of a loop in which no lane has left it.
#[derive(Clone, Copy, Default)]
struct Streak {
    lanes: usize,
    /// Summed over the lanes.
    rounds: usize,
}

/// Why a machine has stopped.
pub(super) enum Stop<'p> {
    End,
    /// The active lanes are at a barrier or a collective that needs others too.
    Incomplete,
    /// They have been in a loop for long, and may be waiting for others.
    Stalled,
    /// These lanes print or fault. The position is past the step.
    Report {
        lanes: Box<Mask>,
        site: SiteId,
        details: &'p [Register],
    },
    Refused {
        access: usize,
        refusal: Box<Refusal>,
    },
}

/// Flips the sign of a signed integer's leaf, so that leaves compare as their numbers do.
#[inline(always)]
fn ordered(leaf: u64, ty: Primitive) -> u64 {
    leaf ^ u64::from(ty.is_signed()) << (ty.bits() - 1)
}

impl<'l> Machine<'l> {
    pub fn new(plan: &Plan, layout: &'l Layout, sub_group_size: usize) -> Result<Self> {
        Ok(Self {
            position: 0,
            active: Active::default(),
            parked: vec![Mask::none_of(layout.lanes); plan.parkings],
            registers: Registers::new(plan.registers + 2, layout)?,
            is_in_step: true,
            whole: Active::default(),
            sub_group_size,
            scratch: Scratch { number: plan.registers, offsets: plan.registers + 1 },
            streaks: vec![Streak::default(); plan.streaks],
        })
    }

    pub fn duplicate(&self) -> Result<Self> {
        let registers = self.registers.duplicate()?;
        Ok(Self { parked: self.parked.clone(), streaks: self.streaks.clone(), registers, ..*self })
    }

    /// Starts a block that has so many items. Returns whether the last had another number.
    pub fn start(&mut self, items: usize) -> bool {
        let layout = self.registers.layout;
        let has_other_lanes = self.whole.count != items;
        if has_other_lanes {
            self.whole = Active::new(Mask::of_range(layout.lanes, 0..items), layout);
        }
        self.active = self.whole;
        self.position = 0;
        self.is_in_step = true;
        has_other_lanes
    }

    pub fn run_prologue(&mut self, entry: &Entry) {
        for compute in &entry.prologue {
            self.compute_apart(compute);
        }
    }

    /// For callers outside the loop of steps, so that they share one copy.
    #[inline(never)]
    pub fn compute_apart(&mut self, compute: &Compute) {
        self.compute(compute, compute.to);
    }

    pub fn activate(&mut self, lanes: Mask) {
        self.active = Active::new(lanes, self.registers.layout);
    }

    pub fn deactivate(&mut self) {
        self.active.mask.clear();
        self.active.count = 0;
    }

    pub fn run<'p>(&mut self, cx: &Context<'p>) -> Stop<'p> {
        let mut position = self.position;
        let stop = self.run_from(&mut position, cx);
        self.position = position;
        stop
    }

    #[inline(always)]
    fn run_from<'p>(&mut self, position: &mut usize, cx: &Context<'p>) -> Stop<'p> {
        let steps: &[Step] = &cx.entry.steps;
        loop {
            if self.active.count == 0 {
                *position = cx.entry.block_ends[*position];
            }
            let step = &steps[*position];
            *position += 1;
            // No `match` has over three kinds, or it would be an indirect jump: see `call_site`.
            match *step {
                Step::Compute(ref compute) => {
                    let mut to = compute.to;
                    if let Some((variable, masking)) = compute.variable
                        && !self.must_mask(masking)
                    {
                        to = variable;
                        *position += 1;
                    }
                    self.compute(compute, to);
                }
                _ => match *black_box(step) {
                    Step::Load { access, to, width } if self.load_quickly(access, to, width, cx) => {}
                    Step::Access(access) | Step::Load { access, .. } => {
                        if let Err(refusal) = self.access(access, cx) {
                            return Stop::Refused { access, refusal };
                        }
                    }
                    Step::Advance { counter, end, ty, body } => {
                        if let Some(round) = self.registers.uniform(counter)
                            && let next = ty.leaf_of(i128::from(round) + 1)
                            && self.registers.uniform(end).is_some_and(|end| ordered(next, ty) < ordered(end, ty))
                        {
                            self.registers.set_uniform(counter, Width::of(ty), next);
                            *position = body;
                        }
                    }
                    _ => match *black_box(step) {
                        Step::Assign { from, to, width, masking, is_last_use } => {
                            if self.must_mask(masking) {
                                self.registers.blend(from, to, width, &self.active);
                            } else if is_last_use {
                                self.registers.take(from, to, width, &self.active);
                            } else {
                                self.registers.copy(from, to, width, &self.active);
                            }
                        }
                        Step::Report { holds: Some(holds), .. } if self.registers.uniform(holds) == Some(1) => {}
                        Step::Report { holds, site, ref details } => {
                            if let Some(lanes) = self.reporting_lanes(holds) {
                                return Stop::Report { lanes, site, details };
                            }
                        }
                        Step::Branch { condition, parking, otherwise } => {
                            let is_taken = match self.registers.uniform(condition) {
                                Some(truth) => truth != 0,
                                None => self.diverge(condition, parking),
                            };
                            if !is_taken {
                                *position = otherwise;
                            }
                        }
                        _ => match *black_box(step) {
                            Step::Element(ref access) => self.element(access, cx.plan.first_element),
                            Step::Else { parking, join } if self.parked[parking].is_empty() => *position = join,
                            Step::Else { parking, .. } => self.change_lanes(parking, Mask::swap),
                            Step::Join(parking) if self.parked[parking].is_empty() => {}
                            Step::Join(parking) => self.change_lanes(parking, Mask::absorb),
                            _ => match *black_box(step) {
                                Step::Meet(ref meeting, ref join) => {
                                    if !self.meet(meeting, join.as_ref()) {
                                        *position -= 1;
                                        return Stop::Incomplete;
                                    }
                                }
                                Step::Leave(Some(parking)) => {
                                    self.parked[parking].absorb(&mut self.active.mask);
                                    self.active.count = 0;
                                }
                                Step::Leave(None) => self.deactivate(),
                                Step::Repeat { head, patience } => {
                                    if self.active.count > 0 {
                                        *position = head;
                                    }
                                    if patience.is_some_and(|patience| self.has_stalled(patience, cx)) {
                                        return Stop::Stalled;
                                    }
                                }
                                _ => match *black_box(step) {
                                    Step::Least { from, to, ty } => self.find_least(from, to, ty),
                                    Step::Products(ref products) => self.sum_products(products, position, cx),
                                    Step::End => return Stop::End,
                                    _ => {
                                        if let Step::Fence = black_box(step) {
                                            fence(Ordering::SeqCst);
                                        }
                                    }
                                },
                            },
                        },
                    },
                },
            }
        }
    }

    #[inline(never)]
    fn find_least(&mut self, from: Register, to: Register, ty: Primitive) {
        let least = self.registers.uniform(from).or_else(|| {
            let leaves = self.active.mask.lanes().map(|lane| ordered(self.registers.lane(from, lane), ty));
            leaves.min().map(|least| ordered(least, ty))
        });
        self.registers.set_uniform(to, Width::of(ty), least.expect("some lane is active"));
    }

    /// Counts a round of a loop that may never end.
    #[inline(always)]
    fn has_stalled(&mut self, patience: Patience, cx: &Context<'_>) -> bool {
        let lanes = self.active.count;
        let streak = &mut self.streaks[patience.streak];
        if streak.lanes != lanes {
            *streak = Streak { lanes, rounds: 0 };
        }
        streak.rounds += lanes;
        let is_long = streak.rounds >= patience.rounds;
        if is_long {
            streak.rounds = 0;
        }
        is_long || cx.has_failed.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn must_mask(&self, masking: Masking) -> bool {
        self.active.count != self.whole.count
            && (masking == Masking::Always || masking == Masking::OutOfStep && !self.is_in_step)
    }

    /// `change` is given the active lanes, and those at a parking.
    #[inline(never)]
    fn change_lanes(&mut self, parking: usize, change: impl FnOnce(&mut Mask, &mut Mask)) {
        change(&mut self.active.mask, &mut self.parked[parking]);
        self.active.recount(self.registers.layout);
    }

    /// Returns whether any lane takes the branch. If so, the others are parked.
    #[inline(never)]
    fn diverge(&mut self, condition: Register, parking: usize) -> bool {
        let bits = self.registers.bits(condition);
        let (is_taken, is_skipped) = self.active.mask.survey(bits);
        if is_taken && is_skipped {
            self.active.mask.keep(bits, &mut self.parked[parking]);
            self.active.recount(self.registers.layout);
        }
        is_taken
    }

    /// The active lanes in which a register is true, and those in which it is false.
    fn partition(&mut self, condition: Register) -> (Mask, Mask) {
        let mut set = self.active.mask;
        let mut clear = Mask::none_of(self.registers.layout.lanes);
        set.keep(self.registers.bits(condition), &mut clear);
        (set, clear)
    }

    #[inline(never)]
    fn reporting_lanes(&mut self, holds: Option<Register>) -> Option<Box<Mask>> {
        let Some(holds) = holds else { return Some(Box::new(self.active.mask)) };
        let (_, does_any_fail) = self.active.mask.survey(self.registers.bits(holds));
        does_any_fail.then(|| Box::new(self.partition(holds).1))
    }

    #[inline(always)]
    fn compute(&mut self, compute: &Compute, to: Register) {
        let [a, b, c] = compute.operands;
        let a = self.registers.slot(a);
        let b = self.registers.slot(b);
        let c = self.registers.slot(c);
        let dearest = a.form as usize | b.form as usize | c.form as usize;
        if dearest == Form::Varying as usize && !(compute.is_select && a.form == Form::Uniform) {
            self.compute_lanes(compute, to);
        } else if dearest == Form::Uniform as usize && !compute.always_loops {
            let [a, b, c] = [a.leaf(), b.leaf(), c.leaf()];
            let leaf = compute.site.call(|| compute.function.apply(a, b, c));
            self.registers.set_uniform(to, compute.width, leaf);
        } else if a.form == Form::Uniform && compute.is_select {
            let chosen = compute.operands[if a.leaf() != 0 { 1 } else { 2 }];
            self.registers.copy(chosen, to, compute.width, &self.active);
        } else {
            self.compute_linear(compute, to);
        }
    }

    /// No operand is varying.
    #[inline(never)]
    fn compute_linear(&mut self, compute: &Compute, to: Register) {
        let a = self.registers.slot(compute.operands[0]).linear();
        let b = self.registers.slot(compute.operands[1]).linear();
        if let Some(rule) = compute.linear
            && let Some(result) = compute.site.call(|| rule(&a, &b, &self.active.area))
        {
            return self.registers.set_linear(to, compute.width, result);
        }
        self.compute_lanes(compute, to);
        // Its operands are floats, which are never linear.
        if compute.always_loops {
            let lane = self.active.mask.last().expect("some lane is active");
            self.registers.set_uniform(to, compute.width, self.registers.lane(to, lane));
        }
    }

    #[inline(always)]
    fn compute_lanes(&mut self, compute: &Compute, to: Register) {
        let Some(vector) = &compute.vector else { return self.compute_each(compute, to) };
        let repeats = self.registers.run_from(compute.site, vector, compute.operands, self.active.chunks);
        self.registers.commit(to, compute.width, repeats);
    }

    #[inline(never)]
    fn compute_each(&mut self, compute: &Compute, to: Register) {
        let [a, b, c] = compute.operands;
        self.registers.set_each(to, compute.width, &self.active, |registers, lane| {
            let x = registers.lane(a, lane);
            let other = |register| if register == a { x } else { registers.lane(register, lane) };
            compute.function.apply(x, other(b), other(c))
        });
    }

    #[inline(always)]
    fn load_quickly(&mut self, access: usize, to: Register, width: Width, cx: &Context<'_>) -> bool {
        // SAFETY: the plan has such a step only for an access whose type fills that width.
        unsafe {
            match width {
                Width::Long => cx.memory.load_quickly::<u64>(access, to, &mut self.registers, &self.active),
                _ => cx.memory.load_quickly::<u32>(access, to, &mut self.registers, &self.active),
            }
        }
    }

    #[inline(never)]
    fn access(&mut self, at: usize, cx: &Context<'_>) -> Result<(), Box<Refusal>> {
        let access = &cx.plan.accesses[at];
        if self.registers.uniform(access.guard) == Some(1) {
            return Ok(cx.memory.access(at, access, &mut self.registers, &self.active, self.scratch)?);
        }
        let (guarded, skipped) = self.partition(access.guard);
        let guarded = Active::new(guarded, self.registers.layout);
        let width = Width::of(access.ty);
        let results = if let AccessKind::Store = access.kind { &[][..] } else { &access.values };
        for &register in results {
            self.registers.set_uniform(register, width, 0);
        }
        if guarded.count > 0 {
            cx.memory.access(at, access, &mut self.registers, &guarded, self.scratch)?;
        }
        for &register in results {
            for lane in skipped.lanes() {
                self.registers.set_lane(register, width, lane, 0);
            }
        }
        Ok(())
    }

    /// Each element of an item's array is a register, so one index for all lanes makes this a plain assignment.
    #[inline(never)]
    fn element(&mut self, access: &ArrayAccess, first_element: Register) {
        let width = Width::of(access.ty);
        let must_mask = self.must_mask(Masking::of_store(access.needs_mask));
        let Self { registers, active, .. } = self;
        let common_index = registers.uniform(access.index).filter(|_| registers.uniform(access.guard) == Some(1));
        for (part, &value) in access.values.iter().enumerate() {
            let element = |index: u64| {
                assert!(index.saturating_add(part as u64) < access.length as u64, "an index left its array");
                first_element + access.start + index as usize + part
            };
            let element_of = |registers: &Registers<'_>, lane| {
                (registers.lane(access.guard, lane) != 0).then(|| element(registers.lane(access.index, lane)))
            };
            match (common_index, access.is_store) {
                (Some(index), false) => registers.copy(element(index), value, width, active),
                (Some(index), true) if must_mask => registers.blend(value, element(index), width, active),
                (Some(index), true) => registers.copy(value, element(index), width, active),
                (None, false) => registers.set_each(value, width, active, |registers, lane| {
                    element_of(registers, lane).map_or(0, |element| registers.lane(element, lane))
                }),
                (None, true) => {
                    for lane in active.mask.lanes() {
                        if let Some(element) = element_of(registers, lane) {
                            registers.set_lane(element, width, lane, registers.lane(value, lane));
                        }
                    }
                }
            }
        }
    }
}
