//! As much of GDB's remote protocol as it takes to see where a program under QEMU gets a signal,
//! and to have one of its system calls fail.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// One system call that is to fail.
pub struct Refusal {
    /// It is the one with this number, from 1, among those that are made at these addresses.
    pub number: u64,
    pub sites: Vec<u64>,
    /// Where the program counter and the call's descriptor are among the registers.
    pub counter: usize,
    pub descriptor: usize,
}

pub struct Debugger {
    stream: BufReader<UnixStream>,
    deadline: Option<Instant>,
}

impl Debugger {
    pub fn new(stream: UnixStream, deadline: Option<Instant>) -> Self {
        let stream = BufReader::new(stream);
        Self { stream, deadline }
    }

    /// A packet is `$TEXT#SUM`, and its receiver answers `+`.
    fn ask(&mut self, text: &str) -> io::Result<String> {
        let left = |end: Instant| end.saturating_duration_since(Instant::now());
        let patience = self
            .deadline
            .map(|end| left(end).max(Duration::from_millis(1)));
        self.stream.get_ref().set_read_timeout(patience)?;
        let sum = text.bytes().fold(0, u8::wrapping_add);
        (self.stream.get_mut()).write_all(format!("${text}#{sum:02x}").as_bytes())?;
        let mut answer = Vec::new();
        self.stream.skip_until(b'$')?;
        self.stream.read_until(b'#', &mut answer)?;
        self.stream.read_exact(&mut [0; 2])?;
        self.stream.get_mut().write_all(b"+")?;
        answer.pop();
        String::from_utf8(answer).map_err(io::Error::other)
    }

    /// Runs up to the system call that is to be refused, and gives that a descriptor which Linux does not
    /// know. Gives the answer to the last command, if the program has stopped elsewhere or ended.
    fn spoil(&mut self, refusal: &Refusal) -> io::Result<Option<String>> {
        let all = |debugger: &mut Self, command: char| {
            let mut sites = refusal.sites.iter();
            sites.try_for_each(|site| debugger.ask(&format!("{command}0,{site:x},4")).map(drop))
        };
        for number in 1..=refusal.number {
            all(self, 'Z')?;
            let stop = self.ask("c")?;
            if signal(&stop).is_none() {
                return Ok(Some(stop));
            }
            all(self, 'z')?;
            let mut registers = words(&self.ask("g")?).unwrap_or_default();
            if !registers
                .get(refusal.counter)
                .is_some_and(|pc| refusal.sites.contains(pc))
            {
                return Ok(Some(stop));
            }
            if number < refusal.number {
                self.ask("s")?;
            } else {
                registers[refusal.descriptor] = u64::MAX;
                let digits = registers
                    .iter()
                    .map(|it| format!("{:016x}", it.swap_bytes()));
                self.ask(&format!("G{}", String::from_iter(digits)))?;
            }
        }
        Ok(None)
    }

    /// Lets the program run, and passes each signal on to it, until it ends or the deadline passes.
    /// Gives the 64-bit little-endian registers at the last signal, in GDB's order.
    pub fn registers_at_last_signal(mut self, refusal: Option<&Refusal>) -> Option<Vec<u64>> {
        let early = refusal.map_or(Ok(None), |it| self.spoil(it)).transpose();
        let (mut registers, mut answer) = (None, early.unwrap_or_else(|| self.ask("c")));
        while let Ok(stop) = &answer
            && let Some(signal) = signal(stop)
        {
            registers = self.ask("g").ok().and_then(|digits| words(&digits));
            answer = self.ask(&format!("C{signal}"));
        }
        registers
    }
}

fn signal(stop: &str) -> Option<&str> {
    stop.strip_prefix(['S', 'T'])?.get(..2)
}

fn words(digits: &str) -> Option<Vec<u64>> {
    let word = |at| u64::from_str_radix(digits.get(at..at + 16)?, 16).ok();
    let starts = (0..digits.len() / 16).map(|index| 16 * index);
    starts.map(|at| word(at).map(u64::swap_bytes)).collect()
}
