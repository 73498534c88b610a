//! Makes the sanitizer's traps plain ones. On x86-64 they would carry a number, in an instruction
//! with a prefix that the model does not know.

use super::module::Module;

pub fn run(module: &mut Module) {
    module.declare("declare void @llvm.trap()");
    module.rewrite(|_, instruction| {
        // Each trap keeps the line of its own check.
        let plain = || {
            vec![format!(
                "call void @llvm.trap() nomerge{}",
                instruction.place()
            )]
        };
        instruction
            .rest
            .starts_with("void @llvm.ubsantrap(")
            .then(plain)
    });
}
