//! Gives a job that runs alone every core, and jobs that run together one each.
//!
//! In a shared pool, a thread that waited for help with a product would start the next job on top
//! of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub struct Cores {
    all: ThreadPool,
    /// A pool of one thread for each core that is free.
    free: Receiver<Arc<ThreadPool>>,
    release: Sender<Arc<ThreadPool>>,
    running: Arc<AtomicUsize>,
}

impl Cores {
    pub fn new(count: usize) -> Result<Self> {
        // A job's panic shows as a result that never comes.
        let pool =
            |threads| ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
        let (release, free) = mpsc::channel();
        for _ in 0..count {
            release.send(Arc::new(pool(1)?))?;
        }
        Ok(Self { all: pool(count)?, free, release, running: Arc::default() })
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
            let result = job();
            // First, so that a job sent in answer to this result counts as alone.
            running.fetch_sub(1, Ordering::SeqCst);
            release.send(held).ok();
            deliver(result);
        });
    }
}
