//! What `corpus/crashproof.toml` says of a target for these tools alone.

use std::fmt;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metadata {
    pub group: Group,
    /// The name that its makers give it. A harness with no library has none.
    pub library: Option<String>,
    /// It is not expected to get a verdict, so it runs only by name.
    #[serde(default)]
    pub undecided: bool,
    /// The bytes of a crashing input.
    pub crash: Option<Vec<u8>>,
    /// It has a bug, though its group does not say so.
    #[serde(default)]
    pub buggy: bool,
    /// For a bug: why the search is not expected to find it.
    pub missed: Option<String>,
    /// In `conforms`: a diff that changes some replies and crashes nothing, or such a feature of a crate.
    pub fault: Option<String>,
    /// Well-formed inputs, from which the mutation test derives others.
    #[serde(default)]
    pub samples: Vec<String>,
    /// The target counts in the benchmark's ratio to Eva's time.
    #[serde(default)]
    pub headline: bool,
    /// Whether the prover closed it before anyone had looked at why not.
    pub proved_at_first_try: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// Safe by linear relations among cursors and sizes.
    Linear,
    /// Safe by facts about state, contents or products.
    Stateful,
    /// Chosen from their sources, before the prover was tried on them.
    Fresh,
    /// Libraries' own harnesses, unmodified, that looked within reach.
    Own,
    /// Our harnesses for further libraries.
    Ours,
    /// Published crates.
    Rust,
    /// Libraries that have a real crash, with a patch.
    Patched,
    /// Proved with the hints in `corpus/hints/`.
    Deep,
    /// Proved against a specification.
    Conforms,
    /// Real bugs.
    Bugs,
    /// Real bugs from public reports.
    Reports,
    /// Libraries' own harnesses, unmodified, of any difficulty.
    Upstream,
    /// A worked case whose download is large, so it runs only by name.
    Lean,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Metadata {
    /// Any other target must be proved.
    pub fn has_bug(&self) -> bool {
        matches!(self.group, Group::Bugs | Group::Reports) || self.buggy || self.crash.is_some()
    }
}
