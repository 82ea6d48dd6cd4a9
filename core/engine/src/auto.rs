//! The rule by which work moves from the CPU to a GPU, natively and in a browser.
//!
//! Work starts on the CPU, which keeps its latest pieces in a [`Workload`]. Once it has been busy
//! for a while, they become a [`Sample`] for a GPU to do again, while the CPU goes on. The GPU then
//! gets work only of a size at which it was faster.

use std::collections::VecDeque;

use ncdre_model::Result;
use ncdre_model::nn::TOKENS_PER_BATCH;
use serde::{Deserialize, Serialize};

/// A sample is two full batches, if the CPU has done as much.
pub(crate) const SAMPLE_TOKENS: usize = 2 * TOKENS_PER_BATCH;

/// When a GPU is tried, and when it is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    /// No driver is opened until the CPU has worked for this many seconds.
    pub after_seconds: f64,
    /// The GPU must be this many times as fast as the CPU.
    pub min_speed_up: f64,
    /// Whether an adapter that is emulated in software is tried too.
    pub tries_software: bool,
}

/// The work that the CPU has done, in pieces of type `T`.
pub struct Workload<T> {
    seconds: f64,
    latest: VecDeque<Timed<T>>,
    is_sampled: bool,
}

/// The CPU's latest work, with the time that it took.
#[derive(Serialize, Deserialize)]
pub struct Sample<T>(Vec<Timed<T>>);

#[derive(Serialize, Deserialize)]
struct Timed<T> {
    work: T,
    tokens: usize,
    seconds: f64,
}

impl Default for Rule {
    fn default() -> Self {
        Self { after_seconds: 5.0, min_speed_up: 1.25, tries_software: false }
    }
}

impl<T> Default for Workload<T> {
    fn default() -> Self {
        Self { seconds: 0.0, latest: VecDeque::new(), is_sampled: false }
    }
}

impl<T> Workload<T> {
    /// Notes a piece of work, unless the sample has been taken.
    pub fn record(&mut self, work: impl FnOnce() -> T, tokens: usize, seconds: f64) {
        if self.is_sampled || tokens == 0 {
            return;
        }
        self.seconds += seconds;
        self.latest.push_back(Timed { work: work(), tokens, seconds });
        while self.latest.iter().skip(1).map(|it| it.tokens).sum::<usize>() >= SAMPLE_TOKENS {
            self.latest.pop_front();
        }
    }

    /// Gives the sample, once, when it is time to try a GPU. Ask only when more work has come.
    pub fn take_sample(&mut self, rule: Rule) -> Option<Sample<T>> {
        let is_due = !self.latest.is_empty() && self.seconds >= rule.after_seconds;
        self.is_sampled |= is_due;
        is_due.then(|| Sample(self.latest.drain(..).collect()))
    }
}

impl<T: Clone> Sample<T> {
    /// Times `on_gpu` on the whole sample, and then on its smallest piece. Returns the number of
    /// tokens from which work is faster on the GPU, or `None` if no work is.
    ///
    /// `cpu_workers` could share the whole sample's time among them, and `now` counts seconds.
    pub async fn race(
        &self,
        rule: Rule,
        cpu_workers: usize,
        now: impl Fn() -> f64,
        mut on_gpu: impl AsyncFnMut(Vec<T>) -> Result<()>,
    ) -> Result<Option<usize>> {
        let smallest = self.0.iter().min_by_key(|it| it.tokens);
        let mut min_tokens = None;
        for pieces in [&self.0[..], smallest.map(std::slice::from_ref).unwrap_or_default()] {
            let work = Vec::from_iter(pieces.iter().map(|it| it.work.clone()));
            // The first run compiles shaders.
            on_gpu(work.clone()).await?;
            let started = now();
            on_gpu(work).await?;
            let on_cpu = pieces.iter().map(|it| it.seconds).sum::<f64>()
                / cpu_workers.min(pieces.len()).max(1) as f64;
            if (now() - started) * rule.min_speed_up >= on_cpu {
                break;
            }
            // Past one full batch, time is linear on both.
            let tokens: usize = pieces.iter().map(|it| it.tokens).sum();
            min_tokens = Some(tokens.min(TOKENS_PER_BATCH));
        }
        Ok(min_tokens)
    }
}
