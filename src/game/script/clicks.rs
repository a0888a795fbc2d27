//! Turns the clicks of each move into the stages that a board offers.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::picture::Click;
use crate::game::{Move, Onward, Stage};

/// Every move can be reached, whatever `clicks` holds. One that its clicks do not tell from the others ends in a button.
pub fn stages(moves: &[Move], mut clicks: Vec<Vec<Click>>) -> Vec<Stage> {
    clicks.resize(moves.len(), Vec::new());
    let mut begun_by: HashMap<&[Click], usize> = HashMap::new();
    for beginning in clicks.iter().flat_map(|clicks| (1..=clicks.len()).map(|length| &clicks[..length])) {
        *begun_by.entry(beginning).or_default() += 1;
    }
    let mut stages = vec![Stage::default()];
    let mut onward: HashMap<(usize, Click), usize> = HashMap::new();
    let mut taken: HashSet<Vec<Click>> = begun_by.keys().map(|beginning| beginning.to_vec()).collect();
    for (index, (chosen, own)) in moves.iter().zip(&clicks).enumerate() {
        let mut path = own.clone();
        if begun_by.get(&own[..]) != Some(&1) {
            // Two moves can read the same, as 1 and "1" do.
            let mut text = chosen.to_string();
            while !taken.insert([own, &[Click::Button(text.clone())][..]].concat()) {
                text.push('′');
            }
            path.push(Click::Button(text));
        }
        let mut at = 0;
        for click in path {
            at = *onward.entry((at, click.clone())).or_insert_with(|| {
                let stage = stages.len();
                stages[at].next.push(Onward { step: json!(click).into(), die: None, stage });
                stages.push(Stage::default());
                stage
            });
        }
        stages[at].index = Some(index);
    }
    stages
}
