//! How much memory the process may use, and what for.

use std::fs;
use std::path::Path;

use crate::ledger::Sizes;

const MIB: u64 = 1 << 20;
/// The program, the built-in guests' code, and the threads.
const OWN_BYTES: u64 = 64 * MIB;
/// For a container with no limit: the limit that `deploy/` sets, which can compile a Python guest.
const DEFAULT_BYTES: u64 = 3072 * MIB;

/// The memory of the whole process, in parts. What they leave is for the pages that idle instance
/// slots keep, for pulled guests' code, and for the allocator's slack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryBudget(u64);

impl MemoryBudget {
    /// The least that has room for an instance.
    pub const LEAST_BYTES: u64 = 2 * OWN_BYTES;

    /// A budget of this many bytes, or of [`MemoryBudget::LEAST_BYTES`] if that is more.
    pub fn new(bytes: u64) -> Self {
        Self(bytes.max(Self::LEAST_BYTES))
    }

    /// The container's memory limit. With none, 3 GiB or half of the machine, whichever is less.
    pub fn of_process() -> Self {
        Self::new(budget_in(Path::new("/")))
    }

    /// The least, in steps of 16 MiB, under which one call can have this many bytes.
    pub fn for_call_of(bytes: u64) -> Self {
        let mut budget = Self(Self::LEAST_BYTES);
        while budget.largest_call() < bytes {
            budget.0 += 16 * MIB;
        }
        budget
    }

    /// All of it.
    pub fn total(self) -> u64 {
        self.0
    }

    /// For instances, compilers, downloads and responses.
    pub fn instances(self) -> u64 {
        (self.0 - OWN_BYTES) / 2
    }

    /// The most for one call, out of [`MemoryBudget::instances`].
    pub fn largest_call(self) -> u64 {
        Sizes::main_of(self.instances())
    }

    /// The most for one compiler, out of [`MemoryBudget::instances`].
    pub fn compiler(self) -> u64 {
        self.largest_call().min(self.instances() / 4 * 3)
    }

    /// For requests that are arriving, waiting or under way.
    pub fn requests(self) -> u64 {
        (self.0 - OWN_BYTES) / 6
    }

    /// The most for each cache.
    pub fn cache(self) -> u64 {
        (self.0 - OWN_BYTES) / 16
    }
}

fn budget_in(root: &Path) -> u64 {
    let machine = machine_memory(root).unwrap_or(2 * DEFAULT_BYTES);
    let cgroups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let mut hierarchies = cgroups.lines().filter_map(|line| cgroup_limits(root, line));
    let limits = hierarchies.find(|limits| !limits.is_empty()).unwrap_or_default();
    let lowest = limits.iter().copied().fold(machine, u64::min);
    // A limit further up is shared with others: the kubelet sets one for all pods of the node.
    let has_own_limit = limits.first().is_some_and(|own| *own < machine);
    if has_own_limit { lowest } else { DEFAULT_BYTES.min(lowest / 2) }
}

/// The limits of the cgroup in a line of `/proc/self/cgroup`, and then of those above it.
fn cgroup_limits(root: &Path, line: &str) -> Option<Vec<u64>> {
    let (_id, rest) = line.split_once(':')?;
    let (controller, group) = rest.split_once(':')?;
    let (mount, file) = match controller {
        // Version 2 has one hierarchy for all controllers.
        "" => ("sys/fs/cgroup", "memory.max"),
        "memory" => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let limit_of = |group: &Path| {
        let text = fs::read_to_string(root.join(mount).join(group).join(file)).ok()?;
        // Version 2 says `max` for no limit.
        Some(text.trim().parse().unwrap_or(u64::MAX))
    };
    Some(Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit_of).collect())
}

fn machine_memory(root: &Path) -> Option<u64> {
    let meminfo = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let total = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kibibytes: u64 = total.strip_suffix("kB")?.trim().parse().ok()?;
    Some(kibibytes << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget_with(files: &[(&str, &str)]) -> u64 {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        budget_in(root.path())
    }

    const MACHINE: (&str, &str) = ("proc/meminfo", "MemTotal:        4 kB\nMemFree: 1 kB\n");

    #[test]
    fn a_containers_limit_is_the_budget_unless_one_above_it_is_lower() {
        let nested = [
            ("proc/self/cgroup", "0::/pod/container\n"),
            ("sys/fs/cgroup/pod/container/memory.max", "2500\n"),
            ("sys/fs/cgroup/pod/memory.max", "2000\n"),
            MACHINE,
        ];
        let own_namespace =
            [("proc/self/cgroup", "0::/\n"), ("sys/fs/cgroup/memory.max", "1000\n"), MACHINE];
        let version_one = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/pod\n4:memory:/pod\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"),
        ];
        assert_eq!(
            [&nested[..], &own_namespace, &version_one].map(budget_with),
            [2000, 1000, 3000]
        );
    }

    #[test]
    fn a_container_with_no_limit_leaves_the_node_its_memory() {
        let all_pods = [
            ("proc/self/cgroup", "0::/kubepods/container\n"),
            ("sys/fs/cgroup/kubepods/container/memory.max", "max\n"),
            ("sys/fs/cgroup/kubepods/memory.max", "3000\n"),
            MACHINE,
        ];
        let version_one = [
            ("proc/self/cgroup", "4:memory:/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            MACHINE,
        ];
        let large = [("proc/meminfo", "MemTotal: 67108864 kB\n")];
        let budgets = [&all_pods[..], &version_one, &large, &[]].map(budget_with);
        assert_eq!(budgets, [1500, 2048, DEFAULT_BYTES, DEFAULT_BYTES]);
    }
}
