//! The standard library, as programs see it. Expected values are those of official KCL, except
//! where the sandbox differs: files, the network and limits.

use bulkhead_kcl_lang::{Files, Host, Layout, MemoryFiles, Settings, Style, compile, run};

const MODULES: &str = "base32 base64 collection crypto datetime duration file json math net regex \
                       runtime template units yaml";

struct Sources(MemoryFiles);

impl Host<'_> for Sources {
    fn files(&self) -> Option<&dyn Files> {
        Some(&self.0)
    }
}

/// The JSON of an expression, or its error. `loose(x)` takes `x` past the checker.
fn evaluate(expression: &str) -> Result<String, String> {
    let imports: String = MODULES.split(' ').map(|name| format!("import {name}\n")).collect();
    let main = format!("{imports}loose = lambda x: any -> any {{ x }}\nr = {expression}\n");
    let files = [("main.k", main.as_str()), ("a.txt", "A"), ("sub/deep/b.txt", "B")];
    let sources = Sources(MemoryFiles::from_iter(files));
    let layout = Layout { entries: vec!["main.k".into()], ..Layout::default() };
    let code = compile(&sources.0, &layout).unwrap();
    run(&code, &sources, Settings::default())
        .and_then(|output| output.to_json(&Style::default()))
        .map_err(|report| report.to_string())
}

