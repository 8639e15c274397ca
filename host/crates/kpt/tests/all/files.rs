use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::harness::{Folder, resource};

const TENDED: &str = "\
# Licence.
# About the pod.
kind: Pod # first
apiVersion: 'v1'
metadata:
  name: \"a\"
spec:
  args:
    # The flags.
    - --port # kpt-set: ${flag}
    - |
      text
";

#[test]
fn form_survives_even_a_function_that_keeps_none() {
    for image in ["append", "json"] {
        let folder = Folder::with(&[("a.yaml", &format!("{TENDED}\n# The end.\n"))]);
        folder.run(&format!("eval @ -i {image} -- text=x")).succeeds();
        assert_eq!(folder.read("a.yaml"), format!("{TENDED}trail: x\n\n# The end.\n"), "{image}");
    }
}

#[test]
fn the_blank_line_below_an_opening_comment_goes_as_in_kpt() {
    let folder = Folder::with(&[("a.yaml", &TENDED.replace("Licence.\n", "Licence.\n\n"))]);
    folder.run("eval @ -i append -- text=x").succeeds();
    assert_eq!(folder.read("a.yaml"), format!("{TENDED}trail: x\n"));
}

#[test]
fn a_file_that_no_function_changed_is_not_touched() {
    let untidy = "---\napiVersion:   v1\n\nkind: Pod\nmetadata:\n    name: &n a\n    annotations: {}\n  # stray\nb: [ *n ]";
    for image in ["append", "json"] {
        let folder = Folder::with(&[("a.yaml", untidy)]);
        let inode = || folder.path("a.yaml").metadata().unwrap().ino();
        let before = inode();
        folder.run(&format!("eval @ -i {image}")).succeeds();
        assert_eq!((folder.read("a.yaml").as_str(), inode()), (untidy, before), "{image}");
    }
}

#[test]
fn a_changed_file_keeps_the_indentation_that_it_has_throughout() {
    let head = "apiVersion: v1\nkind: Pod\nmetadata:\n";
    for rest in [
        "    name: a\nspec:\n    list:\n        - a:\n              b: |4\n                   text\n",
        "    name: a\nspec: &spec\n    list:\n    - a\nagain: *spec\n",
        "   name: a\nspec:\n   list:\n     - - a\n",
        "  name: a\nlist:\n    - a\n",
    ] {
        let folder = Folder::with(&[("a.yaml", &format!("{head}{rest}"))]);
        folder.run("eval @ -i append -- text=x").succeeds();
        assert_eq!(folder.read("a.yaml"), format!("{head}{rest}trail: x\n"));
    }
}

#[test]
fn a_changed_file_stays_as_it_was_saved() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let json = "{\n  \"kind\": \"Pod\",\n  \"apiVersion\": \"v1\",\n  \"metadata\": {\n    \"name\": \"b\"\n  }";
    let folder = Folder::with(&[("a.yaml", &windows(TENDED)), ("b.json", &format!("{json}}}"))]);
    fs::set_permissions(folder.path("a.yaml"), Permissions::from_mode(0o600)).unwrap();
    folder.run("eval @ -i append -- text=x").succeeds();
    assert_eq!(folder.read("a.yaml"), windows(&format!("{TENDED}trail: x\n")));
    assert_eq!(folder.path("a.yaml").metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(folder.read("b.json"), format!("{json},\n  \"trail\": \"x\"\n}}\n"));
}

#[test]
fn aliases_stay_and_hold_no_bookkeeping() {
    let text = format!(
        "{}  annotations: &shared\n    a: b\ncopy: *shared\nmore:\n  <<: *shared\n",
        resource("Pod", "a")
    );
    let folder = Folder::with(&[("a.yaml", &text)]);
    folder.run("eval @ -i append -- text=x").succeeds();
    assert_eq!(folder.read("a.yaml"), format!("{text}trail: x\n"));
    folder.run("eval @ -i json -- text=y").succeeds();
    assert_eq!(folder.field("a.yaml", &["more", "a"]), "b");
    assert!(
        !folder.read("a.yaml").contains("k8s.io")
            && !folder.read("a.yaml").contains("kubernetes.io")
    );
}

#[test]
fn no_path_leads_out_or_over_another_file() {
    let pod = resource("Pod", "a");
    let files = [("a.yaml", pod.as_str()), ("../outside/b.yaml", &pod), ("README.md", "hello")];
    let folder = Folder::with(&files);
    symlink("../outside", folder.path("door")).unwrap();
    symlink("../outside/b.yaml", folder.path("link.yaml")).unwrap();
    for (path, cause) in [
        ("../outside/b.yaml", "outside of package"),
        ("@/../outside/b.yaml", "outside of package"),
        ("door/b.yaml", "is a link"),
        ("link.yaml", "is a link"),
        ("README.md", "was not read"),
        ("README.md/a.yaml", "not a folder"),
        (".git/config", "no resource may be written"),
    ] {
        folder
            .run(&format!("eval @ -i annotate -- internal.config.kubernetes.io/path={path}"))
            .fails_with(cause);
        files.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text, "{path}"));
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4, "{path}");
    }
    assert!(
        folder
            .run("eval @ -i append -- text=x")
            .succeeds()
            .stderr
            .contains("ignoring \"link.yaml\"")
    );
    assert_eq!(folder.read("../outside/b.yaml"), pod);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = Folder::with(&[("in/a.yaml", "a: 1\nb: 2\na: 3\n")]);
    folder.run("source @").fails_with("in/a.yaml: line 3, column 1: the key \"a\" is given twice");
    fs::write(folder.path("in/a.yaml"), b"a: 1\nb: \xe9\n").unwrap();
    folder.run("source @").fails_with("in/a.yaml: line 2: this is not UTF-8");
    fs::write(folder.path(".krmignore"), "in/\r\n").unwrap();
    assert_eq!(folder.run("source @ -o unwrap").succeeds().stdout, "");
}

#[test]
fn a_json_file_keeps_its_indentation() {
    let head =
        "{\n>\"apiVersion\": \"v1\",\n>\"kind\": \"Pod\",\n>\"metadata\": {\n>>\"name\": \"a\"\n>}";
    for indent in ["    ", "\t"] {
        let folder = Folder::with(&[("a.json", &format!("{head}\n}}\n").replace('>', indent))]);
        folder.run("eval @ -i append -- text=x").succeeds();
        let expected = format!("{head},\n>\"trail\": \"x\"\n}}\n").replace('>', indent);
        assert_eq!(folder.read("a.json"), expected);
    }
}

#[test]
fn links_to_folders_are_warned_of() {
    let folder = Folder::with(&[("keep", ""), ("../base/a.yaml", &resource("Pod", "a"))]);
    symlink("../base", folder.path("door")).unwrap();
    let ended = folder.run("source @ -o unwrap").succeeds();
    assert!(ended.stdout.is_empty() && ended.stderr.contains("ignoring \"door\""), "{ended:?}");
    let ended = folder.run("source @/door -o unwrap").succeeds();
    assert!(ended.stderr.starts_with("[WARN] resolved symlink"), "{ended:?}");
    assert_eq!(ended.stdout, resource("Pod", "a"));
}
