//! Holds every loop, on every instruction set that this processor has, to the interpreter's function.

use super::{CHUNK, InstructionSet, Pair, Stream, Width, paired, vectorised};
use crate::backend::interpreter::arithmetic::Operation;
use crate::compiler::ir::{Binary, Intrinsic, Primitive, TypeClass};

const TYPES: [Primitive; 11] = {
    use Primitive::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};
const CHUNKS: usize = 64;
const LANES: usize = CHUNKS * CHUNK;

/// Each operation that the IR may hold, with the types of its operands.
fn operations() -> Vec<(Operation, Vec<Primitive>)> {
    use Binary::*;
    let mut all = Vec::new();
    for ty in TYPES {
        let mut binaries = vec![Eq, Ne, Lt, Le];
        if ty != Primitive::Bool {
            binaries.extend([Add, Sub, Mul, Div, Rem, Min, Max]);
            all.push((Operation::Negate(ty), vec![ty]));
        }
        if !ty.is_float() {
            binaries.extend([And, Or, Xor]);
            all.push((Operation::Not(ty), vec![ty]));
        }
        if ty.is_integer() {
            binaries.extend([Shl, Shr]);
            all.push((Operation::Successor(ty), vec![ty]));
            all.extend([Add, Sub, Mul].map(|op| (Operation::Fits(op, ty), vec![ty; 2])));
        }
        all.extend(binaries.into_iter().map(|op| (Operation::Binary(op, ty), vec![ty; 2])));
        all.push((Operation::Select(ty), vec![Primitive::Bool, ty, ty]));
        all.extend(TYPES.iter().filter(|&&to| to != ty).map(|&to| (Operation::Cast { from: ty, to }, vec![ty])));
        for &intrinsic in Intrinsic::ALL {
            let signature = intrinsic.signature();
            let chosen = |class: &TypeClass| if let TypeClass::Only(only) = *class { only } else { ty };
            let operands = Vec::from_iter(signature.operands.iter().map(chosen));
            if operands[0] == ty && signature.result_for(&operands).is_some() {
                all.push((Operation::Call(intrinsic, ty), operands));
            }
        }
    }
    all
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) ^ self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Half of them lie near the edges of some type or function. `style` keeps whole chunks alike, as some loops test for.
    fn leaf(&mut self, ty: Primitive, style: usize) -> u64 {
        let bits = self.next();
        let near_power = (1i128 << (self.next() % 65)) + i128::from(self.next() % 5) - 2;
        let signed = if bits & 1 == 0 { near_power } else { -near_power };
        let fraction = (bits >> 11) as f64 / (1u64 << 53) as f64;
        let real = match style % 6 {
            0 => signed as f64,
            1 => signed as f64 / 2.0,
            2 => [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-40, 1e-310][bits as usize % 9],
            3 => 4.0 * fraction,
            4 => (fraction - 0.5) * [20.0, 220.0, 1500.0][bits as usize % 3],
            _ => return if ty == Primitive::Bool { bits & 1 } else { ty.leaf_of(bits.into()) },
        };
        match ty {
            Primitive::Bool => bits & 1,
            Primitive::F32 => (real as f32).to_bits().into(),
            Primitive::F64 => real.to_bits(),
            _ if style % 6 < 3 => ty.leaf_of(signed),
            _ => ty.leaf_of((bits as u32 >> (bits >> 59)).into()),
        }
    }
}

fn pack(leaves: &[u64], width: Width) -> Vec<u8> {
    match width {
        Width::Bit => {
            leaves.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | bit as u8)).collect()
        }
        Width::Word => leaves.iter().flat_map(|&leaf| (leaf as u32).to_ne_bytes()).collect(),
        Width::Long => leaves.iter().flat_map(|leaf| leaf.to_ne_bytes()).collect(),
    }
}

fn unpack(bytes: &[u8], width: Width) -> Vec<u64> {
    match width {
        Width::Bit => bytes.iter().flat_map(|&byte| (0..8).map(move |bit| u64::from(byte >> bit & 1))).collect(),
        Width::Word => bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word).into()).collect(),
        Width::Long => bytes.as_chunks().0.iter().map(|&long| u64::from_ne_bytes(long)).collect(),
    }
}

/// Whether the IR lets an operation have these operands.
fn is_defined(operation: Operation, [a, b, _]: [u64; 3]) -> bool {
    match operation {
        Operation::Binary(Binary::Shl | Binary::Shr, ty) => b < ty.bits().into(),
        Operation::Binary(Binary::Div | Binary::Rem, ty) if ty.is_integer() => {
            b != 0 && (ty.integer_in(a), ty.integer_in(b)) != (ty.least(), -1)
        }
        _ => true,
    }
}

