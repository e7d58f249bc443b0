//! One sub-group's load, store or atomic operation on an accessor: its checks, its effect and its cost.

use super::findings::Race;
use super::handoffs::MOST_NODES;
use super::ordering::Record;
use super::regions::Kind;
use super::shadow::{MOST_SHADOW_BYTES, Touch};
use super::{CheckedRun, cost, item_of};
use crate::backend::interpreter::code::{Access, AccessKind, AtomicAccess, PartIndex};
use crate::backend::interpreter::leaf::{read, write};
use crate::backend::interpreter::{Mask, Row, SubGroup, WIDTH, each_lane};
use crate::compiler::ErrorKind;
use crate::compiler::ir::Atomic;
use crate::{Error, Result};

/// One number that one item touches.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// A position in [`Code::accesses`](crate::backend::interpreter::code::Code::accesses).
    pub access: usize,
    pub lane: usize,
    pub region: usize,
    pub offset: usize,
}

impl CheckedRun<'_, '_> {
    pub(super) fn access(&mut self, sub: &mut SubGroup, at: usize) -> Result<()> {
        let access = &self.code.accesses[at];
        let region = self.windows[access.resource].region;
        let bytes = access.ty.bytes();
        let mask = sub.lanes_with(access.guard);
        let mut offsets = self.locate(sub, access, mask)?;
        let start = self.regions[region].start;
        let spot = |lane, offset| Spot { access: at, lane, region, offset };
        let is_checked = self.regions[region].shadow.is_some()
            || self.windows[access.resource].discards
            || self.regions[region].kind == Kind::Global && !self.blocks[region].holes.is_empty();
        if let AccessKind::Atomic(atomic) = access.kind {
            for turn in 0..WIDTH {
                let lane = self.lanes[turn];
                if mask >> lane & 1 != 0 {
                    self.atomic(sub, access, atomic, spot(lane, offsets[lane]))?;
                }
            }
        } else {
            let is_load = matches!(access.kind, AccessKind::Load);
            for (part, &register) in access.values.iter().enumerate() {
                each_lane!(lane in mask => {
                    let offset = offsets[lane] + part * bytes;
                    if is_checked {
                        self.check(sub, spot(lane, offset), if is_load { Touch::Read } else { Touch::Write }, is_load)?;
                    }
                    let leaf = &mut sub.state.registers[register][lane];
                    // SAFETY: `locate` has found the access to be inside the region. It is a number of the region's own
                    // element type, so it is not padding.
                    let old = unsafe { read(start.add(offset), bytes) };
                    if is_load {
                        *leaf = old;
                    } else if *leaf != old {
                        // SAFETY: as for the read.
                        unsafe { write(start.add(offset), bytes, *leaf) };
                        self.version += 1;
                    }
                });
                each_lane!(lane in if is_load { sub.state.mask & !mask } else { 0 } => sub.state.registers[register][lane] = 0);
            }
        }
        if mask != 0 {
            self.count(access, mask, &mut offsets);
        }
        Ok(())
    }

    /// The offset in its region of each lane's access, all of which is inside that.
    fn locate(&self, sub: &SubGroup, access: &Access, mask: Mask) -> Result<[usize; WIDTH]> {
        let (window, registers): (_, &[Row]) = (&self.windows[access.resource], &sub.state.registers);
        let mut offsets = [window.offset + access.offset; WIDTH];
        for (axis, &register) in access.index.iter().enumerate() {
            let (indices, side, stride) = (&registers[register], window.shape[axis] as u64, window.strides[axis]);
            each_lane!(lane in mask => {
                if indices[lane] >= side {
                    return Err(self.unchecked_index(sub, access, lane));
                }
                offsets[lane] += indices[lane] as usize * stride;
            });
        }
        for &PartIndex { register, part_bytes: stride, .. } in &access.steps {
            each_lane!(lane in mask => offsets[lane] += registers[register][lane] as usize * stride);
        }
        let bytes = access.ty.bytes() * access.values.len();
        let end = self.regions[window.region].bytes;
        each_lane!(lane in mask => assert!(offsets[lane] <= end && bytes <= end - offsets[lane], "an access left its memory"));
        Ok(offsets)
    }

    fn atomic(&mut self, sub: &mut SubGroup, access: &Access, atomic: AtomicAccess, spot: Spot) -> Result<()> {
        let AtomicAccess { op, update, operands, reads } = atomic;
        let bytes = access.ty.bytes();
        let region = &self.regions[spot.region];
        let address = region.start.wrapping_add(spot.offset);
        let is_local = region.kind == Kind::Local;
        let [first, second] =
            [sub.state.registers[operands[0]][spot.lane], sub.state.registers[operands[1]][spot.lane]];
        // SAFETY: as for a plain access.
        let old = unsafe { read(address, bytes) };
        let new = update.apply(old, first, second);
        let writes = match op {
            Atomic::Load => false,
            Atomic::CompareExchange => old == first,
            Atomic::Swap | Atomic::Update(_) => true,
        };
        let time = self.ordering.tick();
        self.check(sub, spot, if writes { Touch::AtomicWrite } else { Touch::AtomicRead }, reads)?;
        // SAFETY: as for a plain access.
        unsafe { write(address, bytes, new) };
        sub.state.registers[access.values[0]][spot.lane] = old;
        self.version += (new != old) as u64;

        let Some(handoffs) = &mut self.ordering.handoffs else { return Ok(()) };
        let local = sub.first + spot.lane;
        let element = (spot.region, spot.offset);
        handoffs.read(local, element, is_local);
        if writes {
            handoffs.write(local, element, is_local, time);
        }
        if handoffs.is_full() {
            return Err(Error::from_compiler(self.call.kernel.refusal(
                ErrorKind::KernelNotSupported,
                format_args!(
                    "makes more than the {MOST_NODES} releases and acquires that the checker can follow in one launch; \
                     check a smaller range, or use `Relaxed` where an atomic orders no other data"
                ),
            )));
        }
        Ok(())
    }

