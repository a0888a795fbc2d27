//! Every test here drives the real binary.

mod compare;
mod faults;
mod local;
mod samples;
mod support;
