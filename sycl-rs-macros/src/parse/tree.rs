//! A body with its names resolved and its sugar gone. `generate` makes both the native code and the compiler's tree of it.

use proc_macro2::{Ident, Span, TokenStream};
use syn::{
    AngleBracketedGenericArguments, Attribute, ExprPath, Item, Lifetime, LitStr, Member, Path, ReturnType, Type,
};

/// A position in [`Body::variables`].
pub type VariableId = usize;
/// Names a function, a closure, a loop, one round of a loop, or a labelled block.
pub type LabelId = u32;

/// What `return` leaves outside any closure.
pub const BODY_LABEL: LabelId = 0;

/// A kernel's closure or a `#[device]` function.
pub struct Body {
    pub variables: Vec<Variable>,
    pub parameters: Vec<Pattern>,
    pub captures: Vec<Capture>,
    pub value: Expr,
}

pub struct Variable {
    /// For messages and generated C. A capture's may be a path of fields.
    pub name: String,
    /// What native code calls it.
    pub ident: Ident,
    pub is_mutable: bool,
    /// Whether it is declared without a value.
    pub is_deferred: bool,
    pub hints: super::hints::Hints,
}

/// A variable from outside a kernel, or a field of one.
pub struct Capture {
    pub source: syn::Expr,
    pub variable: VariableId,
    pub is_specialized: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutability {
    Shared,
    Mutable,
}

impl Mutability {
    pub fn of(keyword: Option<syn::Token![mut]>) -> Self {
        if keyword.is_some() { Self::Mutable } else { Self::Shared }
    }
}

pub struct Expr {
    pub kind: ExprKind,
    /// The token that errors and faults point at.
    pub span: Span,
}

pub enum ExprKind {
    /// With any signs and a cast around it, since its type and range depend on those.
    Literal(TokenStream),
    Constant(TokenStream),
    Variable(VariableId),
    Field {
        base: Box<Expr>,
        member: Member,
    },
    /// `name` is how the source spells the base, unless that is a temporary.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        name: Option<String>,
    },
    /// `base[range]`.
    Slice {
        base: Box<Expr>,
        range: Box<Expr>,
    },
    Deref(Box<Expr>),
    Borrow(Mutability, Box<Expr>),

    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat {
        element: Box<Expr>,
        length: Box<syn::Expr>,
    },
    Struct {
        path: Path,
        fields: Vec<(Member, Expr)>,
        rest: Option<Box<Expr>>,
    },
    TupleStruct {
        path: Path,
        fields: Vec<Expr>,
    },
    Variant(Variant, Box<Expr>),
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        is_inclusive: bool,
    },
    Closure(Box<Closure>),

    Unary(Operator, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    Update {
        operator: Operator,
        place: Box<Expr>,
        value: Box<Expr>,
    },

    Call {
        path: Box<ExprPath>,
        arguments: Vec<Expr>,
    },
    MethodCall(Box<MethodCall>),
    CallClosure {
        closure: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Format(Sink, Format),
    /// `assert!` with a fixed message, in a built-in.
    Check(Box<Expr>, LitStr),
    /// What a macro stands for, if its path means std's.
    Macro(Path, Box<Expr>),

    Block(Block),
    If {
        condition: Box<Expr>,
        then: Block,
        otherwise: Option<Box<Expr>>,
    },
    /// `let` in a condition.
    Matches(Box<Pattern>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(Box<Loop>),
    /// `operand?`, which may leave the function with this label.
    Try(Box<Expr>, LabelId),
    Jump {
        kind: Jump,
        target: LabelId,
        value: Option<Box<Expr>>,
    },
}

impl ExprKind {
    pub fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

/// The compiler's tree has an operator of each of these names.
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariantKind {
    Some,
    None,
    Ok,
    Err,
}

/// A variant of `Option` or `Result`.
pub struct Variant {
    pub kind: VariantKind,
    /// How the user wrote it, which rustc must confirm to mean std's.
    pub written: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Panic,
    Stdout,
    Stderr,
}

/// A message, in which the arguments that the string names are explicit.
pub struct Format {
    pub text: LitStr,
    pub arguments: Vec<(Option<Ident>, FormatArgument)>,
}

pub enum FormatArgument {
    Text(LitStr),
    Value(Expr),
}

pub struct Closure {
    pub label: LabelId,
    pub is_move: bool,
    pub parameters: Vec<Pattern>,
    pub output: ReturnType,
    pub captured: Vec<VariableId>,
    /// Whether a `return` gives it a value that may be a reference.
    pub returns_reference: bool,
    pub body: Expr,
}

pub struct MethodCall {
    pub receiver: Expr,
    pub method: Ident,
    pub turbofish: Option<AngleBracketedGenericArguments>,
    pub arguments: Vec<Expr>,
}

pub struct Label {
    pub id: LabelId,
    pub name: Option<Lifetime>,
}

pub struct Block {
    pub span: Span,
    pub label: Option<Label>,
    pub is_unsafe: bool,
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
    /// If it imports with `*`, the variables from outside that it uses. No import may hide one.
    pub exposed: Vec<VariableId>,
}

impl Block {
    pub fn new(span: Span, statements: Vec<Statement>, tail: Option<Expr>) -> Self {
        Self { span, label: None, is_unsafe: false, statements, tail: tail.map(Box::new), exposed: Vec::new() }
    }
}

pub enum Statement {
    Let(Box<Let>),
    Expr(Expr),
    Item(Box<Item>),
}

pub struct Let {
    pub span: Span,
    pub lints: Vec<Attribute>,
    pub pattern: Pattern,
    pub value: Option<Expr>,
    pub otherwise: Option<Expr>,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub struct Loop {
    pub label: Label,
    /// What `continue` leaves.
    pub round: LabelId,
    pub unroll: Unroll,
    pub lints: Vec<Attribute>,
    pub head: Head,
    pub body: Block,
    /// Whether a `break` gives it a value.
    pub has_value: bool,
}

pub enum Head {
    Forever,
    While(Expr),
    For(Box<Pattern>, Expr),
}

#[derive(Clone, Copy)]
pub enum Unroll {
    Default,
    Fully,
    By(u32),
}

pub enum Jump {
    Break(Option<Lifetime>),
    Continue(Option<Lifetime>),
    Return,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    Any,
    Binding {
        variable: VariableId,
        by_reference: Option<Mutability>,
        inner: Option<Box<Pattern>>,
    },
    Constant(PatternConstant),
    Range {
        start: Option<PatternConstant>,
        end: Option<PatternConstant>,
        is_inclusive: bool,
    },
    /// `tail` is what follows `..`, if there is one, and `rest` the binding in `name @ ..`.
    Sequence {
        brackets: Brackets,
        head: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        tail: Option<Vec<Pattern>>,
    },
    Struct {
        path: Path,
        fields: Vec<(Member, Pattern)>,
        has_rest: bool,
    },
    Variant(Variant, Option<Box<Pattern>>),
    Reference(Mutability, Box<Pattern>),
    Or(Vec<Pattern>),
    Typed(Box<Pattern>, Box<Type>),
}

impl PatternKind {
    pub fn at(self, span: Span) -> Pattern {
        Pattern { kind: self, span }
    }
}

pub enum PatternConstant {
    /// With its value in decimal.
    Literal(syn::Lit, String),
    Path(ExprPath),
}

pub enum Brackets {
    Tuple,
    Slice,
    TupleStruct(Path),
}
