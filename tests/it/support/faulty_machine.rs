//! A machine whose clock, resolver, network and kernel go wrong, as one process alone sees it.

use std::ffi::OsString;
use std::process::Command;

use tempfile::TempDir;

pub struct FaultyMachine {
    folder: TempDir,
    clock_ahead_s: i32,
}

impl FaultyMachine {
    pub fn new(clock_ahead_s: i32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts/faulty_machine.c");
        let mut cc = Command::new("cc");
        let built = cc.args(["-shared", "-fPIC", source, "-ldl", "-o"]).arg(folder.path().join("faulty.so")).output();
        let built = built.unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        Self { folder, clock_ahead_s }
    }

    /// What puts a process on this machine.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        vec![
            ("LD_PRELOAD", self.folder.path().join("faulty.so").into()),
            ("FAULTS", self.folder.path().into()),
            ("CLOCK_AHEAD_S", self.clock_ahead_s.to_string().into()),
        ]
    }

    pub fn break_resolver(&self) {
        std::fs::write(self.folder.path().join("resolver"), "1").unwrap();
    }

    pub fn lose_route_to(&self, port: u16) {
        std::fs::write(self.folder.path().join("network"), port.to_string()).unwrap();
    }

    /// Makes a system call give this error without doing anything, in processes that start from now on. With 0 it
    /// claims success.
    pub fn disable_system_call(&self, number: i64, error: i32) {
        std::fs::write(self.folder.path().join("call"), number.to_string()).unwrap();
        std::fs::write(self.folder.path().join("error"), error.to_string()).unwrap();
    }

    pub fn mend(&self) {
        for fault in ["resolver", "network"] {
            let _ = std::fs::remove_file(self.folder.path().join(fault));
        }
    }
}
