//! Compiles a component in a child process, which is this program again.
//!
//! A component can make Cranelift take any amount of time or memory, or abort, and wasmtime counts
//! none of that as a fault. The component goes in on stdin and the native code comes out on stdout,
//! so no file is needed. Compiling also takes more memory than serving ever does, and only a
//! process's end gives all of that back.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use bytesize::ByteSize;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use wasmtime::Engine;

use super::{Embedded, engine};

/// The hidden command that runs [`Job`].
pub const COMMAND: &str = "compile-component";

/// How the child says that its time is up: as `timeout` does.
const TIMED_OUT: i32 = 124;

/// Each thread works on a function of its own, so memory grows with their number.
const MAX_THREADS: usize = 4;

/// The program that compiles, and its limits for guests that are not built in.
#[derive(Debug, Clone)]
pub struct Compiler {
    /// The `bulkhead` binary.
    pub program: PathBuf,
    /// Time for one component.
    pub timeout: Duration,
    /// Bytes of memory for one component.
    pub memory: u64,
}

impl Compiler {
    /// This very program, even if its file has been replaced since; in a chroot, by its name.
    pub fn own_program() -> PathBuf {
        let own = Path::new("/proc/self/exe");
        match std::env::args_os().next() {
            Some(name) if !own.exists() => name.into(),
            _ => own.into(),
        }
    }

    /// Native code for `engine`. This blocks.
    pub(super) fn compile(&self, engine: &Engine, wasm: &[u8]) -> anyhow::Result<Vec<u8>> {
        check_header(wasm)?;
        self.run_child(engine, None, wasm)
    }

    /// The same with no limits. The child reads its own copy, or all of ours would stay resident.
    pub(super) fn compile_builtin(
        &self,
        engine: &Engine,
        code: &Embedded,
    ) -> anyhow::Result<Vec<u8>> {
        let timeout = Duration::from_millis(u64::MAX);
        let unlimited = Self { program: self.program.clone(), timeout, memory: u64::MAX };
        unlimited.run_child(engine, Some(code.digest.into()), &[])
    }

    fn run_child(
        &self,
        engine: &Engine,
        builtin: Option<blake3::Hash>,
        wasm: &[u8],
    ) -> anyhow::Result<Vec<u8>> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut child = Command::new(&self.program)
            .arg(COMMAND)
            .arg(format!("--timeout-ms={}", self.timeout.as_millis()))
            .arg(format!("--memory={}", self.memory))
            .args(engine.pooling_allocator_metrics().is_none().then_some("--on-demand"))
            .args(builtin.map(|digest| format!("--builtin={digest}")))
            .env_clear()
            .env("RAYON_NUM_THREADS", threads.to_string())
            // The allocator would reserve a gibibyte at once, all of which counts toward the limit.
            .env("MIMALLOC_ARENA_RESERVE", "0")
            .envs(
                ["PATH", "LD_LIBRARY_PATH"].iter().filter_map(|n| Some((n, std::env::var_os(n)?))),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start the compiler, {}", self.program.display()))?;
        // The child reads all before it writes. If it dies first, its status tells why.
        _ = child.stdin.take().map(|mut stdin| stdin.write_all(wasm));
        let ended = child.wait_with_output().context("cannot hear from the compiler")?;
        let said = String::from_utf8_lossy(&ended.stderr);
        let out_of_memory =
            ["memory allocation", "ut of memory", "Cannot allocate", "os error 11", "WouldBlock"];
        match ended.status.code() {
            Some(0) => Ok(ended.stdout),
            Some(TIMED_OUT) => bail!(
                "compiling it took more than {:?}; simplify it, or raise --compile-timeout",
                self.timeout
            ),
            _ if out_of_memory.iter().any(|words| said.contains(words)) => bail!(
                "compiling it took more than {} of memory; simplify it, or raise --compile-memory-limit \
                 and, in a server, --memory-budget",
                ByteSize(self.memory)
            ),
            Some(1) => bail!("{}", said.trim().trim_start_matches("bulkhead: ")),
            _ if ended.status.signal() == Some(Signal::KILL.as_raw()) => {
                bail!(
                    "the compiler was killed, most likely as the machine or pod ran out of memory"
                )
            }
            _ => bail!("the compiler crashed on it ({})", ended.status),
        }
    }
}

/// Tells apart the files that people push by mistake.
fn check_header(wasm: &[u8]) -> anyhow::Result<()> {
    let found = match wasm {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => return Ok(()),
        [0, b'a', b's', b'm', ..] => {
            "a core module; build it for wasm32-wasip2, or wrap it with `wasm-tools component new`"
        }
        [] => "an empty file",
        [0x1f, 0x8b, ..] => "a gzip archive; give the .wasm file itself",
        _ => "some other file; give the binary .wasm file",
    };
    Err(anyhow!("it is not a WebAssembly component but {found}"))
}

/// The child's side.
#[derive(clap::Args)]
pub struct Job {
    #[arg(long)]
    timeout_ms: u64,
    #[arg(long)]
    memory: u64,
    #[arg(long)]
    on_demand: bool,
    /// The digest of a built-in guest, to compile in place of stdin.
    #[arg(long)]
    builtin: Option<blake3::Hash>,
}

impl Job {
    /// The child keeps its own limits, so that they hold if the parent is killed.
    pub fn run(self, builtins: &[&Embedded]) -> anyhow::Result<()> {
        let timeout = Duration::from_millis(self.timeout_ms);
        std::thread::spawn(move || {
            std::thread::sleep(timeout);
            process::exit(TIMED_OUT);
        });
        lower(Resource::Core, 0)?;
        lower(Resource::Data, self.memory)?;
        // If memory runs out all the same, the kernel should take this process and not the server.
        _ = std::fs::write("/proc/self/oom_score_adj", "1000");

        let mut piped = Vec::new();
        io::stdin().read_to_end(&mut piped)?;
        let wasm = match self.builtin {
            Some(digest) => {
                let code = builtins.iter().find(|code| digest == code.digest);
                code.context("the program has been replaced since it started; restart it")?.wasm
            }
            None => &piped,
        };
        let code = engine::for_compiling(self.on_demand)?.precompile_component(wasm);
        let code = code
            .map_err(anyhow::Error::from)
            .context("it is not a WebAssembly component that Bulkhead can run")?;
        let mut stdout = io::stdout();
        stdout.write_all(&code)?;
        Ok(stdout.flush()?)
    }
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
