//! The loop's output. On a terminal, a live line for each job stays below the events.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use agent_board_core::text;
use agent_board_host::Stream;

use super::crew::Job;
use super::event::{Event, Step};
use crate::context::Context;

/// With wrapping off, a line takes one row however narrow the terminal is, and so can be replaced.
const WRAPPING_OFF: &str = "\x1b[?7l";
const WRAPPING_ON: &str = "\x1b[?7h";
const ERASE_BELOW: &str = "\x1b[J";

pub struct Screen<'a> {
    pub context: &'a Context<'a>,
    is_live: bool,
    /// How many live lines are on the terminal.
    live_lines: Cell<usize>,
    warned: RefCell<BTreeSet<String>>,
}

impl<'a> Screen<'a> {
    pub fn new(context: &'a Context<'a>) -> Screen<'a> {
        let host = context.host;
        let is_live = !context.console.is_json
            && host.terminal.is_interactive(Stream::Output)
            && host.variable("TERM").as_deref() != Some("dumb");
        Screen { context, is_live, live_lines: Cell::new(0), warned: RefCell::default() }
    }

    /// An event of the loop as a whole.
    pub fn event(&self, event: Step, text: &str) -> Event {
        let text = one_line(&self.context.host.mask(text));
        Event { ts: self.context.now(), event, agent: None, package: None, text, log: None, items: None }
    }

    pub fn show(&self, event: Event) {
        self.erase();
        self.context.console.answer(&event, &[event.line()]);
    }

    /// Each warning is given once, though many steps may meet its cause.
    pub fn warn(&self, warning: &str) {
        if self.warned.borrow_mut().insert(warning.to_owned()) {
            self.erase();
            self.context.console.say(warning);
        }
    }

    pub fn draw(&self, jobs: &[Job]) {
        if !self.is_live {
            return;
        }
        let lines: String = jobs.iter().map(|job| self.live_line(job) + "\n").collect();
        self.context.console.print(&[&self.erasure(), WRAPPING_OFF, &lines, WRAPPING_ON].concat());
        self.live_lines.set(jobs.len());
    }

    pub fn erase(&self) {
        self.context.console.print(&self.erasure());
    }

    fn erasure(&self) -> String {
        match self.live_lines.take() {
            0 => String::new(),
            lines => format!("\r\x1b[{lines}A{ERASE_BELOW}"),
        }
    }

    fn live_line(&self, job: &Job) -> String {
        let name = &job.actor.agent;
        let Some(task) = &*job.in_hand.borrow() else { return format!("{name:10} idle") };
        let seconds = (self.context.now_ms() - task.claimed_ms) / 1000;
        let time = format!("{}:{:02}", seconds / 60, seconds % 60);
        format!("{name:10} {:8} {:12} {time:>6}  {}", task.doing, task.package, one_line(&task.last_note))
    }
}

fn one_line(text: &str) -> String {
    text::defuse(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
