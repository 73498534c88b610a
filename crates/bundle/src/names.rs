//! The files of a bundle, by their paths inside it.

pub const PROGRAM: &str = "program.elf";
pub const DEBUG: &str = "program.debug";
pub const REPORT: &str = "report.json";
pub const FLAGS: &str = "flags.json";
pub const CERTIFICATE: &str = "certificate";
pub const CRASH: &str = "crash.bin";
/// Holds the inputs of further crashes.
pub const CRASHES: &str = "crashes";
/// An input that crashes only the native build.
pub const NATIVE_CRASH: &str = "native-crash.bin";
/// An input whose reply the specification does not allow.
pub const DIFFERENCE: &str = "difference.bin";
pub const SPECIFICATION: &str = "specification.v";
pub const REACHED: &str = "reached.json";
/// The precision with which the program, or an earlier version of it, was proved.
pub const PRECEDENT: &str = "precedent.json";
pub const PATCHES: &str = "patches";
pub const SOURCES: &str = "sources";
pub const HINTS: &str = "hints/target.hints";
pub const PREDICATES: &str = "hints/predicates.v";
/// The author's lemmas lie beside the hints, as they did outside the bundle.
pub const LEMMAS: &str = "hints/target.v";
pub const EXTENSION: &str = "hints/extension.v";
