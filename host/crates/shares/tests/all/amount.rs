use bulkhead_shares::parse_amount;

#[test]
fn amounts_take_decimal_and_binary_suffixes() {
    let read = ["1000", "64Mi", "64MiB", "1.5G", "2k"].map(parse_amount);
    assert_eq!(read, [1000, 64 << 20, 64 << 20, 1_500_000_000, 2000].map(Some));
    assert_eq!(["0", "-1", "lots", ""].map(parse_amount), [None; 4]);
}
