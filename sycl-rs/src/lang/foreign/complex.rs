//! `num_complex::Complex`.

use super::{Bundle, bundle, described, is_number, number_by_number, total};
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Type};
use crate::lang::standard::totals::Fold;
use crate::lang::standard::traits::FromTwin;
use crate::lang::twin::{Call, Describe};
use crate::lang::{Float, Scalar};
use num_complex::Complex;
use std::borrow::Borrow;
use std::ops::Neg;
use sycl_rs_macros::{builtin, extension};

bundle!([T: Scalar] Complex<T> { re im: T });
total!([T: Scalar] Complex<T>: SumTwin::sum_of_in_kernels = Arithmetic::sum_in_kernels);
total!([T: Scalar] Complex<T>: ProductTwin::product_of_in_kernels = Arithmetic::product_of_all_in_kernels);

impl<T: Scalar> Bundle for Complex<T> {
    fn operator(operator: Operator, operands: &[Type]) -> Option<Callee> {
        match (operator, &Vec::from_iter(operands.iter().map(is_number))[..]) {
            (Operator::Mul, [false, false]) => described(Arithmetic::product_in_kernels::<T>),
            (Operator::Div, [false, false]) => described(Arithmetic::quotient_in_kernels::<T>),
            (Operator::Div, [true, false]) => described(Arithmetic::real_over_in_kernels::<T>),
            (Operator::Add, [false, true]) => described(Arithmetic::plus_real_in_kernels::<T>),
            (Operator::Add, [true, false]) => described(Arithmetic::real_plus_in_kernels::<T>),
            (Operator::Sub, [false, true]) => described(Arithmetic::minus_real_in_kernels::<T>),
            (Operator::Sub, [true, false]) => described(Arithmetic::real_minus_in_kernels::<T>),
            (Operator::Add | Operator::Sub | Operator::Mul | Operator::Div | Operator::Neg, _) => number_by_number(),
            _ => None,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> FromTwin<T> for Complex<T> {
    #[inline(always)]
    fn from_in_kernels(value: T) -> Call<Self, impl Describe> {
        Arithmetic::real_in_kernels(value)
    }
}

/// num-complex's own methods need the bounds of num-traits, so native code runs these too.
struct Arithmetic;

#[builtin]
impl Arithmetic {
    #[derived]
    fn real<T: Scalar>(re: T) -> Complex<T> {
        Complex { re, im: T::ZERO }
    }

    #[derived]
    fn plus_real<T: Scalar>(z: Complex<T>, real: T) -> Complex<T> {
        Complex { re: z.re + real, ..z }
    }

    #[derived]
    fn real_plus<T: Scalar>(real: T, z: Complex<T>) -> Complex<T> {
        Complex { re: real + z.re, ..z }
    }

    #[derived]
    fn minus_real<T: Scalar>(z: Complex<T>, real: T) -> Complex<T> {
        Complex { re: z.re - real, ..z }
    }

    #[derived]
    fn real_minus<T: Scalar>(real: T, z: Complex<T>) -> Complex<T> {
        Complex { re: real - z.re, im: T::ZERO - z.im }
    }

    #[derived]
    fn real_over<T: Scalar>(real: T, z: Complex<T>) -> Complex<T> {
        let square = Arithmetic::square_of_norm(z);
        Complex { re: real * z.re / square, im: T::ZERO - real * z.im / square }
    }

    #[derived]
    fn product<T: Scalar>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }
    }

    #[derived]
    fn quotient<T: Scalar>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
        let square = Arithmetic::square_of_norm(b);
        Complex { re: (a.re * b.re + a.im * b.im) / square, im: (a.im * b.re - a.re * b.im) / square }
    }

    #[derived]
    fn square_of_norm<T: Scalar>(z: Complex<T>) -> T {
        z.re * z.re + z.im * z.im
    }

    /// By squaring, from the lowest bit that is set.
    #[derived]
    fn power<T: Scalar>(base: Complex<T>, exponent: u32) -> Complex<T> {
        let mut result = Arithmetic::real(T::ONE);
        let mut square = base;
        for bit in 0..u32::BITS - exponent.leading_zeros() {
            if bit > 0 {
                square = Arithmetic::product(square, square);
            }
            match exponent >> bit & 1 {
                0 => {}
                _ if bit == exponent.trailing_zeros() => result = square,
                _ => result = Arithmetic::product(result, square),
            }
        }
        result
    }

    #[derived]
    fn inverse<T: Scalar + Neg<Output = T>>(z: Complex<T>) -> Complex<T> {
        let square = Arithmetic::square_of_norm(z);
        Complex { re: z.re / square, im: -z.im / square }
    }