fn expect(cases: &[(&str, &str)]) {
    for (expression, json) in cases {
        assert_eq!(evaluate(expression), Ok(format!(r#"{{"r": {json}}}"#)), "{expression}");
    }
}

fn expect_errors(cases: &[(&str, &str)]) {
    for (expression, cause) in cases {
        let error = evaluate(expression).expect_err(expression);
        // The report quotes the program, which must not count as its message.
        assert!(error.replace(expression, "").contains(cause), "{error}");
    }
}

#[test]
fn builtins() {
    expect(&[
        ("pow(2, 100, 7)", "2"),
        (
            r#"[len("é"), len({a = Undefined}), abs(-1.5), ord("é"), hex(-255), bin(5), oct(8)]"#,
            r#"[2, 1, 1.5, 233, "-0xff", "0b101", "0o10"]"#,
        ),
        (
            "[typeof(x) for x in [1, 1.0, None, Undefined, 1Gi, [], {}, len]]",
            r#"["int", "float", "None", "UndefinedType", "number_multiplier(1Gi)", "list", "dict", "function"]"#,
        ),
        (
            r#"[str(1e20), str([1Gi, "a", None]), str({a = "b", c = 'd"', e = ["f"]})]"#,
            r#"["100000000000000000000.0", "[1Gi, a, None]", "{'a': 'b', 'c': \"d\"\", 'e': [f]}"]"#,
        ),
        (
            r#"[int("-0XFF", 16), int("1Ki"), int("1500m"), int(-1.9), float("1e3"), float(1Ki)]"#,
            "[-255, 1024, 0, -1, 1000.0, 1024.0]",
        ),
        (
            "[pow(2, 3), pow(2, -1), pow(-2, 3, 5), round(2.5), round(2.5, 0), round(155.0, -1)]",
            "[8, 0.5, -3, 3, 3.0, 160.0]",
        ),
        (
            r#"[range(3), range(5, 1, -2), range(1, 1), zip("ab", [1, 2, 3])]"#,
            r#"[[0, 1, 2], [5, 3], [], [["a", 1], ["b", 2]]]"#,
        ),
        (
            r#"[sorted("bca"), sorted([1, 1.0, 2], reverse=True), max(1, 2.0), min([[2], [1, 5]])]"#,
            r#"[["a", "b", "c"], [2, 1, 1.0], 2.0, [1, 5]]"#,
        ),
        (
            "[sum([1, 2.5]), sum([[1], [2]], [0]), reduce(lambda a, b { a * b }, [2, 3], 4)]",
            "[3.5, [0, 1, 2], 24]",
        ),
        (
            "[isunique([1, 1.0]), isunique([1, True]), isunique([{a = 1, b = 2}, {b = 2, a = 1}])]",
            "[false, true, true]",
        ),
        (
            r#"[all_true([]), all_true([1, 0]), any_true([0, "a"]), dict({a = 1}, b=2), list({a = 1})]"#,
            r#"[true, false, true, {"a": 1, "b": 2}, ["a"]]"#,
        ),
        (
            r#"[option("a"), option("a", type="str", default=1.0), option("a", type="bool", default="x")]"#,
            r#"[null, "1", false]"#,
        ),
        (
            "[loose(1) == 1.0, loose(1) == True, loose(1Ki) == 1Ki, loose([1, 3]) < loose([2])]",
            "[true, false, false, true]",
        ),
    ]);
}

#[test]
fn string_methods() {
    expect(&[
        (
            r#"["héllo".find("l"), "hello".rfind("l", 1, -2), "hello".count(""), "ab".endswith("a", 0, 1)]"#,
            "[3, 2, 6, true]",
        ),
        (
            r#"[" a  b c ".split(maxsplit=1), " a  b c ".rsplit(maxsplit=1), "ab".split("")]"#,
            r#"[["a", "b c "], [" a  b", "c"], ["", "a", "b", ""]]"#,
        ),
        (
            r#"["a\r\nb\n\nc".splitlines(), "a\r\nb".splitlines(True), "aaa".replace("a", "b", 2)]"#,
            r#"[["a", "b", "", "c"], ["a\r\n", "b"], "bba"]"#,
        ),
        (
            r#"["it's ßa".title(), "aB".capitalize(), "Ab Cd".istitle(), "a1".islower(), "²".isdigit()]"#,
            r#"["It'S Ssa", "Ab", true, true, true]"#,
        ),
        (
            r#"[" xa ".strip("x "), " a ".lstrip(), "ab".removeprefix("a"), ",".join(["a", None])]"#,
            r#"["a", "a ", "b", "a,None"]"#,
        ),
        (
            r#"["{{{}}} {a.b} {a[c][0]}".format(1, a={b = 2, c = [3]}), "{1}{0!r}".format("a", "b")]"#,
            r#"["{1} 2 3", "ba"]"#,
        ),
        (
            r#"["{0:*^6}|{0:+06}|{0:#x}|{0:,}|{0:_b}|{0:.1f}".format(1234), "{:>3.1}".format("ab")]"#,
            r#"["*1234*|+01234|0x4d2|1,234|100_1101_0010|1234.0", "  a"]"#,
        ),
        (
            r#"["{0:.2e}|{0:.3g}|{0:,.2f}|{0:.0%}".format(1234.5678), "{} {}".format(1e16, 1.0)]"#,
            r#"["1.23e+03|1.23e+03|1,234.57|123457%", "1e+16 1.0"]"#,
        ),
    ]);
}

#[test]
fn data_formats() {
    expect(&[
        (
            "[json.encode({b = None, _a = 1Ki}, sort_keys=True), json.encode([None], ignore_none=True)]",
            r#"["{\"_a\": 1024.0, \"b\": null}", "[]"]"#,
        ),
        (
            r#"[json.decode('[1, 1.0, 0.12000000000000455]'), json.validate("[1,]"), yaml.validate("a: 1")]"#,
            "[[1, 1.0, 0.12000000000000456], false, true]",
        ),
        (
            "json.merge({a = 1, b = {c = 1}, d = 2}, {a = None, b = {e = 2}})",
            r#"{"d": 2, "b": {"c": 1, "e": 2}}"#,
        ),
        (
            r#"[yaml.encode_all([1, {a = "on"}]), yaml.encode({b = "x\\ny", a = 1}, multiline_string=True)]"#,
            r#"["1\n\n---\na: 'on'\n", "a: 1\nb: |-\n  x\n  y\n"]"#,
        ),
        (
            r#"[yaml.decode("a: &x [010]\nb: *x"), yaml.decode_all("1\n---\n")]"#,
            r#"[{"a": ["010"], "b": ["010"]}, [1, null]]"#,
        ),
        (
            r#"[base64.encode("é"), base64.decode("YQ"), base32.encode("ab"), base32.decode("mfra")]"#,
            r#"["w6k=", "a", "MFRA====", "ab"]"#,
        ),
        (
            r#"[crypto.md5("a"), crypto.sha1("a")[:8], crypto.sha256("a")[:8], crypto.blake3("a")[:8]]"#,
            r#"["0cc175b9c0f1b6a831c399e269772661", "86f7e437", "ca978112", "17762fdd"]"#,
        ),
        (
            r#"[crypto.sha224("a")[:8], crypto.sha384("a")[:8], crypto.sha512("a")[:8], len(crypto.uuid())]"#,
            r#"["abd37534", "54a59b9f", "1f40fc92", 36]"#,
        ),
        (
            r#"template.execute("{{a}}{{raw a}}{{#each b}} {{@key}}{{/each}}", {a = "<", b = {d = 1, c = 2}})"#,
            r#""&lt;< c d""#,
        ),
    ]);
}

#[test]
fn numbers_and_times() {
    expect(&[
        (
            "[math.ceil(-1.5), math.factorial(5), math.gcd(-4, 6), math.modf(-1.5), math.sqrt(4)]",
            "[-1, 120, 2, [-0.5, -1.0], 2.0]",
        ),
        (
            r#"[math.log(8), math.log2(8.0), math.log1p(-1), math.pow(2, 3), math.isnan(float("nan"))]"#,
            "[2, 3.0, 0.0, 8, true]",
        ),
        (
            "[units.to_Ki(1536), units.to_m(0.1), units.to_n(1), units.to_G(1)]",
            r#"["1Ki", "100m", "999999999n", "0G"]"#,
        ),
        (
            r#"[duration.parse("90m"), duration.day(1.5), duration.sub("1h", "1.5s"), duration.is_valid("1m1h")]"#,
            r#"["1h30m", "1d12h", "59m58.5s", false]"#,
        ),
        (
            r#"duration.add_to_datetime("2024-02-28T10:00:00Z", "1d0.3s")"#,
            r#""2024-02-29T10:00:00.300+00:00""#,
        ),
        (
            r#"[datetime.now("%F %T", 86400.0), datetime.validate("2024-02-30", "%Y-%m-%d")]"#,
            r#"["1970-01-02 00:00:00", false]"#,
        ),
        (
            r#"[datetime.is_iso8601(d) for d in ["P1DT2H", "PT", "2024-01-01", "2024-01-01T00:00:00Z"]]"#,
            "[true, false, false, true]",
        ),
    ]);
}

#[test]
fn addresses() {
    expect(&[
        (
            r#"[net.parse_IP("2001:0db8::0"), net.parse_IP("x"), net.to_IP6("1.2.3.4"), net.is_IPv4("::1")]"#,
            r#"["2001:db8::", "", "::ffff:1.2.3.4", false]"#,
        ),
        (
            r#"[net.split_host_port("[::1]:80"), net.join_host_port("::1", 80)]"#,
            r#"[["::1", "80"], "[::1]:80"]"#,
        ),
        (
            r#"[net.is_global_unicast_IP(i) for i in ["8.8.8.8", "100.64.0.1", "64:ff9b::800:1", "fc00::1"]]"#,
            "[true, false, true, false]",
        ),
        (
            r#"[net.parse_CIDR("10.0.0.0/8"), net.parse_CIDR("10.0.0.1/8"), net.is_IP_in_CIDR("1.2.3.4", "::/0")]"#,
            r#"[{"ip": "10.0.0.0", "mask": 8}, {}, true]"#,
        ),
        (
            r#"[net.CIDR_host("10.0.0.0/8", -11), net.CIDR_subnet("::/56", 8, 10), net.CIDR_netmask("0.0.0.0/4")]"#,
            r#"["10.255.255.245", "0:0:0:a::/64", "240.0.0.0"]"#,
        ),
        (
            r#"net.CIDR_subnets("10.0.0.0/24", [2, 1, 2])"#,
            r#"["10.0.0.0/26", "10.0.0.128/25", "10.0.0.64/26"]"#,
        ),
    ]);
}

#[test]
fn patterns() {
    expect(&[
        (
            r#"[regex.match("abc", "b"), regex.match("é", r"^\w$"), regex.search("aa", r"(a)\1(?!b)")]"#,
            "[true, true, true]",
        ),
        (
            r#"[regex.match("<a", r"^\<a"), regex.match("aa", "a++a"), regex.compile("(")]"#,
            "[true, false, false]",
        ),
        (
            r#"[regex.findall("a1b2", r"([a-z])(\d)"), regex.findall("a1", r"a(\d)"), regex.split("a,b,c", ",", 2)]"#,
            r#"[[["a", "1"], ["b", "2"]], ["a1"], ["a", "b"]]"#,
        ),
        (
            r#"[regex.replace("ab", "(a)(?P<n>b)", r"$n$1 $$"), regex.replace("ééé", "é", "e", 2)]"#,
            r#"["ba $", "eeé"]"#,
        ),
    ]);
}

#[test]
fn union_all_merges_from_the_left() {
    expect(&[("collection.union_all([{a = 1}, {a = 2, b = 3}])", r#"{"a": 2, "b": 3}"#)]);
}

#[test]
fn files_are_the_programs_own_and_never_change() {
    expect(&[
        ("[file.read(f) for f in file.glob('./**/*.txt')]", r#"["A", "B"]"#),
        ("[file.exists('sub'), file.exists('../a.txt'), file.size('a.txt')]", "[true, false, 1]"),
        ("file.readbase64(file.modpath() + '/a.txt')", r#""QQ==""#),
        ("[yaml.dump_to_file(1, 'a.txt'), file.read('a.txt')]", r#"["A"]"#),
    ]);
    expect_errors(&[
        ("file.read('c.txt')", "'filepath' is not among the program's sources"),
        ("file.write('a.txt', '')", "read-only"),
        ("file.delete('a.txt')", "read-only"),
    ]);
}

#[test]
fn bad_arguments_are_errors_that_name_the_function() {
    expect_errors(&[
        ("len(loose(1))", "len(): int has no length"),
        ("int('1', 99)", "int(): 'base' must be from 2 to 36"),
        ("zip()", "needs at least one list"),
        ("sorted([1, 'a'])", "all strings or all numbers"),
        ("option('a', required=True)", "is required; set it with -D"),
        ("'é'.find('a', 1)", "count bytes"),
        ("'{:d}'.format('a')", "is not a format for str"),
        ("json.decode('[')", "json.decode(): EOF"),
        ("math.factorial(21)", "64 bits"),
        ("regex.split('a', '')", "must not match an empty string"),
        ("net.CIDR_subnets('10.0.0.0/24', [1, 1, 1])", "no room left"),
        ("net.fqdn()", "no network"),
    ]);
}

#[test]
fn catch_gives_a_message_but_lets_limits_through() {
    expect(&[("runtime.catch(lambda { assert False, 'why' })", r#""why""#)]);
    for too_much in [
        "range(10 ** 12)",
        "'{:4000000000}'.format(1)",
        "('a' * 100000).replace('a', 'b' * 100000)",
        "json.encode([1], indent=10 ** 12)",
        "template.execute('{{#if a}}' * 100000)",
    ] {
        assert!(
            evaluate(&format!("runtime.catch(lambda {{ {too_much} }})")).is_err(),
            "{too_much}"
        );
    }
}