    /// Looks for a race and for a read of what is unwritten, and records the access.
    fn check(&mut self, sub: &SubGroup, spot: Spot, touch: Touch, needs_value: bool) -> Result<()> {
        let region = &self.regions[spot.region];
        let (true, Some(shadow)) = (region.has_views, &region.shadow) else {
            return self.check_cell(sub, spot, touch, needs_value);
        };
        // Another view may touch any part of this number.
        let end = spot.offset + self.code.accesses[spot.access].ty.bytes();
        for offset in (spot.offset..end).step_by(shadow.cell_bytes()) {
            self.check_cell(sub, Spot { offset, ..spot }, touch, needs_value)?;
        }
        Ok(())
    }

    fn check_cell(&mut self, sub: &SubGroup, spot: Spot, touch: Touch, needs_value: bool) -> Result<()> {
        let Spot { access, lane, region: at, offset } = spot;
        let item = item_of(sub, lane);
        let own = &self.code.accesses[access];
        if let Some(copy) = self.copies.bound_for((at, offset)) {
            return Err(self.early_access(sub, spot, touch, copy));
        }
        if own.is_staged {
            self.copies.begin((at, offset), access, sub.first);
        }
        // A slice is faster than a vector in a debug build.
        let regions: &mut [_] = &mut self.regions;
        let region = &mut regions[at];
        let window = &mut self.windows[own.resource];
        let starts_unwritten = window.discards || matches!(region.kind, Kind::Local);
        let mut reads_old = needs_value && (starts_unwritten || !window.read_old);
        let mut has_grown = false;
        if let Some(shadow) = &mut region.shadow {
            if let Some((earlier_touch, earlier)) = shadow.rival(offset, touch, item, sub.first + lane, &self.ordering)
            {
                self.suspicion.take_if(|(region, _)| *region == at);
                return Err(self.race(sub, Race { spot, touch, earlier, earlier_touch }));
            }
            reads_old = reads_old && !shadow.is_written(offset);
            window.read_old |= reads_old;
            let before = shadow.bytes;
            let record = Record { access: access as u32, item, time: self.ordering.now };
            shadow.record(offset, touch, record, &self.ordering);
            has_grown = shadow.bytes != before;
        }
        // A hole may be a part of the number, if it was made through another type.
        let is_in_hole = matches!(region.kind, Kind::Global)
            && !self.blocks[at].holes.is_empty()
            && self.blocks[at].holes.first_in(offset..offset + own.ty.bytes()).is_some();
        let start = window.offset;
        if (reads_old && starts_unwritten || is_in_hole && needs_value) && self.suspicion.is_none() {
            self.suspicion = Some((at, self.unwritten_read(sub, spot)));
        }
        if is_in_hole && touch.writes() {
            // Padding is in a hole only if that was made with no type at hand. Nothing else would ever close it.
            let padded = self.windows[own.resource].layout.padded_bytes(offset - start);
            self.blocks[at].holes.close(offset..offset + padded);
        }
        if has_grown { self.check_room() } else { Ok(()) }
    }

    fn check_room(&self) -> Result<()> {
        let shadows = self.regions.iter().filter_map(|region| region.shadow.as_ref());
        if shadows.map(|shadow| shadow.bytes).sum::<u64>() <= MOST_SHADOW_BYTES {
            return Ok(());
        }
        Err(Error::from_compiler(self.call.kernel.refusal(
            ErrorKind::MemoryAllocation,
            format_args!(
                "touches so much that the checker's records of one launch pass their limit of {} GiB; check smaller data",
                MOST_SHADOW_BYTES >> 30
            ),
        )))
    }

    fn count(&mut self, access: &Access, mask: Mask, offsets: &mut [usize; WIDTH]) {
        let Some(line) = access.line else { return };
        let mut active = 0;
        each_lane!(lane in mask => {
            offsets[active] = offsets[lane];
            active += 1;
        });
        let offsets = &mut offsets[..active];
        let counts = &mut self.counts[line];
        let bytes = access.ty.bytes() * access.values.len();
        let is_local = self.regions[self.windows[access.resource].region].kind == Kind::Local;
        *match (&access.kind, is_local) {
            (AccessKind::Load, false) => &mut counts.global_loads,
            (AccessKind::Store, false) => &mut counts.global_stores,
            (AccessKind::Atomic(_), false) => &mut counts.global_atomics,
            (AccessKind::Load, true) => &mut counts.local_loads,
            (AccessKind::Store, true) => &mut counts.local_stores,
            (AccessKind::Atomic(_), true) => &mut counts.local_atomics,
        } += active as u64;
        match (&access.kind, is_local) {
            (AccessKind::Atomic(_), _) => {}
            (_, true) => counts.bank_conflicts += cost::bank_conflicts(offsets, bytes),
            (AccessKind::Load, false) => counts.loaded += cost::sectors(offsets, bytes),
            (AccessKind::Store, false) => counts.stored += cost::sectors(offsets, bytes),
        }
    }
}
