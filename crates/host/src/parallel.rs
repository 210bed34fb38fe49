//! Threads where there are any. In wasm the same work runs in turn.

use futures_util::{StreamExt, stream};

/// So many programs run at once.
const MOST_AT_ONCE: usize = 8;
/// Fewer items than this are not worth a thread.
const LEAST_PER_THREAD: usize = 500;

/// Splits the items into runs, one per thread, and gives each run's result in order.
pub fn map_runs<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let wanted = if cfg!(target_arch = "wasm32") { 1 } else { items.len() / LEAST_PER_THREAD };
    if wanted < 2 {
        return vec![work(items)];
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(wanted);
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |run| std::thread::Builder::new().spawn_scoped(scope, move || work(run)).map_err(|_| run);
        let running: Vec<_> = items.chunks(items.len().div_ceil(threads)).map(spawn).collect();
        let finish = |thread: std::thread::ScopedJoinHandle<R>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        running.into_iter().map(|thread| thread.map_or_else(work, finish)).collect()
    })
}

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut runs = map_runs(items, |run| run.iter().map(&work).collect::<Vec<R>>()).into_iter();
    let mut all = runs.next().unwrap_or_default();
    runs.for_each(|run| all.extend(run));
    all
}

/// Runs steps that mostly wait for other programs, a few at a time, and gives their results in order.
pub async fn side_by_side<R>(steps: impl IntoIterator<Item = impl Future<Output = R>>) -> Vec<R> {
    stream::iter(steps).buffered(MOST_AT_ONCE).collect().await
}
