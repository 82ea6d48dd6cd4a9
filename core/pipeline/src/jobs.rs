//! Both ends of a [`Pool`]: giving it a reading's passages, and doing its jobs.

use std::collections::HashSet;

use ncdre_kernels::Kernels;
use ncdre_model::nn::{batch_by_length, retry_smaller};
use ncdre_model::{Job, PendingJob, Pool, Result};

use crate::pipeline::{PassageIndex, Pipeline};
use crate::reading::Reading;
use crate::scored::Scored;

/// A pool is given this many passages at a time, which bounds the results that wait to be read.
pub(crate) const PASSAGES_AT_ONCE: usize = 128;

impl<B: Kernels> Pipeline<B> {
    /// From now on, the tagger's windows and the passages of [`Self::find_facts`] go to `pool`.
    pub fn use_pool(&mut self, pool: Box<dyn Pool>) {
        self.pool = Some(pool);
    }

    /// Does jobs that a pipeline with the same model has submitted, and returns their results.
    pub async fn work(&self, jobs: &[Job]) -> Result<Vec<Vec<f32>>> {
        let mut results = Vec::new();
        for alike in jobs.chunk_by(|a, b| kind(a) == kind(b)) {
            let mut found = vec![Vec::new(); alike.len()];
            let length = |&at: &usize| match &alike[at] {
                Job::Tag(pieces) => pieces.len(),
                Job::Score { input, .. } => self.batch_cost(input),
            };
            for batch in batch_by_length::<B, _>((0..alike.len()).collect(), &self.device, length) {
                let work = async |part: &[usize]| {
                    self.work_batch(Vec::from_iter(part.iter().map(|&at| &alike[at]))).await
                };
                for (&at, result) in batch.iter().zip(retry_smaller(&batch, work).await?) {
                    found[at] = result;
                }
            }
            results.extend(found);
        }
        Ok(results)
    }

    /// The jobs are all of one [`kind`].
    async fn work_batch(&self, jobs: Vec<&Job>) -> Result<Vec<Vec<f32>>> {
        let (mut runs, mut requests) = (Vec::new(), Vec::new());
        for job in &jobs {
            match job {
                Job::Tag(pieces) => runs.push(&pieces[..]),
                Job::Score { input, pairs, .. } => requests.push((input, pairs.clone())),
            }
        }
        let Some(with_vectors) = kind(jobs[0]) else {
            return self.model.tagger.logits(&runs, &self.model.embeddings).await;
        };
        let scored = Scored::all(requests, &self.model, with_vectors).await?;
        Ok(scored.into_iter().map(Scored::pack).collect())
    }

    /// Gives the pool, if there is one, each batch of one passage that is neither cached nor a
    /// repeat. The result has an entry for every batch.
    pub(crate) fn submit(
        &self,
        readings: &[Reading],
        batches: &[Vec<PassageIndex>],
        with_vectors: bool,
    ) -> Vec<Option<PendingJob>> {
        let Some(pool) = &self.pool else { return batches.iter().map(|_| None).collect() };
        let (mut jobs, mut seen, mut is_submitted) = (Vec::new(), HashSet::new(), Vec::new());
        for batch in batches {
            let (reading, at) = (&readings[batch[0].reading], batch[0].passage);
            let passage = &reading.passages[at];
            let is_new = batch.len() == 1
                && reading.cached(at, with_vectors).is_none()
                && seen.insert(&passage.input);
            if is_new {
                let (input, pairs) = (passage.input.clone(), passage.pairs(&self.config));
                jobs.push(Job::Score { input, pairs, with_vectors });
            }
            is_submitted.push(is_new);
        }
        let mut pending = pool.submit(jobs).into_iter();
        is_submitted.into_iter().map(|it| if it { pending.next() } else { None }).collect()
    }
}

/// `None` for tagging, and for scoring whether it is with vectors.
fn kind(job: &Job) -> Option<bool> {
    match job {
        Job::Tag(_) => None,
        Job::Score { with_vectors, .. } => Some(*with_vectors),
    }
}
