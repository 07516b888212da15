/* Reads the wire format of protocol buffers, one field at a time. */
#ifndef TOOLS_FORMATS_PROTOBUF_READER_H
#define TOOLS_FORMATS_PROTOBUF_READER_H

#include "common/cursor.h"

struct protobuf_field {
    uint64_t number;
    bool has_bytes; /* a string, a message or packed numbers, in place of `value` */
    uint64_t value;
    struct cursor bytes;
};

/* False at the end. If the message is damaged, its cursor has failed then. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    // clang-format off
    enum { VARINT, FIXED64, BYTES, FIXED32 = 5 };
    // clang-format on
    if (!cursor_left(message))
        return false;
    uint64_t tag = cursor_uleb128(message);
    unsigned type = tag & 7;
    *field = (struct protobuf_field){.number = tag >> 3, .has_bytes = type == BYTES};
    if (type == BYTES) {
        uint64_t size = cursor_uleb128(message);
        field->bytes = cursor_slice(message, message->at, size);
        cursor_take(message, size);
    } else if (type == VARINT) {
        field->value = cursor_uleb128(message);
    } else if (type == FIXED64 || type == FIXED32) {
        field->value = type == FIXED64 ? cursor_u64(message) : cursor_u32(message);
    } else {
        message->failed = true;
    }
    return !message->failed;
}

#endif
