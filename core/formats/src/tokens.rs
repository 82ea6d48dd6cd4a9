//! Running text from formats that hold only tokens.

use ncdre_document::{Document, Span};

/// The tokens joined as people type, and each sentence's token spans. A blank token's is empty.
pub fn join(
    id: String,
    sentences: &[Vec<impl AsRef<str>>],
) -> Result<(Document, Vec<Vec<Span>>), String> {
    let mut text = String::new();
    let mut space_may_follow = false;
    let mut append = |token: &str| {
        if !token.is_empty() {
            let clings =
                matches!(token, "." | "," | ";" | ":" | "!" | "?" | ")" | "%" | "'s" | "-");
            if space_may_follow && !clings {
                text.push(' ');
            }
            text.push_str(token);
            space_may_follow = !matches!(token, "(" | "-");
        }
        Span::new(text.len() - token.len(), text.len())
    };
    let tokens: Vec<Vec<_>> = (sentences.iter())
        .map(|tokens| tokens.iter().map(|token| append(token.as_ref().trim())).collect())
        .collect();
    let sentences = (tokens.iter().enumerate())
        .map(|(index, spans)| {
            cover(spans, &text).ok_or_else(|| format!("sentence {index} is empty"))
        })
        .collect::<Result<_, _>>()?;
    let document =
        Document::with_sentences(id, text, sentences).map_err(|error| error.to_string())?;
    Ok((document, tokens))
}

/// From the first of `tokens` to the last, unless all are blank.
pub fn cover(tokens: &[Span], text: &str) -> Option<Span> {
    Span::new(tokens.first()?.start, tokens.last()?.end).trimmed(text)
}
