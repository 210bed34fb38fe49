//! Cutting a brief to its size.

use super::{Brief, Line, Priority, Section};
use crate::frame;

/// The lengths to which a section's lines are shortened, one after the other, before any is left out.
const SHORTER: [usize; 9] = [usize::MAX, 1400, 1000, 600, 300, 160, 90, 60, 40];

/// How much of a section is shown.
#[derive(Clone, Copy)]
struct Share {
    lines: usize,
    line_bytes: usize,
}

struct Fitting<'a> {
    brief: &'a Brief,
    bytes: usize,
    render: &'a dyn Fn(&Brief) -> String,
    /// One for each section. The last sections may be left out altogether.
    shares: Vec<Share>,
}

impl Brief {
    /// As much as `render` puts in `bytes`. The work itself comes first, then the decisions, and then the sections
    /// take turns, so that a long one crowds out no other.
    pub(super) fn cut(&self, bytes: usize, render: &dyn Fn(&Brief) -> String) -> Brief {
        let shares = vec![Share { lines: 0, line_bytes: usize::MAX }; self.sections.len()];
        let mut fitting = Fitting { brief: self, bytes, render, shares };
        // Very long work item ids or commands can leave no room even for the headings.
        while !fitting.shares.is_empty() && !fitting.fits() {
            fitting.shares.pop();
        }
        for place in fitting.places(|priority| priority == Priority::Required) {
            fitting.make_room(place);
            fitting.show_all(place);
        }
        fitting.first_lines(|priority| priority != Priority::Optional);
        for place in fitting.places(|priority| priority == Priority::Decisions) {
            fitting.show_all(place);
        }
        fitting.first_lines(|priority| priority == Priority::Optional);
        while fitting.take_turns() {}
        fitting.shown()
    }
}

impl Fitting<'_> {
    fn places(&self, is_wanted: impl Fn(Priority) -> bool) -> Vec<usize> {
        (0..self.shares.len()).filter(|place| is_wanted(self.brief.sections[*place].priority)).collect()
    }

    fn fits(&self) -> bool {
        (self.render)(&self.shown()).len() <= self.bytes
    }

    /// Keeps this share for the section, if it fits.
    fn grant(&mut self, place: usize, share: Share) -> bool {
        let before = std::mem::replace(&mut self.shares[place], share);
        let fits = share.lines <= self.brief.sections[place].lines.len() && self.fits();
        if !fits {
            self.shares[place] = before;
        }
        fits
    }

    /// Leaves out the sections about others, headings and all, where only that lets a section be shown whole.
    fn make_room(&mut self, place: usize) {
        let (before, lines) = (self.shares.clone(), self.brief.sections[place].lines.len());
        while !self.grant(place, Share { lines, line_bytes: usize::MAX }) {
            if self.brief.sections[self.shares.len() - 1].priority != Priority::Optional {
                self.shares = before;
                return;
            }
            self.shares.pop();
        }
    }

    fn show_all(&mut self, place: usize) {
        let lines = self.brief.sections[place].lines.len();
        let _ = SHORTER.into_iter().any(|line_bytes| self.grant(place, Share { lines, line_bytes }));
    }

    fn first_lines(&mut self, is_wanted: impl Fn(Priority) -> bool) {
        for place in self.places(is_wanted) {
            self.grant(place, Share { lines: self.shares[place].lines.max(1), ..self.shares[place] });
        }
    }

    /// One round, in which each section gets its further lines. Gives whether any did.
    fn take_turns(&mut self) -> bool {
        let mut has_grown = false;
        for place in 0..self.shares.len() {
            let turns =
                if let Priority::Own(lines) = self.brief.sections[place].priority { lines } else { 1 };
            for _ in 0..turns {
                has_grown |=
                    self.grant(place, Share { lines: self.shares[place].lines + 1, ..self.shares[place] });
            }
        }
        has_grown
    }

    fn shown(&self) -> Brief {
        let cut = |(section, share): (&Section, &Share)| {
            let shorten = |line: &Line| {
                let text = frame::clip(&line.text, line.label_bytes.saturating_add(share.line_bytes));
                Line { text, ..line.clone() }
            };
            let lines: Vec<Line> = section.lines[..share.lines].iter().map(shorten).collect();
            let is_shortened = lines.iter().zip(&section.lines).any(|(shown, line)| shown.text != line.text);
            let more = section.more.clone().filter(|_| share.lines < section.total || is_shortened);
            Section { lines, more, ..*section }
        };
        let sections = self.brief.sections.iter().zip(&self.shares).map(cut).collect();
        Brief {
            agent: self.brief.agent.clone(),
            warnings: self.brief.warnings.clone(),
            sections,
            ..*self.brief
        }
    }
}
