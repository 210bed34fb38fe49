//! The merge conflicts that the page shows.

use agent_board_core::{Leaks, text};
use agent_board_ops::overlap::{self, Party, Question, Scope};
use agent_board_sync::Freshness;
use serde::Serialize;

use crate::context::Context;

/// The merge conflicts that `status` lists.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Conflicts {
    pairs: Vec<Pair>,
    /// What could not be compared.
    warnings: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Pair {
    between: [String; 2],
    paths: Vec<String>,
}

impl Conflicts {
    pub async fn find(context: &Context<'_>, freshness: Freshness) -> Conflicts {
        let question = Question::about(Scope::Files);
        let found = overlap::conflicts(context, &question, freshness, false).await;
        // Files and branches can have any name, and a saved page is passed around.
        let safe = |name: &str| Leaks::default().mask(&text::defuse(&context.host.mask(name)));
        let warnings = found.warnings().iter().map(|warning| safe(warning)).collect();
        let mut pairs: Vec<Pair> = Vec::new();
        for conflict in found.overlaps {
            let between = [conflict.other.unwrap_or_default(), conflict.with]
                .map(|party: Party| safe(&party.describe()));
            match pairs.iter_mut().find(|pair| pair.between == between) {
                Some(pair) => pair.paths.push(safe(&conflict.path)),
                None => pairs.push(Pair { between, paths: vec![safe(&conflict.path)] }),
            }
        }
        Conflicts { pairs, warnings }
    }
}
