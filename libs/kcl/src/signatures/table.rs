//! Every function of the library, with the parameter names and types that official KCL checks.

use crate::signatures::Type::{self, Any, Bool, Dict, Float, Function, Int, List, Str, Union};
use crate::signatures::{Module, Owner, Parameter, Signature};

const NUMBER: Type = Union(&[Int, Float]);
const LIST: Type = List(&Any);
const STRINGS: Type = List(&Str);
const DICT: Type = Dict(&Any, &Any);
const CONFIG: Type = Dict(&Str, &Any);
const ITERABLE: Type = Union(&[Str, DICT, LIST]);

/// Reads `Variant = name(required; optional) variadic -> result`.
macro_rules! natives {
    ($($owner:expr => {$(
        $variant:ident = $name:ident(
            $($required:ident: $required_ty:expr),* $(; $($optional:ident: $optional_ty:expr),*)?
        ) $($variadic:ident)? -> $result:expr,
    )*})*) => {
        /// A function of the library.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Native {
            $($(#[doc = concat!("`", stringify!($name), "`")] $variant,)*)*
        }

        impl Native {
            /// Every function, in the order of its index.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];
        }

        pub(crate) static SIGNATURES: [Signature; Native::ALL.len()] = [$($(Signature {
            owner: $owner,
            name: stringify!($name),
            parameters: &[
                $(Parameter { name: stringify!($required), ty: $required_ty },)*
                $($(Parameter { name: stringify!($optional), ty: $optional_ty },)*)?
            ],
            required: <[&str]>::len(&[$(stringify!($required)),*]),
            variadic: !stringify!($($variadic)?).is_empty(),
            result: $result,
        },)*)*];
    };
}

// Sorted by owner and then by name, for the binary search in `Native::find`.
natives! {
    Owner::Str => {
        StrCapitalize = capitalize() -> Str,
        StrChars = chars() -> STRINGS,
        StrCount = count(sub: Str; start: Int, end: Int) -> Int,
        StrEndswith = endswith(val: Str; start: Int, end: Int) -> Bool,
        StrFind = find(sub: Str; start: Int, end: Int) -> Int,
        StrFormat = format() variadic -> Str,
        StrIndex = index(sub: Str; start: Int, end: Int) -> Int,
        StrIsalnum = isalnum() -> Bool,
        StrIsalpha = isalpha() -> Bool,
        StrIsdigit = isdigit() -> Bool,
        StrIslower = islower() -> Bool,
        StrIsspace = isspace() -> Bool,
        StrIstitle = istitle() -> Bool,
        StrIsupper = isupper() -> Bool,
        StrJoin = join(iter: LIST) -> Str,
        StrLower = lower() -> Str,
        StrLstrip = lstrip(; chars: Str) -> Str,
        StrRemoveprefix = removeprefix(prefix: Str) -> Str,
        StrRemovesuffix = removesuffix(suffix: Str) -> Str,
        StrReplace = replace(old: Str, new: Str; count: Int) -> Str,
        StrRfind = rfind(sub: Str; start: Int, end: Int) -> Int,
        StrRindex = rindex(sub: Str; start: Int, end: Int) -> Int,
        StrRsplit = rsplit(; sep: Str, maxsplit: Int) -> STRINGS,
        StrRstrip = rstrip(; chars: Str) -> Str,
        StrSplit = split(; sep: Str, maxsplit: Int) -> STRINGS,
        StrSplitlines = splitlines(; keepends: Bool) -> STRINGS,
        StrStartswith = startswith(val: Str; start: Int, end: Int) -> Bool,
        StrStrip = strip(; chars: Str) -> Str,
        StrTitle = title() -> Str,
        StrUpper = upper() -> Str,
    }
    Owner::Builtin => {
        Abs = abs(inval: Any) -> Any,
        AllTrue = all_true(inval: LIST) -> Bool,
        AnyTrue = any_true(inval: LIST) -> Bool,
        Bin = bin(number: Int) -> Str,
        Bool = bool(; x: Any) -> Bool,
        Dict = dict(; x: Any) variadic -> DICT,
        Float = float(number: Any) -> Float,
        Hex = hex(number: Int) -> Str,
        Int = int(number: Any; base: Int) -> Int,
        Isnullish = isnullish(inval: Any) -> Bool,
        Isunique = isunique(inval: LIST) -> Bool,
        Len = len(inval: ITERABLE) -> Int,
        List = list(; x: Any) -> LIST,
        Max = max() variadic -> Any,
        Min = min() variadic -> Any,
        Multiplyof = multiplyof(a: Int, b: Int) -> Bool,
        Oct = oct(number: Int) -> Str,
        Option = option(key: Str; type: Str, required: Bool, default: Any, help: Str) -> Any,
        Ord = ord(c: Str) -> Int,
        Pow = pow(x: NUMBER, y: NUMBER; z: NUMBER) -> NUMBER,
        Print = print() variadic -> Type::None,
        Range = range(; start: Int, stop: Int, step: Int) -> List(&Int),
        Reduce = reduce(reducer: Function(&[Any, Any], &Any), list: LIST; initial: Any) -> Any,
        Round = round(number: NUMBER; ndigits: Int) -> NUMBER,
        Sorted = sorted(inval: ITERABLE; reverse: Bool) -> LIST,
        Str = str(; x: Any) -> Str,
        Sum = sum(iterable: LIST; start: Any) -> Any,
        Typeof = typeof(x: Any; full_name: Bool) -> Str,
        Zip = zip() variadic -> LIST,
    }
    Owner::Module(Module::Base32) => {
        Base32Decode = decode(value: Str) -> Str,
        Base32Encode = encode(value: Str) -> Str,
    }
    Owner::Module(Module::Base64) => {
        Base64Decode = decode(value: Str) -> Str,
        Base64Encode = encode(value: Str; encoding: Str) -> Str,
    }
    Owner::Module(Module::Collection) => {
        CollectionUnionAll = union_all(num: LIST) -> Any,
    }
    Owner::Module(Module::Crypto) => {
        CryptoBlake3 = blake3(value: Str; encoding: Str) -> Str,
        CryptoFilesha256 = filesha256(filepath: Str) -> Str,
        CryptoMd5 = md5(value: Str; encoding: Str) -> Str,
        CryptoSha1 = sha1(value: Str; encoding: Str) -> Str,
        CryptoSha224 = sha224(value: Str; encoding: Str) -> Str,
        CryptoSha256 = sha256(value: Str; encoding: Str) -> Str,
        CryptoSha384 = sha384(value: Str; encoding: Str) -> Str,
        CryptoSha512 = sha512(value: Str; encoding: Str) -> Str,
        CryptoUuid = uuid() -> Str,
    }
    Owner::Module(Module::Datetime) => {
        DatetimeDate = date() -> Str,
        DatetimeIsIso8601 = is_iso8601(date: Str) -> Bool,
        DatetimeIsRfc3339 = is_rfc3339(date: Str) -> Bool,
        DatetimeNow = now(; format: Str, ticks: Float) -> Str,
        DatetimeTicks = ticks() -> Float,
        DatetimeToday = today() -> Str,
        DatetimeValidate = validate(date: Str, format: Str) -> Bool,
    }
    Owner::Module(Module::Duration) => {
        DurationAdd = add(a: Str, b: Str) -> Str,
        DurationAddToDatetime = add_to_datetime(dt: Str, d: Str) -> Str,
        DurationDay = day(n: Float) -> Str,
        DurationFromSeconds = from_seconds(n: Float) -> Str,
        DurationHour = hour(n: Float) -> Str,
        DurationIsValid = is_valid(d: Str) -> Bool,
        DurationMinute = minute(n: Float) -> Str,
        DurationParse = parse(d: Str) -> Str,
        DurationSecond = second(n: Float) -> Str,
        DurationSub = sub(a: Str, b: Str) -> Str,
        DurationSubFromDatetime = sub_from_datetime(dt: Str, d: Str) -> Str,
        DurationToSeconds = to_seconds(d: Str) -> Float,
    }
    Owner::Module(Module::File) => {
        FileAbs = abs(filepath: Str) -> Str,
        FileAppend = append(filepath: Str, content: Str) -> Any,
        FileCp = cp(src: Str, dest: Str) -> Any,
        FileCurrent = current() -> Str,
        FileDelete = delete(filepath: Str) -> Any,
        FileExists = exists(filepath: Str) -> Bool,
        FileGlob = glob(pattern: Str) -> STRINGS,
        FileMkdir = mkdir(directory: Str; exists: Bool) -> Any,
        FileModpath = modpath() -> Str,
        FileMv = mv(src: Str, dest: Str) -> Any,
        FileRead = read(filepath: Str) -> Str,
        FileReadEnv = read_env(key: Str) -> Str,
        FileReadbase64 = readbase64(filepath: Str) -> Str,
        FileSize = size(filepath: Str) -> Int,
        FileWorkdir = workdir() -> Str,
        FileWrite = write(filepath: Str, content: Str) -> Any,
    }
    Owner::Module(Module::Json) => {
        JsonDecode = decode(value: Str) -> Any,
        JsonDumpToFile = dump_to_file(data: Any, filename: Str; sort_keys: Bool, indent: Int, ignore_private: Bool, ignore_none: Bool) -> Str,
        JsonEncode = encode(data: Any; sort_keys: Bool, indent: Int, ignore_private: Bool, ignore_none: Bool) -> Str,
        JsonMerge = merge(src: Any, patch: Any) -> Any,
        JsonValidate = validate(value: Str) -> Bool,
    }
    Owner::Module(Module::Manifests) => {
        ManifestsYamlStream = yaml_stream(values: Any; opts: CONFIG) -> Any,
    }
    Owner::Module(Module::Math) => {
        MathCeil = ceil(x: NUMBER) -> Int,
        MathExp = exp(x: NUMBER) -> Float,
        MathExpm1 = expm1(x: NUMBER) -> Float,
        MathFactorial = factorial(x: NUMBER) -> Int,
        MathFloor = floor(x: NUMBER) -> Int,
        MathGcd = gcd(a: Int, b: Int) -> Int,
        MathIsfinite = isfinite(x: NUMBER) -> Bool,
        MathIsinf = isinf(x: NUMBER) -> Bool,
        MathIsnan = isnan(x: NUMBER) -> Bool,
        MathLog = log(x: NUMBER; e: Float) -> Float,
        MathLog10 = log10(x: NUMBER) -> Float,
        MathLog1p = log1p(x: NUMBER) -> Float,
        MathLog2 = log2(x: NUMBER) -> Float,
        MathModf = modf(x: NUMBER) -> List(&Float),
        MathPow = pow(x: NUMBER, y: NUMBER) -> Float,
        MathSqrt = sqrt(x: NUMBER) -> Float,
    }
    Owner::Module(Module::Net) => {
        NetCidrHost = CIDR_host(cidr: Str, host_num: Int) -> Str,
        NetCidrNetmask = CIDR_netmask(cidr: Str) -> Str,
        NetCidrSubnet = CIDR_subnet(cidr: Str, additional_bits: Int, net_num: Int) -> Str,
        NetCidrSubnets = CIDR_subnets(cidr: Str, additional_bits: List(&Int)) -> STRINGS,
        NetIpString = IP_string(ip: Str) -> Str,
        NetFqdn = fqdn(; name: Str) -> Str,
        NetIsIp = is_IP(ip: Str) -> Bool,
        NetIsIpInCidr = is_IP_in_CIDR(ip: Str, cidr: Str) -> Bool,
        NetIsIpv4 = is_IPv4(ip: Str) -> Bool,
        NetIsIpv6 = is_IPv6(ip: Str) -> Bool,
        NetIsGlobalUnicastIp = is_global_unicast_IP(ip: Str) -> Bool,
        NetIsInterfaceLocalMulticastIp = is_interface_local_multicast_IP(ip: Str) -> Bool,
        NetIsLinkLocalMulticastIp = is_link_local_multicast_IP(ip: Str) -> Bool,
        NetIsLinkLocalUnicastIp = is_link_local_unicast_IP(ip: Str) -> Bool,
        NetIsLoopbackIp = is_loopback_IP(ip: Str) -> Bool,
        NetIsMulticastIp = is_multicast_IP(ip: Str) -> Bool,
        NetIsUnspecifiedIp = is_unspecified_IP(ip: Str) -> Bool,
        NetJoinHostPort = join_host_port(host: Str, port: Union(&[Int, Str])) -> Str,
        NetParseCidr = parse_CIDR(cidr: Str) -> CONFIG,
        NetParseIp = parse_IP(ip: Str) -> Str,
        NetSplitHostPort = split_host_port(ip_end_point: Str) -> STRINGS,
        NetToIp4 = to_IP4(ip: Str) -> Str,
        NetToIp6 = to_IP6(ip: Str) -> Str,
    }
    Owner::Module(Module::Regex) => {
        RegexCompile = compile(pattern: Str) -> Bool,
        RegexFindall = findall(string: Str, pattern: Str) -> STRINGS,
        RegexMatch = match(string: Str, pattern: Str) -> Bool,
        RegexReplace = replace(string: Str, pattern: Str, replace: Str; count: Int) -> Str,
        RegexSearch = search(string: Str, pattern: Str) -> Bool,
        RegexSplit = split(string: Str, pattern: Str; maxsplit: Int) -> STRINGS,
    }
    Owner::Module(Module::Runtime) => {
        RuntimeCatch = catch(func: Function(&[], &Any)) -> Str,
    }
    Owner::Module(Module::Template) => {
        TemplateExecute = execute(template: Str; data: CONFIG) -> Str,
        TemplateHtmlEscape = html_escape(data: Str) -> Str,
    }
    Owner::Module(Module::Units) => {
        UnitsToG = to_G(num: NUMBER) -> Str,
        UnitsToGi = to_Gi(num: NUMBER) -> Str,
        UnitsToK = to_K(num: NUMBER) -> Str,
        UnitsToKi = to_Ki(num: NUMBER) -> Str,
        UnitsToM = to_M(num: NUMBER) -> Str,
        UnitsToMi = to_Mi(num: NUMBER) -> Str,
        UnitsToP = to_P(num: NUMBER) -> Str,
        UnitsToPi = to_Pi(num: NUMBER) -> Str,
        UnitsToT = to_T(num: NUMBER) -> Str,
        UnitsToTi = to_Ti(num: NUMBER) -> Str,
        UnitsToMilli = to_m(num: NUMBER) -> Str,
        UnitsToNano = to_n(num: NUMBER) -> Str,
        UnitsToMicro = to_u(num: NUMBER) -> Str,
    }
    Owner::Module(Module::Yaml) => {
        YamlDecode = decode(value: Str) -> Any,
        YamlDecodeAll = decode_all(value: Str) -> LIST,
        YamlDumpAllToFile = dump_all_to_file(data: LIST, filename: Str; sort_keys: Bool, ignore_private: Bool, ignore_none: Bool) -> Str,
        YamlDumpToFile = dump_to_file(data: Any, filename: Str; sort_keys: Bool, ignore_private: Bool, ignore_none: Bool) -> Str,
        YamlEncode = encode(data: Any; sort_keys: Bool, ignore_private: Bool, ignore_none: Bool, multiline_string: Bool) -> Str,
        YamlEncodeAll = encode_all(data: LIST; sort_keys: Bool, ignore_private: Bool, ignore_none: Bool) -> Str,
        YamlValidate = validate(value: Str) -> Bool,
    }
}
