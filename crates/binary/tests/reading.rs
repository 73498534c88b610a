//! Reading the files that a build makes, whole and damaged.

use std::path::Path;
use std::sync::LazyLock;

use crashproof_binary::{DebugInfo, Error, Micro, Program, Service};
use crashproof_build::{Built, Request};

static BUILT: LazyLock<Built> = LazyLock::new(|| {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/places.c");
    crashproof_build::build(&Request {
        files: vec![harness],
        ..Request::default()
    })
    .unwrap()
});

fn read() -> (Program, DebugInfo) {
    (
        Program::parse(&BUILT.elf).unwrap(),
        DebugInfo::parse(&BUILT.debug).unwrap(),
    )
}

#[test]
fn services_start_at_the_symbols_of_the_core() {
    let (program, debug) = read();
    let address = |name| debug.address_of(&format!("__crashproof_{name}"));
    for (name, service) in [
        ("check", Service::Check),
        ("mark", Service::Mark),
        ("allocate", Service::Allocate),
        ("release", Service::Release),
        ("measure", Service::Measure),
        ("move", Service::Move),
        ("copy", Service::Copy),
        ("fill", Service::Fill),
    ] {
        assert_eq!(program.core_service(address(name).unwrap()), Some(service));
    }
    assert_eq!(address("core_end"), Some(program.ordinary_start()));
}

#[test]
fn an_address_names_its_variable() {
    let (_, debug) = read();
    let start = debug.address_of("counts").unwrap();
    assert_eq!(debug.variable_at(start + 1023).unwrap().name, "counts");
    assert_eq!(debug.function_at(start), None);
    assert_eq!(debug.variable_at(0), None);
}

#[test]
fn an_inlined_store_has_both_frames() {
    let (program, debug) = read();
    let start = debug.address_of("LLVMFuzzerTestOneInput").unwrap();
    let mut code = start..debug.function_at(start).unwrap().stop;
    let store = code.find(|&pc| matches!(program.fetch(pc), Some(Micro::Store { size: 4, .. })));

    let frames = debug.frames(store.unwrap());
    let places: Vec<_> = frames
        .iter()
        .map(|frame| (frame.function.as_deref(), frame.line))
        .collect();
    assert_eq!(
        places,
        [
            (Some("count"), Some(8)),
            (Some("LLVMFuzzerTestOneInput"), Some(13))
        ]
    );
    assert!(frames[0].file.as_ref().unwrap().ends_with("places.c"));
}

#[test]
fn other_files_are_refused() {
    let changed = |offset: usize, bytes: &[u8]| {
        let mut elf = BUILT.elf.clone();
        elf[offset..offset + bytes.len()].copy_from_slice(bytes);
        Program::parse(&elf)
    };
    let (machine, entry) = (18, 24);
    assert!(matches!(Program::parse(b"#!/bin/sh\n"), Err(Error::Elf(_))));
    assert!(matches!(changed(machine, &[183, 0]), Err(Error::Foreign)));
    assert!(matches!(changed(entry, &[0; 8]), Err(Error::Entry(0))));
    assert!(matches!(
        Program::parse(&BUILT.elf[..1024]),
        Err(Error::Segment { .. })
    ));
    assert!(DebugInfo::parse(&BUILT.debug[..1024]).is_err());
}
