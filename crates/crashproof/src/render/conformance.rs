//! What a theorem says of a specification, and a reply that departs from one.

use std::path::Path;

use crashproof_bundle::names::{DIFFERENCE, PROGRAM};
use crashproof_bundle::report::{Difference, Specification};
use crashproof_emulator::target::QEMU;

use super::words::quoted;

/// The lines that follow those of `no_crash`.
pub fn replies(specification: &Specification) -> String {
    format!(
        "\n  spec     {}, sha256 {}\n  replies  whenever it exits with 0, it has written a reply that the \
         specification allows for\n           the bytes that it has read; the kernel has run it on the \
         specification's examples",
        specification.name.escape_debug(),
        specification.text.sha256
    )
}

pub fn differs(
    difference: &Difference,
    specification: Option<&Specification>,
    bundle: &Path,
) -> String {
    let [program, input] = [PROGRAM, DIFFERENCE].map(|name| quoted(&bundle.join(name)));
    let name = specification.map_or("the specification", |it| &it.name);
    let offset = (difference.offset)
        .map(|offset| format!("\n  differ   first at byte {offset}, counted from 0"));
    format!(
        "differs: the program gives a reply that {} does not allow

  input    {}
  program  {}
  spec     {}{}

To replay it: {QEMU} {program} < {input} | od -A d -t x1
The first byte is 0 before the data, and 1 for a refusal.",
        name.escape_debug(),
        difference.description,
        difference.replied,
        difference.expected,
        offset.unwrap_or_default(),
    )
}