/// How many floats lie between two. It is 0 for two NaNs, and huge for one, or for two signs.
fn distance(a: u64, b: u64, ty: Primitive) -> u64 {
    let is_nan = |leaf: u64| {
        if ty == Primitive::F32 { f32::from_bits(leaf as u32).is_nan() } else { f64::from_bits(leaf).is_nan() }
    };
    match (ty.is_float() && is_nan(a), ty.is_float() && is_nan(b)) {
        (true, true) => 0,
        (false, false) => a.abs_diff(b),
        _ => u64::MAX,
    }
}

/// std is within one unit of the truth, and the manual allows three at least.
const APPROXIMATION_ULPS: u64 = 2;

#[test]
fn every_loop_gives_what_the_interpreter_does() {
    let mut random = Random(1);
    let mut tested = 0;
    for (operation, types) in operations() {
        let Some(known) = vectorised(InstructionSet::Baseline, operation) else { continue };
        for _ in 0..if known.is_approximate { 40 } else { 2 } {
            let mut leaves = Vec::new();
            for (at, &ty) in types.iter().enumerate() {
                leaves.push(Vec::from_iter((0..LANES).map(|lane| random.leaf(ty, lane / CHUNK / [1, 6, 2][at]))));
            }
            if let Operation::Binary(Binary::Shl | Binary::Shr, _) = operation {
                leaves[1].iter_mut().for_each(|count| *count %= 70);
            }
            leaves.extend(known.constants.iter().map(|&leaf| vec![leaf; LANES]));
            leaves.resize(3, leaves[0].clone());
            let packed = [0, 1, 2].map(|at| pack(&leaves[at], known.body.operands[at]));
            let streams = packed.each_ref().map(|bytes| Stream::new(bytes.as_ptr(), false));
            for set in InstructionSet::available() {
                let body = vectorised(set, operation).unwrap().body;
                assert_eq!(body.result, Width::of(operation.result()), "{operation:?}");
                let mut results = vec![0; CHUNKS * body.result.chunk_bytes()];
                // SAFETY: each vector has all chunks, at the loop's width.
                unsafe { body.run(results.as_mut_ptr(), &streams, u64::MAX) };
                for (lane, got) in unpack(&results, body.result).into_iter().enumerate() {
                    let operands @ [a, b, c] = [0, 1, 2].map(|at| leaves[at][lane]);
                    let wanted = operation.function().apply(a, b, c);
                    let allowed = if known.is_approximate { APPROXIMATION_ULPS } else { 0 };
                    let is_right =
                        !is_defined(operation, operands) || distance(got, wanted, operation.result()) <= allowed;
                    assert!(is_right, "{operation:?} of {operands:x?} is {got:x} with {set:?}, and not {wanted:x}");
                }
            }
        }
        tested += 1;
    }
    assert!(tested > 250, "only {tested} operations have loops");
}

#[test]
fn a_pair_gives_what_its_two_operations_do() {
    use Binary::{Add, Mul, Sub};
    let mut random = Random(2);
    for ty in [Primitive::F32, Primitive::F64] {
        let width = Width::of(ty);
        let leaves = [1, 6, 2].map(|run| Vec::from_iter((0..LANES).map(|lane| random.leaf(ty, lane / CHUNK / run))));
        let packed = leaves.each_ref().map(|leaves| pack(leaves, width));
        let streams = packed.each_ref().map(|bytes| Stream::new(bytes.as_ptr(), false));
        let apply = |op, a, b| Operation::Binary(op, ty).function().apply(a, b, 0);
        for first in [Add, Sub, Mul] {
            for (second, is_swapped) in [(Add, false), (Mul, false), (Sub, false), (Sub, true)] {
                for set in InstructionSet::available() {
                    let mut results = vec![0; CHUNKS * width.chunk_bytes()];
                    let body = paired(set, Pair { ty, first, second, is_swapped });
                    // SAFETY: each vector has all chunks, at the loop's width.
                    unsafe { body.run(results.as_mut_ptr(), &streams, u64::MAX) };
                    for (lane, got) in unpack(&results, width).into_iter().enumerate() {
                        let [a, b, c] = [0, 1, 2].map(|at| leaves[at][lane]);
                        let between = apply(first, a, b);
                        let wanted = if is_swapped { apply(second, c, between) } else { apply(second, between, c) };
                        assert_eq!(distance(got, wanted, ty), 0, "{first:?}, {second:?} of {a:x}, {b:x}, {c:x}");
                    }
                }
            }
        }
    }
}
