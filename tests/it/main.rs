//! Every test here drives the real binary.

mod analysis;
mod compare;
mod demo;
mod faults;
mod local;
mod main_job;
mod samples;
mod support;
