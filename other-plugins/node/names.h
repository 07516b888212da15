/* V8 says what a piece of code is only in its name: "JS:*add file:///app/cart.js:12:13". */
#ifndef OTHER_PLUGINS_NODE_NAMES_H
#define OTHER_PLUGINS_NODE_NAMES_H

#include "agent/include/jitagent.h"
#include "common/text.h"

enum {
    NODE_NAME_SIZE = 4096 + 64 /* V8 cuts its names at 4096 bytes */
};

/* Sets the kind, the tier and the name, such as "add /app/cart.js:12:13", which is built in `name`.
 * `given` is not terminated. */
void describe_v8_code(struct jitagent_code *code, struct text *name, const char *given,
                      size_t length);

/* Where a name that `describe_v8_code` made has its script; false if it has none. */
bool script_in_name(const char *name, struct text *script);

#endif
