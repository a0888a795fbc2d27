use serde_json::json;

use super::*;
use crate::game::nardy::{Nardy, Rules};
use crate::game::{Dice, Options, Phase};

/// The sum of seat 0's luck over the 36 rolls, and the sum of its sizes.
fn luck_over_all_rolls(game: &Nardy, opening: bool) -> (Luck, f64) {
    let (mut sum, mut size) = (Luck::default(), 0.0);
    for dice in (1..=6).flat_map(|first| (1..=6).filter_map(move |second| Dice::new(first, second))) {
        let mut game = game.clone();
        game.roll(dice);
        let Phase::Choose(seat) = game.phase() else { continue };
        let luck =
            judge::Judge::luck(&game, opening, Effort::default(), &AtomicBool::new(false)).unwrap().for_seat(seat);
        sum = Luck { points: sum.points + luck.points, win: sum.win + luck.win };
        size += luck.points.abs();
    }
    (sum, size)
}

#[test]
fn luck_averages_zero_over_the_rolls() {
    let board = json!({"white": [[0, 13], [1, 1], [4, 1]], "black": [[0, 13], [2, 1], [5, 1]]});
    for (game, opening) in
        [(Nardy::restore(&Options::new(), &board).unwrap(), false), (Nardy::opening(Rules::default()), true)]
    {
        let (sum, size) = luck_over_all_rolls(&game, opening);
        assert!(sum.points.abs() < 1e-4 && sum.win.abs() < 1e-4 && size > 0.5, "{sum:?} of {size}");
    }
}