    #[derived]
    fn polar<T: Float>(radius: T, angle: T) -> Complex<T> {
        Complex { re: radius * angle.cos(), im: radius * angle.sin() }
    }

    #[derived]
    fn sum<T: Scalar, A: Borrow<Complex<T>>>(items: impl Iterator<Item = A>) -> Complex<T> {
        let mut total = Arithmetic::real(T::ZERO);
        for item in items {
            let z: Complex<T> = Fold::value_of(item);
            total = Complex { re: total.re + z.re, im: total.im + z.im };
        }
        total
    }

    #[derived]
    fn product_of_all<T: Scalar, A: Borrow<Complex<T>>>(items: impl Iterator<Item = A>) -> Complex<T> {
        items.fold(Arithmetic::real(T::ONE), |total, item| Arithmetic::product(total, Fold::value_of(item)))
    }
}

#[extension(ComplexTwins)]
impl<T: Scalar> Complex<T> {
    #[derived]
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }

    #[derived]
    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }

    #[derived]
    fn norm_sqr(&self) -> T {
        Arithmetic::square_of_norm(*self)
    }

    #[derived]
    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }

    #[derived]
    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }

    #[derived]
    fn powu(&self, exponent: u32) -> Complex<T> {
        Arithmetic::power(*self, exponent)
    }

    #[derived]
    fn powi(&self, exponent: i32) -> Complex<T>
    where
        T: Neg<Output = T>,
    {
        let mut base = *self;
        if exponent < 0 {
            base = Arithmetic::inverse(base);
        }
        Arithmetic::power(base, exponent.unsigned_abs())
    }

    #[derived]
    fn conj(&self) -> Complex<T>
    where
        T: Neg<Output = T>,
    {
        Complex { re: self.re, im: -self.im }
    }

    #[derived]
    fn inv(&self) -> Complex<T>
    where
        T: Neg<Output = T>,
    {
        Arithmetic::inverse(*self)
    }
}

#[extension(RealTwins)]
impl<T: Float> Complex<T> {
    #[derived]
    fn from_polar(radius: T, angle: T) -> Complex<T> {
        Arithmetic::polar(radius, angle)
    }

    #[derived]
    fn cis(angle: T) -> Complex<T> {
        Arithmetic::polar(T::ONE, angle)
    }

    #[derived]
    fn to_polar(self) -> (T, T) {
        (self.re.hypot(self.im), self.im.atan2(self.re))
    }

    #[derived]
    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    #[derived]
    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    #[derived]
    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    #[derived]
    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    #[derived]
    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    // The special cases are those of C's `cexp`.
    #[derived]
    fn exp(self) -> Complex<T> {
        let radius = self.re.exp();
        if self.re.is_infinite() && !self.im.is_finite() {
            return Complex { re: radius, im: if radius == T::ZERO { T::ZERO } else { T::ZERO * self.im } };
        }
        if self.im == T::ZERO && (self.re.is_nan() || self.re == T::INFINITY) {
            return self;
        }
        Arithmetic::polar(radius, self.im)
    }

    #[derived]
    fn ln(self) -> Complex<T> {
        Complex { re: self.re.hypot(self.im).ln(), im: self.im.atan2(self.re) }
    }

    #[derived]
    fn powf(self, exponent: T) -> Complex<T> {
        if exponent == T::ZERO {
            return Arithmetic::real(T::ONE);
        }
        Arithmetic::polar(self.re.hypot(self.im).powf(exponent), self.im.atan2(self.re) * exponent)
    }

    // On the axes it needs no angle, and is exact.
    #[derived]
    fn sqrt(self) -> Complex<T> {
        let two = T::ONE + T::ONE;
        if self.im != T::ZERO && self.re != T::ZERO {
            return Arithmetic::polar(self.re.hypot(self.im).sqrt(), self.im.atan2(self.re) / two);
        }
        let root = if self.im == T::ZERO { self.re.abs() } else { self.im.abs() / two }.sqrt();
        let is_real = self.im == T::ZERO && self.re.is_sign_positive();
        let is_imaginary = self.im == T::ZERO && !is_real;
        Complex {
            re: if is_imaginary { T::ZERO } else { root },
            im: if is_real { self.im } else { root.copysign(self.im) },
        }
    }

    #[derived]
    fn sin(self) -> Complex<T> {
        Complex { re: self.re.sin() * self.im.cosh(), im: self.re.cos() * self.im.sinh() }
    }

    #[derived]
    fn cos(self) -> Complex<T> {
        Complex { re: self.re.cos() * self.im.cosh(), im: -self.re.sin() * self.im.sinh() }
    }
}
