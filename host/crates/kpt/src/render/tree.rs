//! Which package holds which resources while a render goes on, and the order of the packages.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;

use anyhow::Result;
use bulkhead_krm::yaml::Node;

use crate::resource::{self, PACKAGE, PATH};

pub struct Tree<'a> {
    /// Each before those in it, so that a package and its descendants are a range.
    packages: Vec<Member>,
    positions: HashMap<&'a str, usize>,
}

struct Member {
    depth: usize,
    with_descendants: Range<usize>,
    /// Their paths start from the package that their annotation names.
    resources: Vec<Node>,
}

impl<'a> Tree<'a> {
    /// Takes resources whose paths start from the root.
    pub fn new(paths: &'a [String], resources: Vec<Node>) -> Result<Self> {
        let positions: HashMap<_, _> = paths.iter().map(String::as_str).zip(0..).collect();
        let owner = |path: &str| {
            let mut folders = path.rmatch_indices('/').map(|(slash, _)| &path[..slash]);
            folders.find_map(|folder| positions.get(folder).copied()).unwrap_or(0)
        };
        let mut packages: Vec<Member> = Vec::new();
        for (at, path) in paths.iter().enumerate() {
            let depth = if at == 0 { 0 } else { packages[owner(path)].depth + 1 };
            let mut ancestor = at;
            while ancestor != 0 {
                ancestor = owner(&paths[ancestor]);
                packages[ancestor].with_descendants.end = at + 1;
            }
            packages.push(Member { depth, with_descendants: at..at + 1, resources: Vec::new() });
        }
        for mut resource in resources {
            let at = owner(resource::path(&resource));
            if at != 0 {
                let inner = resource::path(&resource)[paths[at].len() + 1..].to_owned();
                resource::annotate(&mut resource, &PATH, &inner)?;
            }
            resource::annotate(&mut resource, &[PACKAGE], &paths[at])?;
            packages[at].resources.push(resource);
        }
        Ok(Self { packages, positions })
    }

    /// Level by level from the root, or each package after those in it.
    pub fn order(&self, is_top_down: bool) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.packages.len()).collect();
        order.sort_by_key(|at| {
            let Member { depth, with_descendants, .. } = &self.packages[*at];
            if is_top_down { (*depth, *at) } else { (with_descendants.end, usize::MAX - depth) }
        });
        order
    }

    pub fn own(&self, at: usize) -> &[Node] {
        &self.packages[at].resources
    }

    /// A pipeline's input: the package's resources, and then its descendants'.
    pub fn take(&mut self, at: usize) -> Vec<Node> {
        let range = self.packages[at].with_descendants.clone();
        self.packages[range].iter_mut().flat_map(|member| take(&mut member.resources)).collect()
    }

    /// From the top down, descendants get their resources again, as their pipelines are still to run.
    pub fn put_back(&mut self, at: usize, resources: Vec<Node>, is_top_down: bool) {
        let range = self.packages[at].with_descendants.clone();
        for resource in resources {
            let named = self.positions.get(resource::annotation(&resource, PACKAGE)).copied();
            let holder = named.filter(|named| is_top_down && range.contains(named)).unwrap_or(at);
            self.packages[holder].resources.push(resource);
        }
    }

    /// All resources, with paths that start from the root again.
    pub fn into_resources(mut self, is_top_down: bool) -> Result<Vec<Node>> {
        let order = self.order(is_top_down).into_iter();
        let resources = order.flat_map(|at| take(&mut self.packages[at].resources));
        let from_root = |mut resource: Node| {
            let path =
                resource::join(resource::annotation(&resource, PACKAGE), resource::path(&resource));
            resource::annotate(&mut resource, &PATH, &path)?;
            resource::unannotate(&mut resource, &[PACKAGE]);
            Ok(resource)
        };
        resources.map(from_root).collect()
    }
}
