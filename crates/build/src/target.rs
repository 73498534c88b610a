//! What the tools are told about each processor.

use crashproof_binary::Architecture;

pub struct Target {
    /// Names it to `zig cc`.
    pub zig: [&'static str; 3],
    /// What `zig cc` makes of that, for its clang.
    pub clang: &'static [&'static str],
    /// The same, for clang's front end itself.
    pub front_end: &'static [&'static str],
    /// Flags of the front end that keep the code to what a proof can follow.
    pub plain_code: &'static [&'static str],
    /// More flags for our runtime.
    pub runtime: &'static [&'static str],
    /// The sanitizer names the granule at address `a` by `(a >> 3) + shadow_offset`.
    pub shadow_offset: &'static str,
    /// Its name among the headers of Linux.
    pub family: &'static str,
}

/// RV64IMA: floating point is ordinary integer code, and every instruction has four bytes.
/// With `relax`, the linker makes each call one instruction.
const RISC_V: Target = Target {
    zig: [
        "-target",
        "riscv64-linux-musl",
        "-mcpu=generic_rv64+m+a+relax",
    ],
    clang: &[
        "--target=riscv64-unknown-linux4.19.0-musl",
        "-march=rv64ima",
        "-mabi=lp64",
    ],
    front_end: &[
        "-triple=riscv64-unknown-linux-musl",
        "-target-abi",
        "lp64",
        "-target-feature",
        "+m",
        "-target-feature",
        "+relax",
    ],
    plain_code: &[],
    runtime: &[],
    shadow_offset: "0x40000000",
    family: "riscv",
};

/// The first x86-64, with SSE2 and the ordinary calling convention.
const X86_64: Target = Target {
    zig: ["-target", "x86_64-linux-musl", "-mcpu=x86_64"],
    clang: &["--target=x86_64-unknown-linux4.19.0-musl", "-march=x86-64"],
    front_end: &["-triple=x86_64-unknown-linux-musl", "-target-cpu", "x86-64"],
    plain_code: &[
        // The prover forgets what lies below the stack pointer.
        "-disable-red-zone",
        // It takes a jump to another function for no call.
        "-fno-optimize-sibling-calls",
        "-falign-loops=1",
        // Vector registers are used only where the source has floating point or vectors.
        "-no-implicit-float",
        // A division of 64 bits would first test whether 32 do.
        "-target-feature",
        "-idivq-to-divl",
        // Arguments are stored and not pushed, so the stack pointer is the same at every call.
        "-mllvm",
        "-no-x86-call-frame-opt",
        // `a && b` stays two branches. Joined in one flag, neither would teach the prover anything.
        "-mllvm",
        "-x86-br-merging-base-cost=-1",
        // The quick code generator of -O0 deletes a call of a pure function whose result is not used.
        "-mllvm",
        "-fast-isel=false",
    ],
    // It is written for RISC-V's `char`.
    runtime: &["-funsigned-char"],
    // With a power of two, the sanitizer would take `or` for the sum.
    shadow_offset: "0x40001000",
    family: "x86",
};

pub fn of(architecture: Architecture) -> &'static Target {
    match architecture {
        Architecture::RiscV64 => &RISC_V,
        Architecture::X86_64 => &X86_64,
    }
}
