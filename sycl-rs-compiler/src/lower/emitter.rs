//! Emits statements and checks at the current source line, and refuses what is past a limit.
//!
//! The control flow here has no values. [`Joins`](super::Joins) adds those.

use super::{Borrows, Lowered, Stop, reached};
use crate::ir::{
    Block, Builder, Class, Counted, Label, Location, Message, Op, Operands, Primitive, Site, Statement, Unroll, ValueId,
};
use crate::types::Type;
use crate::{Error, ErrorKind, limits};
use std::cell::{Cell, RefCell};
use std::fmt::Display;

/// A helper that is this often among the calls in progress, when they nest too deeply, counts as recursive.
const RECURSIVE_CALLS: usize = 4;

/// Where the code that is being lowered comes from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub location: Location,
    /// Whether its crate panics on overflow.
    pub checks_overflow: bool,
    /// Whether to emit [`Statement::At`]. It is off in code that the user did not write.
    pub marks_lines: bool,
}

pub(super) struct Emitter<'a> {
    pub ir: &'a Builder,
    borrows: &'a Borrows,
    source: Cell<Source>,
    /// The names of the calls being inlined, outermost first.
    calls: RefCell<Vec<&'static str>>,
    /// How deep in the tree lowering is, counting through calls.
    depth: Cell<usize>,
    /// Nodes lowered so far.
    nodes: Cell<usize>,
    /// Whether lowering is inside a call of `native_math`.
    has_native_maths: Cell<bool>,
}

/// The precision of maths.
impl Emitter<'_> {
    pub fn with_native_maths<T>(&self, lower: impl FnOnce() -> T) -> T {
        let outer = self.has_native_maths.replace(true);
        let lowered = lower();
        self.has_native_maths.set(outer);
        lowered
    }

    /// Whether a function of this operand takes its native form here.
    pub fn is_native(&self, operand: ValueId) -> bool {
        self.has_native_maths.get() && self.ir.ty(operand) == Primitive::F32
    }
}

/// The source line.
impl<'a> Emitter<'a> {
    pub fn new(ir: &'a Builder, borrows: &'a Borrows, source: Source) -> Self {
        Self {
            ir,
            borrows,
            source: source.into(),
            calls: RefCell::default(),
            depth: 0.into(),
            nodes: 0.into(),
            has_native_maths: false.into(),
        }
    }

    pub fn source(&self) -> Source {
        self.source.get()
    }

    pub fn location(&self) -> Location {
        self.source().location
    }

    pub fn with_source<T>(&self, source: Source, lower: impl FnOnce() -> T) -> T {
        let outer = self.source();
        self.set_source(source);
        let lowered = lower();
        self.set_source(outer);
        lowered
    }

    #[inline(never)]
    fn set_source(&self, source: Source) {
        self.source.set(source);
        let mut program = self.ir.program_mut();
        let next = ValueId::new(program.values.len());
        program.lines.start(next, source.location);
    }

    pub fn at_line<T>(&self, line: u32, lower: impl FnOnce() -> T) -> T {
        self.with_source(Source { location: Location { line, ..self.location() }, ..self.source() }, lower)
    }

    /// Lowers what has no line of the user's, such as the loop inside `pow`.
    pub fn unmarked<T>(&self, lower: impl FnOnce() -> T) -> T {
        self.with_source(Source { marks_lines: false, ..self.source() }, lower)
    }

    /// Says where the next statement was written.
    pub fn mark_line(&self) {
        if self.source().marks_lines {
            self.ir.push(Statement::At(self.location()));
        }
    }
}

