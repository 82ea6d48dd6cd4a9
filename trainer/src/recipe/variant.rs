//! The rows of the paper's Tables 5 and 6, as changes to any recipe.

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
    /// An I-Decoder that starts as the identity
    IdentityStart,
    /// An I-Decoder of one layer
    #[value(name = "1-layer")]
    OneLayer,
    /// An I-Decoder of two layers
    #[value(name = "2-layers")]
    TwoLayers,
    /// An I-Decoder of four layers
    #[value(name = "4-layers")]
    FourLayers,
}
