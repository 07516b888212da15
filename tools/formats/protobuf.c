#include "tools/formats/protobuf.h"

enum {
    WIRE_NUMBER = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
};

void protobuf_pack(struct protobuf *packed, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vector_push(&packed->bytes, (uint8_t)(value | 0x80));
    vector_push(&packed->bytes, (uint8_t)value);
}

void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    protobuf_pack(message, field << 3 | WIRE_NUMBER);
    protobuf_pack(message, value);
}

void protobuf_add_fixed64(struct protobuf *message, unsigned field, uint64_t value)
{
    protobuf_pack(message, field << 3 | WIRE_FIXED64);
    for (unsigned shift = 0; shift < 64; shift += 8)
        vector_push(&message->bytes, (uint8_t)(value >> shift));
}

void protobuf_add_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t size)
{
    protobuf_pack(message, field << 3 | WIRE_BYTES);
    protobuf_pack(message, size);
    if (size)
        vector_append(&message->bytes, bytes, size);
}

void protobuf_add_string(struct protobuf *message, unsigned field, const char *text)
{
    protobuf_add_bytes(message, field, text, strlen(text));
}

void protobuf_add_part(struct protobuf *message, unsigned field, struct protobuf *part)
{
    protobuf_add_bytes(message, field, part->bytes.items, part->bytes.count);
    part->bytes.count = 0;
}
