//! Splits the text form into words, quoted strings and punctuation. `//` starts a comment.

use super::word;
use std::fmt::Debug;
use std::str::FromStr;

const PUNCTUATION: &str = "()[]{},:;=";

/// The text that is still to be read. Text that is not what a method expects is a mistake in a test, and panics.
pub struct Tokens<'t> {
    rest: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text }
    }

    pub fn fail(&self, expected: &str) -> ! {
        panic!("expected {expected} at `{}`", self.rest.trim_start().lines().next().unwrap_or_default())
    }

    /// The next token, which is empty at the end.
    pub fn peek(&mut self) -> &'t str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        let is_punctuation = |letter: char| letter == '"' || PUNCTUATION.contains(letter);
        let end = self.rest.find(|letter: char| letter.is_whitespace() || is_punctuation(letter));
        &self.rest[..end.map_or(self.rest.len(), |end| end.max(1))]
    }

    pub fn next(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    /// Takes the next token if it is this one.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.next();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) {
        if !self.eat(token) {
            self.fail(&format!("`{token}`"));
        }
    }

    pub fn number<T: FromStr>(&mut self) -> T {
        let number = self.peek().parse().unwrap_or_else(|_| self.fail("a number"));
        self.next();
        number
    }

    pub fn number_in_brackets<T: FromStr>(&mut self) -> T {
        self.expect("(");
        let number = self.number();
        self.expect(")");
        number
    }

    /// Takes the next token if it is the word for one of these variants.
    pub fn eat_variant<T: Debug + Copy>(&mut self, variants: &[T]) -> Option<T> {
        variants.iter().copied().find(|variant| self.eat(&word(variant)))
    }

    pub fn variant<T: Debug + Copy>(&mut self, variants: &[T]) -> T {
        self.eat_variant(variants).unwrap_or_else(|| self.fail(&format!("one of {variants:?}")))
    }

    /// A quoted string. It is leaked, since the IR's strings are the macros' literals.
    pub fn string(&mut self) -> &'static str {
        self.expect("\"");
        let mut string = String::new();
        let mut letters = self.rest.chars();
        loop {
            string.push(match letters.next() {
                Some('"') => break,
                Some('\\') => match letters.next() {
                    Some('n') => '\n',
                    Some(letter @ ('"' | '\\')) => letter,
                    _ => self.fail("a simpler escape"),
                },
                Some(letter) => letter,
                None => self.fail("the end of a string"),
            });
        }
        self.rest = letters.as_str();
        string.leak()
    }
}
