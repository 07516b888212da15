#include "other-plugins/jvm/allocation_events.h"

#include "agent/events/allocations.h"
#include "agent/events/emit.h"
#include "agent/events/heap.h"
#include "other-plugins/jvm/event_stacks.h"
#include "other-plugins/jvm/sweeper.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define OWN_GROUPS (1u << JITAGENT_GROUP_ALLOC | 1u << JITAGENT_GROUP_HEAP)

#ifndef JNI_VERSION_10

void allocation_events_turn(JavaVM *machine, unsigned groups)
{
    (void)machine;
    if (groups & OWN_GROUPS)
        jitagent_warn("there will be no allocations: jitagent was built with a JDK before 11");
}

#else

enum {
    INTERVAL = 128 << 10, /* the mean of the JVM's random gaps */
    USUAL_INTERVAL = 512 << 10,
    SHALLOW = 8, /* frames: walking them costs little more than asking for the first */
    FIRST_VERSION = 11,
    LONGEST_WAIT_MILLISECONDS = 2000,
};

static const jvmtiCapabilities capabilities = {
    .can_generate_sampled_object_alloc_events = 1,
    .can_generate_garbage_collection_events = 1,
    .can_get_source_file_name = 1,
    .can_get_line_numbers = 1,
};

static jvmtiEnv *environment;
static atomic_uint groups_on;
static atomic_uint callbacks_under_way;

/* An object is a sample with the probability 1 - exp(-size / INTERVAL). The host may lack libm. */
static uint64_t bytes_for(uint64_t size)
{
    const int squarings = 16;
    double chance_to_miss = 1 / (1 + (double)size / INTERVAL / (1 << squarings));
    for (int i = 0; i < squarings; i++)
        chance_to_miss *= chance_to_miss;
    return size ? (uint64_t)((double)size / (1 - chance_to_miss)) : INTERVAL;
}

static void log_allocation(struct java_stack *stack, uint64_t size, uint64_t bytes)
{
    static struct allocation_pace pace;
    static _Thread_local struct allocation_sampler sampler;
    bytes = allocation_sampler_count(&sampler, &pace, bytes);
    if (!bytes || !jitagent_event_admit(JITAGENT_EVENT_ALLOC) || !java_stack_spell(stack))
        return;
    struct jitagent_event event = stack->event;
    event.type = JITAGENT_EVENT_ALLOC;
    stack->fields[event.field_count++] = number_field("size", size);
    stack->fields[event.field_count++] = number_field("bytes", bytes);
    jitagent_event(&event);
}

/* Only a walk tells a Java stack, so the walks go to the instructions whose objects last. */
static struct heap_history *history_of_caller(jvmtiEnv *jvmti)
{
    static struct heap_history histories[1024];
    jvmtiFrameInfo frame = {0};
    (*jvmti)->GetFrameLocation(jvmti, NULL, 0, &frame.method, &frame.location);
    return &histories[(java_frame_hash(0, frame) >> 32) % COUNT_OF(histories)];
}

static void follow(struct java_stack *stack, jobject object, uint64_t bytes)
{
    static struct allocation_pace pace;
    static _Thread_local struct allocation_sampler sampler;
    static _Thread_local jint last_depth;
    struct heap_history *history = last_depth > SHALLOW ? history_of_caller(stack->jvmti) : NULL;
    if (history)
        bytes = heap_history_weigh(history, bytes, &sampler.random);
    if (!bytes || !java_stack_walk(stack))
        return;
    last_depth = stack->frame_count;
    struct heap_origin origin = {.key = stack->key, .history = history};
    if (heap_follow(&origin, object, bytes))
        return;
    bytes = allocation_sampler_count(&sampler, &pace, bytes);
    origin.event = &stack->event;
    if (bytes && java_stack_spell(stack))
        heap_follow(&origin, object, bytes);
}

static void JNICALL object_sampled(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass type, jlong size)
{
    int saved_errno = errno;
    (void)jni, (void)thread;
    callbacks_under_way++;
    unsigned groups = groups_on;
    uint64_t bytes = bytes_for((uint64_t)size);
    struct java_stack stack = {.jvmti = jvmti, .type = type};
    if (event_groups_have(groups, JITAGENT_GROUP_ALLOC))
        log_allocation(&stack, (uint64_t)size, bytes);
    if (event_groups_have(groups, JITAGENT_GROUP_HEAP))
        follow(&stack, object, bytes);
    java_stack_free(&stack);
    callbacks_under_way--;
    errno = saved_errno;
}

static void JNICALL pause_began(jvmtiEnv *jvmti)
{
    (void)jvmti;
    heap_collection_begins();
}

static void JNICALL pause_ended(jvmtiEnv *jvmti)
{
    (void)jvmti;
    sweeper_wake();
}

static void JNICALL jvm_ends(jvmtiEnv *jvmti, JNIEnv *jni)
{
    (void)jvmti, (void)jni;
    groups_on = 0;
    sweeper_stop();
}

static void switch_event(jvmtiEvent event, bool is_on)
{
    (*environment)
        ->SetEventNotificationMode(environment, is_on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL);
}

/* Only one environment in a JVM can sample allocations, so ours lets go when it is done. */
static bool connect_to(JavaVM *machine)
{
    static const jvmtiEventCallbacks callbacks = {
        .VMDeath = jvm_ends,
        .GarbageCollectionStart = pause_began,
        .GarbageCollectionFinish = pause_ended,
        .SampledObjectAlloc = object_sampled,
    };
    const jint callbacks_size = offsetof(jvmtiEventCallbacks, SampledObjectAlloc) + sizeof(void *);
    const jint version = JVMTI_VERSION_INTERFACE_JVMTI | FIRST_VERSION << JVMTI_VERSION_SHIFT_MAJOR;
    if (!environment && (*machine)->GetEnv(machine, (void **)&environment, version) != JNI_OK) {
        environment = NULL;
        jitagent_warn("there will be no allocations: sampling them needs JDK 11 or later");
        return false;
    }
    if ((*environment)->AddCapabilities(environment, &capabilities) != JVMTI_ERROR_NONE) {
        jitagent_warn("there will be no allocations: another agent in this JVM samples them");
        return false;
    }
    (*environment)->SetEventCallbacks(environment, &callbacks, callbacks_size);
    (*environment)->SetHeapSamplingInterval(environment, INTERVAL);
    return true;
}

static void set_groups(JavaVM *machine, unsigned groups)
{
    bool follows = event_groups_have(groups, JITAGENT_GROUP_HEAP);
    if (follows)
        sweeper_start(machine);
    groups_on = groups;
    switch_event(JVMTI_EVENT_VM_DEATH, follows);
    switch_event(JVMTI_EVENT_GARBAGE_COLLECTION_START, follows);
    switch_event(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, follows);
    switch_event(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, groups);
    if (!follows)
        sweeper_stop();
    if (groups)
        return;
    /* One that went on after the agent has stopped would start a new log. */
    for (int waited = 0; callbacks_under_way && waited < LONGEST_WAIT_MILLISECONDS; waited++)
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_MILLISECOND}, NULL);
    (*environment)->SetHeapSamplingInterval(environment, USUAL_INTERVAL);
    (*environment)->RelinquishCapabilities(environment, &capabilities);
}

void allocation_events_turn(JavaVM *machine, unsigned groups)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held only for bounded waits */
    groups &= OWN_GROUPS;
    pthread_mutex_lock(&lock);
    if (groups_on || (groups && connect_to(machine)))
        set_groups(machine, groups);
    pthread_mutex_unlock(&lock);
}

#endif
