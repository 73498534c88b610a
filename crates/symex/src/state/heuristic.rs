//! The heuristics of inference, each of which can be turned off to see what it buys. They are listed
//! in the lowest layer, since every layer asks for some. `docs/inference.md` has the measurements.

use enumset::{EnumSet, EnumSetType};

pub type Heuristics = EnumSet<Heuristic>;

#[derive(Debug, EnumSetType, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Heuristic {
    // Machine arithmetic.
    /// A quotient is told by that of a part of its dividend.
    LikeQuotients,
    /// A product with a reciprocal that is shifted is the quotient by the divisor itself.
    Reciprocals,
    /// A wrap is settled by a later comparison of what was wrapped.
    LateWraps,
    /// A check that fails by less than a word is tried again in whole words.
    WholeWords,
    /// A negative `int` keeps its spelling in an unsigned comparison.
    SignedInts,
    /// A long sum gets a variable of its own.
    LongSums,
    /// The result of a comparison gets a case for each value.
    ComparisonCases,
    /// A test of a bit of a constant excludes values of the amount.
    BitTests,
    /// An exclusive or that is zero says that its operands are equal.
    XorEquality,
    /// A count of leading bits gets a case for each length.
    LeadingBits,
    /// The top bits of a word are below the power of two that counts them.
    TopBits,
    /// A masked pointer is the pointer less some padding.
    AlignedPointers,
    /// A small factor gets a case for each value.
    StrideCases,
    /// A product is bounded again when a factor is.
    ProductTightening,
    /// Products with a common factor are ordered as their other factors are.
    ProductOrder,
    /// An access that fails is tried again, with a bound on its row multiplied by the stride.
    ScaledBounds,

    // Memory.
    /// Pointers into different objects differ, and the objects do not overlap.
    DistinctBlocks,
    /// A small constant table gets a case for each run of equal entries.
    TableCases,
    /// The zero that ends a constant table gets a case of its own.
    Sentinels,
    /// An entry of any other lies between its least and its greatest.
    TableBounds,
    /// A load reads the high part of a wider value.
    HighParts,
    /// A load reads several narrower values.
    Concatenation,
    /// A write at a varying place keeps the rest of a cleared or static struct.
    FieldWindows,
    /// The stack is split where its pointer moves by an amount that varies.
    StackPieces,
    /// The last block takes the slots of a freed one.
    SlotReuse,
    /// A block that was granted has at most 2^36 bytes.
    GrantedSizes,
    /// Terminators are followed, once a program seeks one.
    Strings,

    // Joins and loops.
    /// A join forgets the stack slots that no longer matter.
    DeadSlots,
    /// A store to a global is skipped until its value is missed.
    GlobalSlicing,
    /// The words that a hash or a cipher mixes are forgotten.
    MixedWords,
    /// A join forgets the blocks to which nothing points.
    Leaks,
    /// Paths whose pointers are into different objects stay apart.
    ShapeDisjuncts,
    /// So do paths on which different variables hold the pointer to a block.
    BlockHolders,
    /// And paths that hold different formats of `printf` or `scanf`.
    FormatStrings,
    /// Where those are too many, a pointer on the stack still stays apart from null.
    SpilledNulls,
    /// A join keeps the low word of a pointer modulo 2^32.
    CutPointers,
    /// A join first solves the equations that each path has learnt.
    SolvedEquations,
    /// A join bounds the inherited sums about which every path has learnt something.
    InheritedTemplates,
    /// A join bounds the sums about which any path has a fact.
    LearntTemplates,
    /// A loop bounds the sums that it compares.
    ComparedTemplates,
    /// A join bounds the sum of two values against a landmark.
    SumTemplates,
    /// Where one limit of a loop is a multiple or a fraction of another, its values are related by that rate.
    Expansions,
    /// A join keeps that an `int` is not zero.
    NonzeroInts,
    /// A relation is stated only if it cuts off a good part of what is allowed.
    BoundPruning,
    /// A bound may grow once before it is widened.
    WideningDelay,
    /// A bound is widened to what the loop compares it with.
    Thresholds,
    /// A stride that keeps shrinking is given up.
    StrideWidening,
    /// A cursor that moves by a width is that width times a counter.
    Rows,
    /// A join keeps that the size of a block is the product of two values.
    Areas,
    /// A loop starts from the invariant that it had for a like entry.
    WarmStarts,
    /// An invariant with open checks is tightened.
    Narrowing,
    /// A loop that learns no fact is followed to its end.
    ConcreteUnrolling,
    /// So is one that computes a power of a constant.
    Powers,
    /// Paths stay apart by the sign of the constant that they will return, and of the flags that they have set.
    StatusCodes,
    /// A narrow value that was cut from a wide one gets a variable when it is loaded.
    CutValues,
    /// Heap blocks to which the same variables point get the same slots before a join.
    AlignedBlocks,
    /// In a recursive function, results of different signs stay apart.
    ResultSigns,
    /// A costly recursion that a loop of one of its own functions enters gets its contracts outside that loop.
    OuterHeads,

    /// A costly function that is called again and again gets a summary, which its calls share.
    SharedSummaries,

    // Refinements, which later attempts add.
    /// Trace partitioning by the values that die before the head of a loop.
    Flags,
    /// Trace partitioning by a value that goes round a loop.
    Partitions,
    /// An index is below a size unless both are zero.
    StrictOrders,
    /// A loop of at most 16 rounds, one through constant data, or one that halves a value is followed to its end.
    Unrolling,
    /// An outermost loop gets its invariant after its first round, which may be unlike the others.
    Peeling,
    /// Terminators are followed, though the program tests no byte for zero.
    ClassifiedBytes,
    /// Paths stay apart if a pointer may have passed a terminator on only one of them.
    Cursors,
    /// Pointers to different constants, such as messages, stay apart.
    Literals,
    /// A constant table with few distinct entries gets a case for each, as an automaton needs.
    Automata,
    /// A large loop gets a label for each state that it switches on, and bit fields are joined one by one.
    Machines,
    /// Paths are not joined in the functions around an open check.
    PathSensitivity,
    /// A recursion is inlined for more levels, in case it ends there.
    DeepInlining,
    /// Labels have facts about all elements of an array, and about their fields.
    Elements,
    /// The cases of a tagged format stay apart, by the next group of heuristics.
    Formats,
    /// Lists, trees and arrays of owned pointers are folded into predicates.
    Shapes,
    /// With shapes, each optional buffer and each queue of a struct that has many is one predicate.
    PackedMembers,
    /// The blocks that a recursion lists in a growing array are one predicate, which its contract passes on.
    Pools,

    // For formats.
    /// Paths stay apart if they know different things of a byte that they will read again.
    Rereads,
    /// A table of packed fields gets a case for each piece, and a shifted constant for each amount.
    TablePieces,
    /// A small table that the program has filled gets a case for each entry.
    StoredTables,
    /// The two values of a flag that is flipped stay apart.
    Toggles,
    /// Outside all loops, a value that was cut to a limit stays apart from one that was not.
    Clamps,
    /// A loop that doubles a small value is followed to its end.
    Doubling,

    // With hints.
    /// Paths that set a flag are joined after the branch on it.
    JumpThreading,
    /// Paths stay apart where a join would lose what a hint has said.
    HintedDisjuncts,
    /// Loops soon stop looking for further relations.
    ShortWideningDelay,
    /// A function with an empty contract is first tried without the values of its branches.
    CoarseAttempt,
}

impl Heuristic {
    pub fn names() -> &'static [&'static str] {
        <Self as strum::VariantNames>::VARIANTS
    }
}
