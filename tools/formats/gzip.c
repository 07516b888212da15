#include "tools/formats/gzip.h"

#include <zlib.h>

void gzip_in_place(struct protobuf *message)
{
    enum {
        WITH_GZIP_HEADER = MAX_WBITS + 16,
        MEMORY_LEVEL = 8,
        LEVEL = 3, /* the default takes three times as long, and saves little */
    };
    z_stream state = {.next_in = message->bytes.items, .avail_in = (uInt)message->bytes.count};
    if (deflateInit2(&state, LEVEL, Z_DEFLATED, WITH_GZIP_HEADER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    struct protobuf zipped = {0};
    state.avail_out = (uInt)deflateBound(&state, state.avail_in);
    vector_reserve(&zipped.bytes, state.avail_out);
    state.next_out = zipped.bytes.items;
    deflate(&state, Z_FINISH);
    zipped.bytes.count = state.total_out;
    deflateEnd(&state);
    protobuf_free(message);
    *message = zipped;
}
