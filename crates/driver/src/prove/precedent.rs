//! The prover's precedent, as a file of the bundle.

use std::path::Path;

use crashproof_bundle::names::PRECEDENT;
use crashproof_bundle::{self as bundle, VERSION, to_json};
use crashproof_prove::Precedent;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Document<P> {
    version: u32,
    precedent: P,
}

pub fn file(precedent: &Precedent) -> (String, Vec<u8>) {
    let document = Document {
        version: VERSION,
        precedent,
    };
    (PRECEDENT.to_owned(), (to_json(&document) + "\n").into())
}

/// One that cannot be read is left out, since that costs only time.
pub fn stored(folder: &Path) -> Option<Precedent> {
    let bytes = bundle::read(folder, PRECEDENT).ok()??;
    let document: Document<Precedent> = serde_json::from_slice(&bytes).ok()?;
    (document.version == VERSION).then_some(document.precedent)
}
