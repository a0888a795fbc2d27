//! How the weak levels err: like people, they misjudge moves and overlook replies.

use cozy_chess as cozy;

#[derive(Clone, Copy)]
pub struct Flaws {
    /// The most, in centipawns, by which a move is misjudged.
    pub noise: i32,
    /// The chance in 100 of overlooking a short move forwards.
    pub blindness: u64,
    pub entropy: u64,
}

impl Flaws {
    pub const NONE: Self = Self { noise: 0, blindness: 0, entropy: 0 };

    /// Small errors are more common than large ones.
    pub fn misjudgement(&self, chosen: cozy::Move) -> i32 {
        let (random, span) = (self.random(chosen, 1), self.noise as u64 + 1);
        ((random >> 32) % span) as i32 - ((random & 0xffff_ffff) % span) as i32
    }

    /// A move that is overlooked is so in every line of this search. Long moves and retreats are the
    /// easiest to miss.
    #[inline]
    pub fn overlooks(&self, position: &cozy::Board, chosen: cozy::Move) -> bool {
        if self.blindness == 0 {
            return false;
        }
        let [from, to] = [chosen.from, chosen.to].map(|square| square.relative_to(position.side_to_move()));
        let (files, ranks) = (to.file() as i32 - from.file() as i32, to.rank() as i32 - from.rank() as i32);
        let difficulty = 1 + u64::from(files.abs().max(ranks.abs()) > 2) + u64::from(ranks < 0);
        self.random(chosen, 2) % 100 < self.blindness * difficulty
    }

    fn random(&self, chosen: cozy::Move, purpose: u64) -> u64 {
        let squares = purpose << 12 | (chosen.from as u64) << 6 | chosen.to as u64;
        let stir = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        stir(stir(stir(self.entropy) ^ squares)).rotate_left(32)
    }
}
