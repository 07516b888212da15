/* V8 reports its builtins where they lie in its own file. To keep calls short, an isolate may also
 * run a copy of them beside its code, which is not reported and is often anonymous memory. */
#ifndef OTHER_PLUGINS_NODE_BUILTINS_H
#define OTHER_PLUGINS_NODE_BUILTINS_H

#include "agent/include/jitagent.h"

/* All zeros is an empty list. */
struct builtins {
    struct jitagent_code *items;
    size_t count;
    size_t capacity;
};

/* Takes the place of `jitagent_code_load` while an isolate lists its code. */
void builtins_add(struct builtins *builtins, const struct jitagent_code *code);

/* Logs the isolate's copy, and the originals unless an earlier isolate has. Frees the list. */
void builtins_log(struct builtins *builtins, void *isolate);

#endif
