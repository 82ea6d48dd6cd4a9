use regex::Regex;

/// Compiles a pattern that is written in the source.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed, and valid")
}
