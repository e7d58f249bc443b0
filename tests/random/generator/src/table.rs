//! Kernels that apply every method, operator and cast of one type. A row's selector says which, and the harness gives
//! each all combinations of edge values.

use crate::methods::Method;
use crate::source::{Kernel, Outputs};
use crate::types::Type;
use crate::{COLUMNS, Number};

const ARMS_IN_A_KERNEL: usize = 64;

enum Arm {
    Method(Method),
    Plain { text: String, operands: Vec<Number>, result: Type },
}

fn operators(number: Number) -> Vec<Arm> {
    let own = Type::Number(number);
    let mut arms = Vec::new();
    let mut add = |text: String, operands: &[Number], result: &Type| {
        arms.push(Arm::Plain { text, operands: operands.to_vec(), result: result.clone() })
    };
    for operator in if number.is_float() { "+ - * / %" } else { "+ - * / % & | ^ << >>" }.split(' ') {
        add(format!("a {operator} b"), &[number, number], &own);
    }
    for operator in ["==", "!=", "<", "<=", ">", ">="] {
        add(format!("a {operator} b"), &[number, number], &Type::Bool);
    }
    for target in Number::ALL {
        add(format!("a as {target}"), &[number], &Type::Number(target));
    }
    if number.is_float() || number.is_signed() {
        add("-a".into(), &[number], &own);
    }
    if number.is_float() {
        add(format!("{number}::from_bits(b)"), &[number, number.other()], &own);
    } else {
        add("!a".into(), &[number], &own);
        add("a << b".into(), &[number, Number::I64], &own);
        add("a >> b".into(), &[number, Number::I8], &own);
    }
    arms
}

pub fn kernels(number: Number) -> Vec<Kernel> {
    let arms: Vec<_> = Method::all_of(number).map(Arm::Method).chain(operators(number)).collect();
    let kernel = |(part, arms): (usize, &[Arm])| {
        let (mut outputs, mut text, mut signatures) = (Outputs::default(), String::new(), String::new());
        for (selector, arm) in arms.iter().enumerate() {
            let (Arm::Method(Method { operands, result, .. }) | Arm::Plain { operands, result, .. }) = arm;
            let names = &["a", "b", "c"].map(String::from)[..operands.len()];
            let mut exact = |value: &str| format!("let r = {value}; {}", outputs.report("r", result));
            let statements = match arm {
                Arm::Method(method) if method.is_exact => exact(&method.call(names)),
                Arm::Method(method) => outputs.inexact(method, names, Some(selector)),
                Arm::Plain { text, .. } => exact(text),
            };
            let second = operands.get(1).filter(|second| **second != number);
            let second = second.map_or(String::new(), |second| format!("let b = b_{second}; "));
            text += &format!("{selector} => {{ {second}{statements} }}\n");
            signatures +=
                &format!("&[{}], ", operands.iter().map(|of| format!("Number::{of:?}, ")).collect::<String>());
        }
        let seconds = Number::ALL.into_iter().filter(|second| text.contains(&format!("b_{second};")));
        let seconds: String = seconds.map(|second| format!("let b_{second} = rows[i].{second}[1];\n")).collect();
        let selector = COLUMNS - 1;
        let body = format!(
            "let [a, b, c, _] = rows[i].{number};\n{seconds}match rows[i].usize[{selector}] {{\n{text}_ => unreachable!(),\n}}"
        );
        let (name, inputs) = (format!("table_{number}_{part}"), format!("Inputs::Edges(&[{signatures}])"));
        Kernel {
            launch: crate::source::Launch::Short,
            name,
            items: Vec::new(),
            around: None,
            goes_through_deref: false,
            captures: Vec::new(),
            body,
            inputs,
            outputs,
        }
    };
    arms.chunks(ARMS_IN_A_KERNEL).enumerate().map(kernel).collect()
}
