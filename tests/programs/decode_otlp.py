"""Prints as JSON what OpenTelemetry's classes find in requests, and checks the rules of their
dictionaries. It runs under the Python of .deps/opentelemetry."""

import json
import sys
from pathlib import Path

from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.profiles.v1development import profiles_service_pb2


def check_all_is_known(message):
    assert not len(UnknownFieldSet(message)), message.DESCRIPTOR.name
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                check_all_is_known(part)


def decode(path):
    request = profiles_service_pb2.ExportProfilesServiceRequest.FromString(path.read_bytes())
    check_all_is_known(request)
    tables = request.dictionary
    strings = tables.string_table
    for name in ("mapping", "location", "function", "attribute", "stack"):
        assert getattr(tables, f"{name}_table")[0].ByteSize() == 0
    assert strings[0] == "" and len(set(strings)) == len(strings)
    assert tables.link_table[0].trace_id == bytes(16)

    def attributes(owner):
        items = (tables.attribute_table[index] for index in owner.attribute_indices)
        return {strings[item.key_strindex]: item.value.string_value for item in items}

    def frames(sample):
        for index in tables.stack_table[sample.stack_index].location_indices:
            location = tables.location_table[index]
            assert location.address < tables.mapping_table[location.mapping_index].memory_limit
            for line in location.lines:
                yield strings[tables.function_table[line.function_index].name_strindex]

    def type_of(value):
        return f"{strings[value.type_strindex]}/{strings[value.unit_strindex]}"

    (resource,) = request.resource_profiles
    (scope,) = resource.scope_profiles
    (profile,) = scope.profiles
    return {
        "resource": {pair.key: pair.value.string_value for pair in resource.resource.attributes},
        "scope": scope.scope.name,
        "type": type_of(profile.sample_type),
        "period": [type_of(profile.period_type), profile.period],
        "time": [profile.time_unix_nano, profile.duration_nano],
        "id": profile.profile_id.hex(),
        "files": {strings[m.filename_strindex]: attributes(m) for m in tables.mapping_table},
        "samples": [[*s.values, [*frames(s)][::-1], attributes(s)] for s in profile.samples],
    }


json.dump([decode(Path(name)) for name in sys.argv[1:]], sys.stdout)
