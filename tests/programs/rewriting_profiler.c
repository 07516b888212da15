/* A CoreCLR profiler that, like a tracing agent, puts IL in front of the first method of
 * Rewritten.exe. REWRITE_BY=rejit asks for a ReJIT, and REWRITE_BY=body replaces the body. */
#include "tests/programs/profiler_shell.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    ON_MODULE_LOADED = 14,
    ON_REJIT_PARAMETERS = 84,

    GET_MODULE = 20,
    GET_BODY = 22,
    GET_ALLOCATOR = 23,
    SET_BODY = 24,
    REQUEST_REJIT = 73,
    ALLOCATE = 3,
    SET_REJIT_BODY = 4,

    MONITOR_MODULES = 0x4,
    ENABLE_REJIT = 0x40000,
    FIRST_METHOD = 0x06000001,
    ADDED_NOPS = 1, /* so that no offset lies beyond the old IL */
    LARGEST_TINY_BODY = 64,
};

#define CALL(object, index, types, ...) ((int(*) types)(*(object))[index])(object, __VA_ARGS__)

static slot **info;
static uintptr_t target;

static int initialize(void *self, slot **given)
{
    (void)self;
    info = given; /* one object has all versions of the interface */
    return CALL(info, SET_EVENT_MASK, (void *, uint32_t), MONITOR_MODULES | ENABLE_REJIT);
}

/* The header of a tiny body is one byte, with the size in its upper six bits. */
static uint32_t write_body(uint8_t *body)
{
    const uint8_t *old;
    uint32_t size;
    CALL(info, GET_BODY, (void *, uintptr_t, uint32_t, const uint8_t **, uint32_t *), target,
         FIRST_METHOD, &old, &size);
    if ((old[0] & 3) != 2 || size + ADDED_NOPS > LARGEST_TINY_BODY)
        abort();
    body[0] = (uint8_t)(old[0] + (ADDED_NOPS << 2));
    memset(body + 1, 0, ADDED_NOPS);
    memcpy(body + 1 + ADDED_NOPS, old + 1, size - 1);
    return size + ADDED_NOPS;
}

static void replace_body(void)
{
    slot **allocator;
    CALL(info, GET_ALLOCATOR, (void *, uintptr_t, slot ***), target, &allocator);
    uint8_t *body =
        ((uint8_t * (*)(void *, uint32_t))(*allocator)[ALLOCATE])(allocator, LARGEST_TINY_BODY);
    write_body(body);
    CALL(info, SET_BODY, (void *, uintptr_t, uint32_t, uint8_t *), target, FIRST_METHOD, body);
}

static void *request_rejit(void *unused)
{
    uint32_t method = FIRST_METHOD;
    CALL(info, REQUEST_REJIT, (void *, uint32_t, uintptr_t *, uint32_t *), 1, &target, &method);
    return unused;
}

static int on_module_loaded(void *self, uintptr_t module)
{
    static const uint16_t wanted[] = u"/Rewritten.exe";
    uint16_t path[4096] = {0};
    uint32_t length;
    (void)self;
    CALL(info, GET_MODULE, (void *, uintptr_t, void *, uint32_t, uint32_t *, uint16_t *, void *),
         module, NULL, 4096, &length, path, NULL);
    if (!memmem(path, sizeof path, wanted, sizeof wanted))
        return 0;
    target = module;
    const char *way = getenv("REWRITE_BY");
    pthread_t thread;
    if (way && strcmp(way, "body") == 0)
        replace_body();
    else if (pthread_create(&thread, NULL, request_rejit, NULL) == 0)
        pthread_detach(thread);
    return 0;
}

static int on_rejit_parameters(void *self, uintptr_t module, uint32_t method, slot **control)
{
    uint8_t body[LARGEST_TINY_BODY];
    uint32_t size = write_body(body);
    (void)self, (void)module, (void)method;
    return CALL(control, SET_REJIT_BODY, (void *, uint32_t, uint8_t *), size, body);
}

static void set_callbacks(slot callbacks[SLOTS])
{
    callbacks[INITIALIZE] = (slot)initialize;
    callbacks[ON_MODULE_LOADED] = (slot)on_module_loaded;
    callbacks[ON_REJIT_PARAMETERS] = (slot)on_rejit_parameters;
}
