//! `prove --if-changed`: when an earlier bundle's verdict still stands.

use std::path::Path;

use crashproof_bundle::names::{
    CERTIFICATE, CRASH, DEBUG, DIFFERENCE, EXTENSION, HINTS, LEMMAS, NATIVE_CRASH, PREDICATES,
    PROGRAM, REACHED, SPECIFICATION,
};
use crashproof_bundle::report::{Cause, Digest, Report, Verdict};
use crashproof_bundle::{self as bundle, Files};
use crashproof_cache::Key;
use crashproof_search::Options;

/// Changes if a later run might decide what an earlier one has not.
pub fn effort(options: &[String], search: &Options) -> String {
    let seeds = search
        .seeds
        .iter()
        .chain(&search.dictionary)
        .map(Vec::as_slice);
    let key = Key::of(options.iter().map(String::as_bytes).chain(seeds));
    String::from_utf8_lossy(key.as_ref()).into_owned()
}

/// The earlier report, and the files that came of its verdict. `files` are those of the new build.
pub fn earlier(
    folder: &Path,
    files: &Files,
    (effort, keeps_going): (&str, bool),
) -> Option<(Report, Files)> {
    let report = bundle::report(folder).ok()?;
    let stored = |name: &str| bundle::read(folder, name).ok().flatten();
    let is_same = |name: &str| {
        stored(name).as_ref() == files.iter().find(|file| file.0 == name).map(|file| &file.1)
    };
    let has =
        |name, digest: &Digest| stored(name).is_some_and(|bytes| Digest::of(&bytes) == *digest);
    // Other verdicts name lines, which an edit may have moved.
    let stands = match &report.verdict {
        Verdict::Proved(proof) => has(CERTIFICATE, &proof.certificate),
        Verdict::Crash(crash) => {
            let has_others = crash.others.iter().all(|it| has(&it.file, &it.crash.input));
            has(CRASH, &crash.input)
                && has_others
                && is_same(DEBUG)
                && (!keeps_going || report.effort == effort)
        }
        Verdict::Differs(difference) => has(DIFFERENCE, &difference.input),
        Verdict::Undecided(undecided) => {
            report.effort == effort
                && matches!(undecided.cause, Cause::OpenChecks | Cause::TimedOut)
                && is_same(DEBUG)
        }
    };
    let is_unchanged = [PROGRAM, HINTS, LEMMAS, SPECIFICATION]
        .into_iter()
        .all(is_same)
        && has(PROGRAM, &report.program);
    if !stands || !is_unchanged || report.header.crashproof != env!("CARGO_PKG_VERSION") {
        return None;
    }
    let mut kept = vec![
        CERTIFICATE,
        CRASH,
        DIFFERENCE,
        NATIVE_CRASH,
        REACHED,
        PREDICATES,
        EXTENSION,
    ];
    if let Verdict::Crash(crash) = &report.verdict {
        kept.extend(crash.others.iter().map(|it| it.file.as_str()));
    }
    let kept = kept
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), stored(name)?)))
        .collect();
    Some((report, kept))
}
