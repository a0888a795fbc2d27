//! User names for the accounts that a roster or a first sign-in makes. They are public, so they say nothing of the person.

const ADJECTIVES: [&str; 32] = [
    "amber", "azure", "bold", "brave", "bright", "calm", "clever", "coral", "daring", "eager", "early", "fair",
    "gentle", "golden", "happy", "jolly", "keen", "kind", "lively", "lucky", "merry", "misty", "nimble", "noble",
    "polar", "proud", "quick", "quiet", "silver", "sunny", "swift", "wise",
];
const ANIMALS: [&str; 32] = [
    "badger", "bison", "crane", "deer", "dolphin", "eagle", "elk", "falcon", "finch", "fox", "gecko", "hare", "hawk",
    "heron", "ibis", "jaguar", "koala", "lark", "lemur", "lion", "lynx", "marten", "orca", "otter", "owl", "panda",
    "puffin", "raven", "robin", "swan", "tiger", "wolf",
];

/// One of about 900,000, such as `brave-otter-417`. A pupil has to type it to log in.
pub fn random_user_name() -> String {
    let pick = |words: [&'static str; 32]| words[fastrand::usize(..words.len())];
    format!("{}-{}-{}", pick(ADJECTIVES), pick(ANIMALS), fastrand::u16(100..1_000))
}
