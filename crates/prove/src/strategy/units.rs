//! A proof in *units*: the program, and each modular function that it comes to call. A unit that no
//! changed hint bears on is taken from the last run.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_hints::{Anchor, File};
use crashproof_logic::{Ending, Fragment, Script};
use crashproof_spec::{Claim, Origin, digest};
use crashproof_symex::state::{Context, Path};
use serde::{Deserialize, Serialize};

use super::attempt::{Task, Unit};
use super::precedent::Precedent;
use super::refine::prove_unit;
use crate::calls::Signatures;
use crate::options::{Options, Tuning};
use crate::outcome::{Analysis, Coverage, OpenCheck, Outcome};
use crate::statistics::Statistics;

/// Its place in a script's bytes, and its digest.
type UsedLemma = (usize, u64);

#[derive(Serialize, Deserialize)]
struct Record {
    /// Of the hints that bear on it.
    digest: u64,
    is_quick: bool,
    script: Option<(Vec<u8>, Vec<UsedLemma>)>,
    /// Of the hint of each open check.
    anchors: Vec<Option<[Anchor; 2]>>,
    proved: Unit,
}

struct Units<'a> {
    context: Context<'a>,
    signatures: &'a Signatures,
    file: &'a File,
    options: &'a Options,
}

fn digest_of(claim: &Claim) -> u64 {
    digest(&format!("{claim:?}"))
}

impl Units<'_> {
    fn digest(&self, unit: Option<u64>, met: &BTreeSet<u64>) -> u64 {
        let (hints, signatures) = (self.context.hints, self.signatures);
        let bearing = met.iter().chain(&unit).map(|entry| {
            let own = hints
                .functions
                .get(entry)
                .filter(|g| unit == Some(*entry) || !g.is_modular || g.is_optional);
            (
                own.map(|guidance| guidance.digest),
                signatures.get(entry).map(|signature| signature.digest),
            )
        });
        let automatic = hints
            .theory
            .automatic()
            .map(|position| &hints.theory.extension().lemmas[position]);
        let ghosts = unit.map_or(hints.global_ghosts, |_| 0);
        let all = (
            Vec::from_iter(bearing),
            Vec::from_iter(automatic),
            ghosts,
            self.context.precision.quantifiers,
        );
        digest(&format!("{all:?}"))
    }

    fn recall(&self, unit: Option<u64>) -> Option<Unit> {
        let bytes = self.options.memo.as_ref()?.recall(&format!("{unit:?}"))?;
        let Record {
            digest,
            is_quick,
            script,
            anchors,
            mut proved,
        } = postcard::from_bytes(&bytes).ok()?;
        let is_final = script.is_some() || !is_quick || self.options.quick;
        if !is_final || digest != self.digest(unit, &proved.met) {
            return None;
        }
        for ((_, check), anchors) in proved.open.iter_mut().zip(anchors) {
            if let Some([part, clause]) = anchors {
                let (part, clause) = (self.file.span(part)?, self.file.span(clause)?);
                check.hint = Some(Origin { part, clause });
            }
        }
        let claims = self.context.hints.theory.claims().iter().map(digest_of);
        let positions: BTreeMap<u64, usize> = claims.zip(0..).collect();
        if let Some((bytes, lemmas)) = script {
            let lemmas = lemmas
                .iter()
                .map(|(place, claim)| Some((*place, *positions.get(claim)?)));
            let lemmas = lemmas.collect::<Option<_>>()?;
            proved.script = Some(Ending::Encoded(Fragment { bytes, lemmas }).into());
        }
        Some(proved)
    }

    fn keep(&self, unit: Option<u64>, proved: Unit) -> Unit {
        let is_final = match proved.script {
            Some(_) => proved.shapes.lemmas().next().is_none(),
            None => !self.options.must_stop() && !proved.claims_input(),
        };
        let Some(memo) = self.options.memo.as_ref().filter(|_| is_final) else {
            return proved;
        };
        let claims = self.context.hints.theory.claims();
        let anchored = |(_, check): &(_, OpenCheck)| {
            Some([
                self.file.anchor(check.hint?.part)?,
                self.file.anchor(check.hint?.clause)?,
            ])
        };
        let record =
            Record {
                digest: self.digest(unit, &proved.met),
                is_quick: self.options.quick,
                script: proved.script.as_ref().map(Fragment::of).map(
                    |Fragment { bytes, lemmas }| {
                        (
                            bytes,
                            lemmas
                                .iter()
                                .map(|(place, position)| (*place, digest_of(&claims[*position])))
                                .collect(),
                        )
                    },
                ),
                anchors: proved.open.iter().map(anchored).collect(),
                proved,
            };
        memo.keep(
            &format!("{unit:?}"),
            &postcard::to_stdvec(&record).expect("a record is plain data"),
        );
        record.proved
    }
}

