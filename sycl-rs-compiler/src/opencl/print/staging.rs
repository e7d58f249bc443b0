//! Staged copies, as PTX's `cp.async`. One that it cannot make stays a load and a store, which merely arrive sooner.

use super::Unit;
use super::statement::Printer;
use crate::ir::{
    Address, Base, Block, ByValue, Collective, GPU_VECTOR_BYTES, Intrinsic, Op, Program, RowOperands, Space, Statement,
    ValueId, walk,
};

/// The sizes that `cp.async` copies.
const COPIED_BYTES: [usize; 3] = [4, 8, GPU_VECTOR_BYTES];

pub(super) fn await_copies(pending: u32) -> String {
    format!("__asm__ volatile(\"cp.async.commit_group; cp.async.wait_group {pending};\" ::: \"memory\");")
}

/// The load whose value is staged, and its address.
fn staged_load(program: &Program, staged: ValueId) -> Option<(ValueId, &Address)> {
    let Op::Call(Intrinsic::Staged, operands) = &program[staged].op else { return None };
    let Op::Load(address) = &program[operands[0]].op else { return None };
    Some((operands[0], address))
}

fn bytes_of(program: &Program, value: ValueId) -> usize {
    program[value].ty.bytes() * program[value].lanes
}

impl Unit<'_> {
    /// The loads that `cp.async`, `ldmatrix` or `wgmma` makes by itself, and the marks of those that are staged.
    pub(super) fn absorbed_values(&self, block: &Block, uses: &ByValue<u32>) -> ByValue<bool> {
        let program = self.program;
        let mut absorbed = program.values.table(false);
        walk(block, &mut |statement| match *statement {
            Statement::Store(_, staged) if let Some((load, source)) = staged_load(program, staged) => {
                let is_copied = COPIED_BYTES.contains(&bytes_of(program, load)) && uses[load] == 1 && uses[staged] == 1;
                absorbed[load] = is_copied && self.can_copy_late(source);
                absorbed[staged] = absorbed[load];
            }
            Statement::Let(value)
                if let Op::Collective(_, Collective::Fragments | Collective::TransposedFragments, row, _) =
                    &program[value].op =>
            {
                absorbed[row[0]] = true;
            }
            Statement::Let(value)
                if let Op::Collective(_, Collective::MultiplyRow(..), all, _) = &program[value].op =>
            {
                for &corner in RowOperands::of(all, program[value].lanes).corners {
                    absorbed[corner] = true;
                }
            }
            _ => {}
        });
        absorbed
    }

    /// Whether it is global memory that stays as it is.
    fn can_copy_late(&self, source: &Address) -> bool {
        let Base::Resource(resource) = source.base else { return false };
        let is_global = matches!(self.program[resource].space, Space::Global(_));
        self.dialect.has_inline_ptx()
            && is_global
            && self.qualifiers.resources[resource].is_const
            && !self.layout.has_aliases
    }

    /// `stage(to, from, is_inside)` copies these many bytes, or writes zeros.
    fn stage_function(&mut self, bytes: usize) -> String {
        // Only the widest copy can pass the first-level cache by.
        let cache = if bytes == GPU_VECTOR_BYTES { "cg" } else { "ca" };
        self.function(
            format!("stage_{bytes}_bytes"),
            "void",
            "local void* to, const global void* from, bool is_inside",
            |_| {
                format!(
                    "__asm__ volatile(\"cp.async.{cache}.shared.global [%0], [%1], {bytes}, %2;\"\n    \
                 :: \"r\"((uint)(size_t)to), \"l\"(from), \"r\"(is_inside ? {bytes} : 0) : \"memory\");"
                )
            },
        )
    }
}

impl Printer<'_, '_> {
    /// The statement for the store of an absorbed value.
    pub(super) fn staged_store(&mut self, to: &Address, staged: ValueId) -> String {
        let (load, from) = staged_load(self.program, staged).expect("an absorbed value that is stored is staged");
        let function = self.unit.stage_function(bytes_of(self.program, load));
        let call = format!("{function}(&{}, &{}, {});", self.place(to), self.place(from), self.text(from.guard));
        if to.guard == ValueId::TRUE { call } else { format!("if ({}) {call}", self.text(to.guard)) }
    }
}
