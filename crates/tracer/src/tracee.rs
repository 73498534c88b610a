//! One process under ptrace, with breakpoints and a limit of time.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::SI_KERNEL;
use nix::sys::ptrace::{self, AddressType, Options};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;
use rustix::process::{self, PidfdFlags, Resource, Rlimit};

const BREAKPOINT: u8 = 0xcc;
/// A program cannot start while a child of another thread still holds its new file open.
const BUSY_TRIES: u32 = 1000;
const BUSY_PAUSE: Duration = Duration::from_millis(5);

/// By its position in Linux's `user_regs_struct`.
#[derive(Clone, Copy)]
pub struct Register(usize);

impl Register {
    /// rdi, rsi and rdx.
    pub const ARGUMENTS: [Self; 3] = [Self(14), Self(13), Self(12)];
    pub const STACK: Self = Self(19);
    /// The GS base, at which the core's stack begins.
    pub const REGION: Self = Self(22);
    /// At a trap of the core: rax, rsi and rdx, and r11.
    pub const SERVICE_ARGUMENTS: [Self; 3] = [Self(10), Self(13), Self(12)];
    pub(crate) const SERVICE_RETURN: Self = Self(6);
    pub(crate) const FRAME: Self = Self(4);
    const COUNTER: Self = Self(16);

    fn offset(self) -> AddressType {
        (8 * self.0) as AddressType
    }
}

pub enum Stop {
    /// The instruction at this address is next.
    Breakpoint(u64),
    /// Unless it was killed from outside, the process can still be read.
    Ended(ExitStatus),
    TimedOut,
}

/// Only the thread that has started it may use it. It is killed when this is dropped.
pub struct Tracee {
    pid: Pid,
    is_reaped: bool,
    /// With the bytes that they replace.
    breakpoints: BTreeMap<u64, u8>,
    /// The one at which it stands.
    reached: Option<u64>,
    /// Of the last signal: the address that the processor has refused, and whether `int3` raised it.
    refused: Option<u64>,
    is_past_trap: bool,
    /// Ends when the sender is dropped, and gives whether it has killed the process before.
    timer: Option<(Sender<()>, JoinHandle<bool>)>,
}

#[expect(unsafe_code, reason = "only the child itself can ask to be traced")]
fn spawn_traced(command: &mut Command) -> io::Result<Child> {
    // SAFETY: between `fork` and `exec` this makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(ptrace::traceme()?)) };
    for _ in 0..BUSY_TRIES {
        match crashproof_process::spawn_brief(command) {
            Err(cause) if cause.kind() == ErrorKind::ExecutableFileBusy => {
                thread::sleep(BUSY_PAUSE)
            }
            other => return other,
        }
    }
    Err(ErrorKind::ExecutableFileBusy.into())
}

fn start_timer(pid: process::Pid, limit: Duration) -> io::Result<(Sender<()>, JoinHandle<bool>)> {
    // Unlike the number, this never comes to name another process.
    let handle = process::pidfd_open(pid, PidfdFlags::empty())?;
    let (sender, receiver) = mpsc::channel();
    let timer = thread::Builder::new().spawn(move || {
        receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
            && process::pidfd_send_signal(handle, process::Signal::KILL).is_ok()
    })?;
    Ok((sender, timer))
}

impl Tracee {
    /// It stands before its first instruction, and will leave no core file.
    pub fn start(command: &mut Command, limit: Option<Duration>) -> io::Result<Self> {
        let pid = process::Pid::from_child(&spawn_traced(command)?);
        let mut tracee = Self {
            pid: Pid::from_raw(pid.as_raw_nonzero().get()),
            is_reaped: false,
            breakpoints: BTreeMap::new(),
            reached: None,
            refused: None,
            is_past_trap: false,
            timer: None,
        };
        tracee.wait()?;
        let options = Options::PTRACE_O_EXITKILL | Options::PTRACE_O_TRACEEXIT;
        ptrace::setoptions(tracee.pid, options)?;
        let nothing = Rlimit {
            current: Some(0),
            maximum: Some(0),
        };
        process::prlimit(Some(pid), Resource::Core, nothing)?;
        tracee.timer = limit.map(|limit| start_timer(pid, limit)).transpose()?;
        Ok(tracee)
    }

    /// Gives zero once the process is gone.
    pub fn register(&self, register: Register) -> u64 {
        ptrace::read_user(self.pid, register.offset()).unwrap_or(0) as u64
    }

    /// This and the other changes fail only if the process is gone, which the next stop tells.
    pub fn set(&self, register: Register, value: u64) {
        ptrace::write_user(self.pid, register.offset(), value as _).ok();
    }

