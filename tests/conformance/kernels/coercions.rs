//! A reference loses or gains the layers that it does in Rust, and a kernel that goes through `Deref` is refused.

use super::assert_refused;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
pub struct Inner(u32);

#[device]
#[derive(Clone, Copy)]
struct Wrapper<T>(T);

impl std::ops::Deref for Wrapper<u32> {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &Inner(1 << 30)
    }
}

impl std::ops::Deref for Wrapper<usize> {
    type Target = [usize; 1];

    fn deref(&self) -> &[usize; 1] {
        &[1 << 30]
    }
}

mod private {
    #[sycl_rs::device]
    #[derive(Clone, Copy)]
    pub struct Sealed(u32, pub(super) u32);

    impl Sealed {
        pub const ONE: Self = Self(1, 2);
    }

    impl std::ops::Deref for Sealed {
        type Target = super::Inner;

        fn deref(&self) -> &super::Inner {
            &super::Inner(7)
        }
    }
}

#[device]
fn inner(of: &Inner) -> u32 {
    of.0
}

#[device]
fn unwrapped(wrapper: &Wrapper<u32>) -> &Inner {
    wrapper
}

#[test]
#[rustfmt::skip]
fn deref_is_refused_wherever_rust_goes_through_it() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(1)?);
    let (one, two, index) = (Wrapper(1u32), Inner(2), Wrapper(0usize));
    assert_refused(queue.single_task(kernel!(|| out[(*index)[0]] = 1)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[index[0]] = 1)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = { private::Sealed::ONE }.0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let r: &Inner = &one; out[0] = r.0 })), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let t: (&Inner,) = (&one,); out[0] = t.0.0 })), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let r: Option<&Inner> = Some(&one); out[0] = r.unwrap().0 })), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = if true { &one } else { &two }.0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = [&two, &one][1].0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let read = |r: &Inner| r.0; out[0] = read(&one) })), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = inner(&one))), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = None::<&Inner>.unwrap_or(&one).0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = None::<&Inner>.or(Some(&one)).unwrap().0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = None::<&Inner>.map_or::<&Inner>(&one, |r| r).0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = Err::<&Inner, u8>(0).unwrap_or(&one).0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = None::<&Inner>.unwrap_or_else(|| &one).0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = (0..0).fold::<&Inner>(&one, |r, _| r).0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| out[0] = true.then_some::<&Inner>(&one).unwrap().0)), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let mut r = &two; let _ = std::mem::replace(&mut r, &one); out[0] = r.0 })), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let mut all = [&two; 2]; all.fill(&one); out[0] = all[0].0 })), "`Deref`");
    let returned = queue.single_task(kernel!(|| out[0] = unwrapped(&one).0));
    assert!(returned.unwrap_err().to_string().contains("`Deref`"));

    assert_like_rust!(1, |i| -> [u32; 2] { [one.0 + i as u32, private::Sealed::ONE.1] });
    Ok(())
}

#[device]
fn second(pair: &(u32, u32)) -> u32 {
    pair.1
}

#[device]
fn bump(cell: &mut u32, by: u32) {
    *cell += by;
}

#[device]
fn redirect<'r>(reference: &mut &'r u32, to: &'r u32) {
    *reference = to;
}

#[device]
fn shallower<'r>(deep: &&&'r u32) -> &'r u32 {
    deep
}

#[device]
trait Depth {
    fn depth(&self) -> u32;
}

#[device]
impl Depth for u32 {
    fn depth(&self) -> u32 {
        *self
    }
}

#[device]
impl Depth for &u32 {
    fn depth(&self) -> u32 {
        **self + 1000
    }
}

#[test]
#[allow(clippy::needless_borrow, clippy::explicit_auto_deref, reason = "the conversions are under test")]
fn references_are_coerced_as_in_rust() -> Result<()> {
    assert_like_rust!(2, |i| -> [u32; 8] {
        let (mut count, other) = (i as u32, 50);
        let mut outer = &mut count;
        bump(&mut outer, 1);
        bump(outer, *outer);
        let mut pointer = &other;
        redirect(&mut &mut pointer, &7);
        redirect(&mut { &mut pointer }, &8);
        let pairs = [(1, 2), (3, 4)];
        let kept = pairs.iter().filter(|pair| second(pair) > 2).count() as u32;
        let deep = &&other;
        let chosen = if i == 0 { deep } else { &count };
        let (copy, _): (&u32, u32) = (deep, 0);
        [count, *pointer, kept, *chosen, *copy, *shallower(&deep), pointer.depth(), deep.depth()]
    });
    Ok(())
}

