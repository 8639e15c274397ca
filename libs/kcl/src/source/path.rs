//! Paths of a program's files: separated by `/`, with `.` for the folder that it runs in.

/// `relative` seen from `folder`, with `.` and `..` worked out. A `..` that leads above the start
/// is kept, for [`Files`](crate::source::Files) to refuse.
pub fn join(folder: &str, relative: &str) -> String {
    let folder = if relative.starts_with('/') { "/" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match folder.starts_with('/') {
        true => format!("/{}", parts.join("/")),
        false if parts.is_empty() => ".".to_owned(),
        false => parts.join("/"),
    }
}

/// The folder that holds a path which [`join`] gave; none at the top.
pub fn parent(path: &str) -> Option<&str> {
    match path.rsplit_once('/') {
        _ if matches!(path, "." | "/") || path.ends_with("..") => None,
        Some(("", _)) => Some("/"),
        Some((folder, _)) => Some(folder),
        None => Some("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn works_out_dots() {
        assert_eq!(join("a/b", "../c/./d"), "a/c/d");
        assert_eq!(join("a", ".."), ".");
        assert_eq!(join(".", "../x"), "../x");
        assert_eq!(join("a", "/b//c"), "/b/c");
    }

    #[test]
    fn parents_end_at_the_top() {
        let all = |path| std::iter::successors(parent(path), |p| parent(p)).collect::<Vec<_>>();
        assert_eq!(all("a/b/c.k"), ["a/b", "a", "."]);
        assert_eq!(all("/a/c.k"), ["/a", "/"]);
    }
}
