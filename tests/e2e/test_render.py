import subprocess
from pathlib import Path

import pytest
import yaml

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def render(binary, guest_dir):
    """Renders an example, with each of its files that a flag is named after."""

    def render(example, *flags):
        folder = EXAMPLES / example
        command = [binary, "render", "xr.yaml", "composition.yaml", "--guest-dir", guest_dir]
        for name in ["required-resources", "observed-resources", "function-credentials", "xrd"]:
            if (folder / f"{name}.yaml").exists():
                command += [f"--{name}", f"{name}.yaml"]
        command += flags
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    return render


def documents(ran):
    assert ran.returncode == 0, ran.stderr
    return list(yaml.safe_load_all(ran.stdout))


def by_kind(ran):
    return {document["kind"]: document for document in documents(ran)}


@pytest.mark.parametrize("example", sorted(xr.parent.name for xr in EXAMPLES.glob("*/xr.yaml")))
def test_every_example_composes_something_with_no_warning(render, example):
    ran = render(example)
    assert len(documents(ran)) > 1
    assert ran.stderr == ""


def test_patch_and_transform(render):
    rendered = by_kind(render("patch-and-transform"))
    assert rendered["Instance"]["spec"]["forProvider"] == {
        "allocatedStorage": 20,
        "engine": "postgres",
        "instanceClass": "db.t3.micro",
        "region": "eu-north-1",
        "tags": {"team": "checkout"},
    }
    annotations = rendered["Bucket"]["metadata"]["annotations"]
    assert annotations["crossplane.io/external-name"] == "shop-orders-backups"


def test_environment_configs(render):
    assert by_kind(render("environment-configs"))["Bucket"]["spec"]["forProvider"] == {
        "region": "eu-west-1",
        "tags": {"backup": "daily", "owner": "platform"},
    }


def test_extra_resources(render):
    releases = documents(render("extra-resources"))[1:]
    assert [release["spec"]["providerConfigRef"]["name"] for release in releases] == ["east", "west"]


def test_cidr(render):
    subnets = documents(render("cidr"))[1:]
    blocks = [subnet["spec"]["forProvider"]["cidrBlock"] for subnet in subnets]
    assert blocks == ["10.20.0.0/24", "10.20.1.0/24"]


def test_cel_filter(render):
    assert by_kind(render("cel-filter")).keys() == {"Store", "Bucket", "BucketVersioning"}


def test_a_chain_renders_what_its_steps_render_apart(render):
    assert documents(render("chain", "-c")) == documents(render("environment-configs", "-c"))


def test_four_functions_work_together_as_steps_and_as_a_chain(render):
    rendered = documents(render("four-steps"))
    assert [bucket["spec"] for bucket in rendered[1:]] == [{"forProvider": {"region": "eu-west-1"}}]
    assert documents(render("four-steps-chain")) == rendered


def test_go_templating(render):
    subnets = [subnet["spec"]["forProvider"] for subnet in documents(render("go-templating"))[1:]]
    assert [(subnet["cidrBlock"], subnet["tags"]) for subnet in subnets] == [
        ("10.0.0.0/24", {"Name": "shop", "team": "checkout"}),
        ("10.0.1.0/24", {"team": "checkout"}),
    ]


def test_own_guest(render):
    xr, bucket = documents(render("own-guest"))
    assert bucket["spec"]["forProvider"] == {"region": "eu-west-1"}
    assert xr["status"]["arn"] == "arn:aws:s3:::logs"


def test_kcl_xr_status(render):
    assert by_kind(render("kcl-xr-status"))["Storage"]["status"]["arn"] == "arn:aws:s3:::logs"


def test_kcl_connection_details(render):
    secret = by_kind(render("kcl-connection-details"))["Secret"]
    assert secret["data"] == {"password": "ZXhhbXBsZQ==", "port": "NTQzMg=="}


def test_kcl_at_provider(render):
    subnets = [found for found in documents(render("kcl-at-provider")) if found["kind"] == "Subnet"]
    assert [subnet["spec"]["forProvider"]["vpcId"] for subnet in subnets] == ["vpc-0a1b2c3d"] * 2


def test_kcl_context(render):
    assert by_kind(render("kcl-context"))["Bucket"]["spec"]["forProvider"]["tags"] == {"owner": "logs"}


def test_stats_go_to_standard_error(render):
    ran = render("environment-configs", "--stats")
    assert ran.stdout == render("environment-configs").stdout
    assert all(word in ran.stderr.lower() for word in ["fuel", "memory", "environment", "ready"])


def test_a_limit_fails_the_render_and_names_its_flag(render):
    ran = render("patch-and-transform", "--fuel=1000")
    assert (ran.returncode, ran.stdout) == (1, "")
    assert 'guest "patch-and-transform" ran out of fuel' in ran.stderr
    assert "--fuel" in ran.stderr


def test_only_the_guests_in_use_are_compiled_and_kept(render, tmp_path):
    documents(render("patch-and-transform", "--timeout=10m", "--cache-dir", tmp_path))
    assert len(list(tmp_path.glob("compiled/*"))) == 1
