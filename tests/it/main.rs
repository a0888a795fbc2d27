//! Every test here drives the real binary.

mod accounts;
mod analysis;
mod architecture;
mod call_log;
mod chess;
mod client;
mod client_tournaments;
mod compare;
mod demo;
mod docs;
mod durability;
mod faults;
mod ladder;
mod limits;
mod local;
mod main_job;
mod organising;
mod people;
mod permissions;
mod polling;
mod postgres;
mod samples;
mod secrets;
mod support;
mod tournaments;
mod uci;
