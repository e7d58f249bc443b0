//! Enums with fields, `?`, derived traits, and 128-bit integers.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "match @token { Token::End => @value, Token::Small(0..=2, _) | Token::Pair { left: None, .. } => @salt,
        Token::Small(n, flag) if flag == @coin => n as u32, other => other.number() }",
        "(@token «==¦!=¦<¦>=» @token) as u32 + 2 * (@token.cmp(&@token) as i32 + 1) as u32",
        "let mut t = @token; for _ in 0..@value % 4 { t.step(); } blend(t.clone().«min¦max»(@token).number(), t.number())",
        "let mut all = [@token, @token, Token::default()]; all[@index].step(); all.sort(); blend(all[0].number(), all[2].number())",
        "match parse(@value) { Ok(token) => token.number(), Err(Fault::Large(n)) => n ^ 1, Err(_) => @value }",
        "let mut last = Slot::Free; let mut sum = 0; for k in 0..3 { sum = blend(sum, swap_in(&mut last, (@value, k)).map_or(7, |old| old.0 ^ old.1)); } sum",
        "let wide = (@wide «^¦&¦|¦/¦%» @wide) «<<¦>>» (@value % 128); halves((wide >> 64) as u64) ^ halves(wide as u64)",
        "let wide = @wide.«wrapping_add¦wrapping_sub¦wrapping_mul¦min¦max»(@wide); halves((wide >> 64) as u64) ^ halves(wide as u64)",
        "let wide = (@wide >> 1) «+¦-¦*» (@wide >> (@leaf % 64 + 60)); halves((wide >> 64) as u64) ^ halves(wide as u64)",
        "@Integer::try_from(@value as «i8¦u16¦i32¦u64¦i64»).map_or(5, |fits| halves(fits as u64))",
    ],
    rules: &[
        ("token", &["Token::of(@value)", "Token::of(@leaf)", "Token::End", "Token::Small(@leaf as u8 % 4, @coin)", "far_token.clone()"]),
        ("Wide", &["u128", "i128"]),
        ("wide", &["(@value as i32 as @Wide)", "((@leaf as @Wide) << «33¦64¦96» | @value as @Wide)", "@Wide::«MAX¦MIN»"]),
    ],
    items: &[
        (
            "Token",
            "#[device] #[derive(Clone, «¦Copy, »Default, PartialEq, Eq, PartialOrd, Ord)]
enum Token { Small(u8, bool), #[default] End, Pair { left: Option<i16>, right: [u32; 2] }, Wide(i64) }
#[device] impl Token {
    fn of(n: u32) -> Self {
        match n % 4 {
            0 => Self::Small((n >> 2) as u8 % 4, n & 16 == 0),
            1 => Token::Pair { right: [n >> 30, n >> 29], left: (n & 4 == 0).then_some(n as i16 >> 13) },
            2 => Self::Wide(n as i32 as i64 >> 29),
            _ => Self::End,
        }
    }
    fn number(&self) -> u32 {
        match self {
            Self::Small(n, flag) => *n as u32 + 8 * *flag as u32,
            Self::Pair { left, right: [a, b] } => blend(left.unwrap_or_default() as u32, blend(*a, *b)),
            &Self::Wide(n) => halves(n as u64),
            Self::End => 77,
        }
    }
    fn step(&mut self) {
        match self {
            Self::Small(n, true) => *self = Self::Wide(*n as i64),
            Self::Small(_, flag) => *flag = true,
            Self::Pair { left: Some(n), right } => right[*n as usize % 2] ^= 5,
            _ => *self = Self::of(self.number()),
        }
    }
}",
        ),
        (
            "parse",
            "#[device] enum Fault { Odd, Large(u32) }
#[device] impl From<u32> for Fault { fn from(n: u32) -> Self { Self::Large(n) } }
#[device] fn small(n: u32) -> Result<u32, u32> { if n % 5 < 3 { Ok(n / 5) } else { Err(n) } }
#[device] fn parse(n: u32) -> Result<Token, Fault> { Ok(Token::of(small(n)?.checked_sub(n % 2 * n).ok_or(Fault::Odd)?)) }",
        ),
        (
            "swap_in",
            "#[device] enum Slot<T> { Free, Taken(T) }
#[device] fn swap_in<T>(slot: &mut Slot<T>, new: T) -> Option<T> {
    match std::mem::replace(slot, Slot::Taken(new)) { Slot::Taken(old) => Some(old), Slot::Free => None }
}",
        ),
    ],
    locals: &[("far_token", "let far_token = Token::of(given.u32[1]);")],
};
