/* Fills the cache of symbols from servers. Nothing else in the tools asks a symbol server. */
#ifndef TOOLS_SYMBOLS_FETCH_H
#define TOOLS_SYMBOLS_FETCH_H

#include "tools/symbols/missing.h"

struct fetch_options {
    const char *servers;    /* of either kind, with commas between; or NULL */
    const char *debuginfod; /* servers with blanks between; or NULL */
    unsigned timeout;       /* the seconds that may pass without a byte */
};

/* Tells of each module as it goes. A server's failure is only a warning, unless nothing could be
 * had. It changes the DEBUGINFOD_ variables of this process. */
bool fetch_symbols(const struct missing_symbols *missing, const struct fetch_options *options,
                   struct error *error);

#endif
