//! Finds mentions: a few BERT layers of its own, and a BIO tag for each word.

use burn::module::Param;
use burn::prelude::*;
use ncdre_kernels::{Kernels, to_host};

use super::tags::{CASINGS, OUTSIDE, TaggerInput, TypedSpan};
use crate::config::ModelConfig;
use crate::encoder::{Bert, BertConfig, Embeddings, Symbol, Window};
use crate::error::Result;
use crate::nn::{
    Dropout, Init, Layout, Projection, batch_by_length, retry_smaller, visit_projections,
};
use crate::pool::{Job, Pool};
use crate::relabel::{LabelMap, Reindexing};
use crate::tokenizer::Words;

#[derive(Module, Debug)]
pub struct Tagger<B: Backend> {
    /// An embedding for each casing class, since an uncased encoder cannot see a name's capitals.
    casing: Param<Tensor<B, 2>>,
    bert: Bert<B>,
    tags: Projection<B>,
}

visit_projections!(Tagger: bert);

/// How to reindex a tagger parameter for new labels, or `None` if it does not depend on them.
pub(crate) fn reindexing(parameter: &str, labels: &LabelMap) -> Option<Reindexing> {
    let sources = std::iter::once(Some(OUTSIDE)).chain(labels.two_per_entity_type(1));
    parameter.starts_with("tags.").then(|| Reindexing::rows(sources))
}

impl<B: Kernels> Tagger<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        Self {
            casing: Init::SmallNormal.init([CASINGS, width], device),
            bert: BertConfig { layers: config.tagger_layers, ..config.encoder }.init(device),
            tags: Projection::new(width, 1 + 2 * config.entity_types.len(), device),
        }
    }

    /// The logits `[runs × padded length, tags]` for slices of a [`TaggerInput`]'s pieces, and the
    /// layout of their rows.
    pub fn forward(
        &self,
        runs: &[&[(usize, usize)]],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> (Tensor<B, 2>, Layout) {
        let symbol = |&(piece, casing): &_| Symbol { piece: Some(piece), extra: Some(casing) };
        let symbols: Vec<_> = runs.iter().map(|run| run.iter().map(symbol).collect()).collect();
        let encoded = self.bert.forward(&symbols, (embeddings, self.casing.val()), dropout);
        (self.tags.forward(encoded.tokens), encoded.layout)
    }

    /// The logits `[pieces, tags]` of each run, on the host.
    pub async fn logits(
        &self,
        runs: &[&[(usize, usize)]],
        embeddings: &Embeddings<B>,
    ) -> Result<Vec<Vec<f32>>> {
        let (logits, layout) = self.forward(runs, embeddings, &mut Dropout::off());
        let ([_, tags], logits) = (logits.dims(), to_host(logits).await?);
        let padded = logits.chunks(layout.padded * tags).zip(runs);
        Ok(padded.map(|(logits, run)| logits[..run.len() * tags].to_vec()).collect())
    }

    /// The mentions in each text, in order and disjoint. Reports `(done, total)` after each batch.
    /// With a `pool`, that reads the windows.
    pub async fn find(
        &self,
        texts: &[(&str, Words)],
        embeddings: &Embeddings<B>,
        pool: Option<&dyn Pool>,
        mut report: impl FnMut(usize, usize),
    ) -> Result<Vec<Vec<TypedSpan>>> {
        let inputs: Vec<_> =
            texts.iter().map(|(text, words)| TaggerInput::new(text, words)).collect();
        let mut word_logits: Vec<_> =
            inputs.iter().map(|it| vec![Vec::new(); it.spans.len()]).collect();
        let windows = inputs.iter().enumerate().flat_map(|(text, input)| {
            self.bert.windows(input.pieces.len()).into_iter().map(move |window| (text, window))
        });
        let device = self.casing.device();
        let batches =
            batch_by_length::<B, _>(windows.collect(), &device, |(_, window)| window.read.len());
        let run = |(text, window): &(usize, Window)| &inputs[*text].pieces[window.read.clone()];
        let jobs = batches.iter().flatten().map(|window| Job::Tag(run(window).to_vec()));
        let mut pending = pool.map(|pool| pool.submit(jobs.collect()).into_iter());
        for (index, batch) in batches.iter().enumerate() {
            let mut found = Vec::new();
            if let Some(pending) = &mut pending {
                for job in pending.take(batch.len()) {
                    found.push(job.await?);
                }
            } else {
                let runs: Vec<_> = batch.iter().map(run).collect();
                found =
                    retry_smaller(&runs, async |runs| self.logits(runs, embeddings).await).await?;
            }
            for ((text, Window { read, kept }), logits) in batch.iter().zip(found) {
                let tags = logits.len() / read.len();
                let firsts = &inputs[*text].first_pieces;
                let [from, to] =
                    [kept.start, kept.end].map(|end| firsts.partition_point(|&it| it < end));
                for (word, first) in word_logits[*text][from..to].iter_mut().zip(&firsts[from..to])
                {
                    word.extend(&logits[(first - read.start) * tags..][..tags]);
                }
            }
            report(index + 1, batches.len());
        }
        let found = texts.iter().zip(&inputs).zip(word_logits);
        Ok(found
            .map(|(((text, _), input), logits)| input.mentions(text, &input.viterbi(text, &logits)))
            .collect())
    }
}
