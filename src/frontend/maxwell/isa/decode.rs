//! From a word to the view of its instruction.

use super::description::{Description, FieldType, Kind, OPCODE_BITS};
use super::operand::{GUARD, Pred, RAW_PT, Reg};
use super::table::*;

/// Why a word is no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// No instruction has these top bits.
    #[error("unknown opcode")]
    UnknownOpcode,
    /// A modifier has a value that means nothing.
    #[error("{} has a reserved value in its `{field}` field", opcode.mnemonic())]
    ReservedModifier {
        /// The instruction.
        opcode: Opcode,
        /// The name of the field's accessor.
        field: &'static str,
    },
}

macro_rules! instruction_set {
    ($($name:ident)*) => {
        /// An instruction without its operands. All the forms of one share an opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name,)*
        }

        /// A decoded instruction, none of whose modifiers is reserved.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Instruction {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($name),)*
        }

        impl Opcode {
            /// Every opcode, in alphabetical order.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(super) const fn description(self) -> &'static Description {
                match self {
                    $(Self::$name => &$name::DESCRIPTION,)*
                }
            }
        }

        /// Decodes one instruction word. Scheduling words, the first of every four, are not instructions.
        ///
        /// It is inlined in optimized builds, so that a caller's `match` merges with the one here.
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn decode(word: u64) -> Result<Instruction, DecodeError> {
            let Some((opcode, form)) = encoding(word) else { return Err(DecodeError::UnknownOpcode) };
            match opcode {
                $(Opcode::$name => match $name::new(word, form) {
                    Ok(view) => Ok(Instruction::$name(view)),
                    Err(field) => Err(DecodeError::ReservedModifier { opcode, field }),
                },)*
            }
        }
    };
}

instruction_set! {
    Al2p Ald Ast Atom AtomCas Atoms AtomsCas B2r Bar Bfe Bfi Bpt Bra Brk Brx Cal Cctl Cctll Cctlt Cont Cs2r
    Cset Csetp Dadd Depbar Dfma Dmnmx Dmul Dset Dsetp Exit F2f F2i Fadd Fchk Fcmp Ffma Flo Fmnmx Fmul Fset
    Fsetp Fswzadd Getcrsptr Getlmembase Hadd2 Hfma2 Hmul2 Hset2 Hsetp2 I2f I2i Iadd Iadd3 Icmp Ide Imad
    Imadsp Imnmx Imul Ipa Isberd Iscadd Iset Isetp Jcal Jmp Jmx Kil Ld Ldc Ldg Ldl Lds Lea Lepc Longjmp Lop
    Lop3 Membar Mov Mufu Nop Out P2r Pbk Pcnt Pexit Pixld Plongjmp Popc Pret Prmt Pset Psetp R2b R2p Ram
    Red Ret Rro Rtt S2r Sam Sel Setcrsptr Setlmembase Shf Shfl Shl Shr Ssy St Stg Stl Stp Sts Suatom
    SuatomCas Suld Sured Sust Sync Tex Texs Tld Tld4 Tld4s Tlds Tmml Txa Txd Txq Vabsdiff Vabsdiff4 Vadd
    Vmad Vmnmx Vote VoteVtg Vset Vsetp Vshl Vshr Xmad
}

impl Opcode {
    /// The opcode of a word, by one look-up and without a check of its modifiers.
    #[inline]
    pub fn of(word: u64) -> Option<Self> {
        encoding(word).map(|(opcode, _)| opcode)
    }

    /// The name in assembly, without modifiers.
    pub const fn mnemonic(self) -> &'static str {
        self.description().mnemonic
    }

    /// A word of each of the opcode's forms, whose other bits are those of `operands`.
    /// Random operands make input for a fuzzer; [`decode`] refuses the words that have a reserved modifier.
    pub fn words(self, operands: u64) -> impl Iterator<Item = u64> {
        self.description().forms.iter().map(move |form| operands & !form.mask | form.value)
    }

    /// Whether bits 16 to 19 are a guard. The other instructions always execute.
    #[inline]
    #[rustfmt::skip]
    pub const fn has_guard(self) -> bool {
        use Opcode::*;
        !matches!(
            self,
            Ssy | Pbk | Pcnt | Pret | Pexit | Plongjmp | Cal | Jcal | Bpt | Ide | Rtt | Sam | Ram | Stp
                | Getcrsptr | Setcrsptr | Getlmembase | Setlmembase
        )
    }
}

/// The predicate under which a word executes, if its opcode [has a guard](Opcode::has_guard).
#[inline]
pub fn guard(word: u64) -> Pred {
    Pred::from_raw(GUARD.read(word))
}

/// Whether [`guard`] is `PT`.
#[inline]
pub fn is_unguarded(word: u64) -> bool {
    GUARD.read(word) == RAW_PT
}

/// The register that a word writes, or the first if it writes several.
pub fn register_written(word: u64) -> Option<Reg> {
    destinations(word).find(|(kind, _)| matches!(kind, Kind::Reg)).map(|(_, raw)| Reg::from_raw(raw))
}

/// The predicates that a word names as destinations.
pub fn predicates_written(word: u64) -> impl Iterator<Item = Pred> {
    destinations(word).filter(|(kind, _)| matches!(kind, Kind::Pred)).map(|(_, raw)| Pred::from_raw(raw))
}

fn destinations(word: u64) -> impl Iterator<Item = (Kind, u64)> {
    encoding(word).into_iter().flat_map(move |(opcode, form)| {
        let fields = opcode.description().fields.iter().filter(|field| field.name.starts_with("dest"));
        fields.map(move |field| (field.kind, field.layout_in(word, form).read(word)))
    })
}

/// The opcode of a word, and the index of its form.
#[inline]
pub(super) fn encoding(word: u64) -> Option<(Opcode, u8)> {
    ENCODINGS[(word >> OPCODE_SHIFT) as usize]
}

const OPCODE_SHIFT: usize = 64 - OPCODE_BITS;

/// The opcode and form for each value of the top bits. A form takes every setting of the bits that it leaves free.
static ENCODINGS: [Option<(Opcode, u8)>; 1 << OPCODE_BITS] = {
    let mut table = [None; 1 << OPCODE_BITS];
    let mut row = 0;
    while row < Opcode::ALL.len() {
        let opcode = Opcode::ALL[row];
        let forms = opcode.description().forms;
        let mut form = 0;
        while form < forms.len() {
            let free = (!forms[form].mask >> OPCODE_SHIFT) as usize;
            let mut subset = free;
            loop {
                let index = (forms[form].value >> OPCODE_SHIFT) as usize | subset;
                assert!(table[index].is_none(), "two forms overlap");
                table[index] = Some((opcode, form as u8));
                if subset == 0 {
                    break;
                }
                subset = (subset - 1) & free;
            }
            form += 1;
        }
        row += 1;
    }
    table
};
