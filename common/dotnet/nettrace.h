/* Reads the stream of an EventPipe session (the nettrace format, versions 4 and 5) as it arrives.
 */
#ifndef COMMON_DOTNET_NETTRACE_H
#define COMMON_DOTNET_NETTRACE_H

#include "common/cursor.h"

struct nettrace_reader {
    const char *provider; /* the events of others are passed over */
    /* Gives exactly `size` bytes, or false. */
    bool (*read)(void *context, void *bytes, size_t size);
    void (*take_event)(void *context, uint32_t id, struct cursor payload);
    void *context;
};

/* True if the stream was whole. Events before any damage have been taken in either case. */
bool nettrace_read(const struct nettrace_reader *reader);

#endif
