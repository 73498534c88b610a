//! Asks the model, as it is or with a fault planted in it.

use std::fs;

use anyhow::{Result, ensure};

use super::encodings::{Bytes, Form, Head};
use crate::instructions::effect::{CASES_PER_FILE, CASES_PER_TERM, Effect};
use crate::{in_crate, rocq};

/// The files of `Spec/X86`. Each imports only those before it.
const FILES: [&str; 8] = [
    "Instruction",
    "Registers",
    "Encoding",
    "Opaque",
    "Decode",
    "Arithmetic",
    "System",
    "Execute",
];

/// Rocq text after which `decode` and `step` are the model's.
pub struct Model(String);

impl Default for Model {
    fn default() -> Model {
        Model("Import Spec.X86.Decode Spec.X86.Execute.\n".to_owned())
    }
}

impl Model {
    /// A copy in which `file`, such as `Decode`, says `faulty` in the one place where it says `sound`.
    pub fn with_fault(file: &str, sound: &str, faulty: &str) -> Result<Model> {
        ensure!(FILES.contains(&file), "the model has no file {file}");
        let copied = FILES.into_iter().skip_while(|&name| name != file);
        let mut text = String::new();
        for name in copied {
            let mut source =
                fs::read_to_string(in_crate(&format!("../../theories/Spec/X86/{name}.v")))?;
            if name == file {
                let places = source.matches(sound).count();
                ensure!(places == 1, "{file}.v says `{sound}` {places} times");
                source = source.replace(sound, faulty);
            }
            text += &format!("Module Copy{name}.\n{source}End Copy{name}.\n");
        }
        text += &Model::default().0;
        for name in FILES.into_iter().skip_while(|&name| name != file) {
            text = text.replace(&format!("Spec.X86.{name}"), &format!("Copy{name}"));
        }
        let text = text.replace("From Coq Require ", "");
        Ok(Model(text.replace("From Crashproof Require ", "")))
    }

    fn evaluate(&self, terms: &[String]) -> Result<Vec<Vec<u64>>> {
        let probe = include_str!("../../../fixtures/x86/Probe.v");
        rocq::evaluate(&format!("{}\n{probe}", self.0), terms)
    }

    /// Every form that it decodes.
    pub(super) fn forms(&self) -> Result<Vec<Form>> {
        let heads = Head::all();
        let term = |head: &Head| {
            let opcodes: Vec<u8> = head.opcodes().collect();
            format!(
                "forms {} {}",
                rocq::bytes(&head.bytes()),
                rocq::bytes(&opcodes)
            )
        };
        let answers = self.evaluate(&heads.iter().map(term).collect::<Vec<_>>())?;
        let mut forms = Vec::new();
        for (head, answer) in heads.into_iter().zip(answers) {
            for number in answer {
                let (opcode, mask) = (number as u8, number >> 8);
                let form = |n: u8| Form {
                    head,
                    opcode,
                    extension: n & 7,
                    in_memory: n < 8,
                };
                forms.extend((0..16).filter(|n| mask >> n & 1 == 1).map(form));
            }
        }
        Ok(forms)
    }

    /// The length of the instruction with which each string begins, or 0.
    pub(super) fn lengths(&self, strings: &[Bytes]) -> Result<Vec<u64>> {
        let term = |part: &[Bytes]| {
            format!(
                "lengths {} {}",
                part.len(),
                rocq::bytes(part.as_flattened())
            )
        };
        let mut lengths = Vec::new();
        for part in strings.chunks(5 * CASES_PER_FILE) {
            let terms: Vec<String> = part.chunks(5 * CASES_PER_TERM).map(term).collect();
            lengths.extend(self.evaluate(&terms)?.concat());
        }
        Ok(lengths)
    }

    pub(super) fn effects(&self, cases: &[Vec<u8>]) -> Result<Vec<Effect>> {
        let term =
            |part: &[Vec<u8>]| format!("probe_all {} {}", part.len(), rocq::bytes(&part.concat()));
        let terms: Vec<String> = cases.chunks(CASES_PER_TERM).map(term).collect();
        Effect::read_all(&self.evaluate(&terms)?.concat(), cases.len())
    }
}
