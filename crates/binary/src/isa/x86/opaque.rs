//! Which instructions are opaque: the model knows what they read, and not their results. Mirrors
//! `theories/Spec/X86/Opaque.v`.

use iced_x86::Mnemonic::{self, *};

/// What an opaque instruction writes.
#[derive(Clone, Copy)]
pub enum Target {
    Vector,
    /// A general register, at its own width.
    Integer,
    /// So many low bits of a general register.
    Bits(u32),
    /// Half of a vector register, or else 64 bits of memory.
    Half,
    Flags,
}

#[rustfmt::skip]
pub fn target(mnemonic: Mnemonic) -> Option<Target> {
    Some(match mnemonic {
        Addss | Addsd | Addps | Addpd | Subss | Subsd | Subps | Subpd
        | Mulss | Mulsd | Mulps | Mulpd | Divss | Divsd | Divps | Divpd
        | Minss | Minsd | Minps | Minpd | Maxss | Maxsd | Maxps | Maxpd
        | Sqrtss | Sqrtsd | Sqrtps | Sqrtpd | Cmpss | Cmpsd | Cmpps | Cmppd
        | Andps | Andpd | Andnps | Andnpd | Orps | Orpd
        | Shufps | Shufpd | Unpcklps | Unpcklpd | Unpckhps | Unpckhpd
        | Movss | Movsd | Movq | Movhlps | Movlhps
        | Cvtsi2ss | Cvtsi2sd | Cvtss2sd | Cvtsd2ss | Cvtps2pd | Cvtpd2ps
        | Cvtdq2ps | Cvtdq2pd | Cvtps2dq | Cvtpd2dq | Cvttps2dq | Cvttpd2dq
        | Paddb | Paddw | Paddd | Paddq | Paddsb | Paddsw | Paddusb | Paddusw
        | Psubb | Psubw | Psubd | Psubq | Psubsb | Psubsw | Psubusb | Psubusw
        | Pmullw | Pmulhw | Pmulhuw | Pmuludq | Pmaddwd | Psadbw | Pavgb | Pavgw
        | Pminub | Pminsw | Pmaxub | Pmaxsw | Pand | Pandn | Por
        | Pcmpeqb | Pcmpeqw | Pcmpeqd | Pcmpgtb | Pcmpgtw | Pcmpgtd
        | Psllw | Pslld | Psllq | Pslldq | Psrlw | Psrld | Psrlq | Psrldq | Psraw | Psrad
        | Pshufd | Pshufhw | Pshuflw | Pinsrw | Packsswb | Packssdw | Packuswb
        | Punpcklbw | Punpcklwd | Punpckldq | Punpcklqdq
        | Punpckhbw | Punpckhwd | Punpckhdq | Punpckhqdq => Target::Vector,
        Cvtss2si | Cvtsd2si | Cvttss2si | Cvttsd2si => Target::Integer,
        Movmskpd => Target::Bits(2),
        Movmskps => Target::Bits(4),
        Pmovmskb | Pextrw => Target::Bits(16),
        Movlps | Movlpd | Movhps | Movhpd => Target::Half,
        Comiss | Comisd | Ucomiss | Ucomisd => Target::Flags,
        _ => return None,
    })
}
