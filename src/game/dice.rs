//! Dice, and the seed from which all chance in a match is derived.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

/// Two dice in the order rolled, each from 1 to 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "[i64; 2]")]
pub struct Dice([u8; 2]);

impl Dice {
    pub fn new(first: u8, second: u8) -> Option<Self> {
        let faces = [first, second];
        faces.iter().all(|face| (1..=6).contains(face)).then_some(Self(faces))
    }

    pub fn faces(self) -> [u8; 2] {
        self.0
    }
}

impl TryFrom<[i64; 2]> for Dice {
    type Error = String;

    fn try_from(faces: [i64; 2]) -> Result<Self, String> {
        let [first, second] = faces.map(|face| u8::try_from(face).unwrap_or(0));
        Self::new(first, second).ok_or_else(|| format!("dice {faces:?} are impossible: each shows 1 to 6"))
    }
}

/// A match's secret. It has no `Debug`, so that it cannot slip into a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub [u8; 32]);

impl Seed {
    /// The seed of match number `index` in a local run with `--seed number`.
    pub fn numbered(number: u64, index: u64) -> Self {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&number.to_be_bytes());
        Self(bytes).child(index)
    }

    /// One of a family of seeds, none of which reveals another.
    pub fn child(&self, index: u64) -> Self {
        Self(self.derive("match", index))
    }

    pub fn from_hex(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }

    /// Published before the first move, as proof that the dice were fixed.
    pub fn commitment(&self) -> String {
        hex::encode(Sha256::digest(self.0))
    }

    /// Roll number `k`, from 0.
    pub fn roll(&self, k: u32) -> Dice {
        let hash = Sha256::new().chain_update(self.0).chain_update(k.to_be_bytes()).finalize();
        // Bytes from 252 up would favour low faces. Fewer than two others has odds of 1 in 10^54.
        let mut faces = hash.iter().filter(|&&byte| byte < 252).map(|byte| byte % 6 + 1);
        Dice([faces.next().unwrap_or(1), faces.next().unwrap_or(1)])
    }

    /// Chance event number `k`, as an index into its outcomes' weights.
    pub fn weighted_index(&self, k: u32, weights: &[f64]) -> usize {
        // The top 53 bits are as many as a float holds exactly.
        let fraction = (self.draw("chance", k.into()) >> 11) as f64 / (1_u64 << 53) as f64;
        index_by_weight(fraction, weights.iter().copied())
    }

    /// Random number `k` for one `purpose`. It reveals nothing about the dice or other purposes.
    pub fn draw(&self, purpose: &str, k: u64) -> u64 {
        self.derive(purpose, k)[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn derive(&self, purpose: &str, k: u64) -> [u8; 32] {
        Sha256::new().chain_update(self.0).chain_update(purpose).chain_update(k.to_be_bytes()).finalize().into()
    }
}

/// The first index at which the running sum of the weights is above `fraction` of their total.
pub fn index_by_weight(fraction: f64, mut weights: impl Iterator<Item = f64> + Clone) -> usize {
    let (target, mut sum) = (fraction * weights.clone().sum::<f64>(), 0.0);
    let passes_target = |weight: f64| {
        sum += weight;
        sum > target
    };
    weights.position(passes_target).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_come_as_often_as_their_weights_say() {
        let mut counts = [0; 4];
        (0..4_000).for_each(|k| counts[Seed([7; 32]).weighted_index(k, &[0.0, 3.0, 0.0, 1.0])] += 1);
        assert!(counts[0] + counts[2] == 0 && (2_900..3_100).contains(&counts[1]), "{counts:?}");
    }

    /// The expected values come from Python's hashlib.
    #[test]
    fn rolls_follow_the_published_recipe() {
        let seed = Seed([7; 32]);
        assert_eq!(seed.commitment(), "4bb06f8e4e3a7715d201d573d0aa423762e55dabd61a2c02278fa56cc6d294e0");
        assert_eq!([0, 1, 2].map(|k| seed.roll(k).faces()), [[2, 6], [2, 3], [5, 1]]);
        assert_eq!(seed.roll(17).faces(), [1, 3], "this hash starts with a byte that is skipped");
    }
}
