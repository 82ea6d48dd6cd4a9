use ncdre_document::Relation;
use serde::{Deserialize, Serialize};

use crate::bert::BertConfig;
use crate::ncdre::EDGE_KINDS;
use crate::{Error, Result};

/// A model's shape and labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub encoder: BertConfig,
    pub decoder_layers: usize,
    /// The width of one group of the bilinear classifier.
    pub bilinear_block: usize,
    pub clue_form: ClueForm,
    pub tagger_layers: usize,
    pub entity_types: Vec<String>,
    pub relations: Vec<Relation>,
}

/// Which form of eq. 4 weighs the words for a pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClueForm {
    /// The product of the two entities' attention, divided by its sum.
    #[default]
    Normalised,
    /// A softmax over that product, as the paper prints it. It is almost flat.
    Printed,
}

impl ModelConfig {
    pub fn check(&self) -> Result<()> {
        let BertConfig { width, heads, positions, .. } = self.encoder;
        let rules = [
            (width > 0 && width.is_multiple_of(heads), "the encoder's heads must divide its width"),
            (width.is_multiple_of(EDGE_KINDS), "the six SM-MSA heads must divide the width"),
            (width.is_multiple_of(self.bilinear_block), "the bilinear block must divide the width"),
            (self.encoder.feed_forward_width.is_multiple_of(2), "the feed-forward width is odd"),
            (positions >= 16, "the encoder needs at least 16 positions"),
            (self.tagger_layers <= self.encoder.layers, "the tagger is deeper than the encoder"),
            (!self.entity_types.is_empty(), "there are no entity types"),
            (!self.relations.is_empty(), "there are no relations"),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |&(_, rule)| Err(Error::Config(rule)))
    }

    pub fn entity_type_index(&self, kind: &str) -> Result<usize> {
        self.entity_types.iter().position(|known| known == kind).ok_or_else(|| {
            Error::UnknownEntityType { kind: kind.to_owned(), known: self.entity_types.clone() }
        })
    }

    pub fn relation_index(&self, id: &str) -> Result<usize> {
        (self.relations.iter().position(|known| known.id == id))
            .ok_or_else(|| Error::UnknownRelation(id.to_owned()))
    }
}
