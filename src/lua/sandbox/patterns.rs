//! A rehearsal of Lua's pattern matching. Lua's own cannot be stopped once it has begun, and a short pattern can keep
//! it busy for years, so a sandbox first counts the steps here. Where Lua would raise an error, this tries on.

/// About a third of a second of Lua's matching, beside what the length of the text calls for.
const STEPS: usize = 50_000_000;
const STEPS_FOR_EACH_BYTE: usize = 8;

/// Lua gives up at 200.
const DEEPEST: usize = 220;

/// The steps ran out.
#[derive(Debug)]
pub(super) struct TooCostly;

type Outcome = Result<Option<usize>, TooCostly>;

pub(super) struct Rehearsal<'a> {
    text: &'a [u8],
    pattern: &'a [u8],
    /// Where each starts, and ends once it has.
    captures: Vec<(usize, Option<usize>)>,
    steps_left: usize,
    /// What `gsub` spends on writing its replacement once.
    pub steps_for_each_match: usize,
}

impl<'a> Rehearsal<'a> {
    pub fn new(text: &'a [u8], pattern: &'a [u8]) -> Self {
        Self {
            text,
            pattern,
            captures: Vec::new(),
            steps_for_each_match: 0,
            steps_left: STEPS + STEPS_FOR_EACH_BYTE * text.len(),
        }
    }

    /// As `find` does with plain text.
    pub fn find_plain(mut self, from: usize) -> Result<(), TooCostly> {
        let (Some(&first), Some(rest)) = (self.pattern.first(), self.text.get(from..)) else { return Ok(()) };
        for start in memchr::memchr_iter(first, rest) {
            let same = rest[start..].iter().zip(self.pattern).take_while(|(ours, theirs)| ours == theirs).count();
            if same == self.pattern.len() {
                break;
            }
            self.spend(same)?;
        }
        Ok(())
    }

    /// Looks for up to `most` matches, and gives the end of the last. To `gmatch`, a `^` is no anchor.
    pub fn search(mut self, from: usize, mut most: usize, has_anchors: bool) -> Outcome {
        let is_anchored = has_anchors && self.pattern.starts_with(b"^");
        let (mut at, mut last) = (from, None);
        while at <= self.text.len() && most > 0 {
            self.captures.clear();
            match self.run(at, is_anchored.into(), 0)?.filter(|end| Some(*end) != last) {
                Some(end) => {
                    self.spend(self.steps_for_each_match)?;
                    (at, last, most) = (end, Some(end), most - 1);
                }
                None => at += 1,
            }
            if is_anchored {
                break;
            }
        }
        Ok(last)
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }

