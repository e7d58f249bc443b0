//! Branches, patterns, loops and the order of evaluation.

use sycl_rs::Result;
use sycl_rs::prelude::*;

const LIMIT: i32 = 7;

#[test]
fn match_has_guards_ranges_alternatives_and_constants() -> Result<()> {
    assert_like_rust!(40, |i| -> [i32; 4] {
        let n = i as i32 - 10;
        let plain = match n {
            i32::MIN..=-5 => 0,
            -4 | -2 => 1,
            LIMIT => 2,
            small @ (0..2 | 4..=5) => 10 + small,
            odd if odd % 2 != 0 && odd > 20 => -odd,
            12.. => 5,
            _ => 6,
        };
        let pair = match (n % 3, Some(n).filter(|n| *n > 4)) {
            (0, Some(x)) | (x, None) => x,
            (1, Some(x @ 5..=9)) => x * 100,
            (_, Some(_)) => -1,
        };
        let letter = match (b'a' + i as u8) as char {
            'a' | 'e' => 1,
            'b'..='k' => 2,
            _ => i32::from(matches!(i as f32 * 0.5, 7.0 | 8.5..10.0)),
        };
        let [first, .., last] = [n, 2, 3, n * 2];
        [plain, pair, letter, first + last]
    });
    Ok(())
}

#[test]
fn a_long_match_takes_the_first_arm_that_fits() -> Result<()> {
    #[rustfmt::skip]
    assert_like_rust!(24, |i| -> u8 {
        match i {
            0 => 9, 1 => 8, 2 => 7, 3 => 6, 4 => 5, 5 => 4, 6 => 3, 7 => 2, 8 => 1, 9 => 0, n if n % 5 == 0 => 77,
            10 => 19, 11 => 18, 12 => 17, 13 => 16, 14 => 15, 15 => 14, 16 => 13, 17 => 12, 18 => 11, _ => 99,
        }
    });
    Ok(())
}

#[device]
fn halved_twice(n: usize) -> Option<usize> {
    let half = |n: usize| n.is_multiple_of(2).then_some(n / 2);
    Some(half(half(n)?)? + 100)
}

#[test]
#[expect(clippy::needless_late_init, reason = "a late initialisation is under test")]
fn let_chains_let_else_and_question_marks() -> Result<()> {
    assert_like_rust!(30, |i| -> [usize; 4] {
        let chained = if let Some(a) = halved_twice(i)
            && a > 101
            && let Some(b) = a.checked_sub(104)
        {
            a + b
        } else {
            1
        };
        let checked = 'found: {
            let Some(quarter) = halved_twice(i) else { break 'found 2 };
            quarter
        };
        let (mut rest, mut rounds) = (i, 0);
        while let Some(less) = rest.checked_sub(4) {
            (rest, rounds) = (less, rounds + 1);
        }
        let late;
        if i > 5 {
            late = halved_twice(i).map(|n| n * 2).and_then(halved_twice).unwrap_or(3);
        } else {
            late = halved_twice(i).map_or(4, |n| n + 1);
        }
        [chained, checked, rest * 100 + rounds, late]
    });
    Ok(())
}

#[test]
fn loops_have_labels_values_and_continue() -> Result<()> {
    assert_like_rust!(25, |i| -> [usize; 3] {
        let mut total = 0;
        'rows: for row in 0..i {
            for col in (0..=row).rev() {
                if col == 3 {
                    continue 'rows;
                } else if col % 2 == 1 {
                    continue;
                } else if total > 200 {
                    break 'rows;
                }
                total += row + col;
            }
            total += 1;
        }
        let mut power = 1;
        let above = loop {
            power *= 3;
            if power > i {
                break power - i;
            }
        };
        let mut steps = 0;
        while steps < i && {
            steps += 2;
            steps != 10
        } {}
        [total, above, steps]
    });
    Ok(())
}

