//! Products of rows, as PTX's `wgmma`, by which four warps multiply with one right factor in local memory.
//!
//! The instruction reads that memory in *panels*: matrices whose rows have 128 bytes, swizzled as `Swizzled` does it. So a
//! variant that uses it lays a wider matrix out panel after panel. No index in the IR changes, and no element's bank.
//!
//! ```text
//! a b c d                 a b
//! e f g h    is kept as   e f      where a letter is 64 bytes
//!                         c d
//!                         g h
//! ```
//!
//! The instruction runs in the background. Its start and its wait are one piece of assembly here, so that no compiler can
//! touch its registers in between.

use super::library::word;
use super::statement::Printer;
use super::tiles::list;
use super::types::{MOST_VECTOR_LANES, vector};
use super::{Input, Unit};
use crate::SUB_GROUP_WIDTH;
use crate::ir::{Factors, GPU_VECTOR_BYTES, Orientation, Primitive, ResourceId, RowOperands};
use std::fmt::Write;

const WARPGROUP_ITEMS: usize = 4 * SUB_GROUP_WIDTH;
const ITEM_REGISTERS: usize = 255;
/// The instruction's operands cannot be spilled, and the assembler refuses a program unless it has about 26 registers more.
const SPARE_REGISTERS: usize = 32;
/// An item has two sums of every eight columns in each of its two rows.
const COLUMNS_PER_SUM: usize = 2;
/// The elements in a row of a panel. The swizzle repeats after as many rows.
const PANEL_SIDE: usize = 8;
const PANEL_ROW_BYTES: usize = PANEL_SIDE * GPU_VECTOR_BYTES;
/// The instruction finds the swizzle from an address, so a panel starts where that repeats.
pub(super) const PANEL_ALIGN: usize = PANEL_SIDE * PANEL_ROW_BYTES;

/// A *descriptor* tells the instruction of a matrix. Its address and strides count units of this many bytes.
const DESCRIPTOR_UNIT: usize = 16;
const ADDRESS_MASK: u64 = (1 << 14) - 1;
const PANEL_STRIDE_BIT: u32 = 16;
const ROW_STRIDE_BIT: u32 = 32;
const SWIZZLE_OF_128_BYTES: u64 = 1 << 62;

/// All of a descriptor but the address: the strides from a panel to the next, and from eight rows to the next.
fn descriptor(rows: usize) -> u64 {
    let [panel, eight_rows] = [rows * PANEL_ROW_BYTES, PANEL_ALIGN].map(|bytes| (bytes / DESCRIPTOR_UNIT) as u64);
    panel << PANEL_STRIDE_BIT | eight_rows << ROW_STRIDE_BIT | SWIZZLE_OF_128_BYTES
}

