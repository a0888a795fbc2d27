//! Every distinct way to play a roll, in the protocol's order.

use super::rules::{Ban, Rules};
use super::side::{ALL_POINTS, OFF, OUTSIDE_HOME, Points, Side, each, turned};
use crate::game::{Step, Steps};

/// A legal move and where it leaves the mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Play {
    pub after: Side,
    pub steps: Steps,
}

impl Play {
    #[inline]
    fn then(&self, from: u8, die: u8) -> Self {
        let step = [from, OFF.min(from + die)];
        Self { after: self.after.step(step), steps: self.steps.then(step) }
    }
}

/// Replaces `out` with each position that `mover` can reach, by its smallest sequence of steps.
pub fn list_plays(rules: Rules, mover: Side, opponent: Side, dice: [u8; 2], out: &mut Vec<Play>) {
    let (low, high) = (dice[0].min(dice[1]), dice[0].max(dice[1]));
    let first_turn = mover == Side::START;
    let mut list = |from_head: u8| {
        out.clear();
        let mut lister = Lister {
            open: ALL_POINTS & !turned(opponent.held()),
            ban: rules.ban(opponent),
            ban_each_step: !rules.block_at_turn_end,
            stay_on_head: mover.count(0).saturating_sub(from_head),
            longest: 1,
            out,
        };
        let start = Play { after: mover, steps: Steps::NONE };
        if low == high {
            lister.double(&start, low, ALL_POINTS, true)
        } else {
            lister.pair(&start, low, high)
        }
        lister.longest == if low == high { 4 } else { 2 }
    };
    let two_at_once = first_turn && !rules.head_when_blocked && low == high && matches!(low, 3 | 4 | 6);
    let whole_roll = list(if two_at_once { 2 } else { 1 });
    if first_turn && rules.head_when_blocked && !whole_roll {
        list(2);
    }
}

/// The points from which `die` can be played, whatever the rest of the turn and the head rule demand.
pub fn sources(rules: Rules, mover: Side, opponent: Side, die: u8) -> Points {
    let (open, ban) = (ALL_POINTS & !turned(opponent.held()), rules.ban(opponent));
    let ban_each_step = !rules.block_at_turn_end;
    Lister { open, ban, ban_each_step, stay_on_head: 0, longest: 1, out: &mut Vec::new() }.sources(mover, die)
}

struct Lister<'a> {
    open: Points,
    ban: Ban,
    ban_each_step: bool,
    /// How many checkers must still be on the head after the turn.
    stay_on_head: u8,
    /// How many dice the plays in `out` use.
    longest: usize,
    out: &'a mut Vec<Play>,
}

impl Lister<'_> {
    /// The points from which `die` can be played.
    #[inline]
    fn sources(&self, side: Side, die: u8) -> Points {
        let held = side.held();
        let mut sources = held & self.open >> die;
        if side.count(0) <= self.stay_on_head {
            sources &= !1;
        }
        if side.is_home() {
            let exact = 1 << (OFF - die);
            let rearmost = held & held.wrapping_neg();
            sources |= if rearmost > exact { rearmost } else { held & exact };
        }
        if self.ban_each_step && self.ban.is_broken_by(held | sources << die & ALL_POINTS) {
            for from in each(sources) {
                if self.ban.is_broken_by(side.step([from, OFF.min(from + die)]).held()) {
                    sources ^= 1 << from;
                }
            }
        }
        sources
    }

    #[inline]
    fn may_end(&self, play: &Play) -> bool {
        self.ban_each_step || !self.ban.is_broken_by(play.after.held())
    }

    fn is_listed(&self, play: &Play) -> bool {
        self.out.iter().any(|listed| listed.after == play.after)
    }

    /// Two steps of one die that can be swapped are tried in rising order only, which `wanted`
    /// enforces. That leaves no duplicates, unless a ban has forced steps out of `rising` order.
    fn double(&mut self, play: &Play, die: u8, wanted: Points, rising: bool) {
        let sources = self.sources(play.after, die);
        let last_from = play.steps.as_slice().last().map_or(0, |&[from, _]: &Step| from);
        let used = play.steps.as_slice().len() + 1;
        for from in each(sources & wanted) {
            let next = play.then(from, die);
            let rising = rising && from >= last_from;
            if used >= self.longest && self.may_end(&next) {
                if used > self.longest {
                    self.longest = used;
                    self.out.clear();
                }
                if rising || !self.is_listed(&next) {
                    self.out.push(next);
                }
            }
            if used < 4 {
                self.double(&next, die, ALL_POINTS << from | !sources, rising);
            }
        }
    }

    fn pair(&mut self, start: &Play, low: u8, high: u8) {
        let [low_sources, high_sources] = [low, high].map(|die| self.sources(start.after, die));
        // Short of bearing off, a result is known by the source of each die, or, where the two
        // steps join into one checker's path, by where that starts.
        let may_bear_off = (start.after.held() & OUTSIDE_HOME).count_ones() <= 1;
        let mut seen_apart: [Points; OFF as usize] = [0; OFF as usize];
        let mut seen_joined: Points = 0;
        for from in each(low_sources | high_sources) {
            for (sources, die, other_die) in [(low_sources, low, high), (high_sources, high, low)] {
                if sources >> from & 1 == 0 {
                    continue;
                }
                let half = start.then(from, die);
                if half.after == Side::EMPTY {
                    self.out.push(half);
                }
                for other_from in each(self.sources(half.after, other_die)) {
                    if !may_bear_off {
                        let (seen, key) = if from + die == other_from || other_from + other_die == from {
                            (&mut seen_joined, from.min(other_from))
                        } else if die == low {
                            (&mut seen_apart[usize::from(from)], other_from)
                        } else {
                            (&mut seen_apart[usize::from(other_from)], from)
                        };
                        if *seen >> key & 1 == 1 {
                            continue;
                        }
                        *seen |= 1 << key;
                    }
                    let whole = half.then(other_from, other_die);
                    if self.may_end(&whole) {
                        self.out.push(whole);
                    }
                }
            }
        }
        if may_bear_off {
            self.sort_and_drop_duplicates();
        }
        if !self.out.is_empty() {
            self.longest = 2;
            return;
        }
        for (sources, die) in [(high_sources, high), (low_sources, low)] {
            for from in each(sources) {
                let half = start.then(from, die);
                if self.may_end(&half) {
                    self.out.push(half);
                }
            }
            if !self.out.is_empty() {
                return;
            }
        }
    }

    fn sort_and_drop_duplicates(&mut self) {
        self.out.sort_by(|a, b| a.steps.as_slice().cmp(b.steps.as_slice()));
        let mut kept = 0;
        for index in 0..self.out.len() {
            let play = self.out[index];
            if self.out[..kept].iter().all(|earlier| earlier.after != play.after) {
                self.out[kept] = play;
                kept += 1;
            }
        }
        self.out.truncate(kept);
    }
}
