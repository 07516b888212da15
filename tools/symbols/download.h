/* One request to one server, with libcurl or libdebuginfod. */
#ifndef TOOLS_SYMBOLS_DOWNLOAD_H
#define TOOLS_SYMBOLS_DOWNLOAD_H

#include "tools/base/error.h"
#include "tools/space/symbol_cache.h"

#include <stdint.h>

enum download_result {
    DOWNLOAD_DONE,
    DOWNLOAD_ABSENT,
    DOWNLOAD_FAILED,
    DOWNLOAD_UNANSWERED, /* the server is not worth asking again */
};

struct download {
    const char *server;
    const char *name; /* of the module */
    const char *build_id;
    enum cached_kind kind;
    const char *directory; /* an empty one */
    unsigned timeout;      /* the seconds that may pass without a byte */

    char *path;           /* of the file in `directory`; the caller frees it */
    struct error problem; /* unless it is done or absent */
    uint64_t received, received_at;
    bool has_stalled;
};

typedef enum download_result download_method(struct download *download);

/* From a server of Microsoft's kind, which speaks the Simple Symbol Query Protocol. */
download_method download_from_symbol_store;
download_method download_from_debuginfod;

#endif
