//! A name means in a kernel what it means in Rust, or the kernel is refused. `compile_fail` has the cases that rustc refuses.

use super::{assert_fault, assert_refused};
use std::ops::AddAssign;
use std::sync::atomic::Ordering;
use sycl_rs::Result;
use sycl_rs::prelude::*;

use library::*;

/// It hides the marked function that the glob imports.
fn weight() -> u32 {
    100
}

mod library {
    #[sycl_rs::device]
    pub fn weight() -> u32 {
        1
    }

    #[sycl_rs::device]
    pub fn height() -> u32 {
        2
    }
}

#[test]
#[rustfmt::skip]
fn an_unmarked_function_is_not_taken_for_a_marked_one() -> Result<()> {
    mod mem { pub fn swap(_: &mut u32, _: &mut u32) {} }

    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(1)?);
    assert_refused(queue.single_task(kernel!(|| out[0] = weight())), "`weight` here is a function that is not marked");
    assert_refused(queue.single_task(kernel!(|| { fn height() -> u32 { 3 } out[0] = height() })), "`height` here");
    assert_refused(queue.single_task(kernel!(|| mem::swap(&mut 1, &mut 2))), "`swap` here");
    assert_refused(queue.single_task(kernel!(|| { use std::cmp::min as max; out[0] = max(1, 2) })), "`max` here");
    queue.single_task(kernel!(|| out[0] = library::weight() * 10 + height()))?;
    assert_eq!((out.to_vec()?, weight()), (vec![12], 100));
    Ok(())
}

#[test]
fn a_function_is_found_by_its_path_and_not_its_spelling() -> Result<()> {
    mod cmp {
        #[sycl_rs::device]
        pub fn min(a: u32, b: u32) -> u32 {
            a + b + 100
        }
    }
    use std::cmp::max;
    use std::mem::swap;
    use sycl_rs::atomic_fence as fence;

    assert_like_rust!(3, |i| -> [u32; 3] {
        let (mut a, mut b) = (i as u32, 1);
        swap(&mut a, &mut b);
        fence(Ordering::Relaxed, MemoryScope::WorkGroup);
        [cmp::min(a, b), std::cmp::min(a, b), max(a, b)]
    });
    Ok(())
}

#[device]
trait Weighed: Sized {
    fn weight(&self) -> u32;

    fn doubled(&self) -> u32 {
        2 * self.weight()
    }

    fn unique(&self) -> u32 {
        5
    }
}

#[device]
#[derive(Clone, Copy)]
struct Cell(u32);

#[device]
#[derive(Clone, Copy)]
struct Pair<T>(T, T);

#[allow(dead_code, reason = "Rust would call them")]
impl Cell {
    fn weight(&self) -> u32 {
        100
    }

    fn doubled(&self) -> u32 {
        200
    }
}

#[allow(dead_code, reason = "Rust would call it")]
impl<T> Pair<T> {
    fn weight(&self) -> u32 {
        300
    }
}

#[device]
impl Weighed for Cell {
    fn weight(&self) -> u32 {
        self.0
    }
}

#[device]
impl<T: Scalar> Weighed for Pair<T> {
    fn weight(&self) -> u32 {
        self.1.cast()
    }
}

#[device]
trait Scaled<T> {
    fn scaled<U: Scalar>(self, by: U) -> U;
}

#[device]
impl Scaled<u8> for Cell {
    fn scaled<U: Scalar>(self, by: U) -> U {
        by
    }
}

#[allow(dead_code, reason = "Rust would call it")]
impl Cell {
    fn scaled<U: Scalar>(self, by: U) -> U {
        by + by
    }
}

#[device]
fn weigh<T: Weighed>(thing: T) -> u32 {
    thing.weight() + thing.doubled()
}

#[test]
#[rustfmt::skip]
fn an_unmarked_inherent_method_is_not_taken_for_a_traits() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(1)?);
    assert_refused(queue.single_task(kernel!(|| out[0] = Cell(1).weight())), "inherent method `weight`");
    assert_refused(queue.single_task(kernel!(|| out[0] = Cell(1).doubled())), "inherent method `doubled`");
    assert_refused(queue.single_task(kernel!(|| out[0] = Pair(1, 2).weight())), "inherent method `weight`");
    assert_refused(queue.single_task(kernel!(|| out[0] = Cell(1).scaled(2))), "inherent method `scaled`");
    assert_refused(queue.single_task(kernel!(|| out[0] = Cell::weight(&Cell(1)))), "`weight` here");
    assert_like_rust!(2, |i| -> [u32; 5] {
        let cell = Cell(i as u32);
        [Weighed::weight(&cell), cell.unique(), weigh(cell), weigh(Pair(1u8, 2)), Pair(1u8, 2).doubled()]
    });
    Ok(())
}

