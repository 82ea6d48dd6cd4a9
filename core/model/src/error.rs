use std::path::PathBuf;

use ncdre_document::{InvalidDefinition, InvalidDocument, TextTooLong};
use ncdre_kernels::DeviceError;

/// The result of anything that can fail with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// What can go wrong between a text and its facts.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model's file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    UnreadableModel {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        cause: String,
    },
    /// The bytes are not those of a model file.
    #[error("this is not an ncdre model file")]
    NotAModel,
    /// The model file is truncated or altered, as the text describes.
    #[error("the model file is damaged: {0}")]
    DamagedModel(String),
    /// The model file has this format, which is later than any that this version reads.
    #[error("the model file has format {0}, which this version cannot read: upgrade ncdre")]
    NewerModel(u32),
    /// The model's configuration breaks this rule.
    #[error("the model's configuration is invalid: {0}")]
    Config(&'static str),
    /// The model's tokenizer is invalid, or lacks a token that is needed.
    #[error("the tokenizer failed: {0}")]
    Tokenizer(String),
    /// The document has no entities, and the model cannot find them.
    #[error("this model was not trained to find entities: give them with the text")]
    NoTagger,
    /// The text is longer than a document may be.
    #[error(transparent)]
    TextTooLong(#[from] TextTooLong),
    /// A span or an index of the document points outside it.
    #[error(transparent)]
    InvalidDocument(#[from] InvalidDocument),
    /// A given entity has a type that the model lacks.
    #[error("the model does not know the entity type {kind:?}; it knows {}", known.join(", "))]
    UnknownEntityType {
        /// The entity's type.
        kind: String,
        /// The model's types.
        known: Vec<String>,
    },
    /// The model has no relation with this id.
    #[error("the model does not know the relation {0:?}")]
    UnknownRelation(String),
    /// A relation to look for is badly defined.
    #[error(transparent)]
    InvalidDefinition(#[from] InvalidDefinition),
    /// This relation is unknown or has examples, and the model has no head for named relations.
    #[error("this model takes only its own relations, with no examples, so it cannot learn {0:?}")]
    NoPrototypes(String),
    /// Too many given mentions start at one word.
    #[error("more than {limit} mentions start at the word {word:?}")]
    CrowdedWord {
        /// The word.
        word: String,
        /// How many are allowed.
        limit: usize,
    },
    /// A document has more facts than this above the threshold.
    #[error("more than {0} facts score above the threshold: raise it, or split the text")]
    TooManyFacts(usize),
    /// The two indices are equal, or one is past the document's entities.
    #[error("a pair needs two different entities of the document")]
    NoSuchPair,
    /// A reading was given to an extractor other than the one that made it.
    #[error("another model read this document: read it again with this one")]
    ForeignReading,
    /// A GPU was demanded, and none can be used, for this reason.
    #[error("cannot run on wgpu: {0}")]
    NoGpu(String),
    /// The CPU or the GPU failed, or gave numbers that cannot be right.
    #[error("the device failed: {0}")]
    Device(String),
}

impl Error {
    /// Says what is at fault, for callers in other languages: `"model"`, `"input"` or `"device"`.
    /// After an `"input"` error, the extractor works as before.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::UnreadableModel { .. }
            | Self::NotAModel
            | Self::DamagedModel(_)
            | Self::NewerModel(_)
            | Self::Config(_)
            | Self::Tokenizer(_) => "model",
            Self::NoTagger
            | Self::TextTooLong(_)
            | Self::InvalidDocument(_)
            | Self::UnknownEntityType { .. }
            | Self::UnknownRelation(_)
            | Self::InvalidDefinition(_)
            | Self::NoPrototypes(_)
            | Self::CrowdedWord { .. }
            | Self::TooManyFacts(_)
            | Self::NoSuchPair
            | Self::ForeignReading => "input",
            Self::NoGpu(_) | Self::Device(_) => "device",
        }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        Self::Device(error.0)
    }
}
