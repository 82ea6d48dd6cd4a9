//! The rows of the paper's Tables 5 and 6, as changes to any recipe.

use ncdre_model::ClueForm;

use super::Recipe;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Variant {
    /// The recipe as it is
    Full,
    /// No C-MSA
    NoCMsa,
    /// Plain self-attention in place of SM-MSA
    PlainAttention,
    /// No I-Decoder
    NoDecoder,
    /// Eq. 4 as the paper prints it
    PrintedClues,
    /// An I-Decoder of one layer
    #[value(name = "1-layer")]
    OneLayer,
    /// Of two
    #[value(name = "2-layers")]
    TwoLayers,
    /// Of four
    #[value(name = "4-layers")]
    FourLayers,
}

impl Variant {
    pub fn apply(self, recipe: &mut Recipe) {
        match self {
            Self::Full => {}
            Self::NoCMsa => recipe.ablations.c_msa = false,
            Self::PlainAttention => recipe.ablations.structured_masks = false,
            Self::NoDecoder => recipe.decoder_layers = Some(0),
            Self::PrintedClues => recipe.clue_form = ClueForm::Printed,
            Self::OneLayer => recipe.decoder_layers = Some(1),
            Self::TwoLayers => recipe.decoder_layers = Some(2),
            Self::FourLayers => recipe.decoder_layers = Some(4),
        }
    }
}