#[test]
fn a_traits_method_is_called_where_it_comes_before_the_inherent_one() -> Result<()> {
    #[device]
    trait Bits {
        fn count_ones(&self) -> u32;
    }

    #[device]
    impl Bits for u32 {
        fn count_ones(&self) -> u32 {
            99
        }
    }

    assert_like_rust!(2, |i| -> [u32; 2] {
        [(i as u32).count_ones(), [7u32].iter().map(|bits| bits.count_ones()).sum()]
    });
    Ok(())
}

#[test]
fn a_discriminant_is_rusts() -> Result<()> {
    #[device]
    #[derive(Clone, Copy, PartialEq)]
    #[repr(u64)]
    enum Wide {
        Low = 3,
        High = u64::MAX - 1,
    }

    #[device]
    #[derive(Clone, Copy, PartialEq)]
    #[repr(i8)]
    enum Narrow {
        Negative = -100,
        Next,
    }

    assert_like_rust!(2, |i| -> [u64; 5] {
        let wide = [Wide::Low, Wide::High][i];
        let narrow = [Narrow::Negative, Narrow::Next][i];
        let ordering = [Ordering::SeqCst, Ordering::AcqRel][i];
        [wide as u64, wide as u8 as u64, narrow as u64, narrow as u16 as u64, ordering as u64]
    });
    Ok(())
}

#[test]
fn a_macros_fragment_stays_one_expression() -> Result<()> {
    #[device]
    fn constant<const N: usize>() -> usize {
        N
    }

    macro_rules! check {
        ($size:expr) => {
            #[device]
            fn helper() -> usize {
                const SIZE: usize = $size * 50;
                SIZE
            }

            assert_eq!(helper(), 100);
            assert_like_rust!(1, |i| -> [usize; 5] {
                const SIZE: usize = $size * 50;
                [SIZE + i, const { $size * 50 }, [0u8; $size * 50].len(), constant::<{ $size * 50 }>(), helper()]
            });
        };
    }
    check!(1 + 1);
    Ok(())
}

#[test]
fn variables_and_labels_keep_their_hygiene() -> Result<()> {
    macro_rules! check {
        ($name:ident, $label:lifetime) => {
            #[device]
            fn difference(x: u32, $name: u32) -> u32 {
                x - $name
            }

            assert_like_rust!(3, |i| -> [u32; 3] {
                let $name = 7;
                let x = 100 + i as u32;
                let mut rounds = 0;
                $label: for _ in 0..3 {
                    'outer: for k in 0..3 {
                        rounds += 1;
                        match k + i {
                            2 => break $label,
                            0 => continue 'outer,
                            _ => break 'outer,
                        }
                    }
                }
                [$name, difference(x, $name), rounds]
            });
        };
    }
    check!(x, 'outer);

    assert_like_rust!(4, |__operand| -> [usize; 4] {
        let (mut __target, __given, __value, __key0, __a) = ([0; 4], 1, 2, 3, 0);
        __target[__operand] += __given + __value;
        __target[__key0] = __value * __a + __target[__given];
        __target
    });
    Ok(())
}

#[test]
fn a_procedural_macros_names_have_their_hygiene() -> Result<()> {
    let x = 1;
    sycl_rs_test_macros::with_x! {
        assert_like_rust!(1, |i| -> [usize; 4] {
            let outer = CALL_SITE + i;
            let x = 2;
            let MIXED_SITE = 3;
            let before = CALL_SITE;
            let CALL_SITE = x + 2;
            [outer, before, x, MIXED_SITE]
        });
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Total(u32);

#[device]
impl AddAssign<u32> for Total {
    fn add_assign(&mut self, more: u32) {
        self.0 += more;
    }
}

/// Rust evaluates the place first here, since it does not know that `T` is a primitive.
#[device]
fn add_in_turn<T: Scalar>() -> [T; 2] {
    let mut cells = [T::ZERO; 2];
    let mut turn = 0;
    cells[std::mem::replace(&mut turn, 1)] += (10 + std::mem::replace(&mut turn, 1)).cast::<T>();
    cells
}

#[test]
#[rustfmt::skip]
fn an_assigning_operator_has_rusts_order() -> Result<()> {
    assert_like_rust!(1, |i| -> [u32; 4] {
        let (mut plain, mut own, mut turn) = ([0; 2], [Total(0); 2], i);
        plain[{ turn += 1; turn - 1 }] += { turn += 1; turn as u32 };
        turn = 0;
        own[{ turn += 1; turn - 1 }] += { turn += 1; turn as u32 };
        [plain[0], plain[1], own[0].0, own[1].0]
    });
    let (queue, out) = (Queue::new()?, Buffer::<[u32; 2]>::new(1)?);
    queue.single_task(kernel!(|| out[0] = add_in_turn()))?;
    assert_eq!(out.to_vec()?, [[11, 0]]);
    assert_fault(queue.parallel_for(1, kernel!(|i| [0u32; 2][i + 2] += 1 / i as u32)), &["divide by zero"]);
    assert_fault(queue.parallel_for(1, kernel!(|i| [Total(0); 2][i + 2] += 1 / i as u32)), &["index 2"]);
    Ok(())
}
