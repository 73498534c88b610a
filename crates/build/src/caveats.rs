//! Lines of the user's files at which our build may differ from the one that they ship.
//!
//! They are found by their words, so a line in a branch that is not compiled counts too.

use crashproof_binary::Architecture;
use object::Object;

use crate::{Built, Source, lines};

/// Macros that our build for x86-64 defines.
const X86_64_MACROS: &[&str] = &["__x86_64__", "__x86_64", "__amd64__", "__amd64", "__SSE2__"];
/// Those of later extensions of x86-64, which it does not.
const EXTENSION_MACROS: &[&str] = &[
    "__SSSE3__",
    "__SSE4_1__",
    "__SSE4_2__",
    "__AVX__",
    "__AVX2__",
    "__AVX512F__",
    "__BMI2__",
];
/// Those that only other architectures or compilers define.
const FOREIGN_MACROS: &[&str] = &[
    "__i386__",
    "_M_X64",
    "_M_AMD64",
    "_M_IX86",
    "__aarch64__",
    "__arm__",
    "_M_ARM64",
    "__ARM_NEON",
    "__ARM_NEON__",
    "__powerpc64__",
    "__s390x__",
];
/// Conditions on which Rust compiles other code for other targets.
const RUST_CONDITIONS: &[&str] = &[
    "target_arch",
    "target_feature",
    "target_env",
    "is_x86_feature_detected",
];
const GLIBC_MACROS: &[&str] = &[
    "__GLIBC__",
    "__GLIBC_MINOR__",
    "__GLIBC_PREREQ",
    "__GNU_LIBRARY__",
    "__USE_GNU",
];
const FUZZING_MODE: &str = "FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION";
const SANITIZER_TESTS: &[&str] = &[
    "address_sanitizer",
    "undefined_behavior_sanitizer",
    "__SANITIZE_ADDRESS__",
    "ADDRESS_SANITIZER",
];
const EXEMPTIONS: &[&str] = &[
    "no_sanitize",
    "__no_sanitize__",
    "no_sanitize_address",
    "__no_sanitize_address__",
    "no_address_safety_analysis",
    "disable_sanitizer_instrumentation",
];
const VECTORS: &[&str] = &[
    "vector_size",
    "__vector_size__",
    "ext_vector_type",
    "__ext_vector_type__",
];
const POISON: &str = "__asan_poison_memory_region";

/// A conditional of the preprocessor that may choose other code on another architecture.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArchitectureTest {
    pub file: String,
    pub line: u32,
    pub name: &'static str,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Architecture,
    Glibc,
    FuzzingMode,
    SanitizerTest,
    /// An attribute that turns a function's checks off.
    Exemption,
    Vector,
    Poisoning,
    /// A `cfg` of Rust's on the target.
    RustTarget,
    /// And one on `fuzzing`.
    RustFuzzing,
}

impl Difference {
    /// Whether its words count in conditionals alone.
    fn is_tested(self) -> bool {
        matches!(
            self,
            Self::Architecture | Self::Glibc | Self::FuzzingMode | Self::SanitizerTest
        )
    }

    /// The first word of a line that shows it.
    fn word_in(self, text: &str, architecture: Architecture) -> Option<&'static str> {
        let first_of = |lists: &[&[&'static str]]| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.find_map(|word| {
                lists
                    .iter()
                    .copied()
                    .flatten()
                    .copied()
                    .find(|&it| it == word)
            })
        };
        match (self, architecture) {
            (Self::Architecture, Architecture::RiscV64) => {
                first_of(&[X86_64_MACROS, EXTENSION_MACROS, FOREIGN_MACROS])
            }
            // A line such as `#if __x86_64__ || _M_X64` is about the processor of this build.
            (Self::Architecture, Architecture::X86_64) if first_of(&[X86_64_MACROS]).is_some() => {
                first_of(&[EXTENSION_MACROS])
            }
            (Self::Architecture, Architecture::X86_64) => {
                first_of(&[EXTENSION_MACROS, FOREIGN_MACROS, &["__riscv"]])
            }
            _ => first_of(&[self.words()]),
        }
    }

    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Architecture => &[],
            Self::Glibc => GLIBC_MACROS,
            Self::FuzzingMode => &[FUZZING_MODE],
            Self::SanitizerTest => SANITIZER_TESTS,
            Self::Exemption => EXEMPTIONS,
            Self::Vector => VECTORS,
            Self::RustTarget => RUST_CONDITIONS,
            Self::RustFuzzing => &["fuzzing"],
            Self::Poisoning => &[POISON, "ASAN_POISON_MEMORY_REGION"],
        }
    }
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caveat {
    pub difference: Difference,
    pub file: String,
    pub line: u32,
    /// The word that was found.
    pub name: &'static str,
}