/// Refusals and limits.
impl Emitter<'_> {
    #[inline(never)]
    fn refusal(&self, reason: &dyn Display) -> Stop {
        Stop::Refused(Error::new(ErrorKind::KernelNotSupported, format!("{}: {reason}", self.location())))
    }

    pub fn refuse<T>(&self, reason: impl Display) -> Lowered<T> {
        Err(self.refusal(&reason))
    }

    /// For a tree that rustc accepts only through a conversion that kernels lack, such as a user's `Deref`.
    pub fn mismatch<T>(&self, expected: &str) -> Lowered<T> {
        self.refuse(format_args!(
            "expected {expected} here; kernels do not follow `Deref` or other implicit conversions"
        ))
    }

    pub fn unknown<T>(&self, method: &str) -> Lowered<T> {
        self.refuse(format_args!("kernels do not have `{method}` for this type"))
    }

    pub fn too_large<T>(&self, bytes: usize) -> Lowered<T> {
        let limit = limits::PRIVATE_BYTES;
        self.refuse(format_args!(
            "this value needs {bytes} bytes for each work-item's arrays, but the limit is {limit}"
        ))
    }

    /// Refuses a type that no work-item has room for, before anything is done for each of its elements.
    pub fn require_room(&self, ty: &Type) -> Lowered<()> {
        if ty.private_bytes() > limits::PRIVATE_BYTES {
            return self.too_large(ty.private_bytes());
        }
        Ok(())
    }

    pub fn require_few_operations(&self) -> Lowered<()> {
        let limit = limits::OPERATIONS;
        if self.nodes.get().max(self.ir.program().values.len()) > limit {
            return self.refuse(format_args!("with its helpers inlined, the kernel has over {limit} operations"));
        }
        Ok(())
    }

    /// Runs one step of the walk, within the limits on size and nesting.
    pub fn descend<T>(&self, step: impl FnOnce() -> Lowered<T>) -> Lowered<T> {
        self.nodes.set(self.nodes.get() + 1);
        self.require_few_operations()?;
        let depth = self.depth.get();
        if depth >= limits::EXPRESSION_DEPTH || self.ir.depth() > limits::BLOCK_DEPTH {
            return Err(self.too_deep());
        }
        self.depth.set(depth + 1);
        let outcome = step();
        self.depth.set(depth);
        outcome
    }

    /// Lowers the body of a helper.
    pub fn in_call<T>(&self, name: &'static str, lower: impl FnOnce() -> T) -> T {
        self.ir.push(Statement::Comment(name));
        self.calls.borrow_mut().push(name);
        let lowered = lower();
        self.calls.borrow_mut().pop();
        lowered
    }

    fn too_deep(&self) -> Stop {
        let calls = self.calls.borrow();
        let times_called = |name: &&str| calls.iter().filter(|call| *call == name).count();
        match calls.iter().copied().max_by_key(times_called).filter(|name| times_called(name) >= RECURSIVE_CALLS) {
            Some(name) => self.refusal(&format_args!("`{name}` is recursive, which a device cannot run; use a loop")),
            None => self.refusal(&format_args!(
                "the kernel nests over {} blocks and calls, or over {} expressions; flatten it",
                limits::BLOCK_DEPTH,
                limits::EXPRESSION_DEPTH
            )),
        }
    }
}

/// Checks.
impl Emitter<'_> {
    pub fn site(&self, message: Message) -> Site {
        Site { location: self.location(), message }
    }

    /// Faults unless `holds`, and returns the guard for whatever needs it to hold.
    pub fn check_with(&self, holds: ValueId, message: Message, details: Operands) -> ValueId {
        self.ir.check(holds, self.site(message), details)
    }

    pub fn check(&self, holds: ValueId, message: &'static str) -> ValueId {
        self.check_with(holds, Message::Fixed(message), Operands::new())
    }

    /// A check that only crates with overflow checks make.
    pub fn check_overflow(&self, holds: impl FnOnce() -> ValueId, message: &'static str) {
        if self.source().checks_overflow {
            self.check(holds(), message);
        }
    }
}

