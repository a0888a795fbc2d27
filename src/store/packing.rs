//! The stored form of a match's turns: about eight bytes each in the built-in games. The format is released, so it can
//! only be added to.
//!
//! A turn is a little-endian 16-bit head, its move, and whichever of latency, fault and wait it has:
//!
//! | Part | Content |
//! |---|---|
//! | head, bits 0-6 | 0 seat; 1-2 `by`; 3 has a latency; 4 has a fault; 5 has a wait; 6 the move is JSON |
//! | head, bits 7-15 | 7 × dice (0 for none, else 1 to 36) + shape: 0 to 4 steps, 5 UCI, 6 no move or JSON |
//! | move | a byte a step, 6 × from + length - 1; or UCI's from, to and promotion; or a varint length and JSON text |
//! | the rest | varints: latency in tenths of a millisecond, the fault's number, the wait in ms |

use super::columns::{OrDamaged, stored_as};
use super::{Error, Result};
use crate::game::{Dice, Move, Seat, Steps, Uci};
use crate::protocol::{By, FaultKind, Turn};

const BY: [By; 4] = [By::Player, By::Forced, By::Fallback, By::Forfeit];
const UCI: u16 = 5;
const NO_MOVE: u16 = 6;
const IS_JSON: u16 = 1 << 6;

#[derive(Clone, Default)]
pub struct PackedTurns(Vec<u8>);

stored_as!(PackedTurns as Vec<u8>: |packed| packed.0.clone(), |bytes| Ok(PackedTurns(bytes)));

/// A column that holds no bytes at all is read as half a turn, so that `turns` reports the damage.
impl From<OrDamaged<Self>> for PackedTurns {
    fn from(column: OrDamaged<Self>) -> Self {
        column.0.unwrap_or_else(|| Self(vec![0xFF]))
    }
}

