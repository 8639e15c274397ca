//! How much memory the process may use, and what for.

use std::fs;
use std::path::Path;

const MIB: u64 = 1 << 20;
/// The program, the built-in guests' code, and the threads.
const OWN_BYTES: u64 = 64 * MIB;
/// Where the system does not say.
const FALLBACK_BYTES: u64 = 4096 * MIB;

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

    /// The lowest limit of the process's cgroup and of those above it, or else the machine's memory.
    pub fn of_process() -> Self {
        Self::new(lowest_limit(Path::new("/")).unwrap_or(FALLBACK_BYTES))
    }

    /// All of it.
    pub fn total(self) -> u64 {
        self.0
    }

    /// For instances and compilers.
    pub fn instances(self) -> u64 {
        (self.0 - OWN_BYTES) / 2
    }

    /// The most for one compiler, out of [`MemoryBudget::instances`].
    pub fn compiler(self) -> u64 {
        self.instances() / 4 * 3
    }

    /// For requests that are under way or waiting. Their responses take about as much again.
    pub fn requests(self) -> u64 {
        (self.0 - OWN_BYTES) / 12
    }

    /// The most for each cache.
    pub fn cache(self) -> u64 {
        (self.0 - OWN_BYTES) / 16
    }
}

fn lowest_limit(root: &Path) -> Option<u64> {
    let cgroups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let limits = cgroups.lines().filter_map(|line| cgroup_limit(root, line));
    limits.chain(machine_memory(root)).min()
}

/// The lowest limit of the cgroup in a line of `/proc/self/cgroup`, and of those above it.
fn cgroup_limit(root: &Path, line: &str) -> Option<u64> {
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
        text.trim().parse().ok()
    };
    Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit_of).min()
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

    fn limit_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        lowest_limit(root.path())
    }

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let machine = ("proc/meminfo", "MemTotal:        4 kB\nMemFree: 1 kB\n");
        let nested = [
            ("proc/self/cgroup", "0::/pod/container\n"),
            ("sys/fs/cgroup/pod/container/memory.max", "max\n"),
            ("sys/fs/cgroup/pod/memory.max", "2000\n"),
            machine,
        ];
        let own_namespace =
            [("proc/self/cgroup", "0::/\n"), ("sys/fs/cgroup/memory.max", "1000\n"), machine];
        let version_one = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/pod\n4:memory:/pod\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"),
        ];
        let limits = [&nested[..], &own_namespace, &version_one, &[machine], &[]].map(limit_with);
        assert_eq!(limits, [Some(2000), Some(1000), Some(3000), Some(4096), None]);
    }
}
