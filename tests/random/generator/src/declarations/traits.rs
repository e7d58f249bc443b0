//! Traits with default methods, and calls that Rust resolves by the receiver's exact type: between `T`, `&T` and
//! `&mut T`, between an inherent method and a trait's, and between a built-in method and one's own.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "blend(@scored.score(), @scored.«score¦base»())",
        "blend(«Score::score¦rate»(&@scored), <«u32¦u8¦Card» as Score>::BONUS)",
        "let mut c = Card(@value); let seen = @receiver.probe(); blend(seen, c.0)",
        "let mut c = Card(@value); blend(Probe::probe(@borrow c), <&Card as Probe>::probe(&c))",
        "let mut c = @value; let seen = @receiver.probe(); blend(seen, c)",
        "let mut c = Tile(@value); let seen = «c¦(&mut c)¦(&mut &mut c)».mass(); blend(seen, c.0)",
        "let mut c = Tile(@value); blend(Tile::mass(@Inherent c), «Massive¦<Tile as Massive>»::mass(@Foreign c))",
        "let c = Plate(@value); «c¦(&c)¦(&&c)».area()",
        "let mut c = Tile(@value); blend(c.doubled(), c.0)",
        "let mut c = @value;
        blend(@receiver.count_ones(), «Bits::count_ones(&c)¦Bits::count_ones(&c.count_ones())»)",
        "let c = [@value as u8, 0]; blend(«c¦(&c)».is_empty() as u32, Slots::is_empty(c) as u32)",
        "let mut c = Mimic(@value); c.swap(1, @value); blend(c.min(Mimic(@value)).len(), c.unwrap())",
        "let mut n = <«u32¦Card» as Grow>::seed(@value); n.grow_twice(@value); halves(n.size() as u64)",
    ],
    rules: &[
        (
            "scored",
            &[
                "@value",
                "(@value as u8)",
                "Card(@value)",
                "(&Card(@value))",
                "[@value, 4]",
                "(@value, true)",
                "(&@value)",
            ],
        ),
        ("receiver", &["c", "(&c)", "(&mut c)", "(&&c)", "(&mut &c)", "(*&c)"]),
        ("own_score", &["", "fn score(&self) -> u32 { blend(@salt, self.base()) }"]),
        ("Inherent", &["@borrow"]),
        ("Foreign", &["@borrow"]),
    ],
    items: &[
        ("Card", "#[device] #[derive(Clone, Copy)] struct Card(u32);"),
        (
            "score",
            "#[device] trait Score {
    const BONUS: u32 = @salt;
    fn base(&self) -> u32;
    fn score(&self) -> u32 { blend(self.base(), Self::BONUS) }
}
#[device] impl Score for u32 { fn base(&self) -> u32 { *self ^ @salt } @own_score }
#[device] impl Score for u8 { const BONUS: u32 = @salt; fn base(&self) -> u32 { *self as u32 } }
#[device] impl Score for Card { fn base(&self) -> u32 { self.0.score() } @own_score }
#[device] impl<T: Score> Score for &T { fn base(&self) -> u32 { (**self).score() ^ @salt } }
#[device] impl<const N: usize> Score for [u32; N] { fn base(&self) -> u32 { self[0] ^ N as u32 } }
#[device] impl Score for (u32, bool) { fn base(&self) -> u32 { self.0 ^ self.1 as u32 } }",
        ),
        ("rate", "#[device] fn rate«<T: Score>(it: &T)¦(it: &impl Score)» -> u32 { blend(it.score(), (&it).base()) }"),
        (
            "probe",
            "#[device] trait Probe { fn probe(self) -> u32; }
#[device] impl Probe for Card { fn probe(self) -> u32 { self.0 ^ @salt } }
#[device] impl Probe for &Card { fn probe(self) -> u32 { self.0 ^ @salt } }
#[device] impl Probe for &mut Card { fn probe(self) -> u32 { self.0 ^= @salt; @salt } }
«¦#[device] impl Probe for &&Card { fn probe(self) -> u32 { self.0 ^ @salt } }»
«¦#[device] impl Probe for u32 { fn probe(self) -> u32 { self ^ @salt } }»
«¦#[device] impl Probe for &mut u32 { fn probe(self) -> u32 { *self ^= @salt; @salt } }»
#[device] impl Probe for &u32 { fn probe(self) -> u32 { *self ^ @salt } }",
        ),
        (
            "Tile",
            "#[device] #[derive(Clone, Copy)] struct Tile(u32);
#[device] impl Tile { fn mass(@Inherent self) -> u32 { self.0 ^ @salt } }
#[device] trait Massive: Copy {
    fn mass(@Foreign self) -> u32;
    fn doubled(mut self) -> u32 { blend(self.mass(), @salt) }
}
#[device] impl Massive for Tile { fn mass(@Foreign self) -> u32 { blend(self.0, @salt) } }",
        ),
        (
            "Plate",
            "#[device] #[derive(Clone, Copy)] struct Plate(u32);
#[device] impl Plate { fn area(«¦&»self) -> u32 { self.0 ^ @salt } }
#[device] trait Flat: Sized { fn area(«¦&»self) -> u32 { @salt } }
#[device] impl Flat for «¦&»Plate {}",
        ),
        (
            "Bits",
            "#[device] trait Bits { fn count_ones(&self) -> u32; }
#[device] impl Bits for u32 { fn count_ones(&self) -> u32 { *self ^ @salt } }",
        ),
        (
            "Slots",
            "#[device] trait Slots { fn is_empty(self) -> bool; }
#[device] impl Slots for [u8; 2] { fn is_empty(self) -> bool { self[0] % 2 == 0 } }",
        ),
        (
            "Mimic",
            "#[device] #[derive(Clone, Copy)] struct Mimic(u32);
#[device] impl Mimic {
    fn min(self, other: Self) -> Self { Self(blend(self.0, other.0)) }
    fn len(&self) -> u32 { self.0 ^ @salt }
    fn swap(&mut self, a: u32, b: u32) { self.0 ^= blend(a, b) }
    fn unwrap(self) -> u32 { !self.0 }
}",
        ),
        (
            "Grow",
            "#[device] trait Grow: Copy {
    type Size;
    fn seed(from: u32) -> Self;
    fn size(self) -> Self::Size;
    fn grow(&mut self, by: u32);
    fn grow_twice(&mut self, by: u32) { self.grow(by); Self::grow(self, @salt) }
}
#[device] impl Grow for u32 {
    type Size = @Integer;
    fn seed(from: u32) -> Self { !from }
    fn size(self) -> @Integer { self as @Integer }
    fn grow(&mut self, by: u32) { *self = blend(*self, by) }
}
#[device] impl Grow for Card {
    type Size = u32;
    fn seed(from: u32) -> Self { Card(from) }
    fn size(self) -> u32 { self.0 }
    fn grow(&mut self, by: u32) { self.0.grow_twice(by) }
}",
        ),
    ],
    locals: &[],
};
