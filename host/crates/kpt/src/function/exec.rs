//! Runs a program as a function, outside the sandbox.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::stream;

/// kpt's limit.
const TIMEOUT: Duration = Duration::from_secs(300);

/// How often to look whether a program that has closed its output has also ended.
const POLL: Duration = Duration::from_millis(1);

pub struct Ended {
    pub stdout: String,
    pub stderr: String,
    /// It is -1 after a signal.
    pub exit_code: i32,
}

/// The command is split into words as a shell would, but no shell runs it.
pub fn run(command: &str, env: &[(String, String)], input: String) -> Result<Ended> {
    let words = shlex::split(command).context("a quote is not closed")?;
    let (program, arguments) = words.split_first().context("the command is empty")?;
    // Files never fill up as pipes do, so only one stream needs watching.
    let mut stdin = tempfile::tempfile()?;
    let mut stderr = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = Command::new(program);
    command.args(arguments).envs(env.iter().cloned());
    command.stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    let mut child = command.spawn()?;

    let start = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let pipe = child.stdout.take().context("its output is not a pipe")?;
    thread::spawn(move || sender.send(stream::read_text(pipe)));
    let wait = || {
        let too_slow = || format!("it did not end within {} seconds", TIMEOUT.as_secs());
        let stdout =
            receiver.recv_timeout(TIMEOUT).ok().with_context(too_slow)?.context("its output")?;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok((stdout, status));
            }
            ensure!(start.elapsed() < TIMEOUT, too_slow());
            thread::sleep(POLL);
        }
    };
    let (stdout, status) =
        { wait }().inspect_err(|_| drop(child.kill().and_then(|()| child.wait())))?;
    stderr.rewind()?;
    let stderr =
        String::from_utf8_lossy(&stream::read_bytes(stderr).context("its standard error")?).into();
    Ok(Ended { stdout, stderr, exit_code: status.code().unwrap_or(-1) })
}
