//! Every test here drives the real binary.

mod faults;
mod local;
mod support;
