//! A reduction's accumulators. Each lane gets a partial result of its own, and they are joined after the id loop.

use super::memory::VariableCopy;
use super::{Attempt, LaneValues, Variation, Vectoriser};
use crate::ir::{Accumulator, Binary, Block, Op, VariableId};

/// One accumulator, split.
pub(super) struct Sum {
    /// The accumulator itself, which the scalar body still uses.
    scalar: VariableId,
    /// One more partial result for each lane.
    vector: VariableId,
    op: Binary,
}

impl Vectoriser<'_> {
    pub(super) fn split(&self, accumulators: &[Accumulator]) -> Vec<Sum> {
        let split = |&Accumulator { variable, op }| Sum { scalar: variable, vector: self.vector_like(variable), op };
        accumulators.iter().map(split).collect()
    }

    /// Emits the vector body. It joins its values into copies of the sums, which count only if it does not bail out.
    pub(super) fn body_with_sums(&mut self, sums: &[Sum], body: &Block) -> Attempt<()> {
        let ir = self.ir;
        for sum in sums {
            let variable = self.vector_like(sum.scalar);
            let value = ir.get(sum.vector);
            ir.set(variable, value);
            let holds = LaneValues { variation: Variation::Varying, value, is_loop_variant: true };
            self.variables.insert(sum.scalar, VariableCopy { variable, holds });
        }
        self.statements(body)?;
        for sum in sums {
            ir.set(sum.vector, ir.get(self.variables[&sum.scalar].variable));
        }
        Ok(())
    }

    /// Starts each lane as the identity, which the accumulator holds before the loop.
    pub(super) fn start_sums(&self, sums: &[Sum]) -> Block {
        let ir = self.ir;
        ir.open();
        for sum in sums {
            ir.set(sum.vector, self.vectors.splat(ir.get(sum.scalar)));
        }
        ir.close()
    }

    /// Joins the lanes in a tree, and then to the accumulator.
    pub(super) fn join_sums(&self, sums: &[Sum]) -> Block {
        let ir = self.ir;
        ir.open();
        for sum in sums {
            let all = ir.get(sum.vector);
            let mut parts: Vec<_> =
                (0..self.vectors.lanes).map(|lane| ir.pure(ir.ty(all), Op::Lane(all, lane))).collect();
            while parts.len() > 1 {
                parts = parts.chunks(2).map(|pair| ir.binary(sum.op, pair[0], pair[1])).collect();
            }
            ir.set(sum.scalar, ir.binary(sum.op, ir.get(sum.scalar), parts[0]));
        }
        ir.close()
    }
}
