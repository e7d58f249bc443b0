//! Names that have several definitions, of which Rust's scopes pick one.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "blend(weight(@value), SCALE)",
        "let before = weight(@value); blend(before, { use «library¦rival»::«weight¦SCALE»; weight(@value) ^ SCALE })",
        "let early = weight(SCALE); const SCALE: u32 = @salt; use rival::weight;
        blend(early, «self::¦library::¦»SCALE)",
        "let before = weight(@value); let weight = |x: u32| x ^ @salt; blend(before, weight(@value))",
        "use rival::{weight as other, SCALE as OTHER}; blend(other(OTHER), «self::¦»weight(@value))",
        "let wide = @value as Width as u32; blend(wide, { type Width = @Integer; halves(@leaf as Width as u64) })",
        "blend(cmp::«min¦max»(@value, @value), «std¦core¦::std»::cmp::«min¦max»(@value, @value))",
        "use self::cmp::{max as min, min as max}; blend(min(@value, @value), max(@leaf, @salt))",
        "let outer_least = cmp::min(@value, @leaf); blend(outer_least, { use std::cmp; cmp::min(@value, @leaf) })",
        "let (mut a, mut b) = (@value, @value); «¦std::»mem::swap(&mut a, &mut b); blend(a, b)",
        "let mut a = @value; let old = «¦std::»mem::replace(&mut a, @value); blend(a, old)",
        "let made: [u32; 3] = «¦std::»array::from_fn(|at| at as u32 ^ @salt); made[@index]",
        "blend(self::drop(@value), self::size_of(@value))",
        "let n = @value; use Maybe::*;
        match if n % 2 == 0 { Maybe::None } else { Some } { Maybe::None => n, Some => Ok as u32, Ok => 1 }",
        "let mut @First = @value; let mut @Second = @First.wrapping_sub(@Second); @First.max(@Second ^ @value)",
        "let mut ns = [@leaf, 2, 3]; ns[@variable as usize % 3] ^= @value; ns.swap(@variable as usize % 3, 0); ns[0]",
        "let f = |@First: u32, @Captured: u32| blend(@Captured, @First); f(@value, @value)",
        "match (@value, @value) { (@Second, @First) if @First < @Second => @First, (@Captured, _) => !@Captured }",
        "assert_«eq!(@variable & 0, @Captured & 0)¦ne!(@variable | 1, @Captured << 1)»;
        matches!(@variable % 4, 1 | 2) as u32",
    ],
    rules: &[],
    items: &[
        (
            "weight",
            "mod library {
    use super::device;
    pub const SCALE: u32 = @salt;
    #[device] pub fn weight(x: u32) -> u32 { x ^ SCALE }
}
mod rival {
    use super::device;
    pub const SCALE: u32 = @salt;
    #[device] pub fn weight(x: u32) -> u32 { !super::library::weight(x ^ SCALE) }
}
use library::*;
«¦const SCALE: u32 = @salt;»",
        ),
        ("Width", "type Width = «u8¦i16»;"),
        (
            "cmp",
            "mod cmp {
    use super::{blend, device};
    #[device] pub fn min(a: u32, b: u32) -> u32 { blend(a, b) }
    #[device] pub fn max(a: u32, b: u32) -> u32 { blend(b, a) }
}",
        ),
        (
            "mem",
            "mod mem {
    use super::device;
    #[device] pub fn swap(a: &mut u32, b: &mut u32) { *a ^= *b >> 1 }
    #[device] pub fn replace(a: &mut u32, b: u32) -> u32 { *a ^= b; @salt }
}",
        ),
        (
            "array",
            "mod array {
    use super::device;
    #[device] pub fn from_fn(f: impl Fn(usize) -> u32) -> [u32; 3] { [f(2), f(7), f(0)] }
}",
        ),
        ("drop", "#[device] fn drop(x: u32) -> u32 { x ^ @salt }\n#[device] fn size_of(x: u32) -> u32 { x >> 1 }"),
        ("Maybe", "#[device] #[derive(Clone, Copy, PartialEq)] enum Maybe { Some, Ok = 7, None }"),
    ],
    locals: &[("weight", "«¦const SCALE: u32 = @salt;»")],
};
