//! What the loop does beside its jobs: it follows the board for them, keeps their holds alive, and lands their agents' notes.

use agent_board_core::items::{Actor, JobReport, WorkItems};
use agent_board_host::{Lock, Result};
use agent_board_index::Reader;
use agent_board_ops::{jobs, posting};
use agent_board_sync::Freshness;

use super::crew::{AT_ONCE, Crew};
use crate::context::Context;

const LOOK_EVERY_MS: i64 = 500;
const DRAW_EVERY_MS: i64 = 250;
const RENEW_EVERY_MS: i64 = 5000;
/// The remote is asked less often the longer the board has stood still.
const SHORTEST_PAUSE_MS: i64 = 2000;
const LONGEST_PAUSE_MS: i64 = 30_000;

/// Draws the live lines and renews the jobs' locks. It never waits for the network.
pub async fn tick(crew: &Crew<'_>, mut locks: Vec<Lock<'_>>) {
    let mut renewed_ms = crew.host.clock.now_ms();
    while !crew.is_over.get() {
        crew.screen.draw(&crew.jobs);
        let now_ms = crew.host.clock.now_ms();
        if (now_ms - renewed_ms).abs() >= RENEW_EVERY_MS {
            locks.iter_mut().for_each(Lock::renew);
            renewed_ms = now_ms;
        }
        crew.pause(DRAW_EVERY_MS, || crew.is_over.get()).await;
    }
    crew.screen.erase();
}

pub async fn follow_board(crew: &Crew<'_>) {
    let now_ms = crew.host.clock.now_ms();
    let mut monitor = Monitor { crew, seen: String::new(), changed_ms: now_ms, stuck_ms: 0 };
    while !crew.is_over.get() && !crew.is_interrupted() {
        let looked = crew.in_folder(&crew.root, AT_ONCE, async |context| monitor.look(context).await).await;
        // A job that needs the remote meets the same fault, and it decides whether the loop goes on.
        if let Err(why) = looked
            && !crew.is_interrupted()
        {
            crew.screen.warn(&format!("warning: {}", why.message));
        }
        crew.pause(LOOK_EVERY_MS, || crew.is_over.get()).await;
    }
}

struct Monitor<'c> {
    crew: &'c Crew<'c>,
    /// Tells the board that was last read from any other.
    seen: String,
    changed_ms: i64,
    /// When the queue last failed to land.
    stuck_ms: i64,
}

impl Monitor<'_> {
    async fn look(&mut self, context: &Context<'_>) -> Result {
        let read = async |reader: &Reader| {
            Ok((reader.state()?, self.inform_jobs(&reader.shared()?.items().await?)?))
        };
        let (state, quiet) = context.read(Freshness::Silent, read).await?;
        let now_ms = context.now_ms();
        if state != self.seen {
            self.seen = state;
            self.changed_ms = now_ms;
        }
        let pause_ms = ((now_ms - self.changed_ms) / 2).clamp(SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
        if now_ms - self.crew.fetched_ms.get() >= pause_ms {
            self.crew.fetched_ms.set(now_ms);
            context.freshen(Freshness::Required).await?;
        }
        for (job, package) in quiet {
            jobs::report(context, &job, &package, &JobReport::Alive).await?;
        }
        if now_ms - self.stuck_ms >= LONGEST_PAUSE_MS {
            posting::drain(context, posting::DRAIN_SECONDS).await.inspect_err(|_| self.stuck_ms = now_ms)?;
        }
        Ok(())
    }

    /// Tells each job where its task stands. It gives the holds that need a sign of life.
    fn inform_jobs(&self, items: &WorkItems<Reader>) -> Result<Vec<(Actor, String)>> {
        for job in &self.crew.jobs {
            let Some(task) = &mut *job.in_hand.borrow_mut() else { continue };
            let item = items.one(&task.package)?;
            if item.card.is_some_and(|card| card.version >= task.version) {
                task.position = items.position(&item, &job.actor);
                task.last_note = items.summary(&item)?.words().unwrap_or_default();
            }
        }
        let mut tasks = items.tasks_of_jobs(&self.crew.site.clone)?;
        tasks.retain(|(holder, item)| {
            self.crew.jobs.iter().any(|job| job.actor == *holder) && items.needs_sign_of_life(item)
        });
        Ok(tasks.into_iter().map(|(job, item)| (job, item.package)).collect())
    }
}
