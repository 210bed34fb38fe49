//! Cards: work items with a contract. Each action on one is an ordinary entry, and its state is a fold
//! over those entries.
//!
//! ```
//! use agent_board_core::cards::{Cards, ContractFile, List, Outside, Request, Verb};
//!
//! let text = "---\ncard: API-7\ntitle: Contract tests\nowner: lead\n---\n\
//!             ## Goal\nEvery route has a test.\n## Acceptance\n- All 14 routes are covered.\n";
//! let outside = Outside::at("2026-10-05T09:00:00Z".parse()?);
//! let plan = [ContractFile::parse(text.as_bytes(), &outside.leaks)];
//!
//! let mut cards = Cards::default();
//! cards.land_plan(&plan, &Request::new(Verb::Add, "", "lead"), &outside)?;
//! let mut claim = Request::new(Verb::Claim, "API-7", "worker-1");
//! claim.branch = Some("api-7".into());
//! cards.act(&claim, &outside)?;
//!
//! assert_eq!(cards.find("api-7")?.list, List::InProgress);
//! claim.agent = "worker-2".into();
//! assert_eq!(cards.act(&claim, &outside).map_err(|refusal| refusal.code).err(), Some("not-allowed"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod action;
mod advice;
mod amounts;
mod artifacts;
mod card;
pub mod checks;
mod choices;
pub(crate) mod contract;
mod deferred;
mod effects;
mod family;
mod fields;
mod fold;
mod glob;
pub(crate) mod graph;
mod imported;
mod inbox;
mod listing;
pub(crate) mod names;
mod perform;
mod plan;
mod refusal;
mod request;
mod retro;
mod rules;
mod sweep;
mod table;
mod task_end;
mod values;
mod view;

pub use action::{ACTION_LABEL, Action, REDACTED_BRANCH, is_action, stand_in};
pub use amounts::{Amount, Amounts};
pub use artifacts::{ARTIFACTS, ATTRIBUTES, Artifact, blob_path, blob_problems, sha256};
pub use card::{Answer, Card, Decision, HumanNote, Parking, Question, Stall, Step};
pub use choices::{Choice, Input};
pub use contract::{
    CONTRACTS, Contract, ContractFile, OwnerType, Risk, Terms, Tier, contract_path, template,
};
pub(crate) use family::Family;
pub(crate) use fields::NO_CHECK;
pub use fields::{Fields, NO_COMMIT};
pub use fold::{Cards, Ignored, contract_hashes};
pub use glob::Glob;
pub use imported::{Format, Imported, SourceState};
pub use inbox::InboxItem;
pub use listing::{Filter, Row};
pub use names::{card_id, handle};
pub use perform::{Attachments, Performed};
pub(crate) use plan::hashed_id;
pub use refusal::Refusal;
pub use request::{Acted, Outside, Request};
pub use retro::Retro;
pub(crate) use sweep::mentions;
pub use sweep::{Finding, Rule, SWEEP_AGENT, Signs, SweepLimits};
pub use table::{List, Transition, Verb, Who};
pub use values::{Evidence, PlanStep, Reason, Status, Tag, due};
pub use view::{Detail, View};