    /// The instruction that is next, or has failed.
    pub fn pc(&self) -> u64 {
        (self.register(Register::COUNTER)).wrapping_sub(self.is_past_trap.into())
    }

    pub fn arguments(&self) -> [u64; 3] {
        Register::ARGUMENTS.map(|it| self.register(it))
    }

    /// The address of the access that has raised the last signal, if the processor tells it.
    pub fn refused_address(&self) -> Option<u64> {
        self.refused
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        let word = ptrace::read(self.pid, address as AddressType);
        word.ok().map(|word| word as u64)
    }

    fn swap_byte(&self, address: u64, byte: u8) -> Option<u8> {
        let mut bytes = self.word(address & !7)?.to_le_bytes();
        let old = std::mem::replace(&mut bytes[(address & 7) as usize], byte);
        let word = u64::from_le_bytes(bytes);
        ptrace::write(self.pid, (address & !7) as AddressType, word as _).ok()?;
        Some(old)
    }

    pub fn add_breakpoint(&mut self, pc: u64) {
        if !self.breakpoints.contains_key(&pc)
            && let Some(old) = self.swap_byte(pc, BREAKPOINT)
        {
            self.breakpoints.insert(pc, old);
        }
    }

    pub fn remove_breakpoint(&mut self, pc: u64) {
        if let Some(old) = self.breakpoints.remove(&pc) {
            self.swap_byte(pc, old);
        }
    }

    /// Lets it run, and passes each of its signals on to it.
    pub fn resume(&mut self) -> io::Result<Stop> {
        // The instruction under a breakpoint is done alone, with its own first byte.
        let reached = self.reached.take();
        let mut lifted = reached.filter(|pc| self.breakpoints.contains_key(pc));
        lifted.inspect(|pc| self.remove_breakpoint(*pc));
        let mut signal = None;
        let status = loop {
            match lifted {
                Some(_) => ptrace::step(self.pid, signal.take()).ok(),
                None => ptrace::cont(self.pid, signal.take()).ok(),
            };
            match self.wait()? {
                WaitStatus::Stopped(_, Signal::SIGTRAP) if let Some(pc) = lifted.take() => {
                    self.add_breakpoint(pc)
                }
                WaitStatus::Stopped(_, raised) => {
                    self.note(raised);
                    let pc = self.pc();
                    if self.is_past_trap && self.breakpoints.contains_key(&pc) {
                        self.set(Register::COUNTER, pc);
                        (self.reached, self.is_past_trap) = (Some(pc), false);
                        return Ok(Stop::Breakpoint(pc));
                    }
                    signal = Some(raised);
                }
                WaitStatus::PtraceEvent(..) if let Ok(status) = ptrace::getevent(self.pid) => {
                    break status as i32;
                }
                WaitStatus::Exited(_, code) => break code << 8,
                WaitStatus::Signaled(_, signal, _) => break signal as i32,
                _ => {}
            }
        };
        let is_late = self.timer.take().is_some_and(|(sender, timer)| {
            drop(sender);
            timer.join().expect("the timer does not panic")
        });
        Ok(match is_late {
            true => Stop::TimedOut,
            false => Stop::Ended(ExitStatus::from_raw(status)),
        })
    }

    #[expect(unsafe_code, reason = "a signal's details are a union")]
    fn note(&mut self, signal: Signal) {
        let details = ptrace::getsiginfo(self.pid).ok();
        self.is_past_trap =
            signal == Signal::SIGTRAP && details.is_some_and(|it| it.si_code == SI_KERNEL);
        let is_fault = matches!(signal, Signal::SIGSEGV | Signal::SIGBUS);
        let fault = details.filter(|it| is_fault && (1..SI_KERNEL).contains(&it.si_code));
        // SAFETY: with these signals and codes, the union holds an address.
        self.refused = fault.map(|it| unsafe { it.si_addr() } as u64);
    }

    fn wait(&mut self) -> io::Result<WaitStatus> {
        loop {
            match waitpid(self.pid, None) {
                Err(Errno::EINTR) => {}
                status => {
                    self.is_reaped = matches!(
                        status,
                        Ok(WaitStatus::Exited(..) | WaitStatus::Signaled(..)) | Err(Errno::ECHILD)
                    );
                    return Ok(status?);
                }
            }
        }
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        while !self.is_reaped {
            kill(self.pid, Signal::SIGKILL).ok();
            // One that is ending already takes no signal, and must be let go on.
            ptrace::cont(self.pid, None).ok();
            self.wait().ok();
        }
    }
}
