//! Asks one of Docker's credential helpers.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::registry::docker_config::text;
use crate::registry::login::Login;
use crate::registry::{Error, Result};

/// The user name that marks a secret as an identity token.
const TOKEN_USER: &str = "<token>";

pub enum Answer {
    /// Empty if the helper has none.
    Login(Login),
    NotInstalled,
}

/// Blocks while the helper runs. No error quotes what it prints, as that may be a secret.
pub fn ask(helper: &str, server: &str) -> Result<Answer> {
    let program = format!("docker-credential-{helper}");
    let mut command = Command::new(&program);
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let cannot_run = |error| Error::unavailable(format!("cannot run {program}: {error}"));
    let mut child = match command.spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Answer::NotInstalled),
        spawned => spawned.map_err(cannot_run)?,
    };
    if let Some(mut stdin) = child.stdin.take() {
        // A helper may answer without reading.
        _ = stdin.write_all(server.as_bytes());
    }
    let output = child.wait_with_output().map_err(cannot_run)?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let failed = || Error::unavailable(format!("{program} failed for {server}"));
    if !output.status.success() {
        let has_none = printed.contains("credentials not found");
        return if has_none { Ok(Answer::Login(Login::default())) } else { Err(failed()) };
    }
    let answer: Value = serde_json::from_str(&printed).map_err(|_| failed())?;
    let secret = text(&answer, "Secret");
    Ok(Answer::Login(match text(&answer, "Username") {
        TOKEN_USER => Login { identity_token: secret.into(), ..Login::default() },
        username => Login::new(username, secret),
    }))
}