fn find(
    file: &str,
    contents: &[u8],
    differences: &[Difference],
    architecture: Architecture,
    found: &mut Vec<Caveat>,
) {
    let mut continued = false;
    for (line, text) in (1..).zip(lines(contents).map(String::from_utf8_lossy)) {
        let text = text.trim_start();
        let directive = text.strip_prefix('#').map(str::trim_start);
        let is_conditional =
            continued || directive.is_some_and(|d| d.starts_with("if") || d.starts_with("elif"));
        continued = is_conditional && text.ends_with('\\');
        // Every word that counts has an underscore, or stands in a `cfg`.
        if !text.contains('_') && !text.contains("cfg")
            || ["//", "* "].iter().any(|it| text.starts_with(it))
        {
            continue;
        }
        for &difference in differences
            .iter()
            .filter(|d| d.is_tested() == is_conditional)
        {
            let name = difference.word_in(text, architecture);
            found.extend(name.map(|name| Caveat {
                difference,
                file: file.to_owned(),
                line,
                name,
            }));
        }
    }
}

impl Source {
    /// For a build for RISC-V.
    pub fn architecture_tests(&self) -> Vec<ArchitectureTest> {
        let mut found = Vec::new();
        for (file, contents) in &self.parts {
            find(
                file,
                contents,
                &[Difference::Architecture],
                Architecture::RiscV64,
                &mut found,
            );
        }
        let test = |Caveat {
                        file, line, name, ..
                    }| ArchitectureTest { file, line, name };
        found.into_iter().map(test).collect()
    }
}

impl Built {
    /// Sorted, and so grouped by their difference.
    #[doc(hidden)]
    pub fn caveats(&self) -> Vec<Caveat> {
        use Difference::*;
        let mut differences = vec![Architecture, Glibc, SanitizerTest, Exemption, Vector];
        differences.extend(self.is_in_fuzzing_mode().then_some(FuzzingMode));
        let program = object::File::parse(&*self.debug);
        let poisons = program.is_ok_and(|it| it.symbol_by_name(POISON).is_some());
        differences.extend(poisons.then_some(Poisoning));

        let parts = self.sources.iter().flat_map(|source| &source.parts);
        let mut found = Vec::new();
        for (file, contents) in std::collections::BTreeMap::from_iter(parts) {
            let own = if file.ends_with(".rs") {
                &[RustTarget, RustFuzzing]
            } else {
                &differences[..]
            };
            find(file, contents, own, self.architecture(), &mut found);
        }
        found.sort();
        found
    }

    fn is_in_fuzzing_mode(&self) -> bool {
        let defines = |line: &[u8]| {
            let rest = line.trim_ascii_start().strip_prefix(b"#");
            let rest = rest.and_then(|it| it.trim_ascii_start().strip_prefix(b"define"));
            rest.is_some_and(|it| it.trim_ascii_start().starts_with(FUZZING_MODE.as_bytes()))
        };
        self.flags.iter().any(|flag| flag.contains(FUZZING_MODE))
            || self.sources.iter().any(|it| lines(&it.text).any(defines))
    }
}
