use std::fs;
use std::os::unix::fs::PermissionsExt;

use bulkhead_shares::{FairFolder, Tenant};

async fn write(folder: &FairFolder, tenant: &str, name: &str, size: usize) -> bool {
    let write = async {
        folder.make_room(size as u64).ok()?;
        fs::write(folder.path().join(name), vec![0; size]).unwrap();
        folder.mark_used(name);
        Some(())
    };
    Tenant::new(tenant).scope(write).await.is_some()
}

fn names(folder: &FairFolder) -> String {
    let files = fs::read_dir(folder.path()).unwrap();
    let mut names: Vec<_> =
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[tokio::test]
async fn a_flood_replaces_its_own_files_and_a_giant_is_not_kept() {
    let dir = tempfile::tempdir().unwrap();
    let folder = FairFolder::open(dir.path().join("cache"), 50, |size| size).unwrap();
    fs::write(folder.path().join("earlier"), [0; 10]).unwrap();
    assert!(write(&folder, "quiet", "q", 10).await);
    for index in 0..10 {
        assert!(write(&folder, "noisy", &format!("n{index}"), 10).await);
    }
    assert_eq!(names(&folder), "earlier n7 n8 n9 q");
    assert!(!write(&folder, "noisy", "giant", 45).await);
    assert!(write(&folder, "late", "l", 10).await);
    assert_eq!(names(&folder), "earlier l n8 n9 q");
}

#[test]
fn a_folder_that_others_can_write_to_is_refused() {
    let outer = tempfile::tempdir().unwrap();
    let path = outer.path().join("new/cache");
    let open = || FairFolder::open(path.clone(), 1, |size| size);
    assert!(open().is_ok());
    for (mode, is_private) in [(0o755, true), (0o775, false), (0o757, false)] {
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(open().is_ok(), is_private, "{mode:o}");
    }
}