pub fn prove_all(
    context: Context,
    signatures: &Signatures,
    file: &File,
    options: &Options,
    (tuning, earlier): (Tuning, Option<&Precedent>),
) -> (Analysis, Option<Precedent>) {
    let units = Units {
        context,
        signatures,
        file,
        options,
    };
    let only = tuning.only.filter(|entry| signatures.contains_key(entry));
    let (mut all, mut pending) = (BTreeMap::new(), BTreeSet::from([only]));
    let (mut outcome, mut kinds) = (Outcome::default(), Vec::new());
    let mut statistics = Statistics::default();
    while let Some(unit) = pending.pop_first() {
        let name = unit.map(|entry| context.hints.functions[&entry].name.clone());
        tracing::info!(name, "unit");
        let recalled = units.recall(unit);
        outcome.units.push((name, recalled.is_some()));
        let proved: Unit = recalled.unwrap_or_else(|| {
            let task = Task {
                context,
                file,
                signatures,
                unit,
                options,
                tuning,
            };
            if let Some(earlier) = earlier.filter(|_| unit.is_none()) {
                let attempt = earlier.attempt(task);
                statistics.absorb(attempt.statistics);
                if attempt.proved.script.is_some() {
                    return units.keep(unit, attempt.proved);
                }
            }
            let (mut proved, work) = prove_unit(task);
            // The first attempt needs no precedent.
            proved.proved_with.take_if(|_| work.attempts == 1);
            statistics.absorb(work);
            units.keep(unit, proved)
        });
        pending.extend(
            proved
                .calls
                .iter()
                .map(|entry| Some(*entry))
                .filter(|c| *c != unit && !all.contains_key(c)),
        );
        outcome
            .open
            .extend(proved.open.iter().map(|(_, check)| check.clone()));
        kinds.extend(proved.open.iter().map(|(kind, _)| *kind));
        if proved.claims_input() || only.is_some() {
            pending.clear();
        }
        all.insert(unit, proved);
    }
    let proved_with = all.get_mut(&None).and_then(|it| it.proved_with.take());
    conclude(context, signatures, all, &mut outcome);
    outcome.timed_out = outcome.certificate.is_none() && options.must_stop();
    let analysis = Analysis {
        outcome,
        kinds,
        statistics,
    };
    let precedent = proved_with.map(|it| Precedent::of(context.debug, it));
    (analysis, precedent)
}

/// Counts what the units reach, and makes one certificate of them if all are proved.
fn conclude(
    context: Context,
    signatures: &Signatures,
    all: BTreeMap<Option<u64>, Unit>,
    outcome: &mut Outcome,
) {
    let executed: BTreeSet<u64> = all
        .values()
        .flat_map(|proved| &proved.executed)
        .copied()
        .collect();
    let symbols = executed
        .iter()
        .filter_map(|pc| context.debug.function_at(*pc));
    outcome.checks = all
        .values()
        .flat_map(|proved| &proved.checks)
        .copied()
        .collect();
    outcome.reached.clone_from(&executed);
    outcome.coverage = Coverage {
        functions: symbols
            .map(|symbol| symbol.start)
            .collect::<BTreeSet<_>>()
            .len(),
        instructions: executed.len(),
        checks: outcome.checks.len(),
    };
    let is_fresh = outcome.units.iter().all(|(_, is_recalled)| !is_recalled);
    let shapes = all
        .get(&None)
        .map(|it| it.shapes.clone())
        .unwrap_or_default();
    let mut extension = context.hints.theory.extension().clone();
    let given = extension.lemmas.len();
    extension.lemmas.extend(shapes.lemmas().cloned());
    let Some(script) = assemble(context, signatures, all) else {
        return;
    };
    if cfg!(debug_assertions)
        && is_fresh
        && let Err(failure) = crashproof_logic::check(context.program, &extension, &script)
    {
        panic!("the checker's mirror rejects the certificate: {failure}");
    }
    let places = context
        .hints
        .functions
        .values()
        .filter(|g| !g.is_optional)
        .flat_map(|g| &g.places);
    outcome.unreached = places
        .filter(|(pc, _)| !executed.contains(pc))
        .map(|(_, span)| *span)
        .collect();
    let mut fragment = Fragment::of(&script);
    outcome.uses_lemmas = fragment.lemmas.iter().any(|(_, index)| *index < given);
    // Without the lemmas of the hints, the certificate's own come first.
    for (_, index) in fragment.lemmas.iter_mut().filter(|_| !outcome.uses_lemmas) {
        *index -= given;
    }
    let script = Ending::Encoded(fragment).into();
    outcome.certificate = Some(crashproof_logic::encode_with_table(
        &shapes.encode(),
        &script,
    ));
}

fn assemble(
    context: Context,
    signatures: &Signatures,
    mut all: BTreeMap<Option<u64>, Unit>,
) -> Option<Script> {
    let mut script = all.remove(&None)?.script?;
    let definition = |(unit, proved): (Option<u64>, Unit)| {
        let signature = &signatures[&unit?];
        Some((
            signature.name,
            signature.entry.clone(),
            vec![signature.exit.clone()],
            proved.script?,
        ))
    };
    if !all.is_empty() {
        script = Ending::Contracts(
            all.into_iter().map(definition).collect::<Option<_>>()?,
            script,
        )
        .into();
    }
    Some(Path::start(context)?.trace.into_script(script))
}
