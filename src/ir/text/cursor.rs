//! Splits one line into words and punctuation.

use std::fmt::Display;

use super::{ParseError, Result};
use crate::lines::lines;

/// A place in a line. Copies of it serve to look ahead, and to report an error later.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    number: usize,
    line: &'a str,
    /// What is left of the line, from the next token on.
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of each line that holds more than space and a comment.
    pub fn lines(text: &'a str) -> impl Iterator<Item = Self> {
        let lines = (1..).zip(lines(text));
        let cursors = lines.map(|(number, line)| Self::new(number, line.split(';').next().unwrap_or(line)));
        cursors.filter(|cursor| !cursor.is_at_end())
    }

    pub fn new(number: usize, line: &'a str) -> Self {
        Self { number, line, rest: line.trim_start() }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next word or punctuation mark, which is empty at the end of the line.
    pub fn peek(&self) -> &'a str {
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '%' | '-' | '+');
        let length = match self.rest.chars().next() {
            Some(first) if !in_word(first) => first.len_utf8(),
            _ => self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len()),
        };
        &self.rest[..length]
    }

    pub fn skip(&mut self) {
        self.rest = self.rest[self.peek().len()..].trim_start();
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take_if<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.skip())
    }

    /// Takes the next token, which `read` must make something of.
    pub fn take<T>(&mut self, what: impl Display, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take_if(read).ok_or_else(|| self.expected(what))
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        self.take_if(|next| (next == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("`{token}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub fn expected(&self, what: impl Display) -> ParseError {
        match self.peek() {
            "" => self.error(format_args!("expected {what}, found the end of the line")),
            token => {
                self.error(format_args!("expected {what}, found `{:.40}`", token.escape_debug().to_string()))
            }
        }
    }

    pub fn error(&self, message: impl Display) -> ParseError {
        let column = self.line[..self.line.len() - self.rest.len()].chars().count() + 1;
        ParseError { line: self.number, column, message: message.to_string() }
    }
}
