//! Misbehaves as its input says, in `prepare` or in `run`: `{"run": "loop"}`.

use std::hint::black_box;
use std::net::{TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;
use std::{env, fs, process, ptr, thread};

use bulkhead_sdk::{Error, Preparation, Result, Step, json};
use serde::Deserialize;

const MIB: usize = 1 << 20;

#[derive(Deserialize)]
struct Input {
    prepare: Option<Act>,
    run: Option<Act>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Act {
    Loop,
    /// Loops over host calls, which burn little of WebAssembly's own fuel.
    LoopReading,
    AllocationBomb,
    /// Fills this many mebibytes.
    Hold(usize),
    /// Overflows the native stack.
    Recurse,
    /// Overflows the stack in the guest's own memory.
    RecurseWithBuffers,
    /// Again and again, recurses this deep and runs thousands of instructions after each return.
    Unwind(u32),
    /// Composes this many resources of a mebibyte each.
    Compose(usize),
    /// Adds a result of this many bytes.
    Warn(usize),
    FloodResults,
    FloodLog,
    HoardHandles,
    /// Sleeps for this many milliseconds.
    Sleep(u64),
    /// Hands this text back as a resource.
    HandBack(String),
    /// Tries to read, write and list this path, which the test has made.
    Files(String),
    /// Tries to reach this address, on which the test listens.
    Sockets(String),
    Environment,
    Panic,
    Exit,
    Fail,
    ReadState,
    /// Fills memory with the context's `secret`, if there is one, and frees it. Then counts the copies
    /// in all of its memory of the text that it is given backwards, so that this is no copy itself.
    Rummage(String),
    /// Does one act after the other.
    Each(Vec<Act>),
}

fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    if let Some(act) = preparation.input::<Input>()?.prepare {
        // The SDK gives `prepare` no `Step`; this is what a guest without the SDK could do.
        bulkhead_sdk::export::run(|step| act.perform(step))
            .map_err(|problem| Error::new(problem.message))?;
    }
    Ok(Vec::new())
}

fn run(step: &Step) -> Result<()> {
    // Changes that a failure must drop, and a result that it must keep.
    step.desired("early").set_body(&json!({"kind": "Early"}))?;
    step.set_context("early", &true)?;
    step.warn("Early", "before the act");
    step.input::<Input>()?.run.map_or(Ok(()), |act| act.perform(step))
}

bulkhead_sdk::export!(run, prepare: prepare);

impl Act {
    fn perform(self, step: &Step) -> Result<()> {
        match self {
            Self::Loop => forever(|| ()),
            Self::LoopReading => {
                let input = step.input_document();
                forever(|| input.as_ref().and_then(|input| input.part("/padding/99999")));
            }
            Self::AllocationBomb => hoard(|| vec![1_u8; MIB]),
            Self::Hold(mebibytes) => drop(black_box(vec![1_u8; mebibytes * MIB])),
            Self::Recurse => _ = recurse(0),
            Self::RecurseWithBuffers => recurse_with_buffers(&[0; 4096]),
            Self::Unwind(depth) => forever(|| unwind(black_box(depth))),
            Self::Compose(count) => {
                let body = format!(r#"{{"data":"{}"}}"#, "x".repeat(MIB));
                (0..count).for_each(|index| step.desired(index.to_string()).set_body_json(&body));
            }
            Self::Warn(bytes) => step.warn("Long", "x".repeat(bytes)),
            Self::FloodResults => forever(|| step.warn("Flood", "")),
            Self::FloodLog => forever(|| println!("{:1000}", "flood")),
            Self::HoardHandles => hoard(|| step.input_document()),
            Self::Sleep(milliseconds) => thread::sleep(Duration::from_millis(milliseconds)),
            Self::HandBack(text) => step.desired("odd").set_body_json(&text),
            Self::Files(path) => step.set_output(&json!({
                "read": fs::read(format!("{path}/secret")).is_ok(),
                "write": fs::write(format!("{path}/planted"), "").is_ok(),
                "list": fs::read_dir(path).is_ok(),
                "listWorkingDirectory": fs::read_dir(".").is_ok(),
                "source": step.sources().open("secret").is_ok(),
            }))?,
            Self::Sockets(address) => step.set_output(&json!({
                "connect": TcpStream::connect(&address).is_ok(),
                "listen": TcpListener::bind("127.0.0.1:0").is_ok(),
                "udp": UdpSocket::bind("127.0.0.1:0").is_ok(),
                "lookUp": "localhost:0".to_socket_addrs().is_ok(),
            }))?,
            Self::Environment => step.set_output(&json!({
                "variables": env::vars().map(|(name, _)| name).collect::<Vec<_>>(),
                "arguments": env::args().collect::<Vec<_>>(),
            }))?,
            Self::Panic => panic!("on purpose"),
            Self::Exit => process::exit(1),
            Self::Fail => return Err(Error::new("on purpose").at("/run")),
            Self::ReadState => drop(step.credential_names()),
            Self::Rummage(backwards) => {
                if let Some(secret) = step.context("secret") {
                    let secret: String = secret.decode()?;
                    drop(black_box(secret.repeat(4 * MIB / secret.len())));
                }
                step.set_output(&json!({"copies": count_in_memory(backwards.as_bytes())}))?;
            }
            Self::Each(acts) => acts.into_iter().try_for_each(|act| act.perform(step))?,
        }
        Ok(())
    }
}

/// Goes through the stack, the data, the heap, and fresh pages above them.
#[expect(unsafe_code, reason = "it reads memory that is not its own, as an attacker would")]
fn count_in_memory(backwards: &[u8]) -> usize {
    let fresh = black_box(Vec::<u8>::with_capacity(6 * MIB));
    let end = fresh.as_ptr().addr() + fresh.capacity();
    // SAFETY: every address below the end of an allocation is within a WebAssembly memory.
    let byte = |address| unsafe { ptr::with_exposed_provenance::<u8>(address).read_volatile() };
    let ends_at = |last: &usize| (0..).zip(backwards).all(|(back, it)| byte(last - back) == *it);
    (backwards.len()..end).filter(ends_at).count()
}

fn forever<T>(act: impl Fn() -> T) {
    loop {
        black_box(act());
    }
}

fn hoard<T>(make: impl Fn() -> T) {
    forever(|| std::mem::forget(black_box(make())));
}

/// Takes no address, so its frames are all on the native stack.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(1) ^ depth }
}

/// Has no loop or call after its recursion, so wasmtime alone would never check its fuel there.
#[inline(never)]
fn unwind(depth: u32) -> u64 {
    macro_rules! ten_times {
        ($work:expr) => {{
            $work;
            $work;
            $work;
            $work;
            $work;
            $work;
            $work;
            $work;
            $work;
            $work
        }};
    }
    let mut hash = if depth == 0 { 1 } else { unwind(depth - 1) };
    ten_times!(ten_times!(ten_times!(hash = (hash ^ hash >> 7).wrapping_mul(31))));
    hash
}

#[inline(never)]
fn recurse_with_buffers(outer: &[u8; 4096]) {
    let inner = black_box(*outer);
    if inner[0] == 0 {
        recurse_with_buffers(&inner);
    }
    black_box(&inner);
}
