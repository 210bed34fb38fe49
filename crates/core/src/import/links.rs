//! Parents and dependencies: from the names in a source to the ids of cards, with no cycle.

use std::collections::{BTreeMap, BTreeSet};

use super::backlog::Task;
use crate::cards::{Card, Cards, Contract, SourceState, graph};

/// A contract's keys have room for no more.
const MOST_DEPENDENCIES: usize = 500;

/// What a card that is on the board already means for the tasks that name it.
pub(super) struct Board<'a> {
    pub cards: &'a Cards,
    /// Whether an agent has it in hand. Its work is then not merged, whatever its source says.
    pub is_in_hand: &'a dyn Fn(&Card) -> bool,
    /// Whether a name that no task has may mean it.
    pub may_be_meant: &'a dyn Fn(&Card) -> bool,
}

/// Replaces the names in `parent` and `depends_on` of the tasks at `places`, whose contracts are to be written.
/// `ids` has the id of each task's card.
pub(super) fn resolve(board: &Board, tasks: &mut [Task], ids: &[String], places: &[usize]) {
    let cards = board.cards;
    // Where two tasks have one name, it means the open one.
    let mut by_name: BTreeMap<String, Target> = BTreeMap::new();
    for (task, id) in tasks.iter().zip(ids) {
        let card = cards.get(id);
        let target = match task.state {
            SourceState::Finished if !card.is_some_and(board.is_in_hand) => Target::Finished,
            _ if task.is_bystander && !card.is_some_and(board.may_be_meant) => Target::NotImported,
            _ => Target::Card(id.clone()),
        };
        let known = by_name.entry(task.name.to_ascii_lowercase()).or_insert(target.clone());
        if !matches!(known, Target::Card(_)) && target != Target::Finished {
            *known = target;
        }
    }
    let find = |name: &str| {
        let on_board = || cards.get(name).filter(|card| (board.may_be_meant)(card));
        let in_source = by_name.get(&name.to_ascii_lowercase()).cloned();
        in_source.or_else(|| Some(Target::Card(on_board()?.id().to_owned())))
    };
    for &place in places {
        resolve_parent(&mut tasks[place], cards, find);
        resolve_dependencies(&mut tasks[place], find);
    }

    let graph = Graph::new(cards, ids, places);
    let dependencies =
        graph.cycles(|contract| contract.depends_on.clone(), |place| tasks[place].depends_on.clone());
    for (place, id) in dependencies {
        tasks[place].depends_on.retain(|other| *other != id);
        tasks[place].remarks.push(format!("its dependency on {id} would close a cycle, and is left out"));
    }
    let parent_of = |place: usize| Vec::from_iter(tasks[place].parent.clone());
    for (place, id) in graph.cycles(|contract| Vec::from_iter(contract.parent.clone()), parent_of) {
        tasks[place].parent = None;
        tasks[place].remarks.push(format!("its parent {id} would close a cycle, and is left out"));
    }
}

/// What a name in a source stands for.
#[derive(Clone, PartialEq, Eq)]
enum Target {
    Card(String),
    Finished,
    /// It is open in the source, and gets no card.
    NotImported,
}

fn resolve_parent(task: &mut Task, cards: &Cards, find: impl Fn(&str) -> Option<Target>) {
    let Some(name) = task.parent.take() else { return };
    let cause = match find(&name) {
        Some(Target::Card(id)) if cards.get(&id).is_some_and(|card| cards.is_archived(card)) => "is archived",
        Some(Target::Card(id)) => {
            task.parent = Some(id);
            return;
        }
        Some(Target::Finished) => return,
        Some(Target::NotImported) => "is not imported",
        None => "is not in the source",
    };
    task.remarks.push(format!("its parent {name} {cause}, and is left out"));
}

fn resolve_dependencies(task: &mut Task, find: impl Fn(&str) -> Option<Target>) {
    let mut seen = BTreeSet::new();
    for name in std::mem::take(&mut task.depends_on) {
        match find(&name) {
            Some(Target::Card(id)) if seen.insert(id.clone()) => task.depends_on.push(id),
            Some(Target::Card(_) | Target::Finished) => {}
            Some(Target::NotImported) => {
                task.remarks.push(format!("its dependency {name} is open and not imported, and is left out"));
                task.put_aside(
                    SourceState::Deferred,
                    format!("it waits for {name}, which is not on this board"),
                );
            }
            None => task.remarks.push(format!("its dependency {name} is not in the source, and is left out")),
        }
    }
    if task.depends_on.len() > MOST_DEPENDENCIES {
        task.depends_on.truncate(MOST_DEPENDENCIES);
        task.remarks.push(format!("only its first {MOST_DEPENDENCIES} dependencies are kept"));
        task.put_aside(SourceState::Deferred, "it has more dependencies than a card can name");
    }
}

/// The cards as they will be. The first nodes are the tasks whose contracts are written, and the rest are fixed.
struct Graph<'a> {
    places: &'a [usize],
    fixed: Vec<&'a Card>,
    /// By id in lower case.
    nodes: BTreeMap<String, usize>,
}

impl<'a> Graph<'a> {
    fn new(cards: &'a Cards, ids: &[String], places: &'a [usize]) -> Graph<'a> {
        let written = places.iter().map(|&place| ids[place].to_ascii_lowercase());
        let mut nodes: BTreeMap<String, usize> = written.zip(0..).collect();
        let fixed: Vec<&Card> =
            cards.iter().filter(|card| !nodes.contains_key(&card.id().to_ascii_lowercase())).collect();
        nodes.extend(fixed.iter().map(|card| card.id().to_ascii_lowercase()).zip(places.len()..));
        Graph { places, fixed, nodes }
    }

    /// The links to leave out, each as a task's place and the id that it names. Of a cycle, it is the last in the source.
    fn cycles(
        &self,
        of_card: impl Fn(&Contract) -> Vec<String>,
        of_task: impl Fn(usize) -> Vec<String>,
    ) -> Vec<(usize, String)> {
        let written = self.places.iter().map(|&place| of_task(place));
        let links: Vec<Vec<String>> =
            written.chain(self.fixed.iter().map(|card| of_card(&card.contract))).collect();
        let node = |id: &String| self.nodes.get(&id.to_ascii_lowercase()).copied();
        let mut edges: Vec<Vec<usize>> =
            links.iter().map(|ids| ids.iter().filter_map(node).collect()).collect();

        // The doubtful tasks start with no links, and get each back unless it closes a cycle.
        let is_doubtful = graph::doubtful(&edges);
        let doubtful: Vec<usize> = (0..self.places.len()).filter(|&from| is_doubtful[from]).collect();
        doubtful.iter().for_each(|&from| edges[from].clear());
        let mut left_out = Vec::new();
        for from in doubtful {
            for (id, to) in links[from].iter().filter_map(|id| Some((id, node(id)?))) {
                if to == from || graph::reaches(&edges, to, from) {
                    left_out.push((self.places[from], id.clone()));
                } else {
                    edges[from].push(to);
                }
            }
        }
        left_out
    }
}
