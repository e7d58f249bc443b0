//! The C functions that reach NVIDIA's matrix units.

use super::Unit;
use super::library::word;
use super::types::{primitive, vector};
use crate::ir::{Collective, Factors};
use std::ops::Range;

/// The text for each number, with commas between.
pub(super) fn list(numbers: Range<usize>, each: impl Fn(usize) -> String) -> String {
    Vec::from_iter(numbers.map(each)).join(", ")
}

impl Unit<'_> {
    /// `fragments(row)`, for a pointer to the item's row. The driver cancels its shifts against those that make words again.
    pub(super) fn fragments_function(&mut self, kind: Collective) -> String {
        let is_transposed = kind == Collective::TransposedFragments;
        let (name, transposing) = if is_transposed { ("transposed_fragments", ".trans") } else { ("fragments", "") };
        self.function(name.into(), "ushort8", "const local void* row", |_| {
            format!(
                "uint a, b, c, d;\n__asm__ volatile(\"ldmatrix.sync.aligned.m8n8.x4{transposing}.shared.b16 {{%0, %1, %2, %3}}, [%4];\"\n    \
                 : \"=r\"(a), \"=r\"(b), \"=r\"(c), \"=r\"(d) : \"r\"((uint)(size_t)row) : \"memory\");\n\
                 return (ushort8)((ushort)a, (ushort)(a >> 16), (ushort)b, (ushort)(b >> 16), \
                 (ushort)c, (ushort)(c >> 16), (ushort)d, (ushort)(d >> 16));"
            )
        })
    }

    /// `multiply(words.., sums..)`.
    pub(super) fn multiply_function(&mut self, factors: Factors) -> String {
        let shape_and_types = match factors {
            Factors::F16 => "m16n8k16.row.col.f32.f16.f16.f32",
            Factors::Bf16 => "m16n8k16.row.col.f32.bf16.bf16.f32",
            Factors::I8 => "m16n8k16.row.col.s32.s8.s8.s32",
            Factors::Tf32 => "m16n8k8.row.col.f32.tf32.tf32.f32",
        };
        let [left, right] = factors.words();
        let words = 0..left + right;
        let sum = factors.sum();
        let result = vector(sum, 4);
        let parameters = [
            list(words.clone(), |at| format!("uint word{at}")),
            list(0..4, |at| format!("{} sum{at}", primitive(sum))),
        ];
        let [sum_slots, left_slots, right_slots] =
            [0..4, 4..4 + left, 4 + left..4 + left + right].map(|slots| list(slots, |at| format!("%{at}")));
        let outputs = list(0..4, |at| format!("\"+{}\"(sum{at})", if sum.is_float() { 'f' } else { 'r' }));
        let inputs = list(words, |at| format!("\"r\"(word{at})"));
        self.function(format!("multiply_{}", word(factors)), &result, &parameters.join(", "), |_| {
            format!(
                "__asm__ volatile(\"mma.sync.aligned.{shape_and_types} {{{sum_slots}}}, {{{left_slots}}}, {{{right_slots}}}, \
                 {{{sum_slots}}};\"\n    : {outputs} : {inputs});\nreturn ({result})(sum0, sum1, sum2, sum3);"
            )
        })
    }
}
