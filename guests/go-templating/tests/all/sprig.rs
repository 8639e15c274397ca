use super::*;

#[test]
fn text_is_cut_and_cased_as_sprig_does() {
    assert_renders(&[
        (
            r#"{{ snakecase "HTTPServer2xx" }} {{ kebabcase "Bld4Floor" }} {{ camelcase "http_server" }}"#,
            "http_server_2xx bld4-floor HttpServer",
        ),
        (
            r#"{{ trunc -2 "hello" }} {{ abbrev 5 "hello world" }} {{ substr 1 9 "abc" }}"#,
            "lo he... bc",
        ),
        (r#"{{ wrap 5 "aaa bbb ccc" | nindent 1 }}"#, "\n aaa\n bbb\n ccc"),
        (
            r#"{{ quote 1 nil "a\n" }} {{ (split "," "a,b")._1 }} {{ clean "/a/../b/" }}"#,
            r#""1" "a\n" b /b"#,
        ),
        (
            r#"{{ snakecase "B.-1" }} {{ b32dec "YQ==" }}"#,
            "b.-1 illegal base32 data at input byte 4",
        ),
        (r#"{{ b64dec "YQ" }}"#, "illegal base64 data at input byte 0"),
        (
            r#"{{ regexReplaceAll "(?P<x>a)(b)" "ab" "$2${x}$1c$" }} {{ regexSplit "" "ab" -1 }}"#,
            "ba$ [a b]",
        ),
        (r#"{{ urlParse "HTTP://u:p@h:80/a%20b?q#f" | urlJoin }}"#, "http://u:p@h:80/a%20b?q#f"),
    ]);
}

#[test]
fn arithmetic_is_on_integers_or_decimals() {
    assert_renders(&[
        (
            r#"{{ add 1.9 "0x10" "2.0" "x" }} {{ addf 0.1 0.2 }} {{ divf -2 3 }}"#,
            "19 0.3 -0.6666666666666667",
        ),
        ("{{ round 1.25 1 }} {{ seq 3 1 }} {{ untilStep 0 5 2 }}", "1.3 3 2 1 [0 2 4]"),
    ]);
    assert_fails(&[("{{ div 1 0 }}", "by zero"), ("{{ divf 1 0 }}", "by zero")]);
}

#[test]
fn maps_are_shared_and_lists_are_not() {
    assert_renders(&[
        (
            r#"{{ $_ := merge .map (dict "a" 1 "b" (dict "c" 2 "d" 3)) }}{{ .map }}"#,
            "map[a:1 b:map[c:1 d:3]]",
        ),
        (r#"{{ $_ := set (deepCopy .).map "a" 1 }}[{{ .map.a }}]"#, "[]"),
        (
            "{{ $a := append (list 1) 2 }}{{ $b := append $a 3 }}{{ append $a 4 }}{{ $b }}",
            "[1 2 4][1 2 3]",
        ),
        (
            "{{ $d := dict }}{{ range until 200 }}{{ $_ := set $d (toString .) . }}{{ end }}{{ len $d }} {{ get $d `77` }}",
            "200 77",
        ),
        (
            "{{ has 1 .list }} {{ uniq (list 1 (int64 1) 1) }} {{ rest list | toJson }}",
            "false [1 1] null",
        ),
    ]);
}

#[test]
fn dates_have_zones_and_methods() {
    assert_renders(&[
        (r#"{{ dateInZone "Jan _2 15:04 MST" 1720000000 "Europe/Berlin" }}"#, "Jul  3 11:46 CEST"),
        (
            r#"{{ (toDate "2006-01-02" "2024-01-31").AddDate 0 1 0 }}"#,
            "2024-03-02 00:00:00 +0000 UTC",
        ),
        (r#"{{ duration "95" }} {{ durationRound "50h" }}"#, "1m35s 2d"),
    ]);
}

#[test]
fn versions_meet_constraints() {
    assert_renders(&[
        (
            r#"{{ range list "^1.2" "~1.2" "1 - 1.3" ">1.x || 0" ">=1.3.0-a, !=2" }}{{ semverCompare . "v1.3" }} {{ end }}"#,
            "true false true false true ",
        ),
        (r#"{{ semverCompare ">1" "2.0.0-a" }} {{ (semver "1.2.3-a").IncPatch }}"#, "false 1.2.3"),
    ]);
}

#[test]
fn random_values_differ_and_encryption_reverses() {
    assert_renders(&[
        (
            "{{ ne (randAlphaNum 30) (randAlphaNum 30) }} {{ ne uuidv4 uuidv4 }} {{ len (randNumeric 300) }}",
            "true true 300",
        ),
        (r#"{{ encryptAES "key" "text" | decryptAES "key" }}"#, "text"),
    ]);
}
