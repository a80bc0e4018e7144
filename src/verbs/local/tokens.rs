//! An instruction as words, with anything in quotes kept whole.

const QUOTES: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('„', '“'), ('«', '»'), ('「', '」'), ('『', '』')];

#[derive(Debug, Clone, Copy)]
struct Token<'a> {
    /// Without its quotes.
    text: &'a str,
    quoted: bool,
    /// Where it stands in the instruction, quotes included.
    start: usize,
    end: usize,
}

pub struct Tokens<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
}

/// A run of an instruction's tokens.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    source: &'a str,
    tokens: &'a [Token<'a>],
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut tokens = Vec::new();
        let mut start = source.len() - source.trim_start().len();
        while start < source.len() {
            let rest = &source[start..];
            let (text, quoted, length) = quotation(rest).map_or_else(
                || rest.split(char::is_whitespace).next().map_or(("", false, 0), |word| (word, false, word.len())),
                |(text, length)| (text, true, length),
            );
            tokens.push(Token { text, quoted, start, end: start + length });
            start = source.len() - rest[length..].trim_start().len();
        }
        Self { source, tokens }
    }

    pub fn all(&self) -> Run<'_> {
        Run { source: self.source, tokens: &self.tokens }
    }
}

/// The text between quotes at the start of `text`, and its length with them. A closing quote ends a word.
fn quotation(text: &str) -> Option<(&str, usize)> {
    let (open, close) = QUOTES.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let inner = &text[open.len_utf8()..];
    let ends_word = |at: &usize| {
        inner[at + close.len_utf8()..].chars().next().is_none_or(|next| next.is_whitespace() || ",.:!".contains(next))
    };
    let at = inner.match_indices(close).map(|(at, _)| at).find(ends_word)?;
    Some((&inner[..at], open.len_utf8() + at + close.len_utf8()))
}

/// Each alternative in a list such as "in|in to", as its words. Longer ones should come first.
fn alternatives(list: &'static str) -> impl Iterator<Item = (&'static str, usize)> {
    list.split('|').map(|phrase| (phrase, phrase.split(' ').count()))
}

impl<'a> Run<'a> {
    pub fn len(self) -> usize {
        self.tokens.len()
    }

    pub fn is_empty(self) -> bool {
        self.tokens.is_empty()
    }

    pub fn split_at(self, at: usize) -> (Self, Self) {
        let (left, right) = self.tokens.split_at(at);
        (Self { tokens: left, ..self }, Self { tokens: right, ..self })
    }

    /// What is inside the quotes, if the run is one quotation.
    pub fn quoted(self) -> Option<&'a str> {
        if let [Token { text, quoted: true, .. }] = self.tokens { Some(text) } else { None }
    }

    pub fn has_quotation(self) -> bool {
        self.tokens.iter().any(|token| token.quoted)
    }

    /// The run as it was written, or without its quotes if it is one quotation.
    pub fn text(self) -> &'a str {
        let whole =
            self.tokens.first().zip(self.tokens.last()).map_or("", |(first, last)| &self.source[first.start..last.end]);
        self.quoted().unwrap_or(whole)
    }

    fn has_at(self, at: usize, (phrase, length): (&str, usize)) -> bool {
        let is_same = |(token, word): (&Token, &str)| !token.quoted && token.text.eq_ignore_ascii_case(word);
        self.tokens.get(at..at + length).is_some_and(|tokens| tokens.iter().zip(phrase.split(' ')).all(is_same))
    }

    pub fn is(self, list: &'static str) -> bool {
        alternatives(list).any(|phrase| phrase.1 == self.len() && self.has_at(0, phrase))
    }

    pub fn has(self, list: &'static str) -> bool {
        (0..self.len()).any(|at| alternatives(list).any(|phrase| self.has_at(at, phrase)))
    }

    /// The rest of the run after each listed phrase that it starts with.
    pub fn after(self, list: &'static str) -> impl Iterator<Item = Self> {
        alternatives(list).filter(move |phrase| self.has_at(0, *phrase)).map(move |(_, length)| self.split_at(length).1)
    }

    /// The rest of the run before each listed phrase that it ends with.
    pub fn before(self, list: &'static str) -> impl Iterator<Item = Self> {
        let fits =
            move |phrase: &(&str, usize)| self.len().checked_sub(phrase.1).is_some_and(|at| self.has_at(at, *phrase));
        alternatives(list).filter(fits).map(move |(_, length)| self.split_at(self.len() - length).0)
    }

    /// The run itself, and the rest of it after a listed phrase.
    pub fn maybe_after(self, list: &'static str) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.after(list))
    }

    /// Each way to cut the run at a listed phrase, with something on both sides.
    pub fn around(self, list: &'static str) -> impl Iterator<Item = (Self, Self)> {
        (1..self.len()).flat_map(move |at| {
            let (left, rest) = self.split_at(at);
            rest.after(list).filter(|right| !right.is_empty()).map(move |right| (left, right))
        })
    }
}
