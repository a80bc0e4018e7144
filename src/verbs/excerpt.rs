//! Fitting a large outline to a model: in parts that cover it all, or narrowed to its likely regions.

use std::collections::{BTreeSet, HashMap};

use super::words::{telling_words, words};
use crate::base::text::estimate_tokens;

/// How many lines on each side of a likely one come with it.
const NEIGHBOURS: usize = 4;

/// An outline's lines, each with the line that introduces it: its table's header, its heading or its region.
struct Lines<'a> {
    text: Vec<&'a str>,
    introduced_by: Vec<Option<usize>>,
}

impl<'a> Lines<'a> {
    fn new(outline: &'a str, budget: usize) -> Self {
        // Even one line may be too long, and is then cut between words.
        let text: Vec<&str> = outline.lines().flat_map(|line| cut(line, budget)).collect();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let (mut introduced_by, mut open) = (Vec::new(), Vec::<usize>::new());
        for (at, line) in text.iter().enumerate() {
            let is_row = line.trim_start().starts_with('|');
            let still_introduces = |other: &str| match other.trim_start().chars().next() {
                _ if indent(other) != indent(line) => indent(other) < indent(line),
                Some('|') => is_row,
                Some('#') => !line.trim_start().starts_with('#'),
                _ => false,
            };
            while open.last().is_some_and(|&other| !still_introduces(text[other])) {
                open.pop();
            }
            introduced_by.push(open.last().copied());
            if !(is_row && open.last().is_some_and(|&other| text[other].trim_start().starts_with('|'))) {
                open.push(at);
            }
        }
        Self { text, introduced_by }
    }

    /// Adds a line and those that introduce it, if all of them fit in what is `left`.
    fn take(&self, line: usize, chosen: &mut BTreeSet<usize>, left: &mut usize) -> bool {
        let new: Vec<_> =
            std::iter::successors(Some(line), |&at| self.introduced_by[at]).filter(|at| !chosen.contains(at)).collect();
        let cost: usize = new.iter().map(|&at| estimate_tokens(self.text[at]) + 1).sum();
        let fits = cost <= *left;
        if fits {
            *left -= cost;
            chosen.extend(new);
        }
        fits
    }

    fn write(&self, chosen: &BTreeSet<usize>) -> String {
        let (mut written, mut next) = (String::new(), 0);
        for &at in chosen.iter().chain([&self.text.len()]) {
            if at > next {
                written += "(...)\n";
            }
            written.extend(self.text.get(at).into_iter().flat_map(|line| [line, "\n"]));
            next = at + 1;
        }
        written
    }
}

/// A line in pieces of at most `longest` bytes, which is about a third as many tokens.
fn cut(mut line: &str, longest: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while line.len() > longest.max(4) {
        let limit = (0..=longest.max(4)).rfind(|&at| line.is_char_boundary(at)).unwrap_or(line.len());
        let (piece, rest) = line.split_at(line[..limit].rfind(' ').filter(|&space| space > 0).unwrap_or(limit));
        pieces.push(piece);
        line = rest;
    }
    pieces.push(line);
    pieces
}

/// The whole outline, in parts of at most `budget` tokens. Each repeats the lines that introduce its own.
pub fn parts(outline: &str, budget: usize) -> Vec<String> {
    if estimate_tokens(outline) <= budget {
        return vec![outline.to_owned()];
    }
    let lines = Lines::new(outline, budget);
    let (mut parts, mut chosen, mut left) = (Vec::new(), BTreeSet::new(), budget);
    for at in 0..lines.text.len() {
        if !lines.take(at, &mut chosen, &mut left) {
            parts.extend((!chosen.is_empty()).then(|| lines.write(&chosen)));
            (chosen, left) = (BTreeSet::new(), budget);
            if !lines.take(at, &mut chosen, &mut left) {
                chosen.insert(at);
                left = 0;
            }
        }
    }
    parts.push(lines.write(&chosen));
    parts
}

/// The lines that share the rarest words with an instruction, and those round them, within `budget` tokens.
pub fn narrow(outline: &str, instruction: &str, budget: usize) -> String {
    let (lines, wanted) = (Lines::new(outline, budget), telling_words(instruction));
    let shared: Vec<BTreeSet<String>> =
        lines.text.iter().map(|line| words(line).into_iter().filter(|word| wanted.contains(word)).collect()).collect();
    let mut frequency: HashMap<&str, f64> = HashMap::new();
    shared.iter().flatten().for_each(|word| *frequency.entry(word).or_default() += 1.0);
    let score = |at: usize| shared[at].iter().map(|word| 1.0 / frequency[word.as_str()]).sum::<f64>();
    let mut ranked: Vec<_> = (0..lines.text.len()).map(|at| (score(at), at)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    // The marks for what is left out take room too.
    let (mut chosen, mut left) = (BTreeSet::new(), budget * 9 / 10);
    for (_, at) in ranked {
        for near in std::iter::once(at).chain(at.saturating_sub(NEIGHBOURS)..lines.text.len().min(at + NEIGHBOURS + 1))
        {
            lines.take(near, &mut chosen, &mut left);
        }
    }
    lines.write(&chosen)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stock(rows: usize) -> String {
        (1..=rows).fold("main:\n # Stock\n table:\n  | Part | Units |".to_owned(), |page, n| {
            page + &format!("\n  | P{n} | {n} |")
        })
    }

    #[test]
    fn narrowing_keeps_the_named_row_and_what_introduces_it() {
        let narrowed = narrow(&stock(5000), "order more of P4321", 100);
        assert!(narrowed.starts_with("main:\n # Stock\n table:\n  | Part | Units |\n"), "{narrowed}");
        assert!(narrowed.contains("| P4321 |") && narrowed.ends_with("(...)\n"), "{narrowed}");
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn every_row_is_in_one_part_with_the_header(rows in 1..200_usize, budget in 40..300_usize) {
            let parts = parts(&stock(rows), budget);
            prop_assert!(parts.iter().all(|part| part.contains("| Part | Units |") && estimate_tokens(part) <= budget + 8));
            for n in 1..=rows {
                let row = format!("| P{n} |");
                prop_assert_eq!(parts.iter().filter(|part| part.contains(&row)).count(), 1);
            }
        }
    }
}
