//! Dates and numbers, which are the values of facts and are never shared between them.

use ncdre_document::{Entity, built_in_entity_type};
use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Value {
    pub text: String,
    pub kind: String,
    /// The same for "4 May 1931" and "May 4, 1931".
    pub canonical: String,
}

impl Value {
    pub fn of(entity: &Entity) -> Option<Self> {
        let canonical = match built_in_entity_type(&entity.kind)? {
            "TIME" => date(&entity.name),
            "NUM" => number(&entity.name),
            _ => return None,
        };
        let (text, kind) = (entity.name.clone(), entity.kind.clone());
        Some(Self { canonical: canonical.unwrap_or_else(|| text.clone()), text, kind })
    }

    pub fn year(&self) -> Option<String> {
        date(&self.text).map(|date| date[..4].to_owned())
    }

    /// The XML Schema type of the canonical form, unless that is plain text.
    pub fn datatype(&self) -> Option<&'static str> {
        match built_in_entity_type(&self.kind)? {
            "TIME" => date(&self.text).map(|date| match date.matches('-').count() {
                0 => "gYear",
                1 => "gYearMonth",
                _ => "date",
            }),
            _ => number(&self.text).map(|it| if it.contains('.') { "decimal" } else { "integer" }),
        }
    }
}

/// A year, a month or a day in ISO 8601. "4/5/1931" and "2003-04" can be read in two ways.
fn date(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words = text.split([' ', ',', '.', '-']).filter(|word| !["", "of", "the"].contains(word));
    let digits = |word: &str| word.parse::<u32>().ok().filter(|_| !word.starts_with('+'));
    let named = |word: &str| {
        let month = MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(word));
        month.map(|index| index as u32 + 1)
    };
    let ordinal = |word: &str| {
        let bare = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        digits(bare.unwrap_or(word))
    };
    let (year, month, day) = match Vec::from_iter(words)[..] {
        [year] => (year, None, None),
        [month, year] if named(month).is_some() => (year, named(month), None),
        [month, day, year] if named(month).is_some() => (year, named(month), Some(ordinal(day)?)),
        [day, month, year] if named(month).is_some() => (year, named(month), Some(ordinal(day)?)),
        [year, month, day] => (year, Some(digits(month)?), Some(digits(day)?)),
        _ => return None,
    };
    let year = digits(year).filter(|&number| year.len() == 4 && number >= 1000)?;
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let Some(month) = month else { return Some(year.to_string()) };
    let days = *days.get((month as usize).checked_sub(1)?)?;
    match day {
        None => Some(format!("{year}-{month:02}")),
        Some(day) => (1..=days).contains(&day).then(|| format!("{year}-{month:02}-{day:02}")),
    }
}

/// A decimal without the commas between its thousands.
fn number(text: &str) -> Option<String> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let is_number = is_grouped && whole.split(',').all(is_digits) && is_digits(fraction);
    is_number.then(|| text.replace(',', ""))
}
