//! Counts what reading or writing left out, changed or assumed.

use std::fmt;

use serde::Serialize;
use ts_rs::TS;

/// One message for each kind of thing that happened, however often it did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notices(Vec<Tally>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Tally {
    wording: &'static str,
    count: usize,
    first: Option<String>,
}

/// Something that was left out, changed or assumed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Notice {
    /// One line for a person, which includes the count.
    pub message: String,
    /// How many things it concerns.
    pub count: usize,
}

impl Notices {
    /// Counts `count` more. In `wording`, `#` stands for the total, and `(s)` for a plural ending.
    pub fn add(&mut self, wording: &'static str, count: usize) {
        self.push(Tally { wording, count, first: None });
    }

    /// As [`Self::add`], with a description of the case. The message quotes the first of them.
    pub fn add_case(&mut self, wording: &'static str, count: usize, case: impl ToString) {
        self.push(Tally { wording, count, first: Some(case.to_string()) });
    }

    /// Adds the counts of `other`, whose cases get `place` before them.
    pub fn merge(&mut self, other: Self, place: &str) {
        for tally in other.0 {
            self.push(Tally { first: tally.first.map(|case| format!("{place}{case}")), ..tally });
        }
    }

    /// The messages, in the order in which their first cases came.
    pub fn list(&self) -> Vec<Notice> {
        self.0.iter().map(|it| Notice { message: it.to_string(), count: it.count }).collect()
    }

    fn push(&mut self, tally: Tally) {
        match self.0.iter_mut().find(|known| known.wording == tally.wording) {
            Some(known) => known.count += tally.count,
            None if tally.count > 0 => self.0.push(tally),
            None => {}
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ending, lead) = if self.count == 1 { ("", "") } else { ("s", "the first: ") };
        out.write_str(&self.wording.replace('#', &self.count.to_string()).replace("(s)", ending))?;
        self.first.iter().try_for_each(|case| write!(out, " ({lead}{case})"))
    }
}
