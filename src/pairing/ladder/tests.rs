use super::*;
use crate::rating::fit;
use crate::rating::testing::{play, repeats};

const ANCHOR: Candidate = Candidate {
    rating: Rating { rating: 1000.0, low: 1000.0, high: 1000.0 },
    owner: None,
    room: 99,
    playing: 0,
    due: false,
};

fn bot(owner: i64, rating: f64, error: f64) -> Candidate {
    Candidate {
        rating: Rating { rating, low: rating - error, high: rating + error },
        owner: Some(owner),
        due: true,
        ..ANCHOR
    }
}

fn even(players: [usize; 2], each: u64) -> PairResult {
    PairResult { players, wins: [each; 2], draws: 0 }
}

fn sorted(pairs: Vec<[usize; 2]>) -> Vec<[usize; 2]> {
    pairs.into_iter().map(|[a, b]| [a.min(b), a.max(b)]).collect()
}

#[test]
fn pairs_keep_to_room_owners_and_who_is_due() {
    let mut rng = fastrand::Rng::with_seed(1);
    for entropy in 0..500 {
        let candidate = |_| Candidate {
            owner: Some(rng.i64(0..4)).filter(|&owner| owner > 0),
            room: rng.u32(..4),
            playing: rng.u32(..3),
            due: rng.bool(),
            ..bot(0, 2000.0 * rng.f64(), f64::from(rng.u32(..4)) * 100.0)
        };
        let mut field: Vec<Candidate> = (0..entropy % 12).map(candidate).collect();
        let results: Vec<_> = (0..10).map(|_| even([rng.usize(..12), rng.usize(..12)], rng.u64(..9))).collect();
        let may_pair = |field: &[Candidate], [a, b]: [usize; 2]| {
            let (x, y) = (field[a], field[b]);
            a != b && (x.owner.is_none() || x.owner != y.owner) && (x.due || y.due) && x.room > 0 && y.room > 0
        };
        let pairs = choose(&field, &results, 6, entropy);
        for &pair in &pairs {
            assert!(may_pair(&field, pair));
            pair.iter().for_each(|&index| field[index].room -= 1);
        }
        let more_possible = (0..field.len()).any(|a| (0..a).any(|b| may_pair(&field, [a, b])));
        assert!(pairs.len() == 6 || (pairs.len() < 6 && !more_possible));
    }
}

#[test]
fn a_new_bot_plays_first_even_if_its_owner_is_busy() {
    let field =
        [ANCHOR, Candidate { playing: 8, ..bot(1, 1100.0, 90.0) }, bot(2, 1100.0, 300.0), bot(1, 1000.0, 1900.0)];
    let pairs = choose(&field, &[even([0, 1], 30), even([0, 2], 3)], 4, 0);
    assert!(pairs.len() == 4 && pairs.iter().all(|pair| pair.contains(&3)), "{pairs:?}");
}

#[test]
fn the_widest_interval_meets_its_equal() {
    let field = [ANCHOR, bot(1, 1500.0, 40.0), bot(2, 1520.0, 140.0), bot(3, 600.0, 40.0)];
    let results = [even([0, 1], 900), even([0, 2], 40), even([0, 3], 900)];
    assert_eq!(sorted(choose(&field, &results, 1, 0)), [[1, 2]]);
}

#[test]
fn an_island_is_linked_to_the_anchor() {
    let field = [ANCHOR, bot(1, 1900.0, 1500.0), bot(2, 1900.0, 1500.0)];
    assert!(choose(&field, &[even([1, 2], 5)], 1, 0)[0].contains(&0));
}

#[test]
fn thousands_of_candidates_are_paired() {
    let field: Vec<_> = (0..5000).map(|index| bot(index / 3, index as f64 / 3.0, 100.0)).chain([ANCHOR]).collect();
    let results: Vec<_> = (0..50_000).map(|index| even([index % 5001, index * 7 % 4999], 2)).collect();
    assert_eq!(choose(&field, &results, 64, 0).len(), 64);
}

/// A ladder among bots of known strength. Bot 0 is the anchor.
struct League {
    truth: Vec<f64>,
    owners: Vec<i64>,
    /// A square of players, of which only the cells in use count.
    results: Vec<PairResult>,
    ratings: Vec<Rating>,
    rng: fastrand::Rng,
}

