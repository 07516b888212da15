/* V8 reports no frees. It does report all code that is put anywhere, and that ends the code that
 * was there. Moves come from the threads of the garbage collector. */
#include "node-plugin/code_events.h"

#include "agent/include/jitagent.h"
#include "node-plugin/builtins.h"
#include "node-plugin/names.h"
#include "node-plugin/positions.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool wants_lines;
static _Thread_local struct builtins *enumerated; /* while the isolate lists its code */

static bool names_builtin(const char *name)
{
    return starts_with(name, "Builtins_") || starts_with(name, "BytecodeHandler:");
}

static void add_code(const struct v8_event *event)
{
    char buffer[NODE_NAME_SIZE];
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = event->address,
        .size = event->size,
        .flags = JITAGENT_CODE_READABLE | JITAGENT_CODE_FRAME_POINTER,
    };
    /* WebAssembly is compiled by other threads, and reported at the next interrupt. */
    if (enumerated || event->code_type == V8_WASM_CODE)
        code.flags |= JITAGENT_CODE_LATE;
    struct text name = text_over(buffer, sizeof buffer);
    describe_v8_code(&code, &name, event->name.text, event->name.length);
    if (event->code_type == V8_BYTECODE) {
        positions_name_bytecode(event, code.name);
        return;
    }
    if (enumerated && names_builtin(code.name) && !code.tier) {
        builtins_add(enumerated, &code);
        return;
    }
    void *lines = wants_lines ? positions_add_lines(event, &code) : NULL;
    jitagent_code_load(&code);
    free(lines);
}

static void handle(struct v8_event *event)
{
    bool is_wanted = event->size && event->code_type != V8_BYTECODE;
    if (event->type == V8_CODE_ADDED && (is_wanted || (event->size && wants_lines)))
        add_code(event);
    else if (event->type == V8_CODE_MOVED && is_wanted)
        jitagent_code_move(event->address, event->new_address, event->size);
    else if (event->type == V8_CODE_REMOVED && is_wanted)
        jitagent_code_unload(event->address, event->size);
    else if (event->type >= V8_POSITION_ADDED && wants_lines)
        positions_take(event);
}

void code_events_subscribe(void *isolate)
{
    wants_lines = v8.line_of_offset && jitagent_wishes() & JITAGENT_WANTS_OFFSETS;
    struct builtins builtins = {0};
    enumerated = &builtins;
    v8.set_event_handler(isolate, V8_ENUMERATE_EXISTING, handle);
    enumerated = NULL;
    builtins_log(&builtins, isolate);
}
