//! Splits PTX into tokens.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, a number, a directive, or an opcode with its modifiers.
    Word(&'a str),
    /// What is between quotes.
    Text(&'a str),
    Mark(u8),
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    source: &'a str,
    /// The next token, and where it starts and ends.
    pub(super) token: Token<'a>,
    pub(super) start: usize,
    end: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        let mut lexer = Self {
            source,
            token: Token::End,
            start: 0,
            end: 0,
        };
        lexer.advance();
        lexer
    }

    /// Takes the next token.
    pub(super) fn advance(&mut self) -> Token<'a> {
        let rest = skip_blanks(&self.source[self.end..]);
        let (token, length) = first_token(rest);
        self.start = self.source.len() - rest.len();
        self.end = self.start + length;
        std::mem::replace(&mut self.token, token)
    }

    /// Drops the next token and the rest of its line. A few directives have no semicolon.
    pub(super) fn skip_line(&mut self) {
        let rest = &self.source[self.start..];
        self.end = self.start + rest.find('\n').unwrap_or(rest.len());
        self.advance();
    }

    pub(super) fn error(&self, expected: &str) -> String {
        let line = self.source[..self.start].matches('\n').count() + 1;
        let text = self.source.lines().nth(line - 1).unwrap_or_default().trim();
        format!("expected {expected} in line {line} of the PTX, `{text:.100}`")
    }
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let closer = match text.as_bytes() {
            [b'/', b'/', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return text,
        };
        text = text.split_once(closer).map_or("", |(_, rest)| rest);
    }
}

fn first_token(text: &str) -> (Token<'_>, usize) {
    let bytes = text.as_bytes();
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b':', b':', ..] => 2,
            [b'_' | b'$' | b'%' | b'.' | 0x80.., ..] => 1,
            [byte, ..] if byte.is_ascii_alphanumeric() => 1,
            _ => break,
        };
    }
    match bytes.first() {
        None => (Token::End, 0),
        Some(_) if length > 0 => (Token::Word(&text[..length]), length),
        Some(b'"') => match text[1..].split_once('"') {
            Some((inside, _)) => (Token::Text(inside), inside.len() + 2),
            None => (Token::Mark(b'"'), 1),
        },
        Some(mark) => (Token::Mark(*mark), 1),
    }
}
