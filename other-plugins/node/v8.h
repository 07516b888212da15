/* The part of V8's public C++ API that the plugin uses, as C sees it. The layout is that of
 * v8-callbacks.h in the versions below; with any other, the plugin stays off. */
#ifndef OTHER_PLUGINS_NODE_V8_H
#define OTHER_PLUGINS_NODE_V8_H

#include <stdbool.h>
#include <stddef.h>

enum {
    OLDEST_V8 = 10,
    NEWEST_V8 = 14,
};
#define KNOWN_NODES "Node 18 to 26"

enum v8_event_type {
    V8_CODE_ADDED,
    V8_CODE_MOVED,
    V8_CODE_REMOVED,
    V8_POSITION_ADDED,
    V8_POSITIONS_STARTED,
    V8_POSITIONS_ENDED,
};

enum v8_code_type {
    V8_BYTECODE,
    V8_MACHINE_CODE,
    V8_WASM_CODE,
};

/* v8::JitCodeEvent */
struct v8_event {
    enum v8_event_type type;
    enum v8_code_type code_type;
    void *address;
    size_t size;
    void *script; /* a Local<UnboundScript>, or NULL */
    void *user_data;
    void *wasm_source;
    union {
        struct {
            const char *text; /* not terminated */
            size_t length;
        } name;
        struct {
            size_t code_offset;
            size_t script_offset;
            int is_statement;
        } position;
        void *new_address;
    };
    void *isolate;
};

enum {
    V8_ENUMERATE_EXISTING = 1
};

struct v8 {
    const char *(*version)(void);
    void *(*current_isolate)(void);
    void (*request_interrupt)(void *isolate, void (*callback)(void *isolate, void *), void *);
    void (*set_event_handler)(void *isolate, int options, void (*handler)(struct v8_event *));
    const bool *is_initialized; /* Node's own note of that */

    /* These may be missing. */
    void (*code_range)(void *isolate, const char **start, size_t *size);
    int (*line_of_offset)(void *script, int offset); /* from 0; negative if there is none */
};

extern struct v8 v8;

/* Fills in `v8`. False, after one line for the user, unless this is a V8 that is known. */
bool v8_connect(void);

#endif
