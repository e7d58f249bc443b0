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
    /// `name` is how the source spells the base.
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
        name: String,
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
        start: Box<Expr>,
        end: Box<Expr>,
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
    pub written: Option<Path>,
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
    /// `tail` is what follows `..`, if there is one.
    Sequence {
        brackets: Brackets,
        head: Vec<Pattern>,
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

impl Pattern {
    /// Visits the pattern and all that are inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        let parts: Vec<&Self> = match &self.kind {
            PatternKind::Any | PatternKind::Constant(_) | PatternKind::Range { .. } => Vec::new(),
            PatternKind::Binding { inner, .. } | PatternKind::Variant(_, inner) => Vec::from_iter(inner.as_deref()),
            PatternKind::Reference(_, inner) | PatternKind::Typed(inner, _) => vec![inner],
            PatternKind::Sequence { head, tail, .. } => head.iter().chain(tail.iter().flatten()).collect(),
            PatternKind::Struct { fields, .. } => fields.iter().map(|(_, part)| part).collect(),
            PatternKind::Or(alternatives) => alternatives.iter().collect(),
        };
        for part in parts {
            part.walk(visit);
        }
    }

    pub fn variables(&self) -> Vec<VariableId> {
        let mut variables = Vec::new();
        self.walk(&mut |part| {
            if let PatternKind::Binding { variable, .. } = part.kind
                && !variables.contains(&variable)
            {
                variables.push(variable);
            }
        });
        variables
    }

    /// How its `ref` bindings borrow what it matches, if it has any.
    pub fn borrows(&self) -> Option<Mutability> {
        let mut strongest = None;
        self.walk(&mut |part| {
            if let PatternKind::Binding { by_reference, .. } = part.kind {
                strongest = strongest.max(by_reference);
            }
        });
        strongest
    }
}

impl Expr {
    pub fn has_index(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Deref(base) => base.has_index(),
            other => matches!(other, ExprKind::Index { .. }),
        }
    }

    /// Whether it is a variable, or a field or the target of such a place.
    pub fn is_path(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Deref(base) => base.is_path(),
            other => matches!(other, ExprKind::Variable(_)),
        }
    }

    /// Whether evaluating it can neither fault nor do anything else.
    pub fn is_trivial(&self) -> bool {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) => true,
            ExprKind::Array(elements) => elements.iter().all(Self::is_trivial),
            _ => self.is_path(),
        }
    }

    /// Whether evaluating it can do no more than fault, as far as its own variables go.
    pub fn is_pure(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Deref(base) => base.is_pure(),
            ExprKind::Cast(operand, _) | ExprKind::Unary(_, operand) => operand.is_pure(),
            ExprKind::Binary(_, left, right) => left.is_pure() && right.is_pure(),
            ExprKind::Index { base, index, .. } => base.is_pure() && index.is_pure(),
            ExprKind::Array(elements) => elements.iter().all(Self::is_pure),
            _ => self.is_trivial(),
        }
    }

    /// Whether its value may be a reference, which is all that rustc converts unasked. Lowering refuses an overloaded
    /// operator that returns one.
    pub fn may_be_reference(&self) -> bool {
        let in_block =
            |block: &Block| block.label.is_some() || block.tail.as_deref().is_some_and(Self::may_be_reference);
        match &self.kind {
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Deref(_)
            | ExprKind::Borrow(..)
            | ExprKind::Call { .. }
            | ExprKind::MethodCall(_)
            | ExprKind::CallClosure { .. } => true,
            ExprKind::Literal(tokens) => syn::parse2::<syn::LitByteStr>(tokens.clone()).is_ok(),
            ExprKind::Block(block) => in_block(block),
            ExprKind::If { then, otherwise: Some(otherwise), .. } => in_block(then) || otherwise.may_be_reference(),
            ExprKind::Match(_, arms) => arms.iter().any(|arm| arm.body.may_be_reference()),
            ExprKind::Loop(repeat) => repeat.has_value,
            ExprKind::Macro(_, expansion) => expansion.may_be_reference(),
            _ => false,
        }
    }
}
