use std::ops::Range;

use ncdre_document::{Document, Span};

use crate::error::{Error, Result};

/// The encoder's tokenizer: BERT's WordPiece, or RoBERTa's byte-level BPE.
pub struct Tokenizer(tokenizers::Tokenizer);

/// A document's words with their pieces.
pub struct Words {
    pub spans: Vec<Span>,
    /// The pieces of all words, in order.
    pub pieces: Vec<usize>,
    /// For each word, its range of `pieces`. An invisible character has none.
    pub ranges: Vec<Range<usize>>,
}

impl Tokenizer {
    /// Parses the contents of a Hugging Face `tokenizer.json`.
    pub fn from_json(json: &str) -> Result<Self> {
        let mut tokenizer: tokenizers::Tokenizer = json.parse().map_err(tokenizer_error)?;
        // Published tokenizers often truncate and pad to a fixed length.
        tokenizer.with_truncation(None).map_err(tokenizer_error)?.with_padding(None);
        Ok(Self(tokenizer))
    }

    pub fn vocabulary_size(&self) -> usize {
        self.0.get_vocab_size(false)
    }

    /// The id of a whole entry of the vocabulary, such as `[CLS]`.
    pub fn id(&self, entry: &str) -> Option<usize> {
        self.0.token_to_id(entry).map(|id| id as usize)
    }

    /// The id of BERT's `[MASK]`, or of RoBERTa's `<mask>`.
    pub fn mask(&self) -> Result<usize> {
        let id = self.id("[MASK]").or_else(|| self.id("<mask>"));
        id.ok_or_else(|| Error::Tokenizer("it has no [MASK] token".to_owned()))
    }

    /// The pieces that `words` have within a sentence, where a space comes before them.
    pub fn pieces(&self, words: &str) -> Result<Vec<usize>> {
        self.encode(&format!(" {words}"))
    }

    fn encode(&self, text: &str) -> Result<Vec<usize>> {
        let encoding = self.0.encode_fast(text, false).map_err(tokenizer_error)?;
        Ok(encoding.get_ids().iter().map(|&id| id as usize).collect())
    }

    /// Tokenises each word alone. Byte-level BPE makes the space before a word part of its first
    /// piece, so any white space there is passed on as one space.
    pub fn words(&self, document: &Document) -> Result<Words> {
        let spans = document.words();
        let (mut pieces, mut ranges) = (Vec::new(), Vec::new());
        for span in &spans {
            let (start, word) = (pieces.len(), span.of(&document.text));
            let follows_space = document.text[..span.start].ends_with(char::is_whitespace);
            pieces.extend(if follows_space { self.pieces(word) } else { self.encode(word) }?);
            ranges.push(start..pieces.len());
        }
        Ok(Words { spans, pieces, ranges })
    }
}

fn tokenizer_error(error: tokenizers::Error) -> Error {
    Error::Tokenizer(error.to_string())
}