#[device]
fn first(row: &[u32]) -> u32 {
    row[0]
}

#[device]
#[allow(clippy::needless_borrow, reason = "the conversion is under test")]
fn first_of_mutable(row: &mut [u32]) -> u32 {
    first(&row)
}

#[test]
#[allow(clippy::needless_borrow, reason = "the conversion is under test")]
fn a_reference_to_an_aggregate_is_coerced_too() -> Result<()> {
    assert_like_rust!(2, |i| -> [u32; 3] {
        let mut rows = [[1, 2], [3, 4]];
        let pairs = [(1, 2), (3, i as u32)];
        let kept = pairs.iter().enumerate().filter(|(_, pair)| second(pair) > 0).count() as u32;
        [kept, first_of_mutable(&mut rows[i]), second(&&&(5, i as u32))]
    });
    Ok(())
}

#[device]
trait Counter {
    fn count(&self) -> u32;
    fn set(&mut self, count: u32);

    /// `Self` may have no size here.
    fn advance(&mut self) {
        self.set(self.count() + 1);
    }
}

#[device]
impl Counter for Option<&u32> {
    fn count(&self) -> u32 {
        *self.unwrap_or(&0)
    }

    fn set(&mut self, count: u32) {
        *self = Some(if count > 1 { &2 } else { &1 });
    }
}

#[test]
fn a_default_method_reborrows_its_receiver() -> Result<()> {
    assert_like_rust!(3, |i| -> u32 {
        let mut counter: Option<&u32> = None;
        for _ in 0..i {
            counter.advance();
        }
        counter.count()
    });
    Ok(())
}

#[device]
trait Step {
    fn step(self, other: Self);
}

#[device]
impl Step for &mut u32 {
    fn step(mut self, other: Self) {
        *self += 1;
        self = other;
        *self += 10;
    }
}

#[test]
#[allow(clippy::needless_borrow, reason = "the conversion is under test")]
fn what_is_read_through_a_coerced_reference_is_a_copy() -> Result<()> {
    assert_like_rust!(2, |i| -> [u32; 5] {
        let mut inner = &mut [1, 2];
        let outer: &mut [u32; 2] = &mut inner;
        let copy = &mut { *outer };
        copy[i] = 5;
        let mut old = *outer;
        old[i] += 7;
        let (mut a, mut b) = (0, 0);
        a.step(&mut b);
        [outer[i], copy[i], old[i], a, b]
    });
    Ok(())
}

#[test]
#[allow(clippy::into_iter_on_ref, clippy::toplevel_ref_arg, reason = "these forms are under test")]
fn patterns_and_iterators_borrow_as_in_rust() -> Result<()> {
    assert_like_rust!(2, |i| -> [u32; 4] {
        let mut pairs = [(1, 2), (3, 4)];
        let (ref mut first, ref last) = pairs[i];
        *first += *last;
        for pair in (&mut pairs).into_iter() {
            pair.1 += 10;
        }
        let mut cells = [0, 0];
        let seen = match cells[i] {
            _ if {
                cells[i] = 5;
                false
            } =>
            {
                0
            }
            now => now,
        };
        [pairs[0].0, pairs[1].0, (&pairs).into_iter().map(|pair| pair.1).sum(), seen]
    });
    Ok(())
}

#[test]
#[allow(clippy::needless_borrow, clippy::or_then_unwrap, clippy::unnecessary_lazy_evaluations)]
fn a_reference_loses_layers_in_the_argument_of_a_built_in() -> Result<()> {
    assert_like_rust!(4, |i| -> [u32; 5] {
        let n = i as u32;
        let (first, other) = ((n, 10u32), (20u32, n + 30));
        let near = &other;
        let odd = (n % 2 == 1).then_some(&first);
        let pairs = [&first, &other];
        [
            odd.unwrap_or(&near).1,
            odd.or(Some(&near)).unwrap().0,
            odd.map_or(near, |pair| pair).1,
            odd.unwrap_or_else(|| &near).0,
            pairs.iter().fold(near, |best, pair| if pair.1 < best.1 { pair } else { best }).0,
        ]
    });
    Ok(())
}
