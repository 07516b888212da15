/* What a store's answer means for the request. */
#ifndef TOOLS_PUSH_VERDICT_H
#define TOOLS_PUSH_VERDICT_H

#include "tools/push/client.h"

enum outcome {
    ACCEPTED,
    REFUSED,
    TO_BE_RETRIED,
};

struct verdict {
    enum outcome outcome;
    /* One line without secrets. An accepted request has one only if the store warns. */
    char reason[600];
};

struct verdict verdict_on(const struct exchange *exchange, const struct protocol *protocol,
                          const struct credentials *credentials);

#endif
