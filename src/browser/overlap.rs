//! Telling the new rows of a scrolling list from those that the last screenful showed too. Two rows may read the same,
//! and a virtualised list uses one element for many rows, so it goes by where they stand.

use std::collections::HashSet;

use serde_json::json;

use super::records::Record;

/// How many pixels a row may be from where it was left. Beyond that the list has jumped, and any row may be an old one.
const DRIFT: f64 = 40.0;

pub(super) struct Overlap {
    key: Option<String>,
    seen: HashSet<String>,
    /// The last screenful that had new rows, lowest first, with how far each bottom should now be below the view's top.
    last: Vec<(String, f64)>,
}

impl Overlap {
    /// With a `key`, rows that have the same value in that field are one row, wherever they stand.
    pub fn new(key: Option<String>) -> Self {
        Self { key, seen: HashSet::new(), last: Vec::new() }
    }

    pub fn note_scroll(&mut self, by: f64) {
        self.last.iter_mut().for_each(|(_, bottom)| *bottom -= by);
    }

    /// The rows of a screenful that have not been given before.
    pub fn new_among(&mut self, records: Vec<Record>, bottoms: &[f64]) -> Vec<Record> {
        let identity = |record: &Record| match &self.key {
            Some(key) => json!(record.get(key)).to_string(),
            None => json!(record).to_string(),
        };
        let rows: Vec<_> = records.iter().map(identity).zip(bottoms.iter().copied()).collect();
        let known_to = self.end_of_known(&rows);
        let is_new = |(_, (identity, bottom)): &(Record, &(String, f64))| {
            let is_twin = self.key.is_none() && *bottom > known_to;
            self.seen.insert(identity.clone()) || is_twin
        };
        let new: Vec<_> = records.into_iter().zip(&rows).filter(is_new).map(|(record, _)| record).collect();
        if !new.is_empty() {
            self.last = rows;
            self.last.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        new
    }

    /// Where the rows end that have been given. The lowest of them may be gone, as one that says "Loading" is.
    fn end_of_known(&self, rows: &[(String, f64)]) -> f64 {
        let place_of = |(known, expected): &(String, f64)| {
            let off = |bottom: &f64| (bottom - expected).abs();
            let places = rows.iter().filter(|(identity, _)| identity == known).map(|(_, bottom)| *bottom);
            places.filter(|it| off(it) <= DRIFT).min_by(|a, b| off(a).total_cmp(&off(b)))
        };
        self.last.iter().find_map(place_of).unwrap_or(if self.last.is_empty() { f64::MIN } else { f64::MAX })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const VIEW: f64 = 300.0;

    fn record(name: u8) -> Record {
        Record::from_iter([("name".to_owned(), name.to_string().into())])
    }

    /// Reads rows of these names and heights with the view at each of `tops`, and says that it moved by `told`.
    fn read(rows: &[(u8, u8)], tops: &[f64], told: impl Fn(usize) -> f64) -> Vec<Record> {
        let (mut overlap, mut all) = (Overlap::new(None), Vec::new());
        for (look, top) in tops.iter().enumerate() {
            let (mut bottom, mut records, mut bottoms) = (-top, Vec::new(), Vec::new());
            for &(name, height) in rows {
                bottom += f64::from(height);
                if bottom > 0.0 && bottom - f64::from(height) < VIEW {
                    records.push(record(name));
                    bottoms.push(bottom);
                }
            }
            all.extend(overlap.new_among(records, &bottoms));
            overlap.note_scroll(told(look));
        }
        all
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]
        #[test]
        fn every_row_is_given_once_however_alike_they_are(
            rows in prop::collection::vec((0..3_u8, 10..120_u8), 1..60),
            strides in prop::collection::vec(0..=240_u8, 0..20),
        ) {
            let strides: Vec<_> = strides.into_iter().chain([240; 31]).map(f64::from).collect();
            let tops: Vec<f64> = (0..strides.len()).map(|look| strides[..look].iter().sum()).collect();
            let expected: Vec<_> = rows.iter().map(|(name, _)| record(*name)).collect();
            prop_assert_eq!(read(&rows, &tops, |look| strides[look]), expected);
        }

        #[test]
        fn no_row_is_given_twice_when_the_list_shifts(shifts in prop::collection::vec(-400..=50_i16, 30)) {
            let rows: Vec<_> = (0..100).map(|name| (name, 30)).collect();
            let step = |look: usize| 240.0 + f64::from(if look % 3 == 1 { shifts[look] } else { 0 });
            let tops: Vec<f64> = (0..30).map(|look| (0..look).map(step).sum()).collect();
            prop_assume!(tops[29] >= 2700.0);
            prop_assert_eq!(read(&rows, &tops, |_| 240.0), (0..100).map(record).collect::<Vec<_>>());
        }
    }
}
