use std::collections::BTreeSet;

use ncdre_document::{Relation, RelationType, Schema};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::encoder::BertConfig;
use crate::error::{Error, Result};

/// The kinds of edge in the graph of Figure 3. Each has one head in SM-MSA.
pub const EDGE_KINDS: usize = 6;
/// The epsilon of the norms that are not part of the pretrained encoder.
pub const NORM_EPSILON: f64 = 1e-5;

/// A model's shape and labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub encoder: BertConfig,
    pub decoder_layers: usize,
    /// The width of one group of the bilinear classifier.
    pub bilinear_block: usize,
    pub clue_form: ClueForm,
    #[serde(default)]
    pub ablations: Ablations,
    /// The depth of the mention tagger. With 0, the model must be given entities.
    pub tagger_layers: usize,
    /// The width to which the coreference scorer projects the words round a mention. With 0 it sees
    /// only spellings, as in every file of format 1.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub coreference_context: usize,
    /// The width of the vectors by which pairs are matched to relations that are named at run time.
    /// With 0 the model has only its own relations.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub prototype_width: usize,
    pub entity_types: Vec<String>,
    pub relations: Vec<Relation>,
    /// The ids of the relations that have no direction. Each is trained both ways, scored by the
    /// mean of the two, and reported once.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub symmetric: BTreeSet<String>,
    /// The `[head, tail]` type indices of the pairs that can be related. `None` allows every pair.
    pub type_pairs: Option<BTreeSet<[usize; 2]>>,
    #[serde(default)]
    pub calibration: Calibration,
}

fn is_zero(width: &usize) -> bool {
    *width == 0
}

/// The parts of the I-Decoder that the paper's Table 5 ablates. `true` keeps a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ablations {
    pub c_msa: bool,
    /// Whether SM-MSA is masked by the graph's edges. Otherwise it is plain self-attention.
    pub structured_masks: bool,
}

impl Default for Ablations {
    fn default() -> Self {
        Self { c_msa: true, structured_masks: true }
    }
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
        let mut paired_types = self.type_pairs.iter().flatten().flatten();
        let rules = [
            (width > 0 && width.is_multiple_of(heads), "the encoder's heads must divide its width"),
            (width >= EDGE_KINDS && width.is_multiple_of(2), "the width is odd, or below 6"),
            (width.is_multiple_of(self.bilinear_block), "the bilinear block must divide the width"),
            (self.encoder.feed_forward_width.is_multiple_of(2), "the feed-forward width is odd"),
            (self.prototype_width.is_multiple_of(2), "the prototypes' width is odd"),
            (positions >= 16, "the encoder needs at least 16 positions"),
            (self.tagger_layers <= self.encoder.layers, "the tagger is deeper than the encoder"),
            (!self.entity_types.is_empty(), "there are no entity types"),
            (!self.relations.is_empty(), "there are no relations"),
            (self.calibration.temperature > 0.0, "the temperature must be above 0"),
            (self.calibration.knee >= 0.0, "the knee must not be negative"),
            (
                paired_types.all(|&kind| kind < self.entity_types.len()),
                "a pair has an unknown type",
            ),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |&(_, rule)| Err(Error::Config(rule)))
    }

    /// The entity types, the relations and the type pairs that can be related.
    pub fn schema(&self) -> Schema {
        let named = |pair: &[usize; 2]| pair.map(|kind| self.entity_types[kind].clone());
        let describe = |relation: &Relation| {
            let mut described = RelationType::of(relation);
            described.implies.extend(self.symmetric.get(&relation.id).map(|id| format!("-{id}")));
            described
        };
        Schema {
            entity_types: self.entity_types.clone(),
            relations: self.relations.iter().map(describe).collect(),
            type_pairs: self.type_pairs.as_ref().map(|pairs| pairs.iter().map(named).collect()),
        }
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
