//! Enums with fields, `?`, and structs that are not `Copy` or that borrow.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
enum Shape {
    Dot,
    #[default]
    Empty,
    Circle(f32),
    Box {
        wide: u8,
        high: i64,
    },
}

#[device]
impl Shape {
    fn number(at: usize) -> Self {
        match at % 4 {
            0 => Self::Dot,
            1 => Shape::default(),
            2 => Self::Circle(at as f32),
            _ => Shape::Box { high: -(at as i64), wide: 2 },
        }
    }

    fn size(&self) -> f32 {
        use Shape::*;
        match *self {
            Dot | Empty => 0.5,
            Circle(radius) if radius > 5.0 => radius,
            Circle(_) => 1.0,
            Box { wide, high } => wide as f32 * high as f32,
        }
    }

    fn grow(&mut self) {
        match self {
            Self::Dot => *self = Self::Circle(9.0),
            Self::Circle(radius) => *radius *= 2.0,
            Self::Box { wide, .. } => *wide += 1,
            Self::Empty => {}
        }
    }
}

#[test]
fn variants_are_made_matched_changed_and_compared() -> Result<()> {
    assert_like_rust!(12, |i| -> [f32; 4] {
        let mut shapes = [Shape::number(i), Shape::number(i / 2), Shape::Empty];
        shapes[i % 3].grow();
        let [a, b, _] = shapes;
        [
            a.size(),
            b.size(),
            u8::from(a == b) as f32,
            u8::from(a < b) as f32 + 2.0 * u8::from(a >= Shape::Circle(6.0)) as f32,
        ]
    });
    Ok(())
}

#[test]
#[rustfmt::skip]
fn an_enum_is_captured_and_printed() -> Result<()> {
    let shapes = [Shape::Circle(7.0), Shape::Box { wide: 3, high: -4 }];
    assert_eq!(Queue::new()?.reduce(2, Plus, kernel!(|i| shapes[i].size()))?, -5.0);
    assert_fault(Queue::new()?.single_task(kernel!(|| panic!("{:?} {:?}", shapes[1], Shape::number(0)))), &["Box { wide: 3, high: -4 } Dot"]);
    Ok(())
}

#[device]
enum Either<L, R> {
    Left(L),
    Right(R),
    Neither,
}

/// Nothing tells the compiler what `T` is, and the loop reads `last` before it first writes it.
#[device]
fn rises<T: Copy + PartialOrd>(values: &[T]) -> usize {
    let mut last = Either::<T, &T>::Neither;
    let mut count = 0;
    for (at, value) in values.iter().enumerate() {
        count += match last {
            Either::Left(earlier) | Either::Right(&earlier) => usize::from(earlier < *value),
            Either::Neither => 10,
        };
        last = if at % 2 == 0 { Either::Left(*value) } else { Either::Right(value) };
    }
    count
}

#[device]
struct Stack<T, const N: usize> {
    items: [Option<T>; N],
    height: usize,
}

#[device]
impl<T: Copy, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Self { items: [None; N], height: 0 }
    }

    fn push(&mut self, item: T) {
        self.items[self.height] = Some(item);
        self.height += 1;
    }

    fn pop(&mut self) -> Option<T> {
        self.height = self.height.checked_sub(1)?;
        self.items[self.height].take()
    }
}

#[test]
fn type_parameters_need_no_bounds() -> Result<()> {
    assert_like_rust!(5, |i| -> [usize; 3] {
        let mut stack = Stack::<(usize, bool), 20>::new();
        stack.push((i + 3, true));
        let mut visits = 0;
        while let Some((size, is_left)) = stack.pop() {
            visits = 2 * visits % 1009 + usize::from(is_left);
            if size > 1 {
                stack.push((size / 2, true));
                stack.push((size - size / 2, false));
            }
        }
        [rises(&[3, i, 2, 4]), rises(&[(1.5f32, i), (1.5, 2)]), visits]
    });
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Bad {
    Small,
    Odd(u32),
}

#[device]
#[derive(Debug)]
struct Failure {
    code: u32,
}

#[device]
impl From<Bad> for Failure {
    fn from(bad: Bad) -> Self {
        Self { code: if let Bad::Odd(number) = bad { number } else { 1000 } }
    }
}

#[device]
fn half(number: u32) -> Result<u32, Bad> {
    let rest = number.checked_sub(2).ok_or(Bad::Small)?;
    if rest % 2 == 1 { Err(Bad::Odd(rest)) } else { Ok(rest / 2) }
}

#[device]
fn quarter(number: u32) -> Result<u32, Failure> {
    Ok(half(half(number)?)?)
}

#[test]
#[rustfmt::skip]
fn a_question_mark_returns_and_converts_errors() -> Result<()> {
    assert_like_rust!(20, |i| -> u32 { quarter(i as u32).map(|number| 7 * number).unwrap_or_else(|failure| failure.code) });
    let queue = Queue::new()?;
    assert_fault(queue.single_task(kernel!(|| _ = half(5).unwrap())), &["called `Result::unwrap()` on an `Err` value: Odd(3)"]);
    assert_fault(queue.single_task(kernel!(|| _ = quarter(0).expect("a quarter"))), &["a quarter: Failure { code: 1000 }"]);
    assert_fault(queue.single_task(kernel!(|| _ = u8::try_from(256).unwrap())), &["value: TryFromIntError("]);
    Ok(())
}

#[device]
struct Reader<'a> {
    rest: &'a [u8],
    taken: &'a mut usize,
}

#[device]
impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (front, back) = self.rest.split_at_checked(count)?;
        self.rest = back;
        *self.taken += count;
        Some(front)
    }
}

#[test]
fn a_struct_may_borrow() -> Result<()> {
    assert_like_rust!(5, |i| -> [usize; 2] {
        let mut taken = 0;
        let mut reader = Reader { rest: b"a1 B2;c3", taken: &mut taken };
        let mut digits = 0;
        while let Some(piece) = reader.take(i + 1) {
            digits += piece.iter().filter(|byte| byte.is_ascii_digit()).count();
        }
        [taken, digits]
    });
    Ok(())
}

#[device]
struct Noisy;

impl Drop for Noisy {
    fn drop(&mut self) {}
}

#[test]
#[rustfmt::skip]
fn what_has_to_be_dropped_is_refused() -> Result<()> {
    super::assert_refused(Queue::new()?.single_task(kernel!(|| _ = Noisy {})), "has to be dropped");
    Ok(())
}

#[device]
enum Rule {
    Verdict(u8),
    Test { limit: u8, below: usize },
}

static RULES: [Rule; 3] = [Rule::Test { limit: b'a', below: 2 }, Rule::Verdict(7), Rule::Verdict(9)];

#[device]
fn verdict(word: &[u8]) -> u8 {
    let mut rule = &RULES[0];
    while let Rule::Test { limit, below } = *rule {
        rule = &RULES[if word[0] < limit { below } else { 1 }];
    }
    match (word, word.iter().copied().map(Rule::Verdict).last(), rule) {
        (b"no" | b"N", ..) => 0,
        (_, Some(Rule::Verdict(last)), Rule::Verdict(verdict)) => last ^ verdict,
        _ => 1,
    }
}

#[test]
fn a_static_holds_them_and_a_variant_is_a_function() -> Result<()> {
    assert_like_rust!(4, |i| -> u8 { verdict(&b"noNo!"[i..i + 2]) });
    Ok(())
}
