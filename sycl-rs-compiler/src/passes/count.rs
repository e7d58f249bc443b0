//! Makes a kernel count what its items do.
//!
//! Each item keeps its counts in variables, and adds them to the launch's *tally* as it ends. The tally is one more binding,
//! after all the others. It holds each count as two 32-bit words, since not every device has 64-bit atomics.
//!
//! Only the user's own memory counts. A reduction's tree and rows depend on how a device divides the range.

use crate::ir::{
    Address, Atomic, Base, Binary, BindingRole, Block, Builder, Collective, Combiner, Definition, ElementType,
    Intrinsic, Label, Op, Operands, Primitive, Program, Resource, ResourceId, Space, Statement, ValueId, VariableId,
    contains, retarget,
};
use crate::{Binding, View};
use Primitive::{U32, U64};
use std::any::TypeId;

/// What is counted. Its number is its position in the tally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    GlobalBytesRead,
    GlobalBytesWritten,
    LocalBytesRead,
    LocalBytesWritten,
    FloatOperations,
    Atomics,
}

impl Counter {
    pub const ALL: [Self; 6] = [
        Self::GlobalBytesRead,
        Self::GlobalBytesWritten,
        Self::LocalBytesRead,
        Self::LocalBytesWritten,
        Self::FloatOperations,
        Self::Atomics,
    ];
}

/// The lower and the upper word of each count. A launch starts with zeros.
pub type Tally = [[u32; 2]; Counter::ALL.len()];

/// The last binding of a counting kernel, for a tally that is all of the memory behind `slot`.
pub fn tally_binding(slot: usize) -> Binding {
    /// No allocation has this id, so the tally overlaps none.
    const ALLOCATION: u64 = u64::MAX - 1;
    const WORDS: usize = size_of::<Tally>() / size_of::<u32>();
    let view = View {
        allocation: ALLOCATION,
        element: TypeId::of::<u32>(),
        element_bytes: size_of::<u32>(),
        offset: 0,
        shape: [1, 1, WORDS],
        strides: [WORDS, WORDS, 1],
    };
    Binding::Global { slot, view }
}

/// The result prints nothing, since it runs beside the kernel that does. Dead code must be gone, or it would count.
pub fn count(mut program: Program) -> Program {
    let binding = program.bindings.push(BindingRole::Accessor);
    let tally = program.resources.push(Resource {
        name: "tally".into(),
        element: ElementType::Scalar(U32),
        dimensions: 1,
        space: Space::Global(binding),
    });
    let mut body = std::mem::take(&mut program.body);
    let ir = Builder::new(program);
    // An item that returns early has counts too.
    if contains(&body, &|statement| matches!(statement, Statement::Break(Label::ENTRY))) {
        let end = ir.label();
        retarget(&mut body, Label::ENTRY, end);
        body = vec![Statement::Labelled(end, body)];
    }

    ir.open();
    let mut counts = Vec::new();
    for counter in Counter::ALL {
        let adds_to_it =
            |statement: &Statement| cost(&ir.program(), statement).is_some_and(|cost| cost.counter == counter);
        let is_used = contains(&body, &adds_to_it);
        counts.push(is_used.then(|| ir.cell("count", ir.number(U64, 0))));
    }
    Instrumenter { ir: &ir, counts: &counts }.block(body);
    for (position, count) in counts.into_iter().enumerate() {
        if let Some(count) = count {
            add_to_tally(&ir, tally, position, ir.get(count));
        }
    }
    let body = ir.close();

    let program = Program { body, ..ir.into_program() };
    program.validate_after("counting");
    program
}

/// What one statement adds to a count, if its guard holds.
struct Cost {
    counter: Counter,
    amount: usize,
    guard: ValueId,
}

fn cost(program: &Program, statement: &Statement) -> Option<Cost> {
    let (Statement::Let(value) | Statement::Store(_, value)) = *statement else { return None };
    let Definition { ty, lanes, ref op, .. } = program[value];
    let Some((address, writes)) = statement.access(program) else {
        let amount = lanes * float_operations(ty, op);
        return (amount > 0).then_some(Cost { counter: Counter::FloatOperations, amount, guard: ValueId::TRUE });
    };
    let Base::Resource(resource) = address.base else { return None };
    let bytes = lanes * ty.bytes();
    let (counter, amount) = match (program[resource].space, writes) {
        (Space::Scratch { .. }, _) => return None,
        _ if statement.is_atomic(program) => (Counter::Atomics, 1),
        (Space::Global(_), false) => (Counter::GlobalBytesRead, bytes),
        (Space::Global(_), true) => (Counter::GlobalBytesWritten, bytes),
        (Space::Local(_), false) => (Counter::LocalBytesRead, bytes),
        (Space::Local(_), true) => (Counter::LocalBytesWritten, bytes),
    };
    Some(Cost { counter, amount, guard: address.guard })
}

