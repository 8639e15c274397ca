//! `file`, which sees the program's own sources and changes nothing.

use std::io::ErrorKind;

use crate::signatures::Native;
use crate::source::{FileKind, Files, path};
use crate::value::{Depth, Error, Result, Value};
use base64::Engine;
use glob::Pattern;

use super::encoding::BASE64;
use crate::stdlib::{Call, Runtime};

pub(super) fn run<'a>(runtime: &dyn Runtime<'a>, call: &Call<'a>) -> Result<Value<'a>> {
    let host = runtime.host();
    let exists = |path: &str| host.files().is_some_and(|files| files.kind(path).is_some());
    match call.native {
        Native::FileCurrent => Ok(Value::string(runtime.current_file())),
        Native::FileModpath => Ok(Value::string(runtime.module_root())),
        Native::FileWorkdir => Ok(Value::string(".")),
        Native::FileReadEnv => host
            .variable(call.text(0)?)
            .map_or(Ok(Value::Undefined), |text| Ok(Value::string(text))),
        Native::FileExists => Ok(Value::Bool(exists(&resolve(call)?))),
        Native::FileAbs => match resolve(call)? {
            path if exists(&path) => Ok(Value::string(path)),
            _ => Err(not_found(call)),
        },
        Native::FileRead => match String::from_utf8(read(runtime, call)?) {
            Ok(text) => Ok(Value::string(text)),
            Err(_) => Err(call.error("the file is not UTF-8; use file.readbase64")),
        },
        Native::FileReadbase64 => Ok(Value::string(BASE64.encode(read(runtime, call)?))),
        Native::FileSize => Ok(Value::Int(read(runtime, call)?.len() as i64)),
        Native::FileGlob => {
            let paths = host.files().map_or(Ok(Vec::new()), |files| glob(files, call))?;
            Ok(Value::list(paths.into_iter().map(Value::string).collect()))
        }
        _ => Err(call.error("files are read-only here; put the data in the program's output")),
    }
}

/// The path that the first argument names.
fn resolve(call: &Call) -> Result<String> {
    Ok(path::join(".", call.text(0)?))
}

/// The content of the file that the first argument names.
pub(super) fn read<'a>(runtime: &dyn Runtime<'a>, call: &Call<'a>) -> Result<Vec<u8>> {
    let path = resolve(call)?;
    let files = runtime.host().files().ok_or(ErrorKind::NotFound.into());
    // The cause's own text may have the path in it.
    files.and_then(|files| files.read(&path)).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => not_found(call),
        ErrorKind::PermissionDenied => call.invalid(0, "is outside the program's folder"),
        _ => call.invalid(0, "cannot be read; it must be a readable file under a --source-dir"),
    })
}

fn not_found(call: &Call) -> Error {
    call.invalid(0, "is not among the program's sources")
}

fn glob(files: &dyn Files, call: &Call) -> Result<Vec<String>> {
    let pattern = resolve(call)?;
    let mut found = vec![if pattern.starts_with('/') { "/" } else { "." }.to_owned()];
    let mut parts = pattern.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    while let Some(part) = parts.next() {
        let name = Pattern::new(part).map_err(|cause| call.error(cause.msg))?;
        let mut next = Vec::new();
        for folder in &found {
            if part == "**" {
                next.extend(parts.peek().map(|_| folder.clone()));
                descend(files, folder, &mut next, Depth::default())?;
            } else if part.contains(['*', '?', '[']) {
                let names = files.list(folder).unwrap_or_default().into_iter();
                next.extend(
                    names
                        .filter(|child| name.matches(child))
                        .map(|child| path::join(folder, &child)),
                );
            } else {
                // The folders on the way to the program's own may be hidden.
                let counts = |path: &String| parts.peek().is_some() || files.kind(path).is_some();
                next.extend(Some(path::join(folder, part)).filter(counts));
            }
        }
        next.sort_unstable_by(|a, b| a.split('/').cmp(b.split('/')));
        next.dedup();
        found = next;
    }
    if call.text(0)?.ends_with('/') {
        found.retain(|path| files.kind(path) == Some(FileKind::Folder));
    }
    Ok(found)
}

/// Adds all the folders below one.
fn descend(files: &dyn Files, folder: &str, found: &mut Vec<String>, depth: Depth) -> Result<()> {
    for name in files.list(folder).unwrap_or_default() {
        let path = path::join(folder, &name);
        if files.kind(&path) == Some(FileKind::Folder) {
            descend(files, &path, found, depth.deeper()?)?;
            found.push(path);
        }
    }
    Ok(())
}
