//! Counts what reading or writing left out, changed or assumed.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One message for each kind of thing that happened, however often it did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notices(Vec<Tally>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Tally {
    wording: Cow<'static, str>,
    count: usize,
    first: Option<String>,
    /// What a user of the `ncdre` command can do about it.
    advice: Option<Cow<'static, str>>,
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
        self.push(Tally { wording: wording.into(), count, first: None, advice: None });
    }

    /// As [`Self::add`], with a description of the case. The message quotes the first of them.
    pub fn add_case(&mut self, wording: &'static str, count: usize, case: impl ToString) {
        let first = Some(case.to_string());
        self.push(Tally { wording: wording.into(), count, first, advice: None });
    }

    /// Counts one more case, with `advice` that only [`Self::for_command`] gives.
    pub(crate) fn add_advised(
        &mut self,
        wording: &'static str,
        case: String,
        advice: &'static str,
    ) {
        let (wording, advice) = (wording.into(), Some(advice.into()));
        self.push(Tally { wording, count: 1, first: Some(case), advice });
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

    /// The messages, with any advice about the options of the `ncdre` command.
    pub fn for_command(&self) -> Vec<String> {
        let line = |tally: &Tally| match &tally.advice {
            Some(advice) => format!("{tally}; {advice}"),
            None => tally.to_string(),
        };
        self.0.iter().map(line).collect()
    }

    /// One line, from which [`Self::from_json`] restores them in another process.
    pub fn to_json(&self) -> String {
        serde_json::json!(self.0).to_string()
    }

    pub fn from_json(line: &str) -> Result<Self, String> {
        serde_json::from_str(line).map(Self).map_err(|error| error.to_string())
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
