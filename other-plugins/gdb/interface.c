/* The GDB JIT interface, as the chapter "JIT Compilation Interface" of gdb's manual defines it: a
 * JIT describes its code in ELF objects, links each into a list, and calls an empty function for
 * the debugger to stop in. It holds its own lock over that call, which comes before the code runs.
 */
#include "agent/arch/detour.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "other-plugins/gdb/functions.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

EXPORTED void jitagent_plugin_preload(void);

enum {
    INTERFACE_VERSION = 1,
    ACTION_REGISTER = 1,
    ACTION_UNREGISTER = 2,
};

struct entry {
    const struct entry *next, *previous;
    const void *object;
    uint64_t size;
};

struct descriptor {
    uint32_t version;
    uint32_t action;
    const struct entry *relevant, *first;
};

static const struct descriptor *descriptor;
static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);

static void warn_once(const char *message)
{
    static bool has_warned;
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        jitagent_warn(message);
}

static void log_function(void *entry, struct jitagent_code *code)
{
    int status;
    bool is_mangled = demangle && strncmp(code->name, "_Z", 2) == 0;
    char *readable = is_mangled ? demangle(code->name, NULL, NULL, &status) : NULL;
    code->name = readable ? readable : code->name;
    code->module = (uintptr_t)entry;
    jitagent_code_load(code);
    free(readable);
}

static void log_object(const struct entry *entry)
{
    struct object object;
    if (!object_open(&object, cursor_over(entry->object, entry->size))) {
        warn_once(
            "leaving out code that was registered for gdb with something other than an "
            "ELF object for this machine; a perf map or jitdump of the JIT's own would name it");
        return;
    }
    jitagent_start("gdb-jit", NULL);
    struct jitagent_module module = {
        .struct_size = sizeof module, .id = (uintptr_t)entry, .name = object_source_name(&object)};
    jitagent_module_load(&module);
    bool wants_lines = jitagent_wishes() & (JITAGENT_WANTS_OFFSETS | JITAGENT_WANTS_LINES);
    object_each_function(&object, wants_lines, log_function, (void *)entry);
}

static void on_notice(void)
{
    int saved_errno = errno;
    const struct entry *entry = descriptor->relevant;
    if (descriptor->version != INTERFACE_VERSION)
        warn_once("staying off: this version of the GDB JIT interface is not known");
    else if (entry && descriptor->action == ACTION_REGISTER)
        log_object(entry);
    else if (entry && descriptor->action == ACTION_UNREGISTER)
        jitagent_module_unload((uintptr_t)entry);
    errno = saved_errno;
}

void jitagent_plugin_preload(void)
{
    descriptor = dlsym(RTLD_DEFAULT, "__jit_debug_descriptor");
    demangle = (__typeof__(demangle))dlsym(RTLD_DEFAULT, "__cxa_demangle");
    if (!detour_empty_function(dlsym(RTLD_DEFAULT, "__jit_debug_register_code"), on_notice)) {
        warn_once("staying off: __jit_debug_register_code is not exported, is in a debugger's use "
                  "or cannot be patched, so code that is registered for gdb will have no names");
        return;
    }
    /* What constructors have registered before ours ran. */
    const struct entry *entry = descriptor->version == INTERFACE_VERSION ? descriptor->first : NULL;
    for (; entry; entry = entry->next)
        log_object(entry);
}
