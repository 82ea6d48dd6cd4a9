//! Compares mentions apart from their white space, which formats change when they quote one.

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether two texts are equal but for white space.
pub fn same_words(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.chars().filter(|character| !character.is_whitespace()));
    a.eq(b)
}
