//! Go's `path`. On Linux, `path/filepath` gives the same.

use crate::{Function, function};

pub const FUNCTIONS: &[Function] = &[
    function("base osBase", "s", |c| {
        let path = c.str(0);
        let name = path.rsplit('/').find(|name| !name.is_empty());
        c.text(name.unwrap_or(if path.is_empty() { "." } else { "/" }))
    }),
    function("dir osDir", "s", |c| c.text(clean(c.str(0).trim_end_matches(|c| c != '/')))),
    function("clean osClean", "s", |c| c.text(clean(&c.str(0)))),
    function("ext osExt", "s", |c| {
        let path = c.str(0);
        c.text(
            path.rfind(['.', '/'])
                .map(|at| &path[at..])
                .filter(|end| end.starts_with('.'))
                .unwrap_or(""),
        )
    }),
    function("isAbs osIsAbs", "s", |c| Ok(c.bytes(0).starts_with(b"/").into())),
];

fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if rooted || names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    match names.join("/") {
        path if rooted => format!("/{path}"),
        path if path.is_empty() => ".".into(),
        path => path,
    }
}
