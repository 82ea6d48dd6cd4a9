use whatlang::{Detector, Lang};

/// Less text than this could be in any language.
const MIN_BYTES: usize = 24;
/// ASCII text needs this many words to be judged, because English has so many loanwords.
const MIN_ASCII_WORDS: usize = 7;
/// Up to `SAMPLES` evenly spaced runs of `SAMPLE_WORDS` words vote on the language.
const SAMPLES: usize = 9;
const SAMPLE_WORDS: usize = 16;

/// The English name of the language that most of `text` is in, if that is clearly not English.
pub fn foreign_language(text: &str) -> Option<&'static str> {
    // Words with capitals are skipped, since an English text may be full of French names.
    let is_lower_case_word =
        |word: &&str| word.contains(char::is_alphabetic) && !word.contains(char::is_uppercase);
    let words: Vec<_> = text.split_whitespace().filter(is_lower_case_word).collect();
    let step = words.len().div_ceil(SAMPLES * SAMPLE_WORDS).max(1);
    let samples: Vec<_> =
        words.chunks(SAMPLE_WORDS).step_by(step).map(|words| words.join(" ")).collect();
    let all = samples.join(" ");
    let is_enough = all.len() >= MIN_BYTES && (words.len() >= MIN_ASCII_WORDS || !all.is_ascii());
    let guess = whatlang::detect_lang(&all).filter(|&guess| guess != Lang::Eng && is_enough)?;

    // The guess is retested against English alone. The detector may be unsure between Danish and
    // Norwegian, and yet sure that the text is not English.
    let two_way = Detector::with_allowlist(vec![Lang::Eng, guess]);
    let is_clear =
        two_way.detect(&all).is_some_and(|info| info.lang() == guess && info.is_reliable());
    let english = samples.iter().filter(|sample| two_way.detect_lang(sample) == Some(Lang::Eng));
    (is_clear && 2 * english.map(String::len).sum::<usize>() < all.len()).then(|| guess.eng_name())
}
