//! Every method that numbers have in a kernel.

use crate::Number;
use crate::types::Type;

/// Names, parameters after the receiver, and the result. `S` is the receiver's type, `O` is [`Number::other`], `U` is
/// `u32`, `I` is `i32`, `B` is `bool`, `?` is `Option<S>`, `!` is `(S, bool)`, and `~` is an inexact `S`.
/// A name ends in `!` if the method can panic.
type Signatures = &'static [(&'static str, &'static str, char)];

const INTEGER: Signatures = &[
    ("count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones ilog2! ilog10!", "", 'U'),
    ("ilog!", "S", 'U'),
    ("swap_bytes reverse_bits isqrt! wrapping_neg", "", 'S'),
    ("rotate_left rotate_right pow! wrapping_pow saturating_pow wrapping_shl wrapping_shr", "U", 'S'),
    ("min max mul_hi midpoint wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub", "S", 'S'),
    ("saturating_mul div_euclid! rem_euclid! wrapping_div! wrapping_rem! saturating_div!", "S", 'S'),
    ("wrapping_div_euclid! wrapping_rem_euclid! hadd rhadd", "S", 'S'),
    ("clamp! mad_hi mad_sat bitselect", "SS", 'S'),
    ("checked_neg", "", '?'),
    ("checked_pow checked_shl checked_shr", "U", '?'),
    ("checked_add checked_sub checked_mul checked_div checked_rem checked_div_euclid checked_rem_euclid", "S", '?'),
    ("overflowing_neg", "", '!'),
    ("overflowing_pow overflowing_shl overflowing_shr", "U", '!'),
    ("overflowing_add overflowing_sub overflowing_mul overflowing_div! overflowing_rem!", "S", '!'),
    ("overflowing_div_euclid! overflowing_rem_euclid!", "S", '!'),
];

const SIGNED: Signatures = &[
    ("abs! signum wrapping_abs saturating_abs saturating_neg", "", 'S'),
    ("is_positive is_negative", "", 'B'),
    ("unsigned_abs cast_unsigned", "", 'O'),
    ("abs_diff", "S", 'O'),
    ("checked_abs", "", '?'),
    ("overflowing_abs", "", '!'),
    ("wrapping_add_unsigned wrapping_sub_unsigned saturating_add_unsigned saturating_sub_unsigned", "O", 'S'),
    ("checked_add_unsigned checked_sub_unsigned", "O", '?'),
    ("overflowing_add_unsigned overflowing_sub_unsigned", "O", '!'),
];

const UNSIGNED: Signatures = &[
    ("next_power_of_two!", "", 'S'),
    ("checked_next_power_of_two", "", '?'),
    ("is_power_of_two", "", 'B'),
    ("cast_signed", "", 'O'),
    ("abs_diff div_ceil! next_multiple_of!", "S", 'S'),
    ("is_multiple_of", "S", 'B'),
    ("wrapping_add_signed saturating_add_signed", "O", 'S'),
    ("checked_add_signed", "O", '?'),
    ("overflowing_add_signed", "O", '!'),
];

const FLOAT: Signatures = &[
    ("abs signum floor ceil round round_ties_even trunc fract recip sqrt to_degrees to_radians", "", 'S'),
    ("next_up next_down sign logb fract_floor modf().0 modf().1", "", 'S'),
    ("ilogb", "", 'I'),
    ("min max copysign div_euclid rem_euclid midpoint fdim remainder nextafter step minmag maxmag", "S", 'S'),
    ("mul_add mix smoothstep clamp!", "SS", 'S'),
    ("ldexp", "I", 'S'),
    ("to_bits", "", 'O'),
    ("is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative", "", 'B'),
    ("cbrt exp exp2 exp10 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan sinh cosh tanh", "", '~'),
    ("asinh acosh atanh rsqrt erf erfc tgamma lgamma sin_cos().0 sin_cos().1", "", '~'),
    ("sinpi cospi tanpi asinpi acospi atanpi", "", '~'),
    ("hypot powf atan2 atan2pi log", "S", '~'),
    ("powi pown", "I", '~'),
];

#[derive(Clone, Debug)]
pub struct Method {
    pub name: &'static str,
    /// The receiver first.
    pub operands: Vec<Number>,
    pub result: Type,
    pub can_panic: bool,
    pub is_exact: bool,
}

impl Method {
    pub fn all_of(receiver: Number) -> impl Iterator<Item = Self> {
        let lists: &[Signatures] = match receiver {
            _ if receiver.is_float() => &[FLOAT],
            _ if receiver.is_signed() => &[INTEGER, SIGNED],
            _ => &[INTEGER, UNSIGNED],
        };
        let number = move |letter| match letter {
            'O' => receiver.other(),
            'U' => Number::U32,
            'I' => Number::I32,
            _ => receiver,
        };
        lists.iter().copied().flatten().flat_map(move |&(names, parameters, result)| {
            names.split(' ').map(move |name| Self {
                name: name.trim_end_matches('!'),
                operands: "S".chars().chain(parameters.chars()).map(number).collect(),
                result: match result {
                    'B' => Type::Bool,
                    '?' => Type::Number(receiver).option(),
                    '!' => Type::Tuple(vec![Type::Number(receiver), Type::Bool]),
                    _ => Type::Number(number(result)),
                },
                can_panic: name.ends_with('!'),
                is_exact: result != '~',
            })
        })
    }

    /// A call whose result shows nothing that Rust leaves open: a NaN's sign and payload, and which of two zeros is less.
    pub fn call(&self, operands: &[String]) -> String {
        let (name, receiver, arguments) = (self.name, &operands[0], operands[1..].join(", "));
        let not_nan =
            |value: &str| format!("(match {value} {{ x if x.is_nan() => 0.75{}, x => x }})", self.operands[0]);
        match name {
            "min" | "max" | "minmag" | "maxmag" if self.operands[0].is_float() => {
                format!("({receiver}.{name}({arguments}) + 0.0)")
            }
            "copysign" => format!("{receiver}.copysign({})", not_nan(&arguments)),
            "to_bits" | "is_sign_positive" | "is_sign_negative" => format!("{}.{name}()", not_nan(receiver)),
            _ if name.contains('(') => format!("{receiver}.{name}"),
            _ => format!("{receiver}.{name}({arguments})"),
        }
    }
}
