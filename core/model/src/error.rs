pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not an ncdre model file")]
    NotAModel,
    #[error("the model file is damaged: {0}")]
    DamagedModel(String),
    #[error("the model file has format {0}, which this version cannot read: upgrade ncdre")]
    NewerModel(u32),
    #[error("the model's configuration is invalid: {0}")]
    Config(&'static str),
    #[error("this model was not trained to find entities: give them with the text")]
    NoTagger,
    #[error("the tokenizer failed: {0}")]
    Tokenizer(String),
    #[error("the model does not know the entity type {kind:?}; it knows {}", known.join(", "))]
    UnknownEntityType { kind: String, known: Vec<String> },
    #[error("the model does not know the relation {0:?}")]
    UnknownRelation(String),
    #[error("more than {limit} mentions start at the word {word:?}")]
    CrowdedWord { word: String, limit: usize },
    #[error("a pair needs two different entities of the document")]
    NoSuchPair,
    #[error("the device failed: {0}")]
    Device(String),
}
