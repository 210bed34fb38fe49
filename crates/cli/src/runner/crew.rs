//! What the jobs of one loop share.

use std::cell::{Cell, RefCell};

use agent_board_core::items::{Actor, Delivered, JobReport, Position, Suspects, WorkItems};
use agent_board_host::{Error, ErrorKind, Exit, Host, Result};
use agent_board_index::Reader;
use agent_board_ops::jobs::{self, Site};
use agent_board_ops::merge::MergeReport;
use agent_board_sync::Freshness;
use futures_util::lock::Mutex;

use super::Plan;
use super::event::{Event, Step};
use super::failure::Suspect;
use super::screen::Screen;
use super::shield::Shield;
use crate::console::Console;
use crate::context::Context;

/// After Ctrl-C, a step that keeps work or hands a task back gets this long.
pub const TO_FINISH: Grace = Grace { ms: 20_000 };
pub const AT_ONCE: Grace = Grace { ms: 0 };
/// The pauses before each further try to reach the remote.
const PAUSES_MS: [i64; 5] = [2000, 4000, 8000, 16_000, 32_000];
const LOOK_EVERY_MS: i64 = 25;
const NAME_CHARS: usize = 4;

/// How long a step may go on after a signal.
#[derive(Clone, Copy)]
pub struct Grace {
    pub ms: i64,
}

pub struct Crew<'a> {
    pub host: Host<'a>,
    /// The top of the checkout in which the loop was started.
    pub root: String,
    pub plan: Plan,
    pub site: Site<'a>,
    pub screen: Screen<'a>,
    pub jobs: Vec<Job>,
    /// Held by the one idle job that looks for a task.
    pub claiming: Mutex<()>,
    /// Held by the one job that has a turn to merge, or waits for one.
    pub merging: Mutex<()>,
    pub suspects: RefCell<Suspects<Suspect>>,
    /// The first fault that is no task's. From then on no task is claimed.
    pub failure: RefCell<Option<Error>>,
    /// Whether the jobs have found that no further task will come.
    pub is_drained: Cell<bool>,
    pub is_over: Cell<bool>,
    /// When a job or the monitor last began a fetch.
    pub fetched_ms: Cell<i64>,
    /// How many tasks the jobs have finished.
    pub finished: Cell<usize>,
    /// A line for each task whose agent changed more after it had finished that task.
    pub stranded: RefCell<Vec<String>>,
}

pub struct Job {
    pub number: u32,
    pub actor: Actor,
    pub in_hand: RefCell<Option<InHand>>,
}

/// A job's task, as the monitor and the screen know it.
pub struct InHand {
    pub package: String,
    pub claimed_ms: i64,
    /// What the job does now, in a word.
    pub doing: &'static str,
    pub last_note: String,
    /// The card's version when the agent was started. A board with an earlier one says nothing of this run.
    pub version: u32,
    pub position: Position,
}

impl Job {
    pub fn update(&self, change: impl FnOnce(&mut InHand)) {
        self.in_hand.borrow_mut().as_mut().map(change);
    }
}

