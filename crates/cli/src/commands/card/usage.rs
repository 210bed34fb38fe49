//! What each action's command takes, in words. Who may take it, and when, is in the core's table.

use agent_board_core::cards::Verb;

/// An option's name, its value's name, and its help. It sets the typed line of the same name.
pub type Field = (&'static str, &'static str, &'static str);

pub struct Usage {
    pub about: &'static str,
    /// The help of TEXT, where it is taken.
    pub text: Option<&'static str>,
    pub fields: &'static [Field],
    /// What follows `card <action>`.
    pub example: &'static str,
}

/// The actions that share a first word.
pub const GROUPS: [(&str, &str); 2] =
    [("report", "Say how a card that you hold is going"), ("review", "Judge a card that is in QA")];

const SPEND: Field =
    ("spend", "AMOUNTS", "Your total so far, as in usd=1.5,tool_calls=40; needed for each unit with a cap");
const CHECKED: Field = ("checked", "NUMBERS", "The criteria that you checked: 1,2,3 or all");
const REASON: Field = (
    "reason",
    "TAG: TEXT",
    "Tagged verify-fail, missing-evidence, constraint-breach, unsafe or scope-creep; repeat it for more",
);
const REMARK: Option<&str> = Some("A remark, if you have one");

/// The options of `add` and `amend` that stand for a part of a contract.
pub const TERMS: [Field; 8] = [
    ("title", "TEXT", "What is to be done"),
    ("goal", "TEXT", "What is true once it is done, where the title does not say it all"),
    ("criterion", "TEXT", "Something that can be checked; repeat it for more"),
    ("after", "ID,…", "The cards that must be done first"),
    ("priority", "N", "0 is the most urgent; a card with none comes last"),
    ("owns", "PATH,…", "The paths that only it may change"),
    ("shares", "PATH,…", "The paths that other cards may change too"),
    ("parent", "ID", "The card that it is a part of"),
];

/// `None` for the actions that only `merge` and `sweep` take.
pub fn of(verb: Verb) -> Option<Usage> {
    let usage = |about, text, fields, example| Some(Usage { about, text, fields, example });
    match verb {
        Verb::Add => usage(
            "Put a one-line task on the board, or a plan's contracts: all of them, or none",
            None,
            &[],
            "plan/EPIC-1.md plan/API-7.md --agent lead\n  agent-board card add --title \"Add typings\" --after T-2,T-3 --agent lead",
        ),
        Verb::Amend => usage(
            "Change cards that you own, by options, in an editor or from files; this voids an approval",
            None,
            &[],
            "T-4 T-5 --priority 0 --agent lead\n  agent-board card amend T-4 --after '' --agent lead    # an empty value takes one out\n  agent-board card amend T-4 --agent lead               # opens $VISUAL or $EDITOR\n  agent-board card amend plan/API-7.md --agent lead",
        ),
        Verb::Claim => usage(
            "Take a card from the Backlog; of all who try, one gets it",
            REMARK,
            &[],
            "API-7 --agent worker-1 --branch api-7\n  agent-board card claim --next --agent worker-1",
        ),
        Verb::Dispatch => usage(
            "Give a card that you own to an implementer",
            REMARK,
            &[
                ("implementer", "NAME", "Who is to do it"),
                ("runner", "NAME", "Where it runs, if it has no --branch yet"),
                ("due", "WHEN", "30m, 4h, 2d or 1w from now, a UTC date, or a timestamp"),
                ("budget", "AMOUNTS", "Caps that replace the contract's, as in usd=5,tool_calls=300,hours=4"),
            ],
            "API-7 --agent lead --implementer worker-1 --branch api-7 --due 4h --budget usd=5",
        ),
        Verb::ReportProgress => usage(
            "Say what has changed",
            Some("What changed"),
            &[SPEND],
            "API-7 --agent worker-1 --spend usd=1.5 \"9 of 14 routes are covered.\"",
        ),
        Verb::ReportQa => usage(
            "Hand a card back for review, with evidence for each criterion that it has",
            REMARK,
            &[
                (
                    "criterion",
                    "N pass|fail EVIDENCE",
                    "Once for each criterion; the evidence may cite artifact:NAME",
                ),
                SPEND,
                ("next", "TEXT", "What should happen next [default: review]"),
            ],
            "API-7 --agent worker-1 --spend usd=3 --criterion \"1 pass 14 tests in billing.test.ts\" --criterion \"2 pass CI run 881\"",
        ),
        Verb::ReportQuestion => usage(
            "Stop for an answer from the owner",
            Some("The one thing that you need to know"),
            &[SPEND],
            "API-7 --agent worker-1 \"Is the old refund route in scope?\"",
        ),
        Verb::ReportBlocked => usage(
            "Stop for something that you cannot do yourself",
            Some("The one thing that you need"),
            &[SPEND],
            "API-7 --agent worker-1 \"The sandbox key has expired.\"",
        ),
        Verb::Answer => usage(
            "Answer a question or clear a blocker, as the owner or a human",
            Some("The answer"),
            &[],
            "API-7 --agent lead \"No, leave it out.\"",
        ),
        Verb::ReviewApprove => usage(
            "Accept work that you had no part in",
            REMARK,
            &[
                CHECKED,
                ("commit", "REV", "The commit that you reviewed [default: the tip of the card's branch]"),
            ],
            "API-7 --agent critic --checked 1,2",
        ),
        Verb::ReviewChanges => usage(
            "Send work back; the third time, it goes to a human",
            Some("What must change, which is all that a card with no criteria needs"),
            &[REASON],
            "API-7 --agent critic --reason \"verify-fail: the refund test returns 500\"",
        ),
        Verb::ReviewEscalate => usage(
            "Leave the verdict to a human",
            Some("Why"),
            &[REASON],
            "API-7 --agent critic \"The tests charge real cards.\"",
        ),
        Verb::Ask => usage(
            "Stop a card that you own for a human's decision",
            Some("The question"),
            &[
                ("option", "TEXT", "A possible answer; repeat it for more"),
                ("recommendation", "TEXT", "What you would choose"),
                ("blast-radius", "TEXT", "What a wrong choice would break"),
                ("human", "HANDLE", "The one who is to decide [default: any human]"),
            ],
            "API-7 --agent lead --human pm --option Yes --option No --recommendation No --blast-radius \"Two customers\" \"Drop the old route?\"",
        ),
        Verb::Decide => usage(
            "Decide a card in Human Review, as the human asked",
            Some("The choice"),
            &[
                ("to", "LIST", "in-progress, backlog or dropped [default: the list that it came from]"),
                ("budget", "AMOUNTS", "New caps, as in usd=10; needed for a card that is over one"),
            ],
            "API-7 --agent pm --to in-progress --budget usd=10 \"Keep the route.\"",
        ),
        Verb::Release => usage(
            "Put a card back in the Backlog",
            Some("Why"),
            &[],
            "API-7 --agent worker-1 \"Out of context; the branch has 9 of 14.\"",
        ),
        Verb::Done => usage(
            "Finish a card whose work is merged: an approved one, your own task, or as a human any task",
            REMARK,
            &[
                (
                    "commit",
                    "REV",
                    "A commit on the default branch, on which you checked the criteria again; a task, or a card that `merge` has merged, needs none",
                ),
                CHECKED,
            ],
            "API-7 --agent lead --commit origin/main --checked all",
        ),
        Verb::Drop => usage(
            "Close a card that you own without delivering it",
            Some("Why"),
            &[],
            "API-7 --agent lead \"Billing moves to another service.\"",
        ),
        Verb::Reopen => usage(
            "Put a finished or dropped card that you own back in the Backlog",
            REMARK,
            &[],
            "T-4 --agent lead \"The typings broke again.\"",
        ),
        Verb::Park => usage(
            "Keep a card that you own, and those below it, from being claimed",
            REMARK,
            &[],
            "T-4 --agent lead \"Not before the release.\"",
        ),
        Verb::Unpark => usage("Let a parked card be claimed again", REMARK, &[], "T-4 --agent lead"),
        Verb::Plan => usage(
            "Add steps to a card's plan, or change their status",
            REMARK,
            &[(
                "step",
                "ID:ACTOR:STATUS [TEXT]",
                "The status is todo, doing, done or skipped; repeat it for more",
            )],
            "API-7 --agent lead --step \"survey:implementer:todo List the routes\"",
        ),
        Verb::Put => usage(
            "Store a file on a card under a name, for good",
            None,
            &[
                ("readers", "ROLE,…", "The roles whose views hold it [default: all]"),
                ("url", "URL", "Store only this address and the hash, as for a file over 1 MiB"),
                ("sha256", "HASH", "With --url, in place of FILE"),
            ],
            "API-7 routes routes.txt --agent worker-1 --readers implementer,reviewer",
        ),
        Verb::Note => usage(
            "Leave a note in one role's view, as a human",
            Some("500 characters at most; it replaces that role's last note"),
            &[("role", "ROLE", "Whom it is for")],
            "API-7 --agent pm --role implementer \"Refunds matter most.\"",
        ),
        Verb::Idle => usage(
            "Say why a stalled card that you own is left as it is",
            Some("Why"),
            &[],
            "API-7 --agent lead \"The vendor answers on Monday.\"",
        ),
        Verb::Archive => usage(
            "Take a finished deliverable off the list; it stays readable",
            REMARK,
            &[],
            "EPIC-1 --agent lead",
        ),
        Verb::Propose | Verb::Merge | Verb::Sweep => None,
    }
}
