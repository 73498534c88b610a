//! This crate and `theories/Machine/` must see the same program, or no certificate would check.

use std::collections::BTreeSet;
use std::path::Path;

use crashproof_binary::{Expr, Micro, Program, Service, View, lower, system_service};
use crashproof_build::Request;
use crashproof_check::{Library, Rocq, packed};

/// The opcodes of RV64IMA.
const OPCODES: [u32; 14] = [
    0x03, 0x0f, 0x13, 0x17, 0x1b, 0x23, 0x2f, 0x33, 0x37, 0x3b, 0x63, 0x67, 0x6f, 0x73,
];

fn of_view(view: View) -> Vec<i128> {
    vec![view.signed.into(), view.bits.into()]
}

fn of_expr(expr: &Expr) -> Vec<i128> {
    match expr {
        Expr::Const(c) => vec![0, *c],
        Expr::Reg(r) => vec![1, r.0.into()],
        Expr::Add(a, b) => [vec![2], of_expr(a), of_expr(b)].concat(),
        Expr::Scale(k, a) => [vec![3, *k], of_expr(a)].concat(),
        Expr::Wrap(view, a) => [vec![4], of_view(*view), of_expr(a)].concat(),
        Expr::Modular(op, a, b) => [vec![5, *op as i128], of_expr(a), of_expr(b)].concat(),
        Expr::Exact(op, va, a, vb, b) => [
            vec![6, *op as i128],
            of_view(*va),
            of_expr(a),
            of_view(*vb),
            of_expr(b),
        ]
        .concat(),
    }
}

fn of_micro(micro: Option<Micro>) -> Vec<i128> {
    let (numbers, exprs): (Vec<u64>, Vec<Expr>) = match micro {
        None => (vec![0], vec![]),
        Some(Micro::Assign {
            register,
            value,
            next,
        }) => (vec![1, register.0.into(), next], vec![value]),
        Some(Micro::Load {
            register,
            signed,
            size,
            address,
            next,
        }) => (
            vec![2, register.0.into(), signed.into(), size.into(), next],
            vec![address],
        ),
        Some(Micro::Store {
            size,
            address,
            value,
            next,
        }) => (vec![3, size.into(), next], vec![address, value]),
        Some(Micro::IfEqual { a, b, yes, no }) => (vec![4, yes, no], vec![a, b]),
        Some(Micro::IfLess {
            signed,
            a,
            b,
            yes,
            no,
        }) => (vec![5, signed.into(), yes, no], vec![a, b]),
        Some(Micro::Jump { link, back, target }) => (vec![6, link.0.into(), back], vec![target]),
        Some(Micro::System { next }) => (vec![7, next], vec![]),
    };
    let numbers = numbers.into_iter().map(i128::from);
    numbers.chain(exprs.iter().flat_map(of_expr)).collect()
}

fn of_service(service: Option<Service>) -> i128 {
    service.map_or(-1, |service| service as i128)
}

fn of_address(program: &Program, address: u64) -> Vec<i128> {
    let mut numbers = vec![
        program.ordinary_start().into(),
        of_service(program.core_service(address)),
        program.image(address).into(),
    ];
    for region in program.regions() {
        numbers.extend([region.start, region.stop, region.writable.into()].map(i128::from));
    }
    [numbers, of_micro(program.fetch(address))].concat()
}

/// Two arguments of a Rocq function, and what it should give, in the layout of `Agreement.v`.
fn case(x: u64, y: u32, expected: &[i128]) -> Vec<u8> {
    let mix = |hash: u64, x: i128| {
        hash.wrapping_add(x as u64)
            .wrapping_mul(0x100_0000_01b3)
            .wrapping_add(1)
    };
    let hash = expected
        .iter()
        .fold(0, |hash, &x| mix(mix(hash, x), x >> 32));
    [
        &x.to_le_bytes()[..],
        &y.to_le_bytes(),
        &(hash >> 7).to_le_bytes()[..7],
    ]
    .concat()
}

