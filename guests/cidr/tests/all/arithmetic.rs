use crate::*;

const PREFIX: &str = "172.16.0.0/24";

#[test]
fn hosts_count_from_zero_or_from_the_end() {
    for (prefix, number, host) in [
        (PREFIX, 0, "172.16.0.0"),
        (PREFIX, 255, "172.16.0.255"),
        (PREFIX, -1, "172.16.0.255"),
        (PREFIX, -256, "172.16.0.0"),
        ("172.16.9.9/16", 300, "172.16.1.44"),
        ("fd00::/56", 34, "fd00::22"),
        ("::/0", -1, "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
        ("::ffff:10.0.0.0/112", 1, "10.0.0.1"),
    ] {
        assert_gives("cidrhost", json!({"prefix": prefix, "hostNum": number}), json!(host));
    }
}

#[test]
fn a_host_outside_the_prefix_or_with_a_fraction_fails() {
    for number in [256.0, 70_000.0, -257.0, -300.0, 1.5] {
        assert_refuses("cidrhost", json!({"prefix": PREFIX, "hostNum": number}), "hostNum");
    }
    let maybe_rounded = json!({"prefix": "fd00::/8", "hostNum": 1_i64 << 60});
    assert_refuses("cidrhost", maybe_rounded, "hostNum");
}

#[test]
fn a_netmask_has_its_prefixs_family() {
    assert_gives("cidrnetmask", json!({"prefix": "10.0.0.0/012"}), json!("255.240.0.0"));
    assert_gives("cidrnetmask", json!({"prefix": "fd00::/20"}), json!("ffff:f000::"));
}

#[test]
fn a_prefix_that_go_refuses_fails() {
    for prefix in ["172.16.0.0", "172.016.0.0/16", "172.16.0.0/+8", "172.16.0.0/33", "fe80::%a/64"]
    {
        assert_refuses("cidrnetmask", json!({"prefix": prefix}), "prefix");
    }
}

#[test]
fn a_subnet_is_found_by_its_number() {
    for (prefix, bits, number, subnet) in [
        (PREFIX, 2, 3, "172.16.0.192/26"),
        (PREFIX, 0, 0, PREFIX),
        ("0.0.0.0/0", 32, 1, "0.0.0.1/32"),
        ("::/0", 0, 0, "::/0"),
        ("::/0", 128, 5, "::5/128"),
        ("::ffff:10.0.0.0/112", 4, 1, "10.0.16.0/20"),
    ] {
        let parameters = json!({"prefix": prefix, "newBits": [bits], "netNum": number});
        assert_gives("cidrsubnet", parameters, json!(subnet));
    }
}

#[test]
fn a_subnet_outside_the_prefix_or_with_a_fraction_fails() {
    for (bits, number, blamed) in [
        (json!([2]), 4.0, "netNum"),
        (json!([8]), -1.0, "netNum"),
        (json!([8]), 1.5, "netNum"),
        (json!([-4]), 0.0, "newBits"),
        (json!([-4]), 3.0, "newBits"),
        (json!([9]), 0.0, "newBits"),
        (json!([256]), 0.0, "newBits"),
        (json!([1.5]), 0.0, "newBits"),
        (json!([]), 0.0, "newBits"),
    ] {
        let parameters = json!({"prefix": PREFIX, "newBits": bits, "netNum": number});
        assert_refuses("cidrsubnet", parameters, blamed);
    }
}

#[test]
fn consecutive_subnets_are_aligned_and_reach_both_ends_of_all_addresses() {
    for (prefix, bits, subnets) in [
        (PREFIX, [4, 1], ["172.16.0.0/28", "172.16.0.128/25"]),
        ("0.0.0.0/8", [8, 8], ["0.0.0.0/16", "0.1.0.0/16"]),
        ("0.0.0.0/0", [1, 1], ["0.0.0.0/1", "128.0.0.0/1"]),
        ("::/0", [1, 1], ["::/1", "8000::/1"]),
    ] {
        assert_gives("cidrsubnets", json!({"prefix": prefix, "newBits": bits}), json!(subnets));
    }
}

#[test]
fn consecutive_subnets_that_do_not_fit_fail() {
    for prefix in [PREFIX, "::/0"] {
        for bits in [json!([1, 1, 1]), json!([2, 1, 2]), json!([0]), json!([-1]), json!([33])] {
            assert_refuses("cidrsubnets", json!({"prefix": prefix, "newBits": bits}), "newBits");
        }
    }
}

#[test]
fn a_loop_counts_from_its_offset() {
    let subnets = json!(["172.16.0.128/26", "172.16.0.192/26"]);
    for (name, value) in [("netNumCount", json!(2)), ("netNumItems", json!(["a", "b"]))] {
        let parameters = json!({"prefix": PREFIX, "newBits": [2], "offset": 2, name: value});
        assert_gives("cidrsubnetloop", parameters, subnets.clone());
    }
}

#[test]
fn a_loop_that_leaves_the_prefix_or_lacks_its_bits_fails() {
    for (mut parameters, blamed) in [
        (json!({"newBits": [1], "netNumItems": ["a", "b", "c"], "offset": 0}), "netNumItems"),
        (json!({"newBits": [1], "netNumCount": 2, "offset": 1}), "netNumCount"),
        (json!({"newBits": [1], "netNumCount": 1.5}), "netNumCount"),
        (json!({"newBits": [1], "netNumCount": 1, "offset": -1}), "offset"),
        (json!({"newBits": [1], "netNumCount": 1, "offset": 0.5}), "offset"),
        (json!({"netNumCount": 1}), "newBits"),
    ] {
        parameters["prefix"] = json!(PREFIX);
        assert_refuses("cidrsubnetloop", parameters, blamed);
    }
    let endless = json!({"prefix": "fd00::/8", "newBits": [56], "netNumCount": 65_537});
    assert_refuses("cidrsubnetloop", endless, "netNumCount");
}

#[test]
fn several_prefixes_are_split_each_once() {
    let entry = |prefix, offset| json!({"prefix": prefix, "newBits": [2], "offset": offset});
    let parameters = json!({"multiPrefix": [entry(PREFIX, 1), entry("fd00::1/56", 0)]});
    let expected = json!({PREFIX: ["172.16.0.128/26"], "fd00::1/56": ["fd00::/58"]});
    assert_gives("multiprefixloop", parameters, expected);

    let twice = json!({"multiPrefix": [entry(PREFIX, 0), entry(PREFIX, 1)]});
    assert_refuses("multiprefixloop", twice, "multiPrefix");
}
