//! The names that the code around an expression binds.

use rustc_hash::{FxHashMap, FxHashSet};

/// What binds a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binder {
    Parameter,
    Loop,
    Key,
    /// An assignment in a lambda that runs whenever what follows it does.
    Local,
    /// An assignment in a lambda, under an `if` that is over.
    MaybeLocal,
}

#[derive(Clone, Copy)]
struct Bound {
    binder: Binder,
    /// How many lambdas are around this binding, and around the outermost one of its name.
    depth: usize,
    outermost_depth: usize,
    /// Whether anything but keys binds the name.
    is_variable: bool,
    /// How many lambdas are around the innermost loop that binds the name.
    loop_depth: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    bound: FxHashMap<&'a str, Bound>,
    undo: Vec<(&'a str, Option<Bound>)>,
    /// For each open lambda, the slots that it must capture.
    captures: Vec<FxHashSet<u32>>,
    /// The names that the statement outside any lambda assigns, and whether its value reads one.
    targets: Vec<&'a str>,
    is_target_read: bool,
    /// In a schema, the indexes of its attributes.
    pub(crate) attributes: Option<FxHashMap<&'a str, u32>>,
}

impl<'a> Scope<'a> {
    pub(crate) fn mark(&self) -> usize {
        self.undo.len()
    }

    pub(crate) fn bind(&mut self, name: &'a str, binder: Binder) {
        let depth = self.captures.len();
        let earlier = self.bound.get(name).copied();
        let bound = Bound {
            binder,
            depth,
            outermost_depth: earlier.map_or(depth, |earlier| earlier.outermost_depth),
            is_variable: binder != Binder::Key
                || earlier.is_some_and(|earlier| earlier.is_variable),
            loop_depth: match binder {
                Binder::Loop => Some(depth),
                _ => earlier.and_then(|earlier| earlier.loop_depth),
            },
        };
        self.bound.insert(name, bound);
        self.undo.push((name, earlier));
    }

    pub(crate) fn leave(&mut self, mark: usize) {
        for (name, earlier) in self.undo.drain(mark..).rev() {
            match earlier {
                Some(earlier) => self.bound.insert(name, earlier),
                None => self.bound.remove(name),
            };
        }
    }

    /// Ends a branch of an `if` statement: what it assigned stays bound, but not for certain.
    pub(crate) fn leave_branch(&mut self, mark: usize) {
        let assigned: Vec<_> = self.undo[mark..].iter().map(|&(name, _)| name).collect();
        self.leave(mark);
        for name in assigned {
            if !self.is_local(name) {
                self.bind(name, Binder::MaybeLocal);
            }
        }
    }

    pub(crate) fn open_lambda(&mut self) {
        self.captures.push(FxHashSet::default());
    }

    pub(crate) fn close_lambda(&mut self) -> Vec<u32> {
        self.captures.pop().into_iter().flatten().collect()
    }

    pub(crate) fn in_lambda(&self) -> bool {
        !self.captures.is_empty()
    }

    /// Starts on the value of an assignment to these names.
    pub(crate) fn watch_targets(&mut self, names: impl Iterator<Item = &'a str>) {
        if !self.in_lambda() {
            self.targets.clear();
            self.targets.extend(names);
            self.is_target_read = false;
        }
    }

    /// Whether that value has read one of them, outside any lambda.
    pub(crate) fn is_target_read(&self) -> bool {
        self.is_target_read && !self.in_lambda()
    }

    /// Notes a read, which the lambdas between it and the name's binding must capture.
    pub(crate) fn read(&mut self, name: &str, slot: u32) {
        self.is_target_read |= !self.in_lambda() && self.targets.contains(&name);
        if let Some(bound) = self.bound.get(name) {
            for captures in &mut self.captures[bound.outermost_depth..] {
                captures.insert(slot);
            }
        }
    }

    pub(crate) fn is_variable(&self, name: &str) -> bool {
        self.bound.get(name).is_some_and(|bound| bound.is_variable)
    }

    pub(crate) fn is_looped(&self, name: &str) -> bool {
        self.bound.get(name).is_some_and(|bound| bound.loop_depth == Some(self.captures.len()))
    }

    /// Whether this lambda has assigned the name for certain.
    fn is_local(&self, name: &str) -> bool {
        let depth = self.captures.len();
        self.bound
            .get(name)
            .is_some_and(|bound| bound.binder == Binder::Local && bound.depth == depth)
    }
}
