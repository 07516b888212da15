/* What CoreCLR needs round the callbacks of a profiler for the main slot. */
#ifndef TESTS_PROGRAMS_PROFILER_SHELL_H
#define TESTS_PROGRAMS_PROFILER_SHELL_H

#include <stddef.h>
#include <stdint.h>

typedef void (*slot)(void);
enum {
    INITIALIZE = 3,
    SET_EVENT_MASK = 16,
    SLOTS = 98
};

/* The profiler defines this. The callbacks that it does not set do nothing. */
static void set_callbacks(slot callbacks[SLOTS]);

static int succeed(void)
{
    return 0;
}

/* It knows the first four callback interfaces, by the first word of their ids. */
static int query(void *self, const uint32_t *interface, void **result)
{
    static const uint32_t known[] = {0, 1, 0x176fbed1, 0x8a8cc829, 0x4fd2ed52, 0x7b63b2e3};
    *result = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        *result = *interface == known[i] ? self : *result;
    return *result ? 0 : (int)0x80004002;
}

static int create(void *self, void *outer, const void *interface, void **result)
{
    static slot callbacks[SLOTS];
    static slot *profiler = callbacks;
    (void)self, (void)outer, (void)interface;
    for (int i = 0; i < SLOTS; i++)
        callbacks[i] = (slot)succeed;
    callbacks[0] = (slot)query;
    set_callbacks(callbacks);
    *result = &profiler;
    return 0;
}

int DllGetClassObject(const void *class_id, const void *interface, void **result);

int DllGetClassObject(const void *class_id, const void *interface, void **result)
{
    static slot slots[] = {(slot)query, (slot)succeed, (slot)succeed, (slot)create, (slot)succeed};
    static slot *factory = slots;
    (void)class_id, (void)interface;
    *result = &factory;
    return 0;
}

#endif
