//! Trusted: the Rocq text that states `no_crash` or `conforms` for the bytes of a program, and proves it.
//!
//! The text comes in stages, so that Rocq can read each as soon as it is known: the [`PRELUDE`], the
//! [`program`], and the [`proof`]. It holds our own words and numerals alone. So the theorem assumes
//! what the [`AUDIT`] lists, whatever the bytes are, and beyond that only what lemma files assume.

use crashproof_cache::sha256;

use crate::packed;

/// The module that [`Library::check`](crate::Library::check) needs.
pub const THEOREMS: &str = "Theorems";
/// The module that [`Library::diagnose`](crate::Library::diagnose) needs.
pub const CHECKER: &str = "Library.Inferred";
/// The module that [`Library::check_conformance`](crate::Library::check_conformance) needs.
pub const CONFORMS: &str = "Conforms";
/// All need this one too.
pub(crate) const BYTES: &str = "Spec.Bytes";

/// The files to which a text redirects Rocq's answers, less their extension.
pub(crate) const ANSWER: &str = "answer";
pub(crate) const ASSUMPTIONS: &str = "assumptions";

pub(crate) const PRELUDE: &str = "From Coq Require Import ZArith List Uint63.
From Crashproof Require Import Spec.Bytes.
From Crashproof Require Checker.Check.
Import ListNotations.
Set Printing Width 100000.
";

/// Follows the prelude, in all but a question to the checker.
pub(crate) const THEORY: &str = "From Crashproof Require Spec.Statement Theorems.\n";

/// The theorem of a claim with no lemma files, for all bytes at once.
pub(crate) const AUDIT: &str = r#"
Definition every_claim (program proof : Crashproof.Spec.Bytes.packed) accepted :=
  let elf := Crashproof.Spec.Bytes.unpack program in
  let loaded := Crashproof.Checker.Check.load elf in
  let certificate := Crashproof.Spec.Bytes.unpack proof in
  Crashproof.Theorems.evidence_sound elf loaded certificate eq_refl
    (Crashproof.Theorems.Evidence loaded certificate _ Crashproof.Theorems.no_extension_holds accepted).
Redirect "assumptions" Print Assumptions every_claim.
"#;

/// Whose assumptions Rocq lists. Each walk takes seconds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Walk {
    None,
    /// All that is stated after lemma files have been loaded. Their definitions alone would not do,
    /// since they can also redefine the tactics that our own text calls.
    Evidence,
    Theorem,
}

pub(crate) fn bytes(name: &str, bytes: &[u8]) -> String {
    let packed = packed(bytes);
    format!("Definition {name} : list Z := Crashproof.Spec.Bytes.unpack {packed}.\n")
}

/// Defines `lemmas`. Any lemma files are loaded here, and never imported.
pub(crate) fn lemmas(has_files: bool) -> &'static str {
    if has_files {
        "From Hints Require Extension.\nDefinition lemmas := Hints.Extension.lemmas.\n"
    } else {
        "Definition lemmas := Crashproof.Checker.Extension.no_extension.\n"
    }
}

pub(crate) fn program(elf: &[u8]) -> String {
    // The strategy keeps the kernel from loading the file without the VM, to compare the two sides.
    bytes("elf", elf)
        + "Definition statement : Prop := Crashproof.Spec.Statement.no_crash elf.
Definition loaded := Crashproof.Checker.Check.load elf.
Strategy expand [loaded].
Definition is_loaded : loaded = Crashproof.Checker.Check.load elf := eq_refl.
"
}

fn theorem(elf: &[u8]) -> String {
    format!("safe_{}", sha256(elf))
}

/// All but the evidence is stated before any lemma file is loaded. The answer comes last.
pub(crate) fn proof(elf: &[u8], certificate: &[u8], has_lemmas: bool, walk: Walk) -> String {
    let (certificate, theorem) = (bytes("certificate", certificate), theorem(elf));
    let lemmas = lemmas(has_lemmas);
    let lemmas_hold = if has_lemmas {
        "Hints.Extension.lemmas_hold"
    } else {
        "Crashproof.Theorems.no_extension_holds"
    };
    let walk = match walk {
        Walk::None => String::new(),
        Walk::Evidence => format!("Redirect \"{ASSUMPTIONS}\" Print Assumptions accepted."),
        Walk::Theorem => format!("Redirect \"{ASSUMPTIONS}\" Print Assumptions {theorem}."),
    };
    format!(
        r#"{certificate}
Definition premise : Prop := Crashproof.Theorems.evidence loaded certificate.
Definition conclude : premise -> statement :=
  Crashproof.Theorems.evidence_sound elf loaded certificate is_loaded.
{lemmas}
Lemma accepted : premise.
Proof.
  refine (Crashproof.Theorems.Evidence loaded certificate lemmas {lemmas_hold} _).
  vm_cast_no_check (@eq_refl bool true).
Qed.
Definition {theorem} : statement := conclude accepted.
{walk}
Redirect "{ANSWER}" Check {theorem}.
"#
    )
}

/// The whole text for `conforms`. All that can be is stated before the specification is loaded, and
/// the rest before any lemma file is. The extension's two functions must be the specification's by
/// their definition.
pub(crate) fn conformance(elf: &[u8], certificate: &[u8], has_lemmas: bool) -> String {
    let (theorem, lemmas) = (theorem(elf), lemmas(has_lemmas));
    let (elf, certificate) = (bytes("elf", elf), bytes("certificate", certificate));
    format!(
        r#"{PRELUDE}From Crashproof Require Spec.Conformance Conforms.
{elf}{certificate}
Definition conforming spec : Prop := Crashproof.Spec.Conformance.conforms spec elf.
Definition evident spec : Prop := Crashproof.Conforms.evidence spec elf certificate.
Definition conclude spec : evident spec -> conforming spec :=
  Crashproof.Conforms.evidence_sound spec elf certificate.
From Trusted Require Specification.
Definition spec := Trusted.Specification.specification.
Definition statement : Prop := conforming spec.
{lemmas}
Lemma accepted : evident spec.
Proof.
  refine (Crashproof.Conforms.Evidence spec elf certificate lemmas Hints.Extension.lemmas_hold
            (conj (fun _ _ _ _ _ same => same) (fun _ _ same => same)) _ _);
    vm_cast_no_check (@eq_refl bool true).
Qed.
Definition {theorem} : statement := conclude spec accepted.
Redirect "{ASSUMPTIONS}" Print Assumptions {theorem}.
Redirect "{ANSWER}" Check {theorem}.
"#
    )
}

/// Whether `answer` is what Rocq says of the theorem about `elf`, and nothing else.
pub(crate) fn names_theorem(answer: &str, elf: &[u8]) -> bool {
    (answer.split_whitespace()).eq([&theorem(elf), ":", "statement"])
}