impl League {
    fn new(bots: usize, spread: f64, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut normal = || (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let truth = std::iter::once(1000.0).chain((1..bots).map(|_| 1000.0 + spread * normal())).collect();
        let results = (0..bots * bots).map(|cell| even([cell / bots, cell % bots], 0)).collect();
        Self { truth, owners: (0..bots as i64).collect(), results, ratings: fit(bots, &[], Some(0)), rng }
    }

    /// Plays `matches` at once, then fits the ratings again.
    fn step(&mut self, matches: usize, by_ladder: bool) {
        let bots = self.truth.len();
        let pairs = if by_ladder {
            let candidate = |(&rating, &owner)| Candidate { rating, ..bot(owner, 0.0, 0.0) };
            let field: Vec<_> = self.ratings.iter().zip(&self.owners).map(candidate).collect();
            choose(&field, &self.results, matches, self.rng.u64(..))
        } else {
            // Everybody plays equally often, which is the strongest form of random pairing.
            let mut order: Vec<usize> = (0..bots).collect();
            self.rng.shuffle(&mut order);
            order.as_chunks().0[..matches].to_vec()
        };
        for [a, b] in sorted(pairs) {
            let won = play(&mut self.rng, [a, b], self.truth[a] - self.truth[b], 0.0, 1).wins[1];
            self.results[a * bots + b].wins[won as usize] += 1;
        }
        self.ratings = fit(bots, &self.results, Some(0));
    }

    /// The share of pairs of bots that the ratings put in the wrong order.
    fn misordered(&self) -> f64 {
        let bots = self.truth.len();
        let wrong =
            |a: usize, b: usize| (self.truth[a] > self.truth[b]) != (self.ratings[a].rating > self.ratings[b].rating);
        (0..bots).map(|a| (0..a).filter(|&b| wrong(a, b)).count()).sum::<usize>() as f64
            / (bots * (bots - 1) / 2) as f64
    }
}

#[test]
fn an_owner_gains_no_matches_by_entering_many_bots() {
    let mut league = League::new(16, 100.0, 2);
    league.owners[6..].fill(6);
    (0..200).for_each(|_| league.step(3, true));
    let seats = |owner: i64| {
        let own =
            league.results.iter().filter(|result| result.players.iter().any(|&player| league.owners[player] == owner));
        own.map(PairResult::matches).sum::<u64>()
    };
    let seats: Vec<u64> = (1..=6).map(seats).collect();
    assert!(seats[..5].iter().all(|&single| seats[5] < 2 * single), "{seats:?}");
}

/// The share of random pairing's matches that the ladder needs to order 50 bots as well.
fn share_of_matches(spread: f64, steps: usize, leagues: usize) -> f64 {
    let (mut target, mut curve) = (0.0, vec![0.0; steps]);
    let (mut widths, mut covered) = ([0.0; 2], 0);
    for seed in 0..leagues as u64 {
        let [mut random, mut ladder] = [(); 2].map(|()| League::new(50, spread, seed));
        for misordered in &mut curve {
            random.step(25, false);
            ladder.step(25, true);
            *misordered += ladder.misordered() / leagues as f64;
        }
        target += random.misordered() / leagues as f64;
        for (width, league) in widths.iter_mut().zip([&random, &ladder]) {
            *width +=
                league.ratings.iter().map(|rating| rating.high - rating.low).sum::<f64>() / (2 * 49 * leagues) as f64;
        }
        covered +=
            (1..50).filter(|&k| (ladder.ratings[k].low..ladder.ratings[k].high).contains(&ladder.truth[k])).count();
    }
    let share = (curve.iter().rposition(|&misordered| misordered > target).unwrap_or(0) + 2) as f64 / steps as f64;
    println!(
        "spread {spread}, {} matches, {leagues} leagues: random pairing misorders {target:.4}, which takes the ladder \
         {share:.2} of the matches; intervals ±{:.0} and ±{:.0}; the ladder's cover {:.3}",
        25 * steps,
        widths[0],
        widths[1],
        covered as f64 / (49 * leagues) as f64
    );
    assert!(widths[1] < 0.95 * widths[0] && covered as f64 > 0.88 * (49 * leagues) as f64);
    share
}

#[test]
#[ignore = "needs time: a larger simulation"]
fn simulation_of_the_ladder_against_random_pairing() {
    let shares = [200.0, 400.0, 600.0].map(|spread| share_of_matches(spread, 120, repeats(6)));
    assert!(shares.iter().sum::<f64>() / 3.0 < 0.8, "{shares:?}");
}