#[test]
fn return_ends_one_work_item() -> Result<()> {
    let out = Buffer::<u32>::new(6)?;
    Queue::new()?.parallel_for(
        6,
        kernel!(|i| {
            for k in 0..4 {
                if k == i {
                    return;
                }
                out[i] += 1;
            }
            out[i] += 10;
        }),
    )?;
    assert_eq!(out.to_vec()?, [0, 1, 2, 3, 14, 14]);
    Ok(())
}

#[test]
fn operands_are_evaluated_in_rusts_order() -> Result<()> {
    assert_like_rust!(4, |i| -> [usize; 6] {
        let mut count = i;
        let mut next = || {
            count += 1;
            count
        };
        let mut cells = [0; 4];
        cells[next() % 4] = next();
        cells[next() % 4] += next() * 10;
        let difference = next() * 100 - next();
        let skipped = (i > 1 && next() > 0) as usize + (i > 2 || next() > 0) as usize;
        let mut x = i;
        let early = x + {
            x += 5;
            x
        } * x;
        [cells[0] + cells[1] * 2 + cells[2] * 3 + cells[3] * 4, difference, skipped, count, early, x]
    });
    Ok(())
}

#[test]
fn a_short_circuit_guards_a_load() -> Result<()> {
    let (keys, heads) = (Buffer::from(vec![5, 5, 6, 7, 7]), Buffer::<u8>::new(5)?);
    Queue::new()?.parallel_for(5, kernel!(|i| heads[i] = (i == 0 || keys[i - 1] != keys[i]) as u8))?.wait()?;
    assert_eq!(heads.to_vec()?, [1, 0, 1, 1, 0]);
    Ok(())
}

#[test]
fn assignment_destructures() -> Result<()> {
    assert_like_rust!(8, |i| -> [usize; 3] {
        let (mut a, mut b, mut cells) = (0, 1, [0, 0]);
        for _ in 0..i {
            (a, b) = (b, a + b);
            [cells[1], _, (cells[0])] = [cells[0] + a, 9, cells[1]];
        }
        [a, cells[0], cells[1]]
    });
    Ok(())
}

#[test]
fn a_loop_may_rotate_its_variables() -> Result<()> {
    assert_like_rust!(100, |i| -> u64 {
        let (mut a, mut b) = (0u64, 1);
        for _ in 0..i {
            (a, b) = (b, a.wrapping_add(b));
        }
        a
    });
    Ok(())
}

#[test]
fn closures_capture_by_reference_or_by_move() -> Result<()> {
    assert_like_rust!(5, |i| -> [usize; 3] {
        const BASE: usize = 1000;
        let mut scale = i;
        let frozen = move |x: usize| x * scale;
        scale += 1;
        let early_exit = |x: usize| -> usize {
            if x > 2 {
                return BASE;
            }
            frozen(x) + scale
        };
        let bump = |cell: &mut usize| *cell += 7;
        let mut cell = i;
        bump(&mut cell);
        [frozen(10), early_exit(i), cell]
    });
    Ok(())
}

/// The block's first item skips the branch, and the operand has been stored before.
#[test]
fn a_function_of_a_capture_is_right_in_a_branch() -> Result<()> {
    const SIDE: usize = 64;
    let power = 2.0f32;
    let powers = Buffer::<f32, 2>::new([SIDE, SIDE])?;
    let results = Buffer::<f32, 2>::new([SIDE, SIDE])?;
    let right_half = kernel!(|id: [usize; 2]| {
        powers[id] = power;
        if id[1] >= SIDE / 2 {
            results[id] = power.exp();
        }
    });
    Queue::new()?.parallel_for([SIDE, SIDE], right_half)?;
    for (at, result) in results.to_vec()?.into_iter().enumerate() {
        let wanted = if at % SIDE >= SIDE / 2 { power.exp() } else { 0.0 };
        assert!((result - wanted).abs() < 1e-5, "{result} at {at}");
    }
    Ok(())
}
