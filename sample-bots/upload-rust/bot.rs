//! A botyard bot in Rust. It reads a request a line and writes a reply a line. Standard error is its log.

use std::collections::hash_map::RandomState;
use std::hash::{BuildHasher, Hasher};

/// EDIT THIS. Returns the index in `steps` of the move to play.
fn choose_move(request: &str) -> usize {
    let steps = items(field(request, "steps"));
    if field(request, "game") != r#""nardy""# {
        return RandomState::new().build_hasher().finish() as usize % steps.len();
    }
    let white = pairs(field(request, "white"));
    let values: Vec<f64> = steps.iter().map(|chosen| value_after(&white, &pairs(chosen))).collect();
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// Leave the head, hold points side by side, come home and bear off.
fn value_after(white: &[(usize, usize)], steps: &[(usize, usize)]) -> f64 {
    // Our checkers on each point: 0 is the head, 18 to 23 are home, 24 is borne off.
    let mut checkers = [0.0; 25];
    for &(point, count) in white {
        checkers[point] = count as f64;
    }
    for &(from, to) in steps {
        checkers[from] -= 1.0;
        checkers[to] += 1.0;
    }
    let mut value = 10.0 * checkers[24] - 4.0 * checkers[0];
    for point in (0..24).filter(|&point| checkers[point] > 0.0) {
        value += if point > 0 && checkers[point - 1] > 0.0 { 2.0 } else { 1.0 };
        if point < 18 {
            value -= checkers[point] * (1.0 + (18 - point) as f64 / 10.0);
        }
    }
    value
}

/// The JSON value with which `text` starts.
fn first_value(text: &str) -> &str {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (place, letter) in text.char_indices() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            ',' | ']' | '}' if depth == 0 => return &text[..place],
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    text
}

/// Requests have no white space, so a key is found by its text.
fn field<'a>(object: &'a str, key: &str) -> &'a str {
    object.split_once(&format!("\"{key}\":")).map_or("", |(_, rest)| first_value(rest))
}

fn items(list: &str) -> Vec<&str> {
    let (mut found, mut rest) = (Vec::new(), &list[1..]);
    while rest.len() > 1 {
        let item = first_value(rest);
        found.push(item);
        rest = &rest[item.len() + 1..];
    }
    found
}

/// Reads a list such as `[[0,14],[5,1]]`.
fn pairs(list: &str) -> Vec<(usize, usize)> {
    let numbers: Vec<usize> = list.split(['[', ']', ',']).filter_map(|digits| digits.parse().ok()).collect();
    numbers.chunks(2).map(|pair| (pair[0], pair[1])).collect()
}

fn main() {
    for request in std::io::stdin().lines().map_while(Result::ok) {
        println!("{{\"index\": {}}}", choose_move(&request));
    }
}
