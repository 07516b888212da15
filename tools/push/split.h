/* Cuts a window's profile into requests: one for each service and view, or more if that would be
 * too large for a store. */
#ifndef TOOLS_PUSH_SPLIT_H
#define TOOLS_PUSH_SPLIT_H

#include "tools/push/protocol.h"

struct splitter {
    const struct protocol *protocol;
    const struct strings *label_keys; /* the labels of samples that go along */
    /* It may change the body. */
    void (*take)(void *context, const struct service_profile *profile, struct protobuf *body);
    void *context;
};

/* Processes with equal attributes are one service, and those without any are left out. */
void split_into_requests(const struct splitter *splitter, const struct profile *profile);

#endif
