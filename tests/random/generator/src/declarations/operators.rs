//! Overloaded operators. No two `impl`s compute the same, and operands have effects, so the result shows which `impl`
//! ran and in what order. Rust evaluates the value of `place op= value` first only if both sides are primitives.

use super::{Grammar, Topic};

const OPERATORS: [[&str; 3]; 10] = [
    ["+", "Add", "add"],
    ["-", "Sub", "sub"],
    ["*", "Mul", "mul"],
    ["/", "Div", "div"],
    ["%", "Rem", "rem"],
    ["&", "BitAnd", "bitand"],
    ["|", "BitOr", "bitor"],
    ["^", "BitXor", "bitxor"],
    ["<<", "Shl", "shl"],
    [">>", "Shr", "shr"],
];

/// Chooses the operator that this kernel overloads.
pub fn decide(grammar: &mut Grammar) {
    let [symbol, name, method] = grammar.random.pick(&OPERATORS);
    grammar.decide("Op", symbol);
    grammar.decide("Trait", &format!("std::ops::{name}"));
    grammar.decide("Method", method);
    grammar.decide("AssignTrait", &format!("std::ops::{name}Assign"));
    grammar.decide("AssignMethod", &format!("{method}_assign"));
}

pub const TOPIC: Topic = Topic {
    values: &[
        "(Owned(@value) @Op Owned(@value) @Op «@value¦Owned(@value)»).0",
        "@value @Op (Owned(@value) @Op @value)",
        "let mut a = Owned(@value); (a @Op { a.0 ^= @value; a }).0",
        "let (a, b) = (Lent(@value), Lent(@value)); («&a @Op &b¦a @Op &b¦&a @Op b»).0",
        "let a = Lent(@value); let r = &a; (r @Op &(«r¦*r» @Op &Lent(@value))).0",
        "let mut t = Total(@value); t @Op= @addend; t @Op= Total(t.0); t.0",
        "let mut ts = [Total(@leaf), Total(2), Total(3)]; ts[@ordered] @Op= @addend;
        blend(ts[0].0, ts[1].0 ^ !ts[2].0)",
        "let mut t = Total(@value); *{ trace ^= @effect; &mut t } @Op= @addend; t.0",
        "let mut t = (1u8, Total(@value)); let r = &mut t; «r.1¦(*r).1» @Op= @addend; t.1.0",
        "let mut ns = [@leaf, 2, 3]; ns[@ordered] «^= @effect¦^= &@effect¦@Op= Total(@effect)»;
        blend(ns[0], ns[1] ^ (ns[2] >> 1)) ^ Total(0).0",
        "rows[i].u32[@ordered] «^= @effect¦@Op= Total(@effect)»; Total(@leaf).0",
        "let mut n = @value; n ^= { n = blend(n, @value); n >> 3 }; n",
        "let (a, b) = (@value, @value); blend(«&a¦a» «^¦&¦|» «&b¦b», !«&a¦b»)",
        "let s = Signed(@value); blend((«-s¦!s¦-&s¦-!s¦!-&s»).0, (-Signed(@value)).0)",
        "let (a, b) = (Signed(@value), Signed(@value));
        («a == b¦a != b¦&a == &b¦a == @value¦(a, 1u8) == (b, 1)¦[a, b] != [b, b]¦Some(a) == Some(b)») as u32",
        "blend(twice(Term(@value), Term(@value)).0, twice(@value % 100, 7))",
        "let mut ns = [@leaf, 2, 3]; toggle(&mut ns, &mut trace, |n| n); blend(ns[0], ns[1] ^ (ns[2] >> 1))",
    ],
    rules: &[
        ("addend", &["@effect", "Total(@effect)", "&Total(@effect)", "@value"]),
        ("ordered", &["@effect as usize % 3"]),
    ],
    items: &[
        (
            "Owned",
            "#[device] #[derive(Clone, Copy)] struct Owned(u32);
#[device] impl @Trait for Owned { type Output = Self; fn @Method(self, b: Self) -> Self { Self(blend(self.0, b.0)) } }
#[device] impl @Trait<u32> for Owned {
    type Output = Owned;
    fn @Method(self, b: u32) -> Self::Output { Owned(blend(self.0, b) ^ @salt) }
}
#[device] impl @Trait<Owned> for u32 { type Output = u32; fn @Method(self, b: Owned) -> u32 { blend(b.0, self) } }",
        ),
        (
            "Lent",
            "#[device] #[derive(Clone, Copy)] struct Lent(u32);
#[device] impl @Trait<&Lent> for Lent {
    type Output = Lent;
    fn @Method(self, b: &Lent) -> Lent { Lent(blend(self.0, b.0)) }
}
#[device] impl @Trait<Lent> for &Lent {
    type Output = Lent;
    fn @Method(self, b: Lent) -> Lent { Lent(blend(b.0, self.0)) }
}
#[device] impl<'a> @Trait<&'a Lent> for &'a Lent {
    type Output = Lent;
    fn @Method(self, b: &'a Lent) -> Lent { Lent((*self @Op b).0 ^ @salt) }
}",
        ),
        (
            "Total",
            "#[device] #[derive(Clone, Copy)] struct Total(u32);
#[device] impl @AssignTrait for Total { fn @AssignMethod(&mut self, b: Self) { self.0 = blend(self.0, b.0) } }
#[device] impl @AssignTrait<u32> for Total { fn @AssignMethod(&mut self, b: u32) { *self @Op= Total(b ^ @salt) } }
#[device] impl @AssignTrait<&Total> for Total { fn @AssignMethod(&mut self, b: &Total) { self.0 = blend(b.0, self.0) } }
#[device] impl @AssignTrait<Total> for u32 { fn @AssignMethod(&mut self, b: Total) { *self = blend(*self, !b.0) } }",
        ),
        (
            "Signed",
            "#[device] #[derive(Clone, Copy)] struct Signed(u32);
#[device] impl std::ops::Neg for Signed { type Output = Self; fn neg(self) -> Self { Self(blend(self.0, @salt)) } }
#[device] impl std::ops::Neg for &Signed { type Output = Signed; fn neg(self) -> Signed { Signed(self.0 ^ @salt) } }
#[device] impl std::ops::Not for Signed { type Output = Self; fn not(self) -> Self { Self(blend(@salt, self.0)) } }
#[device] impl PartialEq for Signed { fn eq(&self, b: &Self) -> bool { self.0 % 4 <= b.0 % 3 } }
#[device] impl PartialEq<u32> for Signed { fn eq(&self, b: &u32) -> bool { self.0 % 2 != *b % 2 } }",
        ),
        (
            "Term",
            "#[device] #[derive(Clone, Copy)] struct Term(u32);
#[device] impl std::ops::Add for Term { type Output = Self; fn add(self, b: Self) -> Self { Self(blend(self.0, b.0)) } }
#[device] fn twice<T: ~Value + std::ops::Add<Output = T>>(a: T, b: T) -> T { a + b + a }",
        ),
        // Generic code evaluates the place first, even where `T` is a primitive.
        (
            "toggle",
            "#[device] fn toggle<T: ~Value + std::ops::BitXorAssign>(
    all: &mut [T; 3], trace: &mut u32, make: impl Fn(u32) -> T,
) {
    all[tick(trace, @salt) as usize % 3] ^= make(tick(trace, @salt));
}",
        ),
    ],
    locals: &[],
};
