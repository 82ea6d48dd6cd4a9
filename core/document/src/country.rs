//! The names of countries, and the words for their nationals.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::{Entity, built_in_entity_type};

/// Each line of the table is `names; nationality words`, with the usual name first.
static COUNTRIES: LazyLock<HashMap<String, Country>> = LazyLock::new(|| {
    let mut countries = HashMap::new();
    for line in include_str!("countries.txt").lines() {
        let (names, words) = line.split_once(';').expect("the file is fixed, and valid");
        let name = names.split(',').next().unwrap_or_default();
        for word in words.split(',').map(key).filter(|word| !word.is_empty()) {
            let country = Country { name, is_nationality: true };
            countries.extend([(format!("{word}s"), country), (word, country)]);
        }
        // The names come last, since "Philippines" is also the plural of a nationality word.
        let country = Country { name, is_nationality: false };
        countries.extend(names.split(',').map(|spelling| (key(spelling), country)));
    }
    countries
});

/// A country, as one of its names or nationality words refers to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Country {
    /// Its usual name, which is the same for every way of referring to it.
    pub name: &'static str,
    /// Whether it was referred to by a word such as "German" or "Danes".
    pub is_nationality: bool,
}

impl Country {
    /// The country that `words` stand for, apart from case, full stops and a leading "the".
    ///
    /// ```
    /// use ncdre_document::Country;
    ///
    /// for words in ["the U.S.", "Americans"] {
    ///     assert_eq!(Country::named(words).map(|it| it.name), Some("United States"));
    /// }
    /// assert_eq!(Country::named("Oslo"), None);
    /// ```
    pub fn named(words: &str) -> Option<Self> {
        COUNTRIES.get(&key(words)).copied()
    }

    /// The country that a place stands for. A person called Jordan stands for none.
    pub fn of(entity: &Entity) -> Option<Self> {
        let is_place = built_in_entity_type(&entity.kind) == Some("LOC");
        is_place.then(|| Self::named(&entity.name)).flatten()
    }
}

fn key(words: &str) -> String {
    let words = words.replace('.', "").trim().to_lowercase();
    words.strip_prefix("the ").map(String::from).unwrap_or(words)
}