/// Structured control flow.
impl Emitter<'_> {
    pub fn block(&self, lower: impl FnOnce() -> Lowered<()>) -> Lowered<Block> {
        self.ir.open();
        reached(lower())?;
        Ok(self.ir.close())
    }

    pub fn emit_if(&self, condition: ValueId, then: impl FnOnce() -> Lowered<()>) -> Lowered<()> {
        match condition {
            ValueId::TRUE => then(),
            ValueId::FALSE => Ok(()),
            _ => {
                let then = self.block(then)?;
                self.mark_line();
                self.ir.push(Statement::If(condition, then, Block::new()));
                Ok(())
            }
        }
    }

    pub fn emit_break<T>(&self, label: Label) -> Lowered<T> {
        self.mark_line();
        self.ir.push(Statement::Break(label));
        Err(Stop::Diverged)
    }

    /// `left && right`.
    pub fn emit_and(&self, left: ValueId, right: impl FnOnce() -> Lowered<ValueId>) -> Lowered<ValueId> {
        self.short_circuit(left, ValueId::FALSE, right)
    }

    /// `left || right`.
    pub fn emit_or(&self, left: ValueId, right: impl FnOnce() -> Lowered<ValueId>) -> Lowered<ValueId> {
        self.short_circuit(left, ValueId::TRUE, right)
    }

    /// `decisive` is the value of `left` that skips `right`.
    fn short_circuit(
        &self,
        left: ValueId,
        decisive: ValueId,
        right: impl FnOnce() -> Lowered<ValueId>,
    ) -> Lowered<ValueId> {
        let ir = self.ir;
        let is_and = decisive == ValueId::FALSE;
        let with_left = |right| if is_and { ir.and(left, right) } else { ir.or(left, right) };
        let goes_on = if is_and { left } else { ir.not(left) };
        match goes_on {
            ValueId::TRUE => return right(),
            ValueId::FALSE => return Ok(left),
            _ => ir.open(),
        }
        let right = reached(right())?;
        if let Some(right) = right.filter(|_| ir.is_speculable()) {
            ir.splice();
            return Ok(with_left(right));
        }
        let result = ir.variable("holds".into(), Primitive::Bool, None, Class::Merge);
        ir.set(result, right.unwrap_or(left));
        let block = ir.close();
        ir.set(result, decisive);
        self.mark_line();
        ir.push(Statement::If(goes_on, block, Block::new()));
        // Naming `left` again lets a branch on the result learn from it.
        Ok(with_left(ir.get(result)))
    }

    fn loop_body(&self, lower: impl FnOnce() -> Lowered<()>) -> Lowered<Block> {
        let start = self.borrows.tick();
        let body = self.block(lower)?;
        self.borrows.note_loop(start);
        Ok(body)
    }

    /// A loop that only a break ends.
    pub fn emit_loop(&self, label: Label, unroll: Unroll, body: impl FnOnce() -> Lowered<()>) -> Lowered<()> {
        let body = self.loop_body(body)?;
        self.mark_line();
        self.ir.push(Statement::Loop { label, counted: None, unroll, body });
        Ok(())
    }

    /// `None` if it has no rounds.
    fn counted_loop(
        &self,
        label: Label,
        [start, end]: [ValueId; 2],
        unroll: Unroll,
        body: impl FnOnce(ValueId) -> Lowered<()>,
    ) -> Lowered<Option<Statement>> {
        if self.ir.lt(start, end) == ValueId::FALSE {
            return Ok(None);
        }
        let counter = self.ir.define(self.ir.ty(start), 1, Op::Counter);
        let body = self.loop_body(|| body(counter))?;
        Ok(Some(Statement::Loop { label, counted: Some(Counted { counter, start, end }), unroll, body }))
    }

    /// A counted loop that the user wrote.
    pub fn emit_for(
        &self,
        label: Label,
        bounds: [ValueId; 2],
        unroll: Unroll,
        body: impl FnOnce(ValueId) -> Lowered<()>,
    ) -> Lowered<()> {
        if let Some(statement) = self.counted_loop(label, bounds, unroll, body)? {
            self.mark_line();
            self.ir.push(statement);
        }
        Ok(())
    }

    /// `for at in 0..end`, as a loop of the compiler's own.
    pub fn repeat_until(&self, end: ValueId, body: impl FnOnce(ValueId) -> Lowered<()>) -> Lowered<()> {
        let label = self.ir.label();
        let start = self.ir.like(end, 0);
        if self.ir.as_integer(end) == Some(1) {
            return body(start);
        }
        if let Some(statement) = self.counted_loop(label, [start, end], Unroll::Auto, body)? {
            self.ir.push(statement);
        }
        Ok(())
    }

    pub fn repeat(&self, times: usize, body: impl FnOnce(ValueId) -> Lowered<()>) -> Lowered<()> {
        self.repeat_until(self.ir.usize(times), body)
    }
}
