//! Turns each guard of an access into a branch, which is then masked like any other.

use crate::ir::{Address, Block, Builder, Op, Statement, ValueId};

pub(super) fn guards_to_branches(ir: &Builder, block: Block) -> Block {
    ir.open();
    for mut statement in block {
        for inner in statement.blocks_mut() {
            *inner = guards_to_branches(ir, std::mem::take(inner));
        }
        let guard = statement.access(&ir.program()).map_or(ValueId::TRUE, |(address, _)| address.guard);
        match statement {
            Statement::Store(address, value) if guard != ValueId::TRUE => {
                let store = Statement::Store(Box::new(Address { guard: ValueId::TRUE, ..*address }), value);
                ir.push(Statement::If(guard, vec![store], Block::new()));
            }
            Statement::Let(value) if guard != ValueId::TRUE && ir.program()[value].lanes == 1 => {
                let ty = ir.ty(value);
                let result = ir.cell("guarded", ir.constant(ty, 0));
                let mut access = std::mem::replace(&mut ir.program_mut()[value].op, Op::Load(Address::whole(result)));
                if let Op::Load(address) | Op::Atomic(_, address, _) = &mut access {
                    address.guard = ValueId::TRUE;
                }
                ir.when(guard, || ir.set(result, ir.evaluate(ty, 1, access)));
                ir.push(statement);
            }
            _ => ir.push(statement),
        }
    }
    ir.close()
}
