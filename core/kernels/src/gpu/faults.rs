//! The failures of each device, kept until every thread that uses it has been told.
//!
//! wgpu reports a failure to a callback, drops the whole submission and carries on. The submission
//! may hold the work of several threads, so all of them must distrust their next results.

use std::sync::{Mutex, PoisonError};
use std::task::Waker;

use cubecl::device::DeviceId;
use cubecl::stream_id::StreamId;

/// The most characters of a driver's message that are passed on.
const MAX_DETAIL: usize = 300;

static DEVICES: Mutex<Vec<(DeviceId, Faults)>> = Mutex::new(Vec::new());

#[derive(Default)]
struct Faults {
    count: usize,
    /// The first of the latest run of failures, which the others usually follow from.
    cause: String,
    /// Whether no thread has been told of `cause` yet.
    is_new: bool,
    is_lost: bool,
    threads: Vec<(StreamId, Thread)>,
}

#[derive(Default)]
struct Thread {
    /// The value of `Faults::count` when this thread last asked.
    told: usize,
    waker: Option<Waker>,
}

/// Notes that some work on `device` has failed.
pub fn record(device: DeviceId, cause: String) {
    with_faults(device, |faults| {
        faults.count += 1;
        if !faults.is_new && !faults.is_lost {
            (faults.cause, faults.is_new) = (cause, true);
        }
    });
}

/// Notes that `device` is gone for good, and wakes those who wait for it.
#[cfg(feature = "wgpu")]
pub fn record_loss(device: DeviceId, cause: String) {
    let wakers: Vec<_> = with_faults(device, |faults| {
        (faults.cause, faults.is_lost) = (cause, true);
        faults.threads.iter_mut().filter_map(|(_, thread)| thread.waker.take()).collect()
    });
    wakers.into_iter().for_each(Waker::wake);
}

pub fn wake_on_loss(device: DeviceId, waker: &Waker) {
    with_faults(device, |faults| {
        entry(&mut faults.threads, StreamId::current()).waker = Some(waker.clone());
    });
}

/// The cause, if `device` is lost or has failed since this thread last asked.
pub fn take(device: DeviceId) -> Option<String> {
    with_faults(device, |faults| {
        let thread = entry(&mut faults.threads, StreamId::current());
        let told = std::mem::replace(&mut thread.told, faults.count);
        faults.is_new = false;
        (faults.is_lost || told < faults.count).then(|| faults.cause.clone())
    })
}

/// The start of a driver's or a compiler's message, on one line and without a backtrace.
pub fn detail(message: &str) -> String {
    let words = message.split_whitespace().take_while(|word| !word.starts_with("Backtrace"));
    Vec::from_iter(words).join(" ").chars().take(MAX_DETAIL).collect()
}

fn with_faults<T>(device: DeviceId, work: impl FnOnce(&mut Faults) -> T) -> T {
    work(entry(&mut DEVICES.lock().unwrap_or_else(PoisonError::into_inner), device))
}

fn entry<K: PartialEq, V: Default>(entries: &mut Vec<(K, V)>, key: K) -> &mut V {
    let index = entries.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        entries.push((key, V::default()));
        entries.len() - 1
    });
    &mut entries[index].1
}
