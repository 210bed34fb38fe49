pub(super) const TITLE: &str = "Say in a few words what will be delivered";
pub(super) const GOAL: &str = "Say what is true once this card is done.";
pub(super) const CRITERION: &str = "Give one to ten criteria that a reviewer can check.";

/// A contract to fill in. `card`, `owner` and `parent` have been checked.
pub fn template(card: &str, owner: &str, parent: Option<&str>) -> String {
    let parent = parent.map_or("# parent: EPIC-1".to_owned(), |parent| format!("parent: {parent}"));
    format!(
        "\
---
version: 1
card: {card}
title: {TITLE}
owner: {owner}
owner_type: agent  # agent, runner or human
risk: R1           # R0 (harmless) to R3
tier: standard     # budget, standard or premium
{parent}
depends_on: []     # cards that must be done first
owns: []           # the paths that only this card may change, such as src/billing/**
# shares: [package.json]  # paths that other cards may change too
# priority: 1             # 0 is the most urgent
# budget: {{usd: 5, tool_calls: 300, hours: 4}}
# roles: {{researcher: [agent-a]}}
---
## Goal
{GOAL}

## Acceptance
- {CRITERION}
"
    )
}
