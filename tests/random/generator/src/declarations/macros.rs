//! A `macro_rules!` around the kernel. Its fragments must stay whole, and three variables that are all spelled `x`, and
//! two labels spelled `'same`, must stay apart.

use super::Topic;

/// The text before and after the launch.
pub const AROUND: [&str; 2] = [
    "let x = given.u32[1] ^ @salt;
macro_rules! around {
($sum:expr, $free:expr, $test:expr, $negative:literal, $name:ident, $label:lifetime, $ty:ty, $pattern:pat,
    $block:block) => {{",
    "}} }
let x = given.u32[2];
around!(«1 + 1¦3 - 1¦1 | 2¦1 << 1», x «^¦|¦&» @salt, x % 2 == 0 || x > 99, -«3¦7»i32, x, 'same,
    @Integer, 0 | 2, { !x })",
];

pub const TOPIC: Topic = Topic {
    values: &[
        "const SIZE: usize = @grouped; @value ^ SIZE as u32",
        "blend(@value, const { @grouped } as u32)",
        "let all = [@value; @grouped]; all[@index] ^ all.len() as u32",
        "let all: [u32; @grouped] = std::array::from_fn(|at| at as u32); all[all.len() - 1] ^ @value",
        "type All = [u8; @grouped]; let all: All = [1; _]; all.len() as u32",
        "blend(constant::<{ @grouped }>(), constant::<{ $sum }>() ^ @value)",
        "blend((@grouped) as u32, $free «>> 1¦& 0xff¦% 7») ^ $free.count_zeros() ^ (!$free) ^ $sum as u32",
        "if «!$test¦$test && @coin¦@coin && $test¦$test == @coin» { @value } else { $negative.pow(2) as u32 }",
        "const SQUARE: i32 = $negative.pow(2) - $negative; const FULL: $ty = <$ty>::MAX;
        halves(FULL as u64) ^ SQUARE as u32",
        "let x = @value; blend(x, $free) ^ $block",
        "let $name = @value; blend(x, $free) ^ $name",
        "let mut x = @value; let mut $name = @value; x ^= $name >> 1; $name ^= @effect; blend(x, $name)",
        "let (x, $name) = (@value, @value); let f = «¦move »|| blend(x, $free); f()",
        "let f = |x: u32, $name: u32| blend($name, x); f(@value, $free) ^ x",
        "match @value % 4 { x @ $pattern => x ^ $free, $name => blend($name, x) }",
        "let mut n = @value;
        $label: for a in 0..3u32 { 'same: for b in 0..3u32 {
            n = blend(n, a ^ b);
            if n % 3 == 0 { «break¦continue» $label } else if n % 3 == 1 { «break¦continue» 'same }
        } n ^= @salt; } n",
        "let n = $label: { let inner = 'same: { if @coin { break $label @value } if $test { break 'same 2u32 } 3 };
        !inner }; n",
        "defined(@value, @value)",
    ],
    rules: &[("grouped", &["$sum * 3", "2 * $sum", "9 - $sum", "($sum as u8).pow(2) as usize", "12 / $sum"])],
    items: &[
        ("constant", "#[device] fn constant<const N: usize>() -> u32 { N as u32 }"),
        (
            "defined",
            "macro_rules! define { ($function:ident, $name:ident, $sum:expr, $free:expr) => {
    #[device] fn $function(x: u32, $name: u32) -> u32 {
        const SIZE: usize = 2 * $sum;
        let x = blend(x, $free & 0xff);
        x ^ [0u8; $sum * 3].len() as u32 ^ (SIZE as u32) << 8
    }
} }
define!(defined, x, «1 + 1¦1 | 2», x ^ @salt);",
        ),
    ],
    locals: &[],
};
