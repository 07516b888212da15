/* V8 reports no frees. It does report all code that is put anywhere, and that ends the code that
 * was there. Moves come from the threads of the garbage collector.
 *
 * Interpreted functions are named by their bytecode. V8's --interpreted-frames-native-stack would
 * name them too, but V8 refuses snapshots and cached bytecode that were made under other flags. */
#include "other-plugins/node/code_events.h"

#include "agent/include/jitagent.h"
#include "other-plugins/node/builtins.h"
#include "other-plugins/node/names.h"
#include "other-plugins/node/positions.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool wants_lines;
static _Thread_local struct builtins *enumerated; /* while the isolate lists its code */

/* The frame holds the bytecode's object, and in the upper half of the next word an offset in it. */
static const struct jitagent_interpreter ignition = {.pointer_slot = -32, .index_slot = -36};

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
        code.flags |= JITAGENT_CODE_BYTECODE;
        jitagent_code_load(&code);
        return;
    }
    if (strcmp(code.name, "Builtins_InterpreterEntryTrampoline") == 0)
        code.interpreter = &ignition;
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
    bool is_wanted = event->size && (wants_lines || event->code_type != V8_BYTECODE);
    if (event->type == V8_CODE_ADDED && is_wanted)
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
