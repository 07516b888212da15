/* Writes the wire format of protocol buffers: as much of it as pprof and OTLP need. */
#ifndef TOOLS_FORMATS_PROTOBUF_H
#define TOOLS_FORMATS_PROTOBUF_H

#include "tools/base/memory.h"

/* A message, or the numbers of a packed field. All zeros is an empty one. */
struct protobuf {
    VECTOR(uint8_t) bytes;
};

void protobuf_pack(struct protobuf *packed, uint64_t value);

/* 0 is every number's default, and is left out. */
void protobuf_add_number(struct protobuf *message, unsigned field, uint64_t value);
void protobuf_add_fixed64(struct protobuf *message, unsigned field, uint64_t value);
void protobuf_add_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t size);
void protobuf_add_string(struct protobuf *message, unsigned field, const char *text);

/* Empties `part`, so that it can be used again. */
void protobuf_add_part(struct protobuf *message, unsigned field, struct protobuf *part);

static inline void protobuf_free(struct protobuf *message)
{
    vector_free(&message->bytes);
}

#endif
