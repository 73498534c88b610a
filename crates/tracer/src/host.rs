//! Whether this machine can run the programs.

use crashproof_binary::Architecture;

/// That of the programs which can be traced.
pub const ARCHITECTURE: Architecture = Architecture::X86_64;
/// The runtime sets its segment bases with these instructions.
pub const FEATURE: &str = "FSGSBASE";
pub const FEATURE_HELP: &str = "use an x86-64 machine that has FSGSBASE, with Linux 5.9 or later";

const AT_HWCAP2: u64 = 26;
const HWCAP2_FSGSBASE: u64 = 2;

/// Why it cannot. Without the feature, every input would seem to crash a program.
pub fn obstacle() -> Option<&'static str> {
    if std::env::consts::ARCH != ARCHITECTURE.name() {
        return Some("it has another processor");
    }
    // The processor's own flag does not say whether Linux has turned the instructions on.
    let vector = std::fs::read("/proc/self/auxv").unwrap_or_default();
    let words = vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
    let is_granted = (Vec::from_iter(words).as_chunks().0.iter())
        .any(|&[key, value]| key == AT_HWCAP2 && value & HWCAP2_FSGSBASE != 0);
    (!is_granted).then_some("Linux does not offer FSGSBASE here")
}
