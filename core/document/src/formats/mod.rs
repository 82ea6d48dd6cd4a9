//! File formats. Each reader takes decoded text and checks every span against its document.

pub mod docred;
pub mod heatmap;
pub mod json;

/// Why a document could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ReadError {
    /// Where in the input: a line, or a document's number and title.
    pub place: String,
    pub cause: String,
}

impl ReadError {
    /// `first_line` is the line of the input at which the parsed JSON began.
    fn from_json(error: &serde_json::Error, first_line: usize) -> Self {
        let message = error.to_string();
        let position = format!(" at line {} column {}", error.line(), error.column());
        Self {
            place: format!(
                "line {}, column {}",
                first_line + error.line().max(1) - 1,
                error.column()
            ),
            cause: message.strip_suffix(&position).unwrap_or(&message).to_owned(),
        }
    }
}