impl<'a> Crew<'a> {
    /// `numbers` are those of its jobs.
    pub fn new(context: &'a Context<'a>, plan: Plan, site: Site<'a>, numbers: Vec<u32>) -> Crew<'a> {
        let name = plan.name.clone().unwrap_or(format!("job-{}", &site.clone[..NAME_CHARS]));
        let job = |number| Job {
            number,
            actor: Actor::of_job(&name, &site.clone, number),
            in_hand: RefCell::default(),
        };
        Crew {
            host: context.host,
            root: context.root().to_owned(),
            screen: Screen::new(context),
            jobs: numbers.into_iter().map(job).collect(),
            claiming: Mutex::default(),
            merging: Mutex::default(),
            suspects: RefCell::default(),
            failure: RefCell::default(),
            is_drained: Cell::new(false),
            is_over: Cell::new(false),
            fetched_ms: Cell::new(context.now_ms()),
            finished: Cell::new(0),
            stranded: RefCell::default(),
            plan,
            site,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.host.processes.is_interrupted()
    }

    /// Whether no further task is to be claimed.
    pub fn is_ending(&self) -> bool {
        self.is_drained.get() || self.failure.borrow().is_some() || self.is_interrupted()
    }

    pub fn busy_jobs(&self) -> usize {
        self.jobs.iter().filter(|job| job.in_hand.borrow().is_some()).count()
    }

    /// Keeps the first fault for the end, and warns of any other.
    pub fn note_failure(&self, outcome: Result) {
        let Some(error) = outcome.err().filter(|error| error.kind != ErrorKind::Interrupted) else { return };
        if self.failure.borrow().is_some() || self.busy_jobs() > 0 || self.is_interrupted() {
            self.screen.warn(&format!("warning: {}", error.message));
        }
        self.failure.borrow_mut().get_or_insert(error);
    }

    /// Sleeps for so long, or until `is_over` says so.
    pub async fn pause(&self, ms: i64, is_over: impl Fn() -> bool) {
        let clock = self.host.clock;
        let until_ms = clock.now_ms() + ms;
        while clock.now_ms() < until_ms && !is_over() {
            clock.sleep(LOOK_EVERY_MS).await;
        }
    }

    /// Takes a step in a checkout, as a command of its own would. Other steps change the clone meanwhile, so none
    /// shares what it has read with another.
    pub async fn in_folder<T>(
        &self,
        folder: &str,
        grace: Grace,
        step: impl AsyncFnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let shield = Shield::new(self.host, &self.screen, grace);
        let console = Console::new(shield.host(), false);
        step(&Context::open(shield.host(), &console, Some(folder)).await?).await
    }

    /// The same for a step that needs the remote, and can be repeated. An outage of a minute does not end the loop.
    pub async fn with_remote<T>(
        &self,
        folder: &str,
        grace: Grace,
        step: impl AsyncFn(&Context) -> Result<T>,
    ) -> Result<T> {
        let mut pauses_ms = PAUSES_MS.into_iter();
        loop {
            let outcome = self.in_folder(folder, grace, &step).await;
            let (Err(error), Some(pause_ms)) = (&outcome, pauses_ms.next()) else { return outcome };
            if !may_pass(error) || self.is_interrupted() {
                return outcome;
            }
            self.screen.warn(&format!("warning: {}; trying again in {} s", error.message, pause_ms / 1000));
            self.pause(pause_ms, || self.is_interrupted()).await;
        }
    }

    /// Asks the board as it is on this machine.
    pub async fn ask<T>(&self, question: impl Fn(&WorkItems<Reader>) -> Result<T>) -> Result<T> {
        let read = async |context: &Context| {
            context.read(Freshness::Silent, async |reader| question(&reader.shared()?.items().await?)).await
        };
        self.in_folder(&self.root, AT_ONCE, read).await
    }

    pub async fn fetch(&self) -> Result {
        self.fetched_ms.set(self.host.clock.now_ms());
        self.with_remote(&self.root, AT_ONCE, async |context| {
            context.freshen(Freshness::Required).await.map(drop)
        })
        .await
    }

    pub async fn report(&self, job: &Actor, package: &str, report: JobReport) -> Result {
        self.with_remote(&self.root, TO_FINISH, async |context| {
            jobs::report(context, job, package, &report).await
        })
        .await
    }

    pub fn tell_of_merge(&self, job: &Actor, report: &MergeReport) {
        let MergeReport { package, into, commit, branch, .. } = report;
        let (step, text) = match report.status {
            Delivered::Merged => {
                (Step::Merged, format!("{into} has {commit:.10}, and the check passed on it"))
            }
            Delivered::Proposed => {
                (Step::InReview, format!("{into} takes no push: open a pull request from {branch}"))
            }
        };
        self.tell(job, package, step, &text, None);
    }

    /// Shows a step of a job with a task.
    pub fn tell(&self, job: &Actor, package: &str, step: Step, text: &str, log: Option<&str>) {
        if matches!(step, Step::Merged | Step::Done) {
            self.finished.update(|count| count + 1);
        }
        self.screen.show(Event {
            agent: Some(job.agent.clone()),
            package: Some(package.to_owned()),
            log: log.map(str::to_owned),
            ..self.screen.event(step, text)
        });
    }
}

fn may_pass(error: &Error) -> bool {
    use ErrorKind::{Contended, RemoteBusy, Throttled, Timeout, Unreachable};
    error.exit == Exit::Unsettled
        || matches!(error.kind, Contended | RemoteBusy | Throttled | Timeout | Unreachable)
}
