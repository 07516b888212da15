/* The parts of a frame's name: its type and namespace, or the script that it is in. */
#ifndef TOOLS_FORMATS_NAME_PARTS_H
#define TOOLS_FORMATS_NAME_PARTS_H

#include "tools/formats/profile.h"

/* All of the kernel as one frame. It needs no "_[k]" to say so. */
#define KERNEL_GROUP "[kernel]"

/* A function as a stack shows it: the one inlined at `position`, or else the code's own. */
struct shown_function {
    uint32_t name;
    uint32_t module;
};

struct shown_function shown_function(const struct profile *profile, uint32_t code,
                                     uint32_t position);

/* Each of these is the caller's to free, or NULL if the name has no such part. */

/* "/app/cart.js" of "add /app/cart.js:12:13", and "/app/cart.py" of "py::add:/app/cart.py". */
char *name_script(const char *name);

/* "Shop.Basket" of "Shop.Basket<int>.Weigh(int)", and "Shop" with `levels` 2. Of a script's
 * function, the script and its directory. */
char *name_scope(const char *name, unsigned levels);

/* What the function was shipped in: its file, its script's package, or the start of its namespace.
 */
char *function_package(const struct profile *profile, struct shown_function function);

#endif
