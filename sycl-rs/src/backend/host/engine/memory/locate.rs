//! Finds the addresses of an access's active lanes, and tests that each lies in its window.

use super::super::loops::Stream;
use super::super::mask::{Active, CHUNK};
use super::super::plan::Access;
use super::super::registers::{Form, Registers, Width};
use super::{Axis, Memory, Refusal, Route, Sharing};
use crate::backend::interpreter::code::Register;

#[derive(Clone, Copy)]
pub(super) enum Addresses {
    /// Every lane of the active area has one, also those that are not active. `first` is that of the area's first lane.
    Regular { first: *mut u8, row_step: isize, column_step: isize },
    /// An active lane's is `base` plus its index times `scale`.
    Scattered { base: *mut u8, indices: Stream, scale: usize },
}

/// Registers that an access may use for its own ends.
#[derive(Clone, Copy)]
pub(in super::super) struct Scratch {
    /// A uniform operand.
    pub number: Register,
    pub offsets: Register,
}

impl Addresses {
    /// The address of an active lane.
    #[inline(always)]
    pub fn of(&self, lane: usize, registers: &Registers<'_>, active: &Active) -> *mut u8 {
        match *self {
            Self::Regular { first, row_step, column_step } => {
                let row = registers.layout.rows[lane] as isize - active.area.first_row as isize;
                let column = registers.layout.columns[lane] as isize - active.area.first_column as isize;
                first.wrapping_offset(row.wrapping_mul(row_step).wrapping_add(column.wrapping_mul(column_step)))
            }
            Self::Scattered { base, indices, scale } => {
                // SAFETY: a register's stream has all chunks.
                let index =
                    unsafe { indices.chunk(lane / CHUNK, Width::INDEX).cast::<usize>().add(lane % CHUNK).read() };
                base.wrapping_add(index * scale)
            }
        }
    }
}

impl Memory {
    /// As [`Route::locate_regular`] for the plan's access number `at`, if no other thread may write its memory.
    #[inline(always)]
    pub fn locate_unshared(
        &self,
        at: usize,
        registers: &Registers<'_>,
        active: &Active,
    ) -> Option<(*mut u8, [isize; 2])> {
        let route = &self.routes[at];
        route
            .locate_regular(registers, active)
            .filter(|_| matches!(route.sharing, Sharing::Unchanging | Sharing::Local))
    }
}

impl Route {
    /// The first address and the two steps, if no index varies and all of the active area lies inside.
    #[inline(always)]
    pub(super) fn locate_regular(&self, registers: &Registers<'_>, active: &Active) -> Option<(*mut u8, [isize; 2])> {
        let mut offset = 0usize;
        let mut row_step = 0isize;
        let mut column_step = 0isize;
        for &Axis { index, extent, stride } in &self.axes {
            let slot = registers.slot(index);
            let first = match slot.form {
                Form::Uniform if slot.leaf() < extent as u64 => slot.leaf(),
                Form::Linear => {
                    let linear = slot.linear();
                    let (first, below, above) = linear.reach(&active.area);
                    if first.checked_add_signed(below).is_none() || first.checked_add_signed(above)? >= extent as u64 {
                        return None;
                    }
                    // These can wrap only for a step that no lane takes, or for elements that have no size.
                    row_step = row_step.wrapping_add((linear.row_step as isize).wrapping_mul(stride as isize));
                    column_step = column_step.wrapping_add((linear.column_step as isize).wrapping_mul(stride as isize));
                    first
                }
                _ => return None,
            };
            offset = offset.wrapping_add((first as usize).wrapping_mul(stride));
        }
        Some((self.first.wrapping_add(offset), [row_step, column_step]))
    }

    /// The addresses stay valid until a register of the index or of `scratch` is changed.
    #[inline(never)]
    pub(super) fn locate_scattered(
        &self,
        access: &Access,
        registers: &mut Registers<'_>,
        active: &Active,
        scratch: Scratch,
    ) -> Result<Addresses, Refusal> {
        let mut base = self.first;
        // The sum of the indices that differ between lanes, and the bytes that one of its units stands for.
        let mut scattered: Option<(Register, usize)> = None;
        for &Axis { index: register, extent, stride } in &self.axes {
            if let Some(index) = registers.uniform(register) {
                if index >= extent as u64 {
                    return Err(self.refusal(access, registers, active));
                }
                base = base.wrapping_add((index as usize).wrapping_mul(stride));
                continue;
            }
            if !are_below(register, extent, registers, active, scratch) {
                return Err(self.refusal(access, registers, active));
            }
            scattered = Some(match scattered {
                None => (register, stride),
                Some((sum, unit)) if unit.is_multiple_of(stride) && stride > 0 => {
                    (scale_and_add(sum, unit / stride, register, registers, active, scratch), stride)
                }
                Some((sum, unit)) => {
                    let in_bytes = scale_and_add(sum, unit.wrapping_sub(1), sum, registers, active, scratch);
                    (scale_and_add(register, stride, in_bytes, registers, active, scratch), 1)
                }
            });
        }
        Ok(match scattered {
            Some((sum, scale)) => Addresses::Scattered { base, indices: registers.stream(sum, Width::INDEX), scale },
            None => Addresses::Regular { first: base, row_step: 0, column_step: 0 },
        })
    }

    /// Names the first active lane that has an index past its axis.
    #[cold]
    fn refusal(&self, access: &Access, registers: &Registers<'_>, active: &Active) -> Refusal {
        let dimensions = access.index.len() - access.parts.len();
        let index_of = |lane| Vec::from_iter(access.index.iter().map(|&register| registers.lane(register, lane)));
        let bad_axis = |lane| index_of(lane).iter().zip(&self.axes).position(|(&at, axis)| at >= axis.extent as u64);
        let (lane, axis) =
            active.mask.lanes().find_map(|lane| Some((lane, bad_axis(lane)?))).expect("some lane is outside");
        if axis >= dimensions {
            return Refusal::OutsideElement { lane };
        }
        let shape = self.axes[..dimensions].iter().map(|axis| axis.extent as u64).collect();
        Refusal::OutOfBounds { lane, index: index_of(lane)[..dimensions].into(), shape }
    }
}

fn are_below(index: Register, extent: usize, registers: &mut Registers<'_>, active: &Active, scratch: Scratch) -> bool {
    registers.set_uniform(scratch.number, Width::INDEX, extent as u64);
    registers.run(&registers.layout.loops.is_below, [index, scratch.number, index], active.chunks);
    registers.commit(scratch.number, Width::Bit, false);
    let (_, is_any_outside) = active.mask.survey(registers.bits(scratch.number));
    !is_any_outside
}

/// `a * factor + b`, in the scratch register of offsets.
fn scale_and_add(
    a: Register,
    factor: usize,
    b: Register,
    registers: &mut Registers<'_>,
    active: &Active,
    scratch: Scratch,
) -> Register {
    registers.set_uniform(scratch.number, Width::INDEX, factor as u64);
    let repeats = registers.run(&registers.layout.loops.scale_and_add, [a, scratch.number, b], active.chunks);
    registers.commit(scratch.offsets, Width::INDEX, repeats);
    scratch.offsets
}
