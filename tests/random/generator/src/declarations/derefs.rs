//! Structs that implement `Deref`. A kernel can use one wherever Rust does not go through the trait. Where Rust does,
//! the kernel must be refused or compute the same.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "let mut v = @smart; v.high ^= @value; blend(v.high, v.target.high)",
        "let mut v = @smart; v.touch(@value); blend(«v¦(&v)¦(&&v)».own(), own_high(«&¦&&¦&mut »v))",
        "let v = @smart; let r = &v; let copy = *r; let Smart { high, target } = «copy¦*r»; blend(high, target.high)",
        "let mut v = @smart; let r = &mut v; (*r).high ^= @value; *r = Smart { high: r.target.high, ..*r }; v.high",
        "let mut v = Handle(@value as «u32¦u8», @leaf); v.1 ^= @value; blend(v.0 as u32, v.1)",
        "let vs = [Handle(@value, 1), Handle(2, @leaf), far_handle]; let r: &Handle<u32> = &&vs[@index];
        blend(r.0, r.1)",
        "let mut v = List { len: @value, all: [1, @leaf, 3] }; v.all[@index] ^= v.len; v.all[1]",
    ],
    rules: &[
        ("smart", &["(Smart { high: @value, target: Pair { low: 5, high: @value } })"]),
        (
            "through_deref",
            &[
                "let v = Handle(@leaf, @salt); «*v¦**&v¦!*v¦rows[i].u32[*v as usize % 4]»",
                "let mut v = Handle(@leaf, @salt); «*v = 3¦*v ^= 3¦bump(&mut v, 3)¦bump(&mut *v, 3)»; blend(v.0, v.1)",
                "let v = Handle(@leaf, @salt); «look(&v)¦look(&&v)¦let r: &u32 = &v; *r¦*unwrapped(&v)¦through(v)»",
                "let v = Handle(@leaf, @salt); let r: &u32 = if @coin { &v } else { &v.0 }; *r",
                "*far_handle",
                "let v = @smart;
                «v.low as u32¦(*v).high¦(&v).low as u32¦let r: &Pair = &v; r.high¦let Pair { high, .. } = *v; high»",
                "let mut v = @smart; «v.low = 1¦(*v).high ^= 9¦*high_of(&mut v) ^= 9»;
                blend(v.high, v.target.high) ^ v.target.low as u32",
                "let mut v = List { len: 7, all: [1, @leaf, 3] };
                «v[1]¦v[@index] = 9; v.all[0]¦last(&*v)¦let r: &[u32; 3] = &v; r[1]»",
            ],
        ),
    ],
    items: &[
        (
            "Smart",
            "#[device] #[derive(Clone, Copy)] struct Smart { high: u32, target: Pair }
impl std::ops::Deref for Smart { type Target = Pair; fn deref(&self) -> &Pair { &self.target } }
impl std::ops::DerefMut for Smart { fn deref_mut(&mut self) -> &mut Pair { &mut self.target } }
#[device] impl Smart {
    fn own(&self) -> u32 { self.high ^ @salt }
    fn touch(&mut self, by: u32) { self.high = blend(self.high, by) }
}",
        ),
        ("own_high", "#[device] fn own_high(v: &Smart) -> u32 { v.high }"),
        (
            "Handle",
            "#[device] #[derive(Clone, Copy)] struct Handle<T>(T, u32);
impl std::ops::Deref for Handle<u32> { type Target = u32; fn deref(&self) -> &u32 { &self.1 } }
impl std::ops::DerefMut for Handle<u32> { fn deref_mut(&mut self) -> &mut u32 { &mut self.1 } }",
        ),
        ("unwrapped", "#[device] fn unwrapped(v: &Handle<u32>) -> &u32 { v }"),
        ("through", "#[device] fn through<T: ~Value + std::ops::Deref<Target = u32>>(v: T) -> u32 { *v }"),
        (
            "List",
            "#[device] #[derive(Clone, Copy)] struct List { len: u32, all: [u32; 3] }
impl std::ops::Deref for List { type Target = [u32; 3]; fn deref(&self) -> &[u32; 3] { &self.all } }
impl std::ops::DerefMut for List { fn deref_mut(&mut self) -> &mut [u32; 3] { &mut self.all } }",
        ),
    ],
    locals: &[("far_handle", "let far_handle = Handle(given.u32[1], @salt);")],
};
