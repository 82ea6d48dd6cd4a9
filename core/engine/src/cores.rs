//! Thread pools. A job that runs alone gets every core, and concurrent jobs get one core each.
//!
//! In a shared pool, a thread that waited within a parallel matrix product would steal the next job
//! and run it on top of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder, Yield};

/// How long an idle thread spins. It is longer than the gaps between a document's parallel parts.
const SPIN_TIME: Duration = Duration::from_millis(2);

pub struct Cores {
    /// The pool that a job has to itself when it runs alone.
    pub all: Arc<ThreadPool>,
    /// A pool of one thread for each core that is free.
    free: Receiver<Arc<ThreadPool>>,
    release: Sender<Arc<ThreadPool>>,
    running: Arc<AtomicUsize>,
}

impl Cores {
    /// Makes the pools for `threads` cores, or Rayon's default number if 0.
    pub fn new(threads: usize) -> Result<Self, ThreadPoolBuildError> {
        let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build().map(Arc::new);
        let all = pool(threads)?;
        let (release, free) = mpsc::channel();
        for _ in 0..all.current_num_threads() {
            release.send(pool(1)?).expect("`free` is listening");
        }
        Ok(Self { all, free, release, running: Arc::default() })
    }

    /// Waits for a free core, and starts `job` in the background. Its result goes to `deliver`,
    /// with its share of the machine's time in seconds.
    pub fn start<T>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
        deliver: impl FnOnce(T, f64) + Send + 'static,
    ) {
        let core = self.free.recv().expect("`self` holds a sender");
        let (held, release, running) = (core.clone(), self.release.clone(), self.running.clone());
        let at_start = running.fetch_add(1, Ordering::SeqCst) + 1;
        let pool = if at_start == 1 { &self.all } else { &core };
        pool.spawn(move || {
            for _ in 1..rayon::current_num_threads() {
                let running = running.clone();
                rayon::spawn(move || stay_awake(&running));
            }
            let started = Instant::now();
            let result = job();
            // This precedes `deliver`, so that a job sent in answer to the result counts as alone.
            let at_end = running.fetch_sub(1, Ordering::SeqCst);
            release.send(held).ok();
            deliver(result, started.elapsed().as_secs_f64() / at_start.max(at_end) as f64);
        });
    }
}

/// Spins and steals work while one job runs alone. Rayon's threads would otherwise sleep between
/// matrix products, and waking them takes as long as a product.
fn stay_awake(running: &AtomicUsize) {
    let mut last_work = Instant::now();
    while running.load(Ordering::SeqCst) == 1 && last_work.elapsed() < SPIN_TIME {
        if rayon::yield_now() == Some(Yield::Executed) {
            last_work = Instant::now();
        }
    }
}
