//! Generic structs, with methods and constants of one name that differ between instantiations.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "blend(Wrap(@value).heft(), Wrap(@value as u8).heft())",
        "let w = Wrap(Wrap::new(@value)); blend(w.heft() ^ w.0.inner(), «w.0¦(&w.0)».heft())",
        "let mut w = Wrap(@value); let old = «w.put(¦Wrap::put(&mut w, »@value); blend(old, w.heft())",
        "blend(Wrap::<u8>::BIAS ^ @value, «Wrap::<u32>¦<Wrap<u32>>»::BIAS)",
        "type Narrow = Wrap<u8>; blend(Narrow::heft(&Narrow::new(@value as u8)), <Wrap<u32>>::heft(&Wrap(@value)))",
        "let ws = [Wrap(@value as u8), Wrap(7), Wrap(@leaf as u8)]; ws[@index].heft()",
        "let w = Wrap(@value).convert(|x| x as «u8¦u32»); w.heft()",
        "let b = Both { second: @value as u8, first: @value }; blend(b.total(), b.flip().total())",
        "let mut b = Both { first: @value, second: 9u8 }; b = Both { second: @value as u8, ..b }; b«¦.flip()».total()",
        "let Both { first, second: [low, _] } = Both { first: [@value as @Integer, 1], second: @value }.flip();
        blend(first, halves(low as u64))",
        "let mut ring = Ring { slots: [@leaf; «2¦3»], at: 0 }; ring.push(@value); ring.push(@value); ring.digest()",
        "blend(Ring::<«2¦3»>::filled(@value).digest(), Ring::<«1¦4¦18»>::filled(@value).slots.len() as u32)",
        "let w = either(@coin, Wrap(@value as u8), far_wrap); blend(w.heft(), either(@coin, @value, 3))",
    ],
    rules: &[],
    items: &[
        (
            "Wrap",
            "#[device] #[derive(Clone, Copy)] struct Wrap<T>(T);
#[device] impl<T: DeviceCopy> Wrap<T> {
    fn new(inner: T) -> Self { «Self¦Wrap»(inner) }
    fn inner(&self) -> T { self.0 }
}
#[device] impl Wrap<u32> { const BIAS: u32 = @salt; fn heft(&self) -> u32 { blend(self.0, Self::BIAS) } }
#[device] impl Wrap<u8> { const BIAS: u32 = @salt; fn heft(&self) -> u32 { blend(Self::BIAS, self.0 as u32) } }
#[device] impl Wrap<Wrap<u32>> { fn heft(«¦&»self) -> u32 { self.0.heft() ^ @salt } }",
        ),
        (
            "put",
            "#[device] impl<T: DeviceCopy> Wrap<T> {
    fn put(&mut self, new: T) -> T { std::mem::replace(&mut self.0, new) }
}",
        ),
        (
            "convert",
            "#[device] impl<T: DeviceCopy> Wrap<T> {
    fn convert<U: DeviceCopy>(self, f: impl Fn(T) -> U) -> Wrap<U> { Wrap(f(self.0)) }
}",
        ),
        (
            "Both",
            "#[device] #[derive(Clone, Copy)] struct Both<A, B> { first: A, second: B }
#[device] impl<A: DeviceCopy, B: DeviceCopy> Both<A, B> {
    fn flip(self) -> Both<B, A> { Both { first: self.second, second: self.first } }
}
#[device] impl Both<u32, u8> { fn total(self) -> u32 { blend(self.first, self.second as u32) } }
#[device] impl Both<u8, u32> { fn total(&self) -> u32 { blend(self.first as u32, self.second) ^ @salt } }",
        ),
        (
            "Ring",
            "#[device] #[derive(Clone, Copy)] struct Ring<const N: usize> { slots: [u32; N], at: usize }
#[device] impl<const N: usize> Ring<N> {
    fn filled(with: u32) -> Self { Self { slots: [with; N], at: N - 1 } }
    fn push(&mut self, new: u32) { self.at = (self.at + 1) % N; self.slots[self.at] ^= new; }
}
#[device] impl Ring<2> { fn digest(&self) -> u32 { blend(self.slots[self.at], self.slots[1]) } }
#[device] impl Ring<3> { fn digest(&self) -> u32 { blend(self.slots[1], self.slots[self.at]) ^ @salt } }",
        ),
        ("either", "#[device] fn either<T: ~Value>(first: bool, a: T, b: T) -> T { if first { a } else { b } }"),
    ],
    locals: &[("far_wrap", "let far_wrap = Wrap(given.u32[1] as u8);")],
};
