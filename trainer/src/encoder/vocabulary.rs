//! BERT's tokenizer, for an encoder that comes with only its list of word pieces.

use serde_json::{Map, json};

/// The `tokenizer.json` for the contents of a `vocab.txt`.
pub fn tokenizer(vocabulary: &str) -> String {
    let pieces: Map<_, _> =
        vocabulary.lines().zip(0..).map(|(piece, id)| (piece.to_owned(), json!(id))).collect();
    // Cased SciBERT has no file that says it is cased, so casing is inferred from the pieces.
    let is_capitalised =
        |piece: &&String| piece.starts_with(|first: char| first.is_ascii_uppercase());
    let is_cased = 100 * pieces.keys().filter(is_capitalised).count() > pieces.len();
    let tokenizer = json!({
        "version": "1.0",
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
            "strip_accents": null, "lowercase": !is_cased},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": pieces},
    });
    tokenizer.to_string()
}
