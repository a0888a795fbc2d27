//! What a bot's process may do. Landlock limits the files that it can open, and seccomp the system calls.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};
use libc::c_long;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

/// None of these can write a file, reach the network or act on another process.
const ALLOWED: &[c_long] = &[
    libc::SYS_read,
    libc::SYS_write,
    libc::SYS_readv,
    libc::SYS_writev,
    libc::SYS_pread64,
    libc::SYS_lseek,
    libc::SYS_close,
    libc::SYS_dup,
    libc::SYS_fstat,
    libc::SYS_newfstatat,
    libc::SYS_statx,
    libc::SYS_faccessat,
    libc::SYS_readlinkat,
    libc::SYS_getdents64,
    libc::SYS_getcwd,
    libc::SYS_chdir,
    libc::SYS_brk,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_futex,
    libc::SYS_sched_yield,
    libc::SYS_sched_getaffinity,
    libc::SYS_clock_gettime,
    libc::SYS_clock_getres,
    libc::SYS_gettimeofday,
    libc::SYS_getrusage,
    libc::SYS_times,
    libc::SYS_nanosleep,
    libc::SYS_clock_nanosleep,
    libc::SYS_pselect6,
    libc::SYS_setitimer,
    libc::SYS_getitimer,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    libc::SYS_getrandom,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_getuid,
    libc::SYS_geteuid,
    libc::SYS_getgid,
    libc::SYS_getegid,
    libc::SYS_uname,
    libc::SYS_sysinfo,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Older spellings of the same, which only some architectures have.
#[cfg(target_arch = "x86_64")]
const ALLOWED_HERE: &[c_long] =
    &[libc::SYS_stat, libc::SYS_lstat, libc::SYS_access, libc::SYS_readlink, libc::SYS_select, libc::SYS_alarm];
#[cfg(not(target_arch = "x86_64"))]
const ALLOWED_HERE: &[c_long] = &[];

const INSTRUCTION_BYTES: usize = 8;

/// A ruleset that allows reading beneath these paths, and nothing else. Paths that do not exist are left out.
pub fn ruleset<'a>(readable: impl IntoIterator<Item = &'a Path>) -> Result<OwnedFd, String> {
    let create = || -> Result<Option<OwnedFd>, RulesetError> {
        // The crate does without whatever the kernel lacks, unless it is told otherwise. The first version is a must;
        // the rights of later ones only repeat what seccomp refuses.
        let ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(ABI::V1))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(ABI::V6))?
            .handle_access(AccessNet::from_all(ABI::V6))?
            .scope(Scope::from_all(ABI::V6))?;
        Ok(ruleset.create()?.add_rules(path_beneath_rules(readable, AccessFs::ReadFile | AccessFs::ReadDir))?.into())
    };
    let needs = "Landlock is not available; it needs Linux 5.13 or later, with landlock among its security modules";
    create().map_err(|error| format!("{needs} ({error})"))?.ok_or_else(|| needs.to_owned())
}

/// The seccomp program, in hex. Every call that it does not allow fails with ENOSYS, which runtimes take in their stride.
pub fn filter() -> Result<String, String> {
    let compile = || {
        let (refuse, architecture) = (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH.try_into()?);
        BpfProgram::try_from(SeccompFilter::new(rules()?, refuse, SeccompAction::Allow, architecture)?)
    };
    let mut program = compile().map_err(|error| format!("seccomp is not available: {error}"))?;
    // The kernel takes time for each instruction when a process installs the filter, and seccompiler spends five on a
    // call that has no conditions. So those are put in here, once the architecture is checked and the number loaded.
    let load_number = instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0);
    let place =
        program.iter().position(|step| *step == load_number).ok_or("seccompiler's program has an unknown form")? + 1;
    program.splice(place..place, allow_any_of(&[ALLOWED, ALLOWED_HERE].concat()));
    let bytes = |step: sock_filter| [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat();
    Ok(hex::encode(program.into_iter().flat_map(bytes).collect::<Vec<_>>()))
}

fn instruction(code: u32, operand: u32, skipped_if_true: usize) -> sock_filter {
    sock_filter { code: code as u16, jt: skipped_if_true as u8, jf: 0, k: operand }
}

/// Instructions that allow these calls, and go on for any other.
fn allow_any_of(calls: &[c_long]) -> Vec<sock_filter> {
    const { assert!(ALLOWED.len() + ALLOWED_HERE.len() <= u8::MAX as usize, "a jump cannot be longer") };
    let test = |(index, &call): (usize, &c_long)| {
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, call as u32, calls.len() - index)
    };
    let skip_the_next = instruction(libc::BPF_JMP | libc::BPF_JA, 1, 0);
    let allow = instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0);
    calls.iter().enumerate().map(test).chain([skip_the_next, allow]).collect()
}

/// The inverse of `filter`.
pub fn read_filter(text: &str) -> Result<BpfProgram, hex::FromHexError> {
    let step = |&[code_0, code_1, jt, jf, k @ ..]: &[u8; INSTRUCTION_BYTES]| sock_filter {
        code: u16::from_ne_bytes([code_0, code_1]),
        jt,
        jf,
        k: u32::from_ne_bytes(k),
    };
    Ok(hex::decode(text)?.as_chunks().0.iter().map(step).collect())
}

/// The calls that are allowed only with certain arguments. Any one of a call's rules must hold.
fn rules() -> Result<BTreeMap<c_long, Vec<SeccompRule>>, BackendError> {
    let when = |argument, test, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?])
    };
    let lacks = |argument, flags: i32| when(argument, SeccompCmpOp::MaskedEq(flags as u64), 0);
    let is_one_of = |argument, values: &[i32]| -> Result<Vec<_>, _> {
        values.iter().map(|&value| when(argument, SeccompCmpOp::Eq, value)).collect()
    };
    let mut rules = BTreeMap::new();

    // Before Linux 6.2, Landlock lets whoever may read a file truncate it too.
    let writing = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;
    rules.insert(libc::SYS_openat, vec![lacks(2, writing)?]);
    #[cfg(target_arch = "x86_64")]
    rules.insert(libc::SYS_open, vec![lacks(1, writing)?]);
    // Shared anonymous memory stays allocated when all but a page of it is unmapped, and so would escape the limit.
    rules.insert(libc::SYS_mmap, vec![lacks(3, libc::MAP_SHARED)?, lacks(3, libc::MAP_ANONYMOUS)?]);
    // Higher advice includes what lets root take memory offline.
    rules.insert(libc::SYS_madvise, vec![when(2, SeccompCmpOp::Le, libc::MADV_DODUMP)?]);
    // Other commands can lock files, or have the kernel signal another process.
    let on_own_descriptors = [libc::F_GETFD, libc::F_SETFD, libc::F_GETFL, libc::F_DUPFD_CLOEXEC];
    rules.insert(libc::SYS_fcntl, is_one_of(1, &on_own_descriptors)?);
    rules.insert(libc::SYS_ioctl, is_one_of(1, &[libc::FIOCLEX as i32, libc::TCGETS as i32])?);
    // It may read its own limits, but set none.
    let is_zero = |argument, width| SeccompCondition::new(argument, width, SeccompCmpOp::Eq, 0);
    let reads_own = vec![is_zero(0, SeccompCmpArgLen::Dword)?, is_zero(2, SeccompCmpArgLen::Qword)?];
    rules.insert(libc::SYS_prlimit64, vec![SeccompRule::new(reads_own)?]);
    Ok(rules)
}
