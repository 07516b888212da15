/* The protocols that there are. The first is the default. */
#ifndef TOOLS_PUSH_PROTOCOLS_H
#define TOOLS_PUSH_PROTOCOLS_H

#include "tools/push/protocol.h"

extern const struct protocol pyroscope_protocol, otlp_protocol;

/* Ends with NULL. */
const char *const *protocol_names(void);
const struct protocol *protocol_at(size_t index);

#endif
