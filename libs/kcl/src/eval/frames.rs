//! Where the attributes of an instance are while it is made.
//!
//! A lambda that is made in a schema's body reads them later, so its frame must last as long as it
//! does. Often an attribute holds that lambda, and counting references never frees such a cycle.
//! So from time to time a sweep counts the references among the kept frames and their values: what
//! has no reference from anywhere else, and is not reached from something that has, is garbage.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::code::nodes::Schema;
use crate::eval::lazy::{Cell, Frame};
use crate::eval::machine::Machine;
use crate::value::{Function, Value};

/// A sweep waits for this many more kept frames than twice those that the last one left.
const SWEEP_INTERVAL: usize = 16;

/// The frames whose instances are made, other than those that were simply taken off the end.
#[derive(Default)]
pub(crate) struct Finished {
    /// Those that a lambda may still read.
    kept: Vec<u32>,
    survivors: usize,
    /// Those that the next instance of a schema can use, by schema.
    vacant: FxHashMap<u32, Vec<u32>>,
}

impl<'a> Machine<'a> {
    pub(crate) fn open_frame(&mut self, id: u32, schema: &Schema) -> u32 {
        if let Some(frame) = self.finished.vacant.get_mut(&id).and_then(Vec::pop) {
            return frame;
        }
        let first_cell = self.cells.len();
        let attributes = self.code.each(schema.attributes);
        self.cells.extend(attributes.map(|attribute| Cell::new(attribute.setters)));
        self.frames.push(Frame {
            schema: id,
            first_cell,
            by_name: schema.by_name,
            ..Frame::default()
        });
        self.frames.len() as u32 - 1
    }

    /// What a lambda holds to keep a frame.
    pub(crate) fn hold_frame(&mut self, frame: u32) -> Rc<u32> {
        let known = &mut self.frames[frame as usize].hold;
        let hold = known.upgrade().unwrap_or_else(|| Rc::new(frame));
        *known = Rc::downgrade(&hold);
        hold
    }

    pub(crate) fn close_frame(&mut self, frame: u32) {
        if self.frames[frame as usize].hold.strong_count() == 0 {
            return self.vacate(frame);
        }
        self.finished.kept.push(frame);
        if self.finished.kept.len() >= 2 * self.finished.survivors + SWEEP_INTERVAL {
            self.sweep();
        }
    }

    pub(crate) fn cells_of(&self, frame: u32) -> Range<usize> {
        let Frame { first_cell, by_name, .. } = self.frames[frame as usize];
        first_cell..first_cell + by_name.len()
    }

    fn vacate(&mut self, frame: u32) {
        let cells = self.cells_of(frame);
        if frame as usize + 1 == self.frames.len() {
            self.frames.pop();
            return self.cells.truncate(cells.start);
        }
        for cell in &mut self.cells[cells] {
            *cell = Cell::new(cell.setters);
        }
        let Frame { schema, first_cell, by_name, .. } = self.frames[frame as usize];
        self.frames[frame as usize] = Frame { schema, first_cell, by_name, ..Frame::default() };
        self.finished.vacant.entry(schema).or_default().push(frame);
    }

    #[cold]
    fn sweep(&mut self) {
        let kept = std::mem::take(&mut self.finished.kept);
        let mut graph = Graph::default();
        for &frame in &kept {
            let holders = self.frames[frame as usize].hold.strong_count();
            graph.nodes.insert(Id::Frame(frame), Node::new(holders));
        }
        for &frame in &kept {
            for value in self.cells[self.cells_of(frame)].iter().flat_map(Cell::values) {
                graph.link(Id::Frame(frame), value);
            }
        }
        graph.follow_links();
        graph.remove_live();
        for frame in kept {
            if graph.nodes.contains_key(&Id::Frame(frame)) {
                self.vacate(frame);
            } else {
                self.finished.kept.push(frame);
            }
        }
        self.finished.survivors = self.finished.kept.len();
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Frame(u32),
    Address(usize),
}

struct Node {
    /// How many of its holders the sweep has not found.
    other_holders: usize,
    holds: Vec<Id>,
}

impl Node {
    fn new(holders: usize) -> Self {
        Self { other_holders: holders, holds: Vec::new() }
    }
}

/// The kept frames, and all that they hold. A reference that it misses only keeps more alive.
#[derive(Default)]
struct Graph<'a> {
    nodes: FxHashMap<Id, Node>,
    unvisited: Vec<(Id, Value<'a>)>,
}

impl<'a> Graph<'a> {
    fn link(&mut self, from: Id, value: &Value<'a>) {
        let Some((address, holders)) = value.holders() else { return };
        let to = Id::Address(address);
        // The count is from before this clone.
        self.nodes.entry(to).or_insert_with(|| {
            self.unvisited.push((to, value.clone()));
            Node::new(holders)
        });
        self.count(from, to);
    }

    fn count(&mut self, from: Id, to: Id) {
        // A frame that is still running has no node.
        let Some(node) = self.nodes.get_mut(&to) else { return };
        node.other_holders -= 1;
        self.nodes.entry(from).and_modify(|node| node.holds.push(to));
    }

    fn follow_links(&mut self) {
        while let Some((id, value)) = self.unvisited.pop() {
            match &value {
                Value::List(list) => list.items().iter().for_each(|item| self.link(id, item)),
                Value::Dict(dict) if !dict.is_unread() => {
                    dict.entries().iter().for_each(|entry| self.link(id, &entry.value));
                }
                Value::Function(function) if let Function::Closure(closure) = &**function => {
                    closure.captured.iter().for_each(|(_, value)| self.link(id, value));
                    if let Some(frame) = &closure.owner {
                        self.count(id, Id::Frame(**frame));
                    }
                }
                _ => {}
            }
        }
    }

    fn remove_live(&mut self) {
        let held = self.nodes.iter().filter(|(_, node)| node.other_holders > 0);
        let mut live: Vec<_> = held.map(|(id, _)| *id).collect();
        while let Some(id) = live.pop() {
            live.extend(self.nodes.remove(&id).into_iter().flat_map(|node| node.holds));
        }
    }
}
