//! The context features of a link. A model's weights depend on the order of these lists.

use ncdre_document::Span;

use super::names::{Link, Names};

/// The number of text spans whose word pieces are averaged for each link.
pub(super) const STRETCHES: usize = 8;
/// The number of features that describe the mentions' positions.
pub(super) const POSITION_FEATURES: usize = 9;

/// The word pieces of each span: those before the mention and before each name's first mention, the
/// long name's first piece, the pieces that only one name has, the mention, and the gap between the
/// names. They show a title ("Mrs."), a relative ("her brother"), the sex that a first name
/// suggests, an alias ("born", "known as") or a legal suffix ("Corp.").
pub(super) fn stretches(names: &Names, link: Link) -> [Vec<usize>; STRETCHES] {
    let Link { candidate, mention } = link;
    let words = &names.words;
    let pieces = |indices: std::ops::Range<usize>| -> Vec<usize> {
        let ranges = words.ranges[indices].iter();
        ranges.flat_map(|range| &words.pieces[range.clone()]).copied().collect()
    };
    let within = |span: Span| pieces(span.overlapping(&words.spans));
    let before = |span: Span, count: usize| {
        let first = span.overlapping(&words.spans).start;
        pieces(first.saturating_sub(count)..first)
    };
    let [first_short, first_long] =
        [candidate.short, candidate.long].map(|it| names.mentions(it)[0]);
    let (short, long) = (within(mention), within(first_long));
    [
        before(mention, 2),
        before(first_short, 3),
        before(first_long, 3),
        long.iter().copied().take(1).collect(),
        long.iter().copied().filter(|piece| !short.contains(piece)).collect(),
        short.iter().copied().filter(|piece| !long.contains(piece)).collect(),
        short,
        candidate.gap.map(within).unwrap_or_default(),
    ]
}

/// The mention's position relative to the mentions of the long name, and of its rivals: the other
/// candidates that contain the short name.
pub(super) fn positions(names: &Names, link: Link) -> [f32; POSITION_FEATURES] {
    let Link { candidate, mention } = link;
    let latest_before = |name: usize| {
        let mentions = names.mentions(name);
        mentions[..mentions.partition_point(|&span| span < mention)].last().copied()
    };
    let latest = latest_before(candidate.long);
    let rank = |span: Span| names.mentions.partition_point(|&other| other < span);
    let distance = latest.map_or(0, |latest| rank(mention) - rank(latest));
    let short = &names.names[candidate.short];
    let rivals = names.links_of(candidate.short, mention).iter().map(|link| link.candidate.long);
    let rivals: Vec<_> = rivals
        .filter(|&it| it != candidate.long && names.names[it].contains_words_of(short))
        .collect();
    let gap_words = candidate.gap.map_or(0, |gap| gap.overlapping(&names.words.spans).len());
    [
        candidate.is_similar.into(),
        candidate.gap.is_some().into(),
        (gap_words as f32).ln_1p(),
        (mention == short.mentions[0]).into(),
        latest.is_some().into(),
        (distance.min(40) as f32).ln_1p() / 2.0,
        (distance == 1).into(),
        rivals.iter().any(|&rival| latest_before(rival) > latest).into(),
        rivals.iter().any(|&rival| rival < candidate.long).into(),
    ]
}
