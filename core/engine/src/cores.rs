//! Gives a job that runs alone every core, and jobs that run together one each.
//!
//! In a shared pool, a thread that waited for help with a product would start the next job on top
//! of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder, Yield};

/// Longer than the gaps between the parallel parts of one document.
const LINGER: Duration = Duration::from_millis(2);

pub struct Cores {
    /// The pool that a job has to itself when it runs alone.
    pub all: Arc<ThreadPool>,
    /// A pool of one thread for each core that is free.
    free: Receiver<Arc<ThreadPool>>,
    release: Sender<Arc<ThreadPool>>,
    running: Arc<AtomicUsize>,
}

impl Cores {
    /// Starts `threads` threads, or with 0 as many as Rayon would, but never more than `limit`.
    pub fn new(threads: usize, limit: usize) -> Result<Self, ThreadPoolBuildError> {
        let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build().map(Arc::new);
        let mut all = pool(threads)?;
        if all.current_num_threads() > limit {
            all = pool(limit)?;
        }
        let (release, free) = mpsc::channel();
        for _ in 0..all.current_num_threads() {
            release.send(pool(1)?).expect("`free` is listening");
        }
        Ok(Self { all, free, release, running: Arc::default() })
    }

    /// Waits for a free core. The job's result goes to `deliver`.
    pub fn start<T>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
        deliver: impl FnOnce(T) + Send + 'static,
    ) {
        let core = self.free.recv().expect("`self` holds a sender");
        let (held, release, running) = (core.clone(), self.release.clone(), self.running.clone());
        let is_alone = running.fetch_add(1, Ordering::SeqCst) == 0;
        let pool = if is_alone { &self.all } else { &core };
        pool.spawn(move || {
            for _ in 1..rayon::current_num_threads() {
                let running = running.clone();
                rayon::spawn(move || stay_awake(&running));
            }
            let result = job();
            // First, so that a job sent in answer to this result counts as alone.
            running.fetch_sub(1, Ordering::SeqCst);
            release.send(held).ok();
            deliver(result);
        });
    }
}

/// Helps a lone job. Rayon would sleep between its products, and waking takes as long as one does.
fn stay_awake(running: &AtomicUsize) {
    let mut last_work = Instant::now();
    while running.load(Ordering::SeqCst) == 1 && last_work.elapsed() < LINGER {
        if rayon::yield_now() == Some(Yield::Executed) {
            last_work = Instant::now();
        }
    }
}
