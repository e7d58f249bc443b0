//! The types of a random kernel's values.

use crate::{Number, Random};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Number(Number),
    Bool,
    /// The harness's field-less enum.
    Turn,
    /// The harness's struct.
    Pair,
    Tuple(Vec<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
}

pub const USIZE: Type = Type::Number(Number::Usize);
/// The compiler handles an array this long with loops, and a short one element by element.
const LONG: usize = 18;
pub const TURNS: [&str; 3] = ["Turn::Left", "Turn::Straight", "Turn::Right"];

impl Type {
    pub fn option(self) -> Self {
        Self::Option(self.into())
    }

    /// Any type whose numbers are among `numbers`.
    pub fn draw(random: &mut Random, numbers: &[Number], depth: usize) -> Self {
        let inner = |random: &mut Random| Self::draw(random, numbers, depth - 1);
        match random.below(if depth == 0 { 14 } else { 22 }) {
            0..12 => Self::Number(random.pick(numbers)),
            12 | 13 => Self::Bool,
            14 => random.pick(&[Self::Turn, Self::Pair]),
            15 | 16 => Self::Tuple(vec![inner(random), inner(random)]),
            17 if random.one_in(2) => Self::Array(Self::Number(random.pick(numbers)).into(), LONG),
            17..20 => Self::Array(inner(random).into(), 1 + random.below(if depth == 1 { 4 } else { 3 })),
            _ => inner(random).option(),
        }
    }

    /// The fields or elements, each with the text that selects it. Of a long array, only its ends.
    pub fn parts(&self) -> Vec<(String, Self)> {
        match self {
            Self::Pair => vec![(".low".into(), Self::Number(Number::I8)), (".high".into(), Self::Number(Number::U32))],
            Self::Tuple(parts) => parts.iter().enumerate().map(|(at, part)| (format!(".{at}"), part.clone())).collect(),
            Self::Array(element, LONG) => [0, LONG - 1].map(|at| (format!("[{at}]"), (**element).clone())).into(),
            Self::Array(element, length) => (0..*length).map(|at| (format!("[{at}]"), (**element).clone())).collect(),
            _ => Vec::new(),
        }
    }

    /// An expression made of one for each of the [`parts`](Self::parts).
    pub fn construct(&self, parts: &[String]) -> String {
        match self {
            Self::Array(_, LONG) => {
                format!(
                    "({{ let (first, last) = ({}); let mut long = [last; {LONG}]; long[0] = first; long }})",
                    parts.join(", ")
                )
            }
            _ => self.assemble(parts),
        }
    }

    /// A pattern made of one for each of the [`parts`](Self::parts).
    pub fn assemble(&self, parts: &[String]) -> String {
        match self {
            Self::Pair => format!("(Pair {{ high: {}, low: {} }})", parts[1], parts[0]),
            Self::Array(_, LONG) => format!("[{}]", parts.join(", .., ")),
            Self::Array(..) => format!("[{}]", parts.join(", ")),
            _ => format!("({})", parts.join(", ")),
        }
    }

    /// Whether kernels have `==` for it, or with `ordered` also `<`.
    pub fn compares(&self, ordered: bool) -> bool {
        match self {
            Self::Pair => false,
            Self::Turn => !ordered,
            Self::Option(inner) => !ordered && inner.compares(false),
            _ => self.parts().iter().all(|(_, part)| part.compares(ordered)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Bool => f.write_str("bool"),
            Self::Turn | Self::Pair => write!(f, "{self:?}"),
            Self::Tuple(parts) => f.write_str(&self.assemble(&parts.iter().map(Self::to_string).collect::<Vec<_>>())),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
        }
    }
}