impl Unit<'_> {
    /// Whether this variant has whole warpgroups with enough registers, and whole panels in arrays of their own.
    pub(super) fn has_warpgroups(&self) -> bool {
        let has_whole_panels = |&resource: &ResourceId| {
            self.fixed_shape(resource).is_some_and(|shape| shape.iter().all(|side| side.is_multiple_of(PANEL_SIDE)))
        };
        self.dialect.has_warpgroups
            && self.usage.row_operands + SPARE_REGISTERS <= self.register_limit().unwrap_or(ITEM_REGISTERS)
            && !self.layout.has_local_views
            && self.geometry.is_some_and(|geometry| geometry.group_size().is_multiple_of(WARPGROUP_ITEMS))
            && self.usage.shared_factors.iter().all(has_whole_panels)
    }

    /// What comes before each barrier of the group and each fence. The instruction reads by another way than loads do, and sees
    /// only stores that are followed by this. Other warps read the block too, so a barrier or a fence follows every store to it.
    pub(super) fn proxy_fence(&self) -> &'static str {
        match !self.usage.shared_factors.is_empty() && self.has_warpgroups() {
            true => "__asm__ volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\"); ",
            false => "",
        }
    }

    /// The rows of a resource that is kept in panels.
    pub(super) fn rows_of_panels(&self, resource: ResourceId) -> Option<usize> {
        let is_in_panels = self.usage.shared_factors.contains(&resource) && self.has_warpgroups();
        self.fixed_size(Input::Extent(resource, 0)).filter(|_| is_in_panels)
    }

    fn fixed_shape(&self, resource: ResourceId) -> Option<[usize; 2]> {
        Some([self.fixed_size(Input::Extent(resource, 0))?, self.fixed_size(Input::Extent(resource, 1))?])
    }

    /// The position of an element among all panels, for the C of its row and its column.
    pub(super) fn position_in_panels(&mut self, rows: usize, row: &str, column: &str) -> String {
        let function = self.function("in_panels".into(), "uint", "uint rows, uint row, uint column", |_| {
            format!("return (column / {PANEL_SIDE} * rows + row) * {PANEL_SIDE} + column % {PANEL_SIDE};")
        });
        format!("{function}({rows}, {row}, {column})")
    }

    /// The type of a row's sums. Its fields are named as a vector's lanes are.
    fn sums_type(&mut self, sums: usize) -> String {
        let name = vector(Primitive::F32, sums);
        if sums <= MOST_VECTOR_LANES {
            return name;
        }
        self.declare(name, |_, name| {
            format!("typedef struct {{ float {}; }} {name};", list(0..sums, |at| format!("s{at:x}")))
        })
    }

    /// `multiply_row(layout, corners.., words.., sums..)`, where `layout` is a descriptor without its address.
    fn row_function(&mut self, factors: Factors, orientation: Orientation, depth: usize, sums: usize) -> String {
        let words = RowOperands::WORDS * depth;
        let result = self.sums_type(sums);
        let parameters = [
            "ulong layout".into(),
            list(0..depth, |at| format!("const local void* corner{at}")),
            list(0..words, |at| format!("uint word{at}")),
            list(0..sums, |at| format!("float sum{at}")),
        ];
        let ty = word(factors);
        let columns = sums * COLUMNS_PER_SUM;
        // The instruction takes a right factor to be transposed, unless it is told otherwise.
        let is_plain = u8::from(orientation == Orientation::Plain);
        let slots = |first: usize, count: usize| list(first..first + count, |at| format!("%{at}"));

        // The driver targets `sm_90`, which lacks the instruction, but PTX lets a later directive add to that.
        let mut text = String::from("__asm__ volatile(\".target sm_90a\\n wgmma.fence.sync.aligned;\"\n");
        for step in 0..depth {
            let left = slots(sums + RowOperands::WORDS * step, RowOperands::WORDS);
            _ = writeln!(
                text,
                "    \"wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{ty}.{ty} {{{}}}, {{{left}}}, %{}, 1, 1, 1, {is_plain};\"",
                slots(0, sums),
                sums + words + step,
            );
        }
        let address = |at| format!("(size_t)corner{at} / {DESCRIPTOR_UNIT} & {ADDRESS_MASK}");
        _ = write!(
            text,
            "    \"wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\"\n    \
             : {}\n    : {}, {} : \"memory\");\nreturn ({result}){{{}}};",
            list(0..sums, |at| format!("\"+f\"(sum{at})")),
            list(0..words, |at| format!("\"r\"(word{at})")),
            list(0..depth, |at| format!("\"l\"(layout | {})", address(at))),
            list(0..sums, |at| format!("sum{at}")),
        );
        let name = format!("multiply_{}_{ty}_{columns}x{depth}", word(orientation));
        self.function(name, &result, &parameters.join(", "), |_| text)
    }
}

impl Printer<'_, '_> {
    pub(super) fn row_product(
        &mut self,
        factors: Factors,
        orientation: Orientation,
        operands: RowOperands<'_>,
    ) -> String {
        let RowOperands { corners, words, sums } = operands;
        let program = self.program;
        let corners =
            Vec::from_iter(corners.iter().map(|&load| program[load].op.address().expect("a corner is a load")));
        let Some(rows) = corners[0].resource().and_then(|resource| self.unit.rows_of_panels(resource)) else {
            // In this variant the product is in a branch that is never taken.
            return format!("({}){{0}}", self.unit.sums_type(sums.len()));
        };
        let mut arguments = vec![format!("{:#x}ul", descriptor(rows))];
        for corner in &corners {
            arguments.push(format!("&{}", self.place(corner)));
        }
        for &operand in words.iter().chain(sums) {
            arguments.push(self.text(operand));
        }
        let function = self.unit.row_function(factors, orientation, corners.len(), sums.len());
        format!("{function}({})", arguments.join(", "))
    }
}