    /// Where a match of the pattern from `item` on ends, if one starts `at` this place in the text.
    fn run(&mut self, mut at: usize, mut item: usize, depth: usize) -> Outcome {
        loop {
            self.spend(1)?;
            let step = match self.pattern[item..] {
                _ if depth > DEEPEST => None,
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.text.len()).then_some(at)),
                // No text equals a capture of a position.
                [b'(', b')', ..] => return self.capture((at, Some(usize::MAX)), item + 2, depth),
                [b'(', ..] => return self.capture((at, None), item + 1, depth),
                [b')', ..] => return self.close_capture(at, item + 1, depth),
                [b'%', b'b', open, close, ..] => self.balanced(at, open, close)?.map(|end| (end, item + 4)),
                [b'%', b'f', ..] => self.frontier(at, item + 2)?.map(|next| (at, next)),
                [b'%', digit @ b'0'..=b'9', ..] => self.repeated(at, digit - b'0')?.map(|end| (end, item + 2)),
                _ => {
                    let Some(class) = self.class_at(item)? else { return Ok(None) };
                    let next = item + class.len();
                    match (self.takes(class, at)?, self.pattern.get(next)) {
                        (false, Some(b'?' | b'*' | b'-')) => Some((at, next + 1)),
                        (false, _) => None,
                        (true, Some(b'?')) => match self.run(at + 1, next + 1, depth + 1)? {
                            None => Some((at, next + 1)),
                            found => return Ok(found),
                        },
                        (true, Some(b'*')) => return self.longest(class, at, next + 1, depth),
                        (true, Some(b'+')) => return self.longest(class, at + 1, next + 1, depth),
                        (true, Some(b'-')) => return self.shortest(class, at, next + 1, depth),
                        (true, _) => Some((at + 1, next)),
                    }
                }
            };
            let Some(next) = step else { return Ok(None) };
            (at, item) = next;
        }
    }

    fn capture(&mut self, capture: (usize, Option<usize>), next: usize, depth: usize) -> Outcome {
        self.captures.push(capture);
        let found = self.run(capture.0, next, depth + 1);
        self.captures.pop();
        found
    }

    fn close_capture(&mut self, at: usize, next: usize, depth: usize) -> Outcome {
        let Some(open) = self.captures.iter().rposition(|(_, end)| end.is_none()) else { return Ok(None) };
        self.captures[open].1 = Some(at);
        let found = self.run(at, next, depth + 1);
        self.captures[open].1 = None;
        found
    }

    fn repeated(&mut self, at: usize, number: u8) -> Outcome {
        let capture = usize::from(number).checked_sub(1).and_then(|index| self.captures.get(index));
        let Some(earlier) = capture.and_then(|&(start, end)| self.text.get(start..end?)) else { return Ok(None) };
        self.spend(earlier.len() / 16)?;
        Ok(self.text[at..].starts_with(earlier).then_some(at + earlier.len()))
    }

    fn balanced(&mut self, at: usize, open: u8, close: u8) -> Outcome {
        let Some(inside) = self.text[at..].strip_prefix(&[open]) else { return Ok(None) };
        let mut level = 1;
        let end = inside.iter().position(|&byte| {
            level += if byte == close { -1 } else { i64::from(byte == open) };
            level == 0
        });
        self.spend(end.unwrap_or(inside.len()))?;
        Ok(end.map(|end| at + end + 2))
    }

    /// Gives the next item, if the text passes into the set at this place.
    fn frontier(&mut self, at: usize, item: usize) -> Outcome {
        let Some(set) = self.class_at(item)?.filter(|it| it[0] == b'[') else { return Ok(None) };
        let byte = |at: Option<usize>| at.and_then(|at| self.text.get(at)).copied().unwrap_or(0);
        Ok((!has(set, byte(at.checked_sub(1))) && has(set, byte(Some(at)))).then_some(item + set.len()))
    }

    fn longest(&mut self, class: &[u8], from: usize, next: usize, depth: usize) -> Outcome {
        let mut end = from;
        while self.takes(class, end)? {
            end += 1;
        }
        (from..=end).rev().find_map(|at| self.run(at, next, depth + 1).transpose()).transpose()
    }

    fn shortest(&mut self, class: &[u8], mut at: usize, next: usize, depth: usize) -> Outcome {
        loop {
            let found = self.run(at, next, depth + 1)?;
            if found.is_some() || !self.takes(class, at)? {
                return Ok(found);
            }
            at += 1;
        }
    }

    fn takes(&mut self, class: &[u8], at: usize) -> Result<bool, TooCostly> {
        self.spend(1 + class.len() / 4)?;
        Ok(self.text.get(at).is_some_and(|&byte| has(class, byte)))
    }

    /// The part of the pattern that stands for one character.
    fn class_at(&mut self, item: usize) -> Result<Option<&'a [u8]>, TooCostly> {
        let rest = &self.pattern[item..];
        let mut length = if rest.starts_with(b"%") || rest.starts_with(b"[^") { 2 } else { 1 };
        // A set's first character is in it, even if it is `]`.
        while rest.starts_with(b"[") && length < rest.len() {
            length += if rest[length] == b'%' { 2 } else { 1 };
            if rest.get(length) == Some(&b']') {
                self.spend(length / 4)?;
                return Ok(Some(&rest[..=length]));
            }
        }
        self.spend(length / 4)?;
        Ok(rest.get(..length).filter(|_| !rest.starts_with(b"[")))
    }
}

fn has(class: &[u8], byte: u8) -> bool {
    match class {
        [b'.'] => true,
        [b'%', letter] => is_of_kind(*letter, byte),
        [b'[', b'^', set @ .., b']'] => !is_in_set(set, byte),
        [b'[', set @ .., b']'] => is_in_set(set, byte),
        _ => class == [byte],
    }
}

fn is_in_set(mut set: &[u8], byte: u8) -> bool {
    loop {
        let (is_in, rest) = match set {
            [] => return false,
            [b'%', letter, rest @ ..] => (is_of_kind(*letter, byte), rest),
            // After a range that ends in `%`, Lua reads the closing bracket as this one's letter.
            [b'%'] => (byte == b']', &[][..]),
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [only, rest @ ..] => (*only == byte, rest),
        };
        if is_in {
            return true;
        }
        set = rest;
    }
}

fn is_of_kind(letter: u8, byte: u8) -> bool {
    let is_so = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => byte.is_ascii_whitespace() || byte == 0x0b,
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return letter == byte,
    };
    is_so != letter.is_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, ..crate::base::seeded() })]
        #[test]
        fn it_goes_the_way_that_lua_goes(
            text in r"[ab1 ()\]%\-\x00\x0bé]{0,8}",
            pattern in r"([ab.^$()*+?\-%\[\]]|%[aAdsSwpz1]|%b\(\)|%f\[a\]|\(\.\)|\[\^?[a\]%\-b]{1,4}\]){0,6}",
        ) {
            thread_local!(static LUA: mlua::Lua = mlua::Lua::new());
            let ours = Rehearsal::new(text.as_bytes(), pattern.as_bytes()).search(0, 1, true).unwrap();
            // `find` would take a pattern such as `)` for plain text.
            let theirs = LUA.with(|lua| {
                lua.load("local s, p = ...; s:match(p); return (select(2, s:find(p)))").call::<Option<usize>>((&*text, &*pattern))
            });
            if let (Ok(end), true) = (theirs, pattern.contains(['^', '$', '*', '+', '?', '.', '(', '[', '%', '-']) || !pattern.contains(')')) {
                prop_assert_eq!(ours, end);
            }
        }
    }
}
