//! Every test here drives the real binary.

mod accounts;
mod analysis;
mod architecture;
mod call_log;
mod compare;
mod demo;
mod durability;
mod client;
mod client_tournaments;
mod docs;
mod faults;
mod ladder;
mod limits;
mod local;
mod main_job;
mod organising;
mod people;
mod permissions;
mod postgres;
mod polling;
mod samples;
mod secrets;
mod support;
mod tournaments;