/// The first few cases on which the Rocq `function` differs, as Rocq prints them.
fn disagreements(function: &str, cases: impl IntoIterator<Item = Vec<u8>>) -> String {
    let cases: Vec<u8> = cases.into_iter().flatten().collect();
    let text = format!(
        "{}Definition found := compare_all {function} {}.\n\
         Close Scope uint63_scope.\nEval vm_compute in found.\n",
        include_str!("fixtures/Agreement.v"),
        packed(&cases),
    );
    let modules = ["Spec.Bytes", "Machine.Prepare"];
    let library = Library::prepare(&Rocq::find().unwrap(), &modules, &|_, _| ()).unwrap();
    let folder = crashproof_cache::scratch().unwrap();
    let run = library
        .run(folder.path(), "Agreement", &text, None)
        .unwrap();
    let printed = run.expect_accepted("Agreement").unwrap();
    let (_, value) = printed.rsplit_once("= ").expect("Rocq prints a value");
    let (value, _) = value.split_once(':').expect("a type follows the value");
    value.trim().to_owned()
}

/// Every opcode and function code, with operands that favour the special cases.
fn seeded_words() -> Vec<(u64, u32)> {
    let mut rng = fastrand::Rng::with_seed(0x10_3e12);
    let mut words = vec![0, u32::MAX, 0x73, 0x0010_0073];
    for opcode in OPCODES {
        for funct3 in 0..8 {
            for funct7 in [0, 1, 2, 0x20, 0x21, 0x40, 0x7f] {
                for _ in 0..16 {
                    let [rd, rs1, rs2] = [(); 3].map(|()| {
                        [0, 3, 31, rng.u32(..32), rng.u32(..32), rng.u32(..32)][rng.usize(..6)]
                    });
                    words.push(
                        funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode,
                    );
                }
            }
        }
        words.extend((0..400).map(|_| rng.u32(..) << 7 | opcode));
    }
    words.extend((0..2000).map(|_| rng.u32(..)));
    let mut pc = || [0, u64::MAX - 3, rng.u64(..1 << 30) & !3, rng.u64(..) & !3][rng.usize(..4)];
    words.into_iter().map(|word| (pc(), word)).collect()
}

#[test]
fn words_are_lowered_alike() {
    let words = seeded_words();
    let lowered = words
        .iter()
        .filter(|&&(pc, word)| lower(pc, word).is_some());
    let opcodes: BTreeSet<u32> = lowered.map(|(_, word)| word & 0x7f).collect();
    assert_eq!(
        opcodes.len(),
        OPCODES.len() - 1,
        "all but the atomics are covered"
    );

    let cases = words
        .iter()
        .map(|&(pc, word)| case(pc, word, &of_micro(lower(pc, word))));
    assert_eq!(disagreements("of_word", cases), "[]");
}

#[test]
fn a_disagreement_is_noticed() {
    let (sub, add) = (0x40b5_0533, 0x00b5_0533);
    let cases = [add, sub].map(|word| case(8, word, &of_micro(lower(8, add))));
    assert_eq!(disagreements("of_word", cases), format!("[(8, {sub})]"));
}

#[test]
fn system_calls_are_numbered_alike() {
    let cases = (0..512).map(|number| case(number, 0, &[of_service(system_service(number))]));
    assert_eq!(disagreements("of_number", cases), "[]");
}

#[test]
fn a_built_program_is_read_alike() {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/places.c");
    let request = Request {
        files: vec![harness],
        ..Request::default()
    };
    let elf = crashproof_build::build(&request).unwrap().elf;
    let program = Program::parse(&elf).unwrap();

    let addresses = program
        .regions()
        .iter()
        .flat_map(|region| region.start - 8..region.stop + 8);
    let cases = addresses.map(|address| case(address, 0, &of_address(&program, address)));
    let function = format!("(of_address (prepare (unpack {})))", packed(&elf));
    assert_eq!(disagreements(&function, cases), "[]");
}