/// For one lane of an operation whose result has type `ty`.
fn float_operations(ty: Primitive, op: &Op) -> usize {
    use Intrinsic::{Copysign, F16Add, F16Fma, F16Mul, F16Sub, F16ToF32, Fabs, Fma, OddFma, Opaque, Staged};
    match op {
        Op::Call(Fma | F16Fma | OddFma, _) => 2,
        Op::Call(F16Add | F16Sub | F16Mul, _) => 1,
        _ if !ty.is_float() => 0,
        Op::Call(Fabs | Copysign | F16ToF32 | Opaque | Staged, _) => 0,
        Op::Call(..) | Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Rem, ..) => 1,
        Op::Collective(
            _,
            Collective::Reduce(combiner) | Collective::InclusiveScan(combiner) | Collective::ExclusiveScan(combiner),
            ..,
        ) => usize::from(matches!(combiner, Combiner::Plus | Combiner::Multiplies)),
        _ => 0,
    }
}

struct Instrumenter<'i> {
    ir: &'i Builder,
    /// The variable of each [`Counter`] that the kernel adds to.
    counts: &'i [Option<VariableId>],
}

impl Instrumenter<'_> {
    /// Appends a block's statements, with one addition to each count for each stretch that has no jump.
    fn block(&self, block: Block) {
        let ir = self.ir;
        let mut owed = [0; Counter::ALL.len()];
        // A line must stay directly before its statement.
        let mut line = None;
        for mut statement in block {
            if let Statement::At(_) = statement {
                line = Some(statement);
                continue;
            }
            if matches!(statement, Statement::Report(site, _) if !ir.program()[site].is_fault()) {
                continue;
            }
            if matches!(statement, Statement::Break(_)) || statement.blocks().next().is_some() {
                self.settle(&mut owed);
            }
            let cost = cost(&ir.program(), &statement);
            if let Some(Cost { counter, amount, guard }) = cost {
                // A launch that faults has no counts.
                if ir.program().fails_only_by_fault(guard) {
                    owed[counter as usize] += amount;
                } else {
                    self.add(counter, ir.select(guard, ir.number(U64, amount as i128), ir.number(U64, 0)));
                }
            }
            for inner in statement.blocks_mut() {
                ir.open();
                self.block(std::mem::take(inner));
                *inner = ir.close();
            }
            if let Some(line) = line.take() {
                ir.push(line);
            }
            ir.push(statement);
        }
        self.settle(&mut owed);
    }

    fn settle(&self, owed: &mut [usize]) {
        for (counter, owed) in Counter::ALL.into_iter().zip(owed) {
            if *owed > 0 {
                self.add(counter, self.ir.number(U64, std::mem::take(owed) as i128));
            }
        }
    }

    fn add(&self, counter: Counter, amount: ValueId) {
        let count = self.counts[counter as usize].expect("each count that is added to has a variable");
        self.ir.set(count, self.ir.add(self.ir.get(count), amount));
    }
}

/// The item whose addition makes the lower word wrap carries into the upper one.
fn add_to_tally(ir: &Builder, tally: ResourceId, position: usize, count: ValueId) {
    let add_to_word = |word: usize, amount: ValueId| {
        let index = Operands::from_elem(ir.usize(2 * position + word), 1);
        let address = Address { base: Base::Resource(tally), index, path: Vec::new(), guard: ValueId::TRUE };
        ir.evaluate(U32, 1, Op::Atomic(Atomic::Update(Binary::Add), address.into(), Operands::from_elem(amount, 1)))
    };
    let lower = ir.cast(count, U32);
    let old = add_to_word(0, lower);
    let carry = ir.cast(ir.lt(ir.add(old, lower), lower), U32);
    let upper = ir.add(ir.cast(ir.shr(count, ir.number(U64, u32::BITS.into())), U32), carry);
    ir.when(ir.ne(upper, ir.number(U32, 0)), || _ = add_to_word(1, upper));
}
