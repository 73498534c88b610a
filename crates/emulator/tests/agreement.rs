//! The emulator computes what QEMU does, run after run.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use crashproof_binary::{DebugInfo, Program, Service};
use crashproof_build::{Request, build};
use crashproof_emulator::{Code, Ending, Machine, Observer, State};

#[derive(Default)]
struct Output(Vec<u8>);

impl Observer for Output {
    fn service(&mut self, service: Service, state: &State) {
        if let (Service::Write, [_, start, size @ (1..)]) = (service, state.arguments()) {
            self.0.extend(state.memory.read(start, size).unwrap());
        }
    }
}

#[test]
fn every_operation_agrees_on_boundary_operands() {
    let request = Request {
        files: vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/operations.c")],
        ..Request::default()
    };
    let built = build(&request).unwrap();
    let (program, debug) = (Program::parse(&built.elf), DebugInfo::parse(&built.debug));
    let code = Code::new(&program.unwrap(), &debug.unwrap()).unwrap();
    let mut machine = Machine::new(Arc::new(code), Arc::default());

    let folder = crashproof_cache::scratch().unwrap();
    let [elf, file] = ["program", "input"].map(|name| folder.path().join(name));
    fs::write(&elf, &built.elf).unwrap();
    fs::set_permissions(&elf, fs::Permissions::from_mode(0o700)).unwrap();
    let words: [u64; 7] = [0, 33, 1 << 31, 1 << 32, 1 << 63, !0, 0xfedc_ba98_7654_3210];
    for pair in words.iter().flat_map(|a| words.map(|b| [*a, b])) {
        let input = pair.map(u64::to_le_bytes).concat();
        fs::write(&file, &input).unwrap();
        let mut qemu = Command::new("qemu-riscv64");
        let expected = qemu
            .arg(&elf)
            .stdin(File::open(&file).unwrap())
            .output()
            .unwrap();
        let expected = String::from_utf8(expected.stdout).unwrap();
        assert!(expected.lines().count() > 90);

        let mut output = Output::default();
        assert_eq!(
            machine.run(&input, u64::MAX, &mut output).ending,
            Ending::Returned
        );
        assert_eq!(String::from_utf8(output.0).unwrap(), expected, "{pair:x?}");
        assert_eq!(machine.run(&input, 100, &mut ()).ending, Ending::CutShort);
    }
}
