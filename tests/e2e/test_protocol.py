import math

import grpc
import pytest
from crossplane.function.proto.v1beta1 import run_function_pb2 as beta
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as beta_grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.empty_pb2 import Empty
from google.protobuf.struct_pb2 import Value
from google.protobuf.unknown_fields import UnknownFieldSet
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.e2e.client import (
    MIRROR,
    channel,
    connect,
    copied,
    copying,
    fatal,
    fn,
    guest,
    hostile,
    request,
)

V1 = "apiextensions.fn.proto.v1.FunctionRunnerService"
V1BETA1 = "apiextensions.fn.proto.v1beta1.FunctionRunnerService"


def test_the_tag_is_echoed_with_the_operators_ttl(serve):
    meta = connect(serve("--insecure", "--ttl=2m30s"))(copying("a")).meta
    assert (meta.tag, meta.ttl.seconds) == ("tag", 150)


def test_the_older_service_gives_the_same_answer(serve):
    server, sent = serve("--insecure"), copying("a")
    older = beta_grpc.FunctionRunnerServiceStub(channel(server)).RunFunction
    answer = older(beta.RunFunctionRequest.FromString(sent.SerializeToString()))
    assert fn.RunFunctionResponse.FromString(answer.SerializeToString()) == connect(server)(sent)


def test_an_operation_has_no_composite_and_gets_output(serve):
    watched = {"ops.crossplane.io/watched-resource": {"items": [{"resource": {"kind": "Pod"}}]}}
    given = guest(MIRROR, {"compose": {"job": {"kind": "Job"}}})
    response = connect(serve("--insecure"))(request(input=given, requiredResources=watched))
    assert response.output["composite"] is None
    assert response.output["required"]["ops.crossplane.io/watched-resource"][0]["kind"] == "Pod"
    assert response.desired.resources["job"].resource["kind"] == "Job"


def test_health_is_reported_for_the_server_and_each_service(serve):
    check = health_pb2_grpc.HealthStub(channel(serve("--insecure"))).Check
    for name in ["", V1, V1BETA1]:
        status = check(health_pb2.HealthCheckRequest(service=name)).status
        assert status == health_pb2.HealthCheckResponse.SERVING


def fields(message, seen):
    """Every field and enum value that a message can reach."""
    for field in message.fields:
        if field.full_name in seen:
            continue
        kind = field.message_type or field.enum_type
        values = field.enum_type and {value.name: value.number for value in field.enum_type.values}
        seen[field.full_name] = (field.number, field.type, kind and kind.full_name, values)
        if field.message_type:
            fields(field.message_type, seen)
    return seen


def test_reflection_describes_the_same_messages_as_crossplanes_sdk(serve):
    database = ProtoReflectionDescriptorDatabase(channel(serve("--insecure")))
    assert {V1, V1BETA1, "grpc.health.v1.Health"} <= set(database.get_services())
    method = DescriptorPool(database).FindServiceByName(V1).methods_by_name["RunFunction"]
    assert fields(method.input_type, {}) == fields(fn.RunFunctionRequest.DESCRIPTOR, {})
    assert fields(method.output_type, {}) == fields(fn.RunFunctionResponse.DESCRIPTOR, {})


def test_the_size_of_a_request_is_limited(serve):
    large = copying("a")
    large.observed.composite.resource["padding"] = "x" * (5 << 20)
    server = serve("--insecure")
    call = connect(server)
    with pytest.raises(grpc.RpcError, match=r"limit is 4194304; .* --max-recv-message-size to 6 or more"):
        call(large)
    assert server.wait_for("refused a request over --max-recv-message-size")["bytes"] == large.ByteSize()
    assert copied(call(copying("a"))) == "a"
    assert copied(connect(serve("--insecure", "--max-recv-message-size=6"))(large)) == "a"


def test_a_response_too_large_for_crossplane_becomes_a_fatal_result(serve):
    assert "--output-limit" in fatal(connect(serve("--insecure"))(hostile({"compose": 5})))


def test_an_unknown_service_or_method_is_unimplemented(serve):
    connection = channel(serve("--insecure"))
    for path in [f"/{V1}/Other", f"/{V1}x/RunFunction", f"/other/{V1}/RunFunction", f"/{V1}"]:
        with pytest.raises(grpc.RpcError) as error:
            connection.unary_unary(path)(b"")
        assert error.value.code() == grpc.StatusCode.UNIMPLEMENTED


def test_bytes_that_are_no_request_get_an_error(serve):
    server = serve("--insecure")
    with pytest.raises(grpc.RpcError, match="decode"):
        channel(server).unary_unary(f"/{V1}/RunFunction")(b"\x12\xff")
    assert copied(connect(server)(copying("a"))) == "a"


def field(number, payload):
    """A length-delimited field, for messages that protobuf's own library would not write."""
    length, rest = bytearray(), len(payload)
    while rest > 0x7F:
        length.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([number << 3 | 2, *length, rest]) + payload


def member(key, value):
    return field(1, field(1, key) + field(2, value))


def nested(depth):
    value = b""
    for _ in range(depth):
        value = field(6, field(1, value))
    return value


def number(value):
    return Value(number_value=value).SerializeToString()


FAULTY_MEMBERS = [
    (member(b"odd", nested(20_000)), "nests deeper than 256"),
    (member(b"odd", number(math.nan)), "NaN or an infinity"),
    (member(b"odd", number(-math.inf)), "NaN or an infinity"),
    (member(b"odd", field(3, b"\xff")), "not valid UTF-8"),
    (member(b"odd", field(5, member(b"\xc3", b""))), "not valid UTF-8"),
    (member(b"odd", b"\x2a\x05cut"), "not a well-formed"),
]


def message_of(answer):
    """The Fatal result, from an answer whose documents may be ones that protobuf's library refuses."""
    results = [it.data for it in UnknownFieldSet(Empty.FromString(answer)) if it.field_number == 3]
    return fatal(fn.RunFunctionResponse(results=[fn.Result.FromString(result) for result in results]))


def test_a_faulty_document_gets_a_fatal_result_that_names_the_fault(serve):
    server = serve("--insecure")
    send = channel(server).unary_unary(f"/{V1}/RunFunction")
    mirroring = request(input=guest(MIRROR, {})).SerializeToString()
    composing = copying("a").input.SerializeToString()
    for members, fault in FAULTY_MEMBERS:
        in_input, in_context = field(4, composing + members), mirroring + field(5, members)
        in_composite = mirroring + field(2, field(1, field(1, members)))
        for sent in [in_input, in_context, in_composite]:
            assert fault in message_of(send(sent))
    assert copied(connect(server)(copying("a"))) == "a"


def test_a_name_that_is_not_utf8_gets_an_error_that_names_its_field(serve):
    send = channel(serve("--insecure")).unary_unary(f"/{V1}/RunFunction")
    with pytest.raises(grpc.RpcError, match=r"State\.resources.*not UTF-8"):
        send(field(2, field(2, field(1, b"\xff"))))
