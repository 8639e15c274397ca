//! JSON Pointers (RFC 6901).

use std::borrow::Cow;

/// The pointer that goes through these keys and indexes.
pub fn from_keys(keys: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut pointer = String::new();
    for key in keys {
        push(&mut pointer, key.as_ref());
    }
    pointer
}

/// Takes a pointer one key deeper.
pub fn push(pointer: &mut String, key: &str) {
    pointer.push('/');
    if key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(key);
    }
}

/// The keys that a pointer goes through; `None` if it is not a pointer.
pub fn keys(pointer: &str) -> Option<impl Iterator<Item = Cow<'_, str>>> {
    let mut keys = pointer.split('/');
    keys.next()?.is_empty().then(|| {
        keys.map(|key| {
            if key.contains('~') {
                Cow::Owned(key.replace("~1", "/").replace("~0", "~"))
            } else {
                Cow::Borrowed(key)
            }
        })
    })
}

/// The list index that a key stands for.
pub fn index(key: &str) -> Option<usize> {
    let canonical = key == "0" || !key.starts_with(['0', '+']);
    key.parse().ok().filter(|_| canonical)
}

/// A pointer as Kubernetes users write it, below `root`: `input.resources[0].name`.
pub fn to_field_path(root: &str, pointer: &str) -> String {
    let mut path = root.to_owned();
    for key in keys(pointer).into_iter().flatten() {
        if index(&key).is_some() || key.contains(['.', '/']) {
            path.extend(["[", &key, "]"]);
        } else {
            path.extend([if path.is_empty() { "" } else { "." }, &key]);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_survive_escaping() {
        let original = ["a/b", "~1", "", "0"];
        let pointer = from_keys(original);
        assert_eq!(pointer, "/a~1b/~01//0");
        assert_eq!(keys(&pointer).unwrap().collect::<Vec<_>>(), original);
    }

    #[test]
    fn a_pointer_starts_with_a_slash_or_is_empty() {
        assert!(keys("spec").is_none());
        assert_eq!(keys("").unwrap().count(), 0);
    }

    #[test]
    fn an_index_has_one_spelling() {
        assert_eq!(["0", "12", "01", "+1", "-"].map(index), [Some(0), Some(12), None, None, None]);
    }

    #[test]
    fn field_paths_bracket_indexes_and_dotted_keys() {
        assert_eq!(to_field_path("input", "/items/0/a.io~1b/c"), "input.items[0][a.io/b].c");
    }
}
