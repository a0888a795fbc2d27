//! The terms of the evaluation, and what each is worth in the middlegame and in the endgame.

use std::fmt::Write as _;
use std::sync::LazyLock;

/// Gives each group of terms a constant, the index of its first term.
macro_rules! terms {
    ($($(#[$doc:meta])* $name:ident: $count:expr,)*) => {
        const GROUPS: &[(&str, usize)] = &[$((stringify!($name), $count)),*];
        terms!(@from 0; $($(#[$doc])* $name: $count,)*);
    };
    (@from $first:expr; $(#[$doc:meta])* $name:ident: $count:expr, $($rest:tt)*) => {
        $(#[$doc])*
        pub const $name: usize = $first;
        terms!(@from $name + $count; $($rest)*);
    };
    (@from $first:expr;) => {
        pub const TERMS: usize = $first;
    };
}

terms! {
    MATERIAL: 6,
    /// By piece, rank from its own side, and file from the nearer edge.
    SQUARE: 6 * 32,
    /// By the number of safe squares: knight, then bishop, rook and queen.
    MOBILITY: 9 + 14 + 15 + 28,
    /// By rank, as are the next six.
    PASSED: 8,
    PASSED_BLOCKED: 8,
    PASSED_FREE: 8,
    /// For each step between a passed pawn and its own king.
    PASSED_OWN_KING: 8,
    PASSED_OTHER_KING: 8,
    PHALANX: 8,
    SUPPORTED: 8,
    /// A passed pawn that a lone king cannot catch.
    UNSTOPPABLE: 1,
    /// On a file with an opposing pawn, and without.
    ISOLATED: 2,
    BACKWARD: 2,
    DOUBLED: 1,
    BISHOP_PAIR: 1,
    /// For each own pawn on the bishop's colour.
    BISHOP_PAWNS: 1,
    /// Knight, bishop.
    OUTPOST: 2,
    /// Half open, open.
    ROOK_FILE: 2,
    /// By the attacked piece, as are the next three.
    PAWN_THREAT: 6,
    MINOR_THREAT: 6,
    ROOK_THREAT: 6,
    HANGING: 6,
    PUSH_THREAT: 1,
    /// For each attack next to the other king, by piece, without and with a queen on the board.
    KING_ATTACK: 2 * 6,
    /// By how many pieces take part.
    KING_ATTACKERS: 6,
    /// By how many squares next to the other king are attacked and defended by it alone.
    KING_WEAK_SQUARES: 5,
    SAFE_CHECK: 6,
    /// By how far the nearest own pawn is ahead of the king, 0 for none: on its file, then beside it.
    SHELTER: 2 * 5,
    STORM: 5,
    TEMPO: 1,
    /// By piece and file, counted from the edge nearer its own king.
    OWN_KING_FILE: 5 * 8,
    OTHER_KING_FILE: 5 * 8,
    /// By piece and distance.
    OWN_KING_DISTANCE: 5 * 8,
    OTHER_KING_DISTANCE: 5 * 8,
    /// By a rough sum of the threats to the other king, since together they are worth more than apart.
    KING_DANGER: 20,
    /// By the number of squares from which a queen would see the king.
    KING_EXPOSURE: 12,
    /// Squares near the other king that are attacked, attacked twice, and defended.
    KING_FLANK: 3,
    /// For each own pawn, then each opposing pawn, beyond five, by piece.
    WITH_PAWNS: 2 * 5,
    /// Two knights, two rooks, and a queen with a knight, a bishop or a rook.
    PARTNERS: 5,
    /// Squares attacked in the other half, safe squares behind own pawns, and contested squares.
    SPACE: 3,
    /// By rank: nothing attacks or blocks its whole way.
    PASSED_CLEAR: 8,
    /// By rank: a pawn on a half-open file with as many helpers as opponents.
    CANDIDATE: 8,
    /// Own, then opposing.
    ROOK_BEHIND_PASSED: 2,
    BLOCKED_BISHOP_PAWNS: 1,
    LONG_DIAGONAL: 1,
    MINOR_BEHIND_PAWN: 1,
    /// A rook with few moves, shut in by a king that cannot castle.
    TRAPPED_ROOK: 1,
    /// By the number of castling rights.
    CASTLING: 3,
    /// By piece, to its own king.
    PINNED: 6,
    /// Safe moves that would attack the queen: by a knight, a bishop, a rook.
    QUEEN_HARASSED: 3,
    /// Threats that the side to move can carry out at once.
    THREAT_ON_MOVE: 1,
    /// Pawns on both wings; no pawns at all.
    PAWN_SPREAD: 2,
}

/// In centipawns: `[middlegame, endgame]` for each term.
#[derive(Clone)]
pub struct Weights(pub [[i32; 2]; TERMS]);

/// Both stages of each weight in one number, so that a term costs one multiplication.
pub static PACKED: LazyLock<[i32; TERMS]> = LazyLock::new(|| TUNED.0.map(|[middle, end]| (end << 16) + middle));

pub fn unpack(sum: i32) -> [i32; 2] {
    [i32::from(sum as i16), sum.wrapping_add(0x8000) >> 16]
}

/// The output of `botyard tune-chess`.
pub static TUNED: LazyLock<Weights> = LazyLock::new(|| {
    let mut numbers = include_str!("weights.txt").split(['/', ' ', '\n']).filter_map(|word| word.parse().ok());
    Weights(std::array::from_fn(|_| [(); 2].map(|()| numbers.next().expect("weights.txt has every term"))))
});

impl Weights {
    /// The text of `weights.txt`.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        let mut rest = &self.0[..];
        for &(name, count) in GROUPS {
            let _ = writeln!(text, "{}", name.to_ascii_lowercase());
            for row in rest[..count].chunks(8) {
                let pairs: Vec<_> = row.iter().map(|[middle, end]| format!("{middle}/{end}")).collect();
                let _ = writeln!(text, "  {}", pairs.join(" "));
            }
            rest = &rest[count..];
        }
        text
    }
}
