//! The syntax tree that the macros emit as static data.
//!
//! Names are already resolved to numbered variables and labels, and sugar is gone. The tree holds no type: a node
//! that needs one names a fact of its body's description.

use crate::ir::Indexed;
pub use crate::ir::{Sink, Unroll};

/// The position of a fact in a description.
type FactId = u32;
type Child = &'static Node;

/// The label that `return` leaves in a kernel or a helper.
pub const BODY_LABEL: u32 = 0;

/// A kernel's closure or a `#[device]` function.
#[derive(Debug)]
pub struct Body {
    pub name: &'static str,
    pub file: &'static str,
    /// The path of the module that holds it, which decides the fields that it can name.
    pub module: &'static str,
    pub line: u32,
    /// Whether the crate that holds the body panics on overflow.
    pub checks_overflow: bool,
    /// A built-in has the line and the overflow checks of its caller.
    pub is_builtin: bool,
    /// A kernel's are its id, then its captures.
    pub parameters: &'static [Pattern],
    /// The name of each variable.
    pub variables: &'static [&'static str],
    /// How many times it indexes something.
    pub indexings: usize,
    pub node: Node,
}

/// An operator that a user's type can overload, or a method of one of std's traits that it can implement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Neg,
    Not,
    Clone,
    Default,
    PartialCmp,
    Cmp,
    Next,
    From,
    Index,
    IndexMut,
}

/// The ends that a range has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limits {
    /// `a..b`
    Exclusive,
    /// `a..=b`
    Inclusive,
    /// `a..`
    From,
    /// `..b`
    To,
    /// `..=b`
    ToInclusive,
    /// `..`
    Full,
}

/// An expression or a statement.
#[derive(Debug)]
pub enum Node {
    Constant(FactId),
    Variable(u32),
    Tuple(&'static [Node]),
    Array(&'static [Node]),
    Repeat(Child, FactId),
    /// `name` is the last of its path, which picks an enum's variant.
    Struct {
        ty: FactId,
        name: &'static str,
        fields: &'static [(&'static str, Node)],
        rest: Option<Child>,
    },
    Some(Child),
    Result {
        ty: FactId,
        is_ok: bool,
        payload: Child,
    },
    /// The fact is a `bool`. Without it, an end is an integer literal.
    Range {
        start: Option<Child>,
        end: Option<Child>,
        limits: Limits,
        holds_chars: Option<FactId>,
    },
    Closure {
        label: u32,
        parameters: &'static [Pattern],
        captured: &'static [u32],
        is_move: bool,
        body: Child,
    },

    Field(Child, &'static str),
    /// `name` is how the source spells `base`.
    Index {
        base: Child,
        index: Child,
        name: Indexed,
    },
    /// `base[range]`.
    Slice(Child, Child),
    Borrow {
        place: Child,
        mutable: bool,
        /// Otherwise it may outlast the call that it is for, or be for none.
        is_argument: bool,
    },
    Deref(Child),

    Operation {
        operator: Operator,
        operands: &'static [Node],
        overload: Option<FactId>,
    },
    And(Child, Child),
    Or(Child, Child),
    Cast(Child, FactId),
    Assign {
        place: Child,
        value: Child,
    },
    Update {
        operator: Operator,
        place: Child,
        value: Child,
        overload: FactId,
        /// A `bool`, if anything could show which side is evaluated first.
        place_first: Option<FactId>,
    },
    /// A method's receiver is its first argument.
    Call {
        name: &'static str,
        callee: FactId,
        arguments: &'static [Node],
        form: CallForm,
    },
    CallClosure(Child, &'static [Node]),
    Format {
        sink: Sink,
        formatter: FactId,
        arguments: &'static [Node],
    },

    Let {
        pattern: &'static Pattern,
        value: Option<Child>,
        otherwise: Option<Child>,
    },
    /// `let` in a condition.
    Matches(&'static Pattern, Child),
    Block {
        label: Option<u32>,
        statements: &'static [Node],
        tail: Option<Child>,
    },
    If {
        condition: Child,
        then: Child,
        otherwise: Option<Child>,
    },
    Match(Child, &'static [Arm]),
    /// `continue` leaves `round`.
    Loop {
        label: u32,
        round: u32,
        unroll: Unroll,
        head: Head,
        body: Child,
    },
    Break(u32, Option<Child>),
    /// `operand?`, which may leave `label` with a value of type `result`. `conversion` is the error's `From`.
    Try {
        operand: Child,
        label: u32,
        result: FactId,
        conversion: FactId,
    },
    /// In a built-in: a fault with this message, unless the condition holds.
    Check(Child, &'static str),

    /// Stands for a body whose arguments or result are too large for it to be described.
    TooLarge,
    /// A place that has exactly the type which the fact identifies.
    Typed(FactId, Child),
    /// A value that rustc coerced to the type which the fact identifies, unless it had that already.
    Coerced(FactId, Child),
    /// The source line of what is inside.
    At(u32, Child),
}

/// How a call names its callee.
#[derive(Clone, Copy, Debug)]
pub enum CallForm {
    /// `written` identifies the function that the path names in Rust.
    Path { written: FactId },
    /// `receiver` identifies the type of the first argument, which is a place, and `method` says how that is taken.
    /// With `is_kept`, native code's copy of an accessor's element outlasts the call.
    Method { receiver: FactId, method: FactId, is_kept: bool },
}

/// What decides whether a loop goes on.
#[derive(Debug)]
pub enum Head {
    Forever,
    While(Child),
    For(&'static Pattern, Child),
}

/// One arm of a `match`.
#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Node,
}

/// A pattern.
#[derive(Debug)]
pub enum Pattern {
    Any,
    /// A parameter, whose argument rustc coerced to the type which the fact identifies.
    Coerced(FactId, &'static Pattern),
    /// A parameter that is spelled `&Buffer`, `&Usm` or `&Window`. A kernel may give it the accessor that a capture has become.
    Lent(&'static Pattern),
    /// `ref mut x` is both `mutable` and `by_reference`.
    Bind {
        variable: u32,
        mutable: bool,
        by_reference: bool,
        inner: &'static Pattern,
    },
    Constant(FactId),
    Range {
        start: Option<FactId>,
        end: Option<FactId>,
        inclusive: bool,
    },
    /// A tuple, a tuple struct, an array or a slice. `rest` is for `..`, and `tail` follows that.
    Sequence {
        /// The last of its path, if it has one.
        name: &'static str,
        head: &'static [Pattern],
        rest: Option<&'static Pattern>,
        tail: &'static [Pattern],
    },
    Struct(&'static str, &'static [(&'static str, Pattern)]),
    Some(&'static Pattern),
    None,
    Ok(&'static Pattern),
    Err(&'static Pattern),
    Reference(&'static Pattern),
    /// Every alternative binds the same variables.
    Or(&'static [Pattern]),
}
