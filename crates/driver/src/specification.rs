//! The file of `--spec`, or the one in a bundle.

use std::path::Path;
use std::sync::OnceLock;

use crashproof_bundle::report::{self, Digest};
use crashproof_check::{Flaw, Rocq, Specification};

use crate::{Error, Event, Events, Step, inputs};

pub struct Specified {
    pub name: String,
    pub text: Vec<u8>,
    pub compiled: Specification,
}

/// The specification, or why the text is none.
pub fn compile(
    rocq: &Rocq,
    (path, text): (&Path, &[u8]),
    events: Events,
) -> Result<Result<Specification, String>, Error> {
    let step = OnceLock::new();
    let progress = |done, total| {
        step.get_or_init(|| events.start(Step::SetUpTheories));
        events.emit(Event::Advanced { done, total });
    };
    Ok(
        Specification::compile(rocq, text, &progress)?.map_err(|Flaw { line, why }| {
            let line = line.map_or(String::new(), |line| format!(":{line}"));
            format!(
                "{}{line} is refused as a specification: {why}",
                path.display()
            )
        }),
    )
}

impl Specified {
    pub fn read(rocq: &Rocq, path: &Path, events: Events) -> Result<Self, Error> {
        let text = inputs::read_text(path)?;
        let help = "docs/conformance.md says how to write one".to_owned();
        Ok(Self {
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            compiled: compile(rocq, (path, &text), events)?.map_err(|why| Error::new(why, help))?,
            text,
        })
    }

    pub fn for_report(&self) -> report::Specification {
        report::Specification {
            name: self.name.clone(),
            text: Digest::of(&self.text),
        }
    }
}