impl PackedTurns {
    pub fn push(&mut self, turn: &Turn) {
        let latency = turn.latency_ms.map(|ms| (ms * 10.0).round() as u32);
        let extras = [latency, turn.fault.map(|fault| fault as u32), (turn.waited_ms > 0).then_some(turn.waited_ms)];
        let present = (3..).zip(extras).map(|(bit, extra)| u16::from(extra.is_some()) << bit).sum::<u16>();
        let dice = turn.dice.map(Dice::faces).map_or(0, |[first, second]| u16::from((first - 1) * 6 + second));
        let (shape, move_bytes) = pack_move(turn.chosen.as_ref());
        let json_flag = if shape == NO_MOVE && turn.chosen.is_some() { IS_JSON } else { 0 };
        let by = BY.iter().position(|&by| by == turn.by).unwrap_or(0) as u16;
        let head = turn.seat.index() as u16 | by << 1 | present | json_flag | (dice * 7 + shape) << 7;
        self.0.extend(head.to_le_bytes());
        self.0.extend(move_bytes);
        extras.into_iter().flatten().for_each(|number| push_varint(&mut self.0, number));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In bytes. It grows with every turn.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn turns(&self) -> Result<Vec<Turn>> {
        let (mut bytes, mut turns) = (self.0.iter().copied(), Vec::with_capacity(self.0.len() / 5));
        while bytes.len() > 0 {
            turns.push(unpack(&mut bytes).ok_or_else(|| Error::Decode("a match's stored turns are damaged".into()))?);
        }
        Ok(turns)
    }
}

/// The move's shape and its bytes.
fn pack_move(chosen: Option<&Move>) -> (u16, Vec<u8>) {
    let fits_a_byte = |&[from, to]: &[u8; 2]| from < 42 && to > from && to - from <= 6;
    match chosen {
        None => (NO_MOVE, Vec::new()),
        Some(Move::Steps(steps)) if steps.as_slice().iter().all(fits_a_byte) => {
            let bytes: Vec<_> = steps.as_slice().iter().map(|[from, to]| from * 6 + (to - from - 1)).collect();
            (bytes.len() as u16, bytes)
        }
        Some(Move::Uci(uci)) => (UCI, vec![uci.from, uci.to, uci.promotion.unwrap_or(0)]),
        Some(other) => {
            let (json, mut bytes) = (serde_json::json!(other).to_string(), Vec::new());
            push_varint(&mut bytes, json.len() as u32);
            bytes.extend(json.bytes());
            (NO_MOVE, bytes)
        }
    }
}

fn push_varint(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn unpack(bytes: &mut impl Iterator<Item = u8>) -> Option<Turn> {
    let head = u16::from_le_bytes([bytes.next()?, bytes.next()?]);
    let (dice, shape) = (((head >> 7) / 7) as u8, (head >> 7) % 7);
    let chosen = match shape {
        NO_MOVE if head & IS_JSON != 0 => {
            let length = varint(bytes)? as usize;
            Some(serde_json::from_slice(&bytes.take(length).collect::<Vec<_>>()).ok()?)
        }
        NO_MOVE => None,
        UCI => Some(Move::Uci(Uci {
            from: bytes.next()? % 64,
            to: bytes.next()? % 64,
            promotion: Some(bytes.next()?).filter(|&piece| piece != 0),
        })),
        count => Some(Move::Steps((0..count).try_fold(Steps::NONE, |steps, _| {
            bytes.next().map(|step| steps.then([step / 6, step / 6 + step % 6 + 1]))
        })?)),
    };
    let mut extras = [None; 3];
    for (bit, extra) in (3..).zip(&mut extras) {
        if head & 1 << bit != 0 {
            *extra = Some(varint(bytes)?);
        }
    }
    let [latency, fault, waited_ms] = extras;
    Some(Turn {
        seat: Seat::BOTH[usize::from(head & 1)],
        dice: dice.checked_sub(1).and_then(|roll| Dice::new(roll / 6 + 1, roll % 6 + 1)),
        chosen,
        by: BY[usize::from(head >> 1 & 3)],
        latency_ms: latency.map(|tenths| f64::from(tenths) / 10.0),
        fault: fault.map_or(Some(None), |number| FaultKind::ALL.get(number as usize).copied().map(Some))?,
        waited_ms: waited_ms.unwrap_or(0),
        note: None,
        log: None,
    })
}

fn varint(bytes: &mut impl Iterator<Item = u8>) -> Option<u32> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = bytes.next()?;
        number |= u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn turns_come_back_as_they_went_in() {
        let mut turns: Vec<Turn> = serde_json::from_value(json!([
            {"seat": 0, "dice": [6, 6], "move": [[0, 6], [6, 12], [18, 24], [23, 24]], "by": "player", "latency_ms": 41.2},
            {"seat": 1, "dice": [1, 1], "move": [], "by": "forced"},
            {"seat": 1, "move": "b7a8q", "by": "fallback", "latency_ms": 4_200_000.1, "fault": "timeout", "waited_ms": 60_000},
            {"seat": 0, "dice": [6, 6], "move": null, "by": "forfeit", "latency_ms": 0.1},
        ]))
        .unwrap();
        turns.extend(FaultKind::ALL.map(|fault| Turn { fault: Some(fault), ..turns[3].clone() }));
        for any_move in [json!(3), json!("C3D4"), json!({"take": ["é", 1.5]}), json!([[5, 2]]), json!([[255, 255]])] {
            turns.push(Turn { chosen: Some(any_move.into()), ..turns[2].clone() });
        }
        let mut packed = PackedTurns::default();
        turns.iter().for_each(|turn| packed.push(turn));
        assert_eq!(packed.turns().unwrap(), turns);
        assert_eq!(packed.0[..10], [0x08, 0x80, 5, 41, 113, 138, 0x9C, 0x03, 0x83, 0x03], "the released layout");
        packed.0.pop();
        assert!(packed.turns().is_err());
    }
}
