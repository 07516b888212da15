#include "coreclr-plugin/class_factory.h"

#include "common/basics.h"

/* The first words of the ids of IUnknown, IClassFactory and ICorProfilerCallback 1 to 11. A later
 * callback interface must be refused, or the runtime would call past the end of our slots. */
static const uint32_t known_interfaces[] = {
    0x00000000, 0x00000001, 0x176fbed1, 0x8a8cc829, 0x4fd2ed52, 0x7b63b2e3, 0x8dfba405,
    0xfc13df4b, 0xf76a2dba, 0x5bed9b15, 0x27583ec3, 0xcec5b60e, 0x42350846,
};

static hresult answer_query(void *self, const struct guid *interface, void **result)
{
    *result = NULL;
    for (size_t i = 0; i < COUNT_OF(known_interfaces); i++) {
        if (interface->first == known_interfaces[i])
            *result = self;
    }
    return *result ? RESULT_OK : RESULT_NO_INTERFACE;
}

/* Our objects are static, so their references need no count. */
static uint32_t count_reference(void)
{
    return 1;
}

static hresult ignore_callback(void)
{
    return RESULT_OK;
}

/* The main slot may be taken by a profiler of the user's. */
static hresult load_as_notification_only(void *self, int32_t *answer)
{
    (void)self;
    *answer = 1;
    return RESULT_OK;
}

static hresult create_instance(void *self, void *outer, const struct guid *interface, void **result)
{
    static struct com_object profiler = {profiler_callbacks};
    (void)self, (void)outer;
    profiler_callbacks[CALLBACK_QUERY_INTERFACE] = (com_slot)answer_query;
    profiler_callbacks[CALLBACK_ADD_REFERENCE] = (com_slot)count_reference;
    profiler_callbacks[CALLBACK_RELEASE] = (com_slot)count_reference;
    profiler_callbacks[CALLBACK_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)load_as_notification_only;
    for (size_t i = 0; i < CALLBACK_SLOT_COUNT; i++) {
        if (!profiler_callbacks[i])
            profiler_callbacks[i] = (com_slot)ignore_callback;
    }
    return answer_query(&profiler, interface, result);
}

EXPORTED hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface,
                                   void **result);

/* There is one class, so any class id gets it. */
hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result)
{
    static const com_slot factory_slots[] = {
        (com_slot)answer_query,    (com_slot)count_reference, (com_slot)count_reference,
        (com_slot)create_instance, (com_slot)ignore_callback,
    };
    static struct com_object factory = {factory_slots};
    (void)class_id;
    return answer_query(&factory, interface, result);
}
