//! Every test here drives the real binary.

mod analysis;
mod compare;
mod faults;
mod local;
mod main_job;
mod samples;
mod support;
