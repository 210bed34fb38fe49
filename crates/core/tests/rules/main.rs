//! The rules of cards and work items. They are one test program, since each more costs a build and a link.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cards_actions;
mod cards_checks;
mod cards_contract;
mod cards_drafts;
mod cards_entries;
mod cards_fold;
mod cards_plan;
mod cards_state;
mod cards_support;
mod cards_sweep;
mod family;
mod holds;
mod import_following;
mod import_formats;
mod import_support;
mod items;
mod items_mixed;
mod items_notes;
mod items_support;
mod jobs;
mod kanban;
mod merging;
mod tasks;
