//! NC-DRE's outputs for one passage, on the host. They are much smaller than the passage's
//! encoding, and give any pair's scores and heatmap with no more work on the device.

mod packing;

use ncdre_kernels::{Kernels, all_to_host};
use ncdre_model::ncdre::{Input, attention_on_host};
use ncdre_model::nn::Dropout;
use ncdre_model::{ClueForm, Model, Result};

use crate::named::normalised;

/// The 16-bit value that stands for 1.
const UNIT: f32 = i16::MAX as f32;

/// A passage, and the pairs of its entities to score, in ascending order.
pub(crate) type Request<'a> = (&'a Input, Vec<[usize; 2]>);

pub(crate) struct Scored {
    pairs: Vec<[usize; 2]>,
    /// `[pairs, 1 + relations]`.
    logits: Vec<f32>,
    /// `[pairs, width]`: the unit vectors for named relations, in 16 bits. `None` if not asked for.
    vectors: Option<Vec<i16>>,
    /// For each entity, how much it attends to each token.
    affinities: Vec<Vec<f32>>,
}

impl Scored {
    /// Encodes the passages as one batch, with one read-back for all.
    pub async fn all<B: Kernels>(
        requests: Vec<Request<'_>>,
        model: &Model<B>,
        with_vectors: bool,
    ) -> Result<Vec<Self>> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let inputs: Vec<_> = requests.iter().map(|(input, _)| *input).collect();
        let encoding = model.ncdre.encode(&inputs, &model.embeddings, &mut Dropout::off());
        let mut chunks: Vec<_> =
            requests.iter().map(|(_, pairs)| pairs.chunks(B::PAIRS_AT_ONCE)).collect();
        let next_round = || {
            let round = Vec::from_iter(chunks.iter_mut().map(|it| it.next().unwrap_or_default()));
            round.iter().any(|pairs| !pairs.is_empty()).then_some(round)
        };
        let rounds: Vec<_> = std::iter::from_fn(next_round).collect();
        let head = model.ncdre.prototypes.as_ref().filter(|_| with_vectors);
        let (mut tensors, mut vectors) = (Vec::new(), Vec::new());
        for round in &rounds {
            let output = model.ncdre.classify(&encoding, round);
            tensors.push(output.logits);
            vectors.extend(head.map(|head| head.pairs(output.features)));
        }
        tensors.extend(vectors.into_iter().chain([encoding.affinities.clone()]));
        let mut values = all_to_host(tensors).await?;

        let affinities = values.pop().expect("they were the last");
        let (logits, vectors) = values.split_at(rounds.len());
        let [logits, vectors] = [logits, vectors].map(|it| by_passage(&rounds, it, requests.len()));
        let logits = logits.into_iter().zip(vectors);
        let affinities = affinities.chunks(affinities.len() / requests.len());
        let scored = |(((input, pairs), outputs), rows): ((Request, (Vec<_>, Vec<_>)), &[f32])| {
            let rows = rows.chunks(encoding.encoded.layout.padded);
            let affinities = rows.map(|row| row[..input.tokens.len()].to_vec()).collect();
            let (mut logits, vectors) = outputs;
            logits.shrink_to_fit();
            let vectors = with_vectors.then(|| unit_rows(&vectors, pairs.len()));
            Self { pairs, logits, vectors, affinities }
        };
        Ok(requests.into_iter().zip(logits).zip(affinities).map(scored).collect())
    }

    /// Each pair that was scored, with its logits.
    pub fn pairs(&self) -> impl Iterator<Item = ([usize; 2], &[f32])> {
        (0..self.pairs.len()).map(|at| (self.pairs[at], self.row(at)))
    }

    pub fn logits(&self, pair: [usize; 2]) -> Option<&[f32]> {
        Some(self.row(self.pairs.binary_search(&pair).ok()?))
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let affinities: usize = self.affinities.iter().map(|row| size_of_val(&row[..])).sum();
        let vectors = self.vectors.as_deref().map_or(0, size_of_val);
        size_of_val(&self.pairs[..]) + size_of_val(&self.logits[..]) + vectors + affinities
    }

    pub fn has_vectors(&self) -> bool {
        self.vectors.is_some()
    }

    /// A pair's unit vector for named relations. It is empty if there is none.
    pub fn vector(&self, pair: [usize; 2]) -> impl Iterator<Item = f32> {
        let at = self.vectors.as_ref().zip(self.pairs.binary_search(&pair).ok());
        let row = at.map_or(&[][..], |(vectors, at)| {
            let width = vectors.len() / self.pairs.len();
            &vectors[at * width..][..width]
        });
        row.iter().map(|&value| f32::from(value) * UNIT.recip())
    }

    /// `a_{s,o}` over the tokens. It is available even for a pair that was not scored.
    pub fn attention(&self, pair: [usize; 2], form: ClueForm) -> Vec<f32> {
        attention_on_host(pair.map(|entity| &self.affinities[entity][..]), form)
    }

    fn row(&self, at: usize) -> &[f32] {
        let classes = self.logits.len() / self.pairs.len();
        &self.logits[at * classes..][..classes]
    }
}

/// Regroups the rows of each round's output, which has some pairs of every passage, by passage.
fn by_passage(rounds: &[Vec<&[[usize; 2]]>], outputs: &[Vec<f32>], count: usize) -> Vec<Vec<f32>> {
    let mut passages = vec![Vec::new(); count];
    for (round, values) in rounds.iter().zip(outputs) {
        let width = values.len() / round.iter().map(|pairs| pairs.len()).sum::<usize>();
        let mut values = &values[..];
        for (rows, pairs) in passages.iter_mut().zip(round) {
            rows.extend(values.split_off(..pairs.len() * width).expect("a row a pair"));
        }
    }
    passages
}

fn unit_rows(values: &[f32], rows: usize) -> Vec<i16> {
    let mut units = Vec::with_capacity(values.len());
    for row in values.chunks((values.len() / rows.max(1)).max(1)) {
        units.extend(normalised(row).map(|value| (value * UNIT) as i16));
    }
    units
}
