//! This crate and `theories/Machine/` must see the same program, or no certificate would check.

mod blocks;
mod compare;
mod words;

use std::path::Path;

use compare::{case, disagreements, of_address, of_service};
use crashproof_binary::{Architecture, Program};
use crashproof_build::Request;
use crashproof_check::packed;

#[test]
fn system_calls_are_numbered_alike() {
    let cases = (0..)
        .zip(Architecture::ALL)
        .flat_map(|(index, architecture)| {
            let service = move |number| of_service(architecture.abi().calls.service(number));
            (0..512).map(move |number| case(number, index, &[service(number)]))
        });
    assert_eq!(disagreements("of_number", cases), "[]");
}

#[test]
fn a_built_program_is_read_alike() {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/places.c");
    let request = Request {
        files: vec![harness],
        ..Request::default()
    };
    for architecture in Architecture::ALL {
        let elf = crashproof_build::build(&request.clone().on(architecture))
            .unwrap()
            .elf;
        let program = Program::parse(&elf).unwrap();
        let mut addresses = blocks::reachable(&program, program.ordinary_start(), 0..1 << 32);
        for region in program.regions() {
            // Where instructions differ in length, most bytes start none.
            let is_whole =
                architecture == Architecture::default() || !program.is_code(region.start);
            let all = region.start - 8..region.stop + 8;
            addresses.extend(all.filter(|it| is_whole || program.core_service(*it).is_some()));
        }
        let cases = (addresses.into_iter()).map(|at| case(at, 0, &of_address(&program, at)));
        let function = format!("(of_address (prepare (unpack {})))", packed(&elf));
        assert_eq!(disagreements(&function, cases), "[]", "{architecture}");
    }
}
