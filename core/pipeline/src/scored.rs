//! NC-DRE's outputs for one passage, on the host. They are much smaller than the passage's
//! encoding, and give any pair's scores and heatmap with no more work on the device.

use ncdre_kernels::{Kernels, all_to_host};
use ncdre_model::ncdre::{Input, attention_on_host};
use ncdre_model::nn::Dropout;
use ncdre_model::{ClueForm, Model, Result};

/// A passage, and the pairs of its entities to score, in ascending order.
pub(crate) type Request<'a> = (&'a Input, Vec<[usize; 2]>);

pub(crate) struct Scored {
    pairs: Vec<[usize; 2]>,
    /// `[pairs, 1 + relations]`.
    logits: Vec<f32>,
    /// For each entity, how much it attends to each token.
    affinities: Vec<Vec<f32>>,
}

impl Scored {
    /// Encodes the passages as one batch, with one read-back for all.
    pub async fn all<B: Kernels>(
        requests: Vec<Request<'_>>,
        model: &Model<B>,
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
        let logits = rounds.iter().map(|round| model.ncdre.classify(&encoding, round).logits);
        let mut values = all_to_host(logits.chain([encoding.affinities.clone()]).collect()).await?;

        let affinities = values.pop().expect("they were the last");
        let mut logits = vec![Vec::new(); requests.len()];
        for (round, values) in rounds.iter().zip(&values) {
            let classes = values.len() / round.iter().map(|pairs| pairs.len()).sum::<usize>();
            let mut values = &values[..];
            for (logits, pairs) in logits.iter_mut().zip(round) {
                logits.extend(values.split_off(..pairs.len() * classes).expect("a row a pair"));
            }
        }
        let affinities = affinities.chunks(affinities.len() / requests.len());
        let scored = |(((input, pairs), mut logits), rows): ((Request, Vec<_>), &[f32])| {
            let rows = rows.chunks(encoding.encoded.layout.padded);
            let affinities = rows.map(|row| row[..input.tokens.len()].to_vec()).collect();
            logits.shrink_to_fit();
            Self { pairs, logits, affinities }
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

    /// `a_{s,o}` over the tokens. It is available even for a pair that was not scored.
    pub fn attention(&self, pair: [usize; 2], form: ClueForm) -> Vec<f32> {
        attention_on_host(pair.map(|entity| &self.affinities[entity][..]), form)
    }

    fn row(&self, at: usize) -> &[f32] {
        let classes = self.logits.len() / self.pairs.len();
        &self.logits[at * classes..][..classes]
    }
}
