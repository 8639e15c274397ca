use crate::harness::{Folder, kptfile, resource};

#[test]
fn source_and_sink_carry_a_package() {
    let text = format!(
        "# Head.\n{}list:\n  - a\nlast: b\n# Foot.\n---\n{}",
        resource("Pod", "a"),
        resource("Pod", "b")
    );
    let folder = Folder::with(&[("in/a.yaml", &text)]);
    let list = folder.run("source @").succeeds().stdout;
    let list = folder.pipe(&list, "eval - -i append --match-name b -- text=x").succeeds().stdout;
    let list = folder.pipe(&list, "run append -- text=y").succeeds().stdout;
    folder.pipe(&list, "sink @/../new/copy").succeeds();
    let expected = text.replace("# Foot.\n", "# Foot.\n\ntrail: \"y\"\n") + "trail: xy\n";
    assert_eq!(folder.read("../new/copy/in/a.yaml"), expected);
    folder.pipe(&list, "sink @/../new/copy").fails_with("already exists");
}

#[test]
fn sink_writes_all_or_nothing() {
    let folder = Folder::with(&[("keep", "")]);
    let astray = format!(
        "{}  annotations:\n    config.kubernetes.io/path: ../b.yaml\n",
        resource("Pod", "b")
    );
    let list = format!("{}---\n{astray}", resource("Pod", "a"));
    folder.pipe(&list, "sink @/out").fails_with("under the package");
    folder.pipe("", "sink @/out").fails_with("standard input is empty");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn output_can_leave_out_meta_resources() {
    let local = |value| {
        format!(
            "{}  annotations:\n    config.kubernetes.io/local-config: '{value}'\n",
            resource("Pod", value)
        )
    };
    let files = [
        ("Kptfile", kptfile("", &["image: append"])),
        ("a.yaml", local("true")),
        ("b.yaml", local("false")),
    ];
    let folder = Folder::with(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    for command in ["source", "render"] {
        let printed =
            |flags| folder.run(&format!("{command} @ -o unwrap {flags}")).succeeds().stdout;
        assert_eq!(printed("--exclude-meta-resources"), local("false"));
        assert_eq!(
            printed("--exclude-kind Kptfile"),
            format!("{}---\n{}", local("true"), local("false"))
        );
        assert_eq!(
            printed("--match-annotations config.kubernetes.io/local-config=true"),
            local("true")
        );
    }
    let ended = folder.run("eval @ -i append -o unwrap --exclude-meta-resources").succeeds();
    assert_eq!(ended.stdout, local("false"));
    folder.run("render @ --exclude-kind Pod").fails_with("choose what --output gets");
}

#[test]
fn run_tells_its_caller_why_it_failed() {
    let folder = Folder::with(&[]);
    folder.pipe("kind: ResourceList\nitems: []\n", "run fail").fails_with("[error]: it is wrong");
    folder.pipe(&resource("Pod", "a"), "run fail").fails_with("not a ResourceList");
}
