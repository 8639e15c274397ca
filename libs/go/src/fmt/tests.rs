use super::*;

/// Formats the items of a JSON list, in which `3` is an `int64` and `3.0` a `float64`.
#[track_caller]
fn check(format: &str, operands: &str, want: &str) {
    let got = sprintf(format, &serde_json::from_str::<Vec<Value>>(operands).unwrap());
    assert_eq!(String::from_utf8(got.text).unwrap(), want);
    assert_eq!(got.complains, want.contains("%!"));
}

#[test]
fn strings() {
    check("%s|%5s|%-5s|%.2s|%05s", r#"["a","é","b","éèê","c"]"#, "a|    é|b    |éè|0000c");
    check("%q %+q %#q", r#"["é\n","é","a\"b"]"#, r#""é\n" "\u00e9" `a"b`"#);
    check("%x|% #X|%.1x", r#"["hi","hi","hi"]"#, "6869|0X68 0X69|68");
}

#[test]
fn integers() {
    check("%d|%+d|%05d|%-4d|%.3d", "[1,2,-3,4,5]", "1|+2|-0003|4   |005");
    check("%b|%#o|%O|%#x|%X", "[5,8,8,255,255]", "101|010|0o10|0xff|FF");
    check("%c %q %U %#U", "[233,233,233,233]", "é 'é' U+00E9 U+00E9 'é'");
}

#[test]
fn floats() {
    check("%v %v %v %v", "[3.0,999999.0,1000000.0,0.00001]", "3 999999 1e+06 1e-05");
    check("%f|%.0f|%08.2f|%e", "[1.5,2.5,-3.14159,1234.5]", "1.500000|2|-0003.14|1.234500e+03");
    check("%.3g|%#g|%G", "[1234.5,1.5,1e-7]", "1.23e+03|1.50000|1E-07");
    check("%x|%.1x|%b", "[3.0,1.99,1.0]", "0x1.8p+01|0x1.0p+01|4503599627370496p-52");
}

#[test]
fn lists_and_maps_pass_the_verb_on() {
    check("%v", r#"[{"b":[1,null],"a":true}]"#, "map[a:true b:[1 <nil>]]");
    check("%03d", r#"[[1,"a"]]"#, "[001 %!d(string=00a)]");
    check("%#v", r#"[["a",null]]"#, r#"[]interface {}{"a", interface {}(nil)}"#);
    check("%T %T", "[{},1.0]", "map[string]interface {} float64");
}

#[test]
fn operands_can_be_named_and_give_widths() {
    check("%[2]s-%[1]s-%s", r#"["a","b"]"#, "b-a-b");
    check("%*d|%.*f", "[-3,1,1,2.25]", "1  |2.2");
}

#[test]
fn mistakes_show_in_the_text() {
    check("%d %s", "[3.0,null]", "%!d(float64=3) %!s(<nil>)");
    check("%s %s 100%%", r#"["a"]"#, "a %!s(MISSING) 100%");
    check("a", "[1,null]", "a%!(EXTRA int64=1, <nil>)");
    check("%[3]d %", "[1]", "%!d(BADINDEX) %!(NOVERB)");
    check("%*d", "[2.0,1]", "%!(BADWIDTH)1");
}
