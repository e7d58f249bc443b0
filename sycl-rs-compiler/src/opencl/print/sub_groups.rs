//! The C functions of native sub-groups. On NVIDIA's driver, a sub-group of fewer than 32 items is a *segment* of a warp.

use super::Unit;
use super::library::word;
use super::types::stored;
use crate::ir::{Combiner, Primitive};
use crate::{SUB_GROUP_WIDTH, SubGroups};

impl Unit<'_> {
    /// The C for the lane of the warp at which the item's segment starts.
    fn first_warp_lane(&mut self) -> String {
        let width = self.program.options.sub_group_size;
        if width == SUB_GROUP_WIDTH {
            return "0".into();
        }
        let body =
            format!("uint own;\n__asm__(\"mov.u32 %0, %%laneid;\" : \"=r\"(own));\nreturn own / {width} * {width};");
        format!("{}()", self.function("first_warp_lane".into(), "uint", "void", |_| body))
    }

    /// The C for PTX's mask of the item's segment, which has `lanes` items.
    pub(super) fn warp_members(&mut self, lanes: &str) -> String {
        format!("0xffffffffu >> (32 - {lanes}) << {}", self.first_warp_lane())
    }

    /// The operand of `shfl` that makes it count lanes within a segment.
    fn warp_segment(&self) -> usize {
        (SUB_GROUP_WIDTH - self.program.options.sub_group_size) << 8 | (SUB_GROUP_WIDTH - 1)
    }

    /// `ballot(holds, size)`: a bit for each item of the segment.
    pub(super) fn warp_ballot_function(&mut self) -> String {
        self.function("sub_group_ballot".into(), "uint", "uint holds, uint lanes", |unit| {
            format!(
                "uint bits, members = {};\n__asm__ volatile(\"{{ .reg .pred p; setp.ne.u32 p, %1, 0; \
                 vote.sync.ballot.b32 %0, p, %2; }}\" : \"=r\"(bits) : \"r\"(holds), \"r\"(members));\n\
                 return (bits & members) >> {};",
                unit.warp_members("lanes"),
                unit.first_warp_lane(),
            )
        })
    }

    /// `shuffle(x, source, size)` within a native sub-group of `size` items.
    pub(super) fn shuffle_function(&mut self, ty: Primitive) -> String {
        let c = stored(ty);
        self.function(format!("sub_group_shuffle_{ty}"), c, &format!("{c} x, uint source, uint lanes"), |unit| {
            if ty == Primitive::U32 {
                return match unit.dialect.sub_groups {
                    SubGroups::Intel => "return intel_sub_group_shuffle(x, source);".into(),
                    SubGroups::Emulated => unreachable!("only a native sub-group has shuffles"),
                    SubGroups::Ptx => format!(
                        "uint result;\n__asm__ volatile(\"shfl.sync.idx.b32 %0, %1, %2, {}, %3;\" : \"=r\"(result) : \"r\"(x), \
                         \"r\"(source), \"r\"({}));\nreturn result;",
                        unit.warp_segment(),
                        unit.warp_members("lanes"),
                    ),
                };
            }
            let shuffle = unit.shuffle_function(Primitive::U32);
            match ty.bytes() {
                8 => format!(
                    "uint2 halves = as_uint2(x);\nuint low = {shuffle}(halves.x, source, lanes);\n\
                     return as_{c}((uint2)(low, {shuffle}(halves.y, source, lanes)));"
                ),
                4 => format!("return as_{c}({shuffle}(as_uint(x), source, lanes));"),
                _ => format!("return ({c}){shuffle}((uint)x, source, lanes);"),
            }
        })
    }

    /// `scan(x, own, size)`: the inclusive scan within a native sub-group.
    pub(super) fn scan_function(&mut self, combiner: Combiner, ty: Primitive) -> String {
        let c = stored(ty);
        let parameters = format!("{c} x, uint lane, uint lanes");
        self.function(format!("sub_group_scan_{}_{ty}", word(combiner)), c, &parameters, |unit| {
            let shuffle = unit.shuffle_function(ty);
            let joined = unit.combined(combiner.binary(), ty, "earlier", "x");
            format!(
                "for (uint gap = 1; gap < lanes; gap *= 2) {{\n    {c} earlier = {shuffle}(x, lane >= gap ? lane - gap : lane, lanes);\n    \
                 if (lane >= gap) x = {joined};\n}}\nreturn x;"
            )
        })
    }
}
