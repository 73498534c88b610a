//! The refinements, and the precision that each of them stands for.

use std::collections::BTreeSet;

use crashproof_symex::state::{Array, Heuristic, Heuristics, Precision, Site};

use crate::config::{Config, Joins, Partitions, Slicing};
use crate::partition::{Candidate, Candidates};

/// Something that an attempt may add.
#[derive(Clone, PartialEq)]
pub enum Refinement {
    /// Every candidate that dies before the head of a loop.
    Flags,
    /// The candidates that hold these sites.
    Partitions(Vec<Site>),
    StrictOrders,
    Unrolling,
    Peeling,
    Strings,
    Cursors,
    Literals,
    Automata,
    Machines,
    /// No mixed word is forgotten.
    Mixing,
    ColdStarts,
    Elements,
    /// The same, but not for buffers of bytes, which are many.
    Records,
    Formats,
    DeepInlining,
    Shapes,
    /// No summary is shared.
    Inlining,
    /// In the functions with these entries.
    PathSensitivity(BTreeSet<u64>),
}

/// Those that need nothing from an earlier attempt.
pub const GLOBAL: [Refinement; 11] = [
    Refinement::Machines,
    Refinement::Formats,
    Refinement::Peeling,
    Refinement::Automata,
    Refinement::StrictOrders,
    Refinement::Unrolling,
    Refinement::Strings,
    Refinement::Cursors,
    Refinement::Literals,
    Refinement::DeepInlining,
    Refinement::Shapes,
];

impl Refinement {
    pub fn heuristic(&self) -> Heuristic {
        match self {
            Self::Flags => Heuristic::Flags,
            Self::Partitions(_) => Heuristic::Partitions,
            Self::StrictOrders => Heuristic::StrictOrders,
            Self::Unrolling => Heuristic::Unrolling,
            Self::Peeling => Heuristic::Peeling,
            Self::Strings => Heuristic::ClassifiedBytes,
            Self::Cursors => Heuristic::Cursors,
            Self::Literals => Heuristic::Literals,
            Self::Automata => Heuristic::Automata,
            Self::Machines => Heuristic::Machines,
            Self::Mixing => Heuristic::MixedWords,
            Self::Elements | Self::Records => Heuristic::Elements,
            Self::Formats => Heuristic::Formats,
            Self::DeepInlining => Heuristic::DeepInlining,
            Self::Shapes => Heuristic::Shapes,
            Self::Inlining => Heuristic::SharedSummaries,
            Self::ColdStarts => Heuristic::WarmStarts,
            Self::PathSensitivity(_) => Heuristic::PathSensitivity,
        }
    }
}

/// `ranked` are the candidates for partitions, the likeliest first.
pub fn config_of(
    refinements: &[&Refinement],
    candidates: &Candidates,
    ranked: &[Candidate],
    without: Heuristics,
) -> Config {
    let all = || refinements.iter().copied();
    let uses = |refinement: Refinement| all().any(|other| *other == refinement);
    let named = all().flat_map(|refinement| match refinement {
        Refinement::Partitions(sites) => &sites[..],
        _ => &[],
    });
    let named: BTreeSet<&Site> = named.collect();
    let mut chosen: Vec<&Candidate> = ranked
        .iter()
        .filter(|candidate| {
            candidate.sites().any(|site| named.contains(&site))
                || !candidate.is_lasting && (uses(Refinement::Flags) || uses(Refinement::Formats))
        })
        .collect();
    let path_sensitive = all().filter_map(|refinement| match refinement {
        Refinement::PathSensitivity(functions) => Some(functions),
        _ => None,
    });
    chosen.sort_by_key(|candidate| (!candidate.is_lasting, candidate.sites().next()));
    let follows_rereads = !without.contains(Heuristic::Rereads);
    let mut arrays = Array::gathered(&candidates.arrays);
    arrays.retain(|it| uses(Refinement::Elements) || uses(Refinement::Records) && it.stride > 1);
    Config {
        slicing: Slicing {
            forgets_mixed: !uses(Refinement::Mixing) && !without.contains(Heuristic::MixedWords),
            ..Slicing::default()
        },
        unrolling: uses(Refinement::Unrolling) || uses(Refinement::Automata),
        peeling: uses(Refinement::Peeling),
        arrays,
        switching_loops: match uses(Refinement::Machines) {
            true => candidates.switching_loops.clone(),
            false => BTreeSet::new(),
        },
        first_reads: (candidates.first_reads.iter().copied())
            .filter(|_| uses(Refinement::Formats) && follows_rereads)
            .collect(),
        deep_inlining: uses(Refinement::DeepInlining),
        // A summary would join the paths that an awaited byte keeps apart.
        sharing: !uses(Refinement::Inlining) && !uses(Refinement::Formats),
        cold_starts: uses(Refinement::ColdStarts),
        path_sensitive: path_sensitive.flatten().copied().collect(),
        joins: Joins {
            strict_orders: uses(Refinement::StrictOrders),
            ..Joins::default()
        },
        symex: Precision {
            strings: uses(Refinement::Strings),
            cursors: uses(Refinement::Cursors),
            literals: uses(Refinement::Literals) || uses(Refinement::Automata),
            automata: uses(Refinement::Automata),
            machines: uses(Refinement::Machines),
            formats: uses(Refinement::Formats),
            shapes: uses(Refinement::Shapes),
            ..Precision::default()
        },
        partitions: Partitions::of(
            chosen
                .into_iter()
                .flat_map(|candidate| &candidate.partitions),
        ),
        ..Config::default()
    }
}
