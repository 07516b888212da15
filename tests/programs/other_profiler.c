/* A CoreCLR profiler of the user's own, for the main slot. It says how many methods it saw. */
#include <stdint.h>
#include <stdio.h>

typedef void (*slot)(void);
enum {
    INITIALIZE = 3,
    SHUTDOWN = 4,
    JIT_FINISHED = 24,
    SET_EVENT_MASK = 16,
    SLOTS = 98
};

static slot callbacks[SLOTS];
static slot *profiler = callbacks;
static int compiled;

static int succeed(void)
{
    return 0;
}

/* It knows the first two callback interfaces, which is all that the runtime insists on. */
static int query(void *self, const uint32_t *interface, void **result)
{
    *result = *interface <= 1 || *interface == 0x176fbed1 || *interface == 0x8a8cc829 ? self : NULL;
    return *result ? 0 : (int)0x80004002;
}

static int initialize(void *self, slot **info)
{
    (void)self;
    return ((int (*)(void *, uint32_t))(*info)[SET_EVENT_MASK])(info, 0x20);
}

static int count_method(void)
{
    __atomic_fetch_add(&compiled, 1, __ATOMIC_RELAXED);
    return 0;
}

static int shut_down(void)
{
    printf("the other profiler saw %d methods\n", compiled);
    return 0;
}

static int create(void *self, void *outer, const void *interface, void **result)
{
    (void)self, (void)outer, (void)interface;
    for (int i = 0; i < SLOTS; i++)
        callbacks[i] = (slot)succeed;
    callbacks[0] = (slot)query;
    callbacks[INITIALIZE] = (slot)initialize;
    callbacks[SHUTDOWN] = (slot)shut_down;
    callbacks[JIT_FINISHED] = (slot)count_method;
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
