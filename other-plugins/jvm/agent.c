/* The JVMTI agent: loaded by -agentpath, with the agent's options, or by an attach, with a request.
 * It may be loaded any number of times, and has one JVMTI environment for all of them. */
#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/runtimes.h"
#include "common/text.h"
#include "other-plugins/jvm/allocation_events.h"
#include "other-plugins/jvm/compiled_methods.h"
#include "other-plugins/jvm/generated_code.h"
#include "other-plugins/jvm/interpreted_methods.h"
#include "other-plugins/jvm/packages.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    LONGEST_WAIT_MILLISECONDS = 2000
};

static JavaVM *machine;
static jvmtiEnv *environment;
static bool stays_on; /* it was not started by a recorder */
static bool was_attached_to;
static atomic_bool is_on;
static atomic_uint callbacks_under_way;

/* A callback that went on after a stop would start a new log. `leave` must follow in any case. */
static bool enter(void)
{
    callbacks_under_way++;
    return is_on;
}

static void leave(void)
{
    callbacks_under_way--;
}

static void JNICALL method_loaded(jvmtiEnv *jvmti, jmethodID method, jint size, const void *address,
                                  jint map_length, const jvmtiAddrLocationMap *map,
                                  const void *records)
{
    (void)map_length;
    (void)map;
    if (enter() && size > 0)
        compiled_methods_load(jvmti, method, address, (size_t)size, records);
    leave();
}

static void JNICALL method_unloaded(jvmtiEnv *jvmti, jmethodID method, const void *address)
{
    (void)jvmti;
    (void)method;
    if (enter())
        jitagent_code_unload(address, 1);
    leave();
}

static void JNICALL stub_generated(jvmtiEnv *jvmti, const char *name, const void *address,
                                   jint size)
{
    (void)jvmti;
    if (enter() && size > 0)
        generated_code_load(name, address, (size_t)size);
    leave();
}

/* Only profiles can use the names of interpreted methods, and most methods never run. */
static bool names_interpreted(void)
{
    return was_attached_to || jitagent_wishes() & JITAGENT_WANTS_OFFSETS;
}

static void log_class(jclass holder)
{
    if (enter() && names_interpreted())
        interpreted_methods_log(environment, holder, 0);
    leave();
}

static void JNICALL class_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass holder)
{
    (void)thread;
    if (enter())
        packages_log(jvmti, jni, holder);
    leave();
    log_class(holder);
}

static void log_earlier_classes(void)
{
    void *jni = NULL;
    if (!names_interpreted() || (*machine)->GetEnv(machine, &jni, JNI_VERSION_1_2) != JNI_OK)
        return;
    packages_start(environment);
    interpreted_methods_watch(environment, log_class);
    (*environment)
        ->SetEventNotificationMode(environment, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    interpreted_methods_log_all(environment, jni);
}

/* After a recorder was killed, its stop comes on a thread that the JVM does not know. True if the
 * caller has to detach it again. */
static bool introduce_thread(void)
{
    void *jni = NULL;
    return (*machine)->GetEnv(machine, &jni, JNI_VERSION_1_2) == JNI_EDETACHED &&
           (*machine)->AttachCurrentThreadAsDaemon(machine, &jni, NULL) == JNI_OK;
}

static void follow_wishes(void)
{
    struct jitagent_event_wishes wishes = {.struct_size = sizeof wishes};
    if (!is_on)
        return;
    jitagent_event_wishes(&wishes);
    bool is_stranger = introduce_thread();
    allocation_events_turn(machine, wishes.groups);
    if (is_stranger)
        (*machine)->DetachCurrentThread(machine);
}

static void start_following_wishes(void)
{
    jitagent_event_watch(follow_wishes);
    follow_wishes();
}

/* No events are sent for the methods that are compiled while the JVM starts. */
static void JNICALL jvm_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jni;
    (void)thread;
    log_earlier_classes();
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    start_following_wishes();
}

static void switch_events(jvmtiEventMode mode)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                        JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                        JVMTI_EVENT_COMPILED_METHOD_LOAD};
    is_on = mode == JVMTI_ENABLE;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        (*environment)->SetEventNotificationMode(environment, mode, events[i], NULL);
}

/* Other JVMs describe their code and build their frames in other ways. */
static bool is_hotspot(jvmtiEnv *jvmti)
{
    char *name = NULL;
    (*jvmti)->GetSystemProperty(jvmti, "java.vm.name", &name);
    bool is_known = name && (strstr(name, "Server VM") || strstr(name, "Client VM"));
    char message[256];
    snprintf(message, sizeof message, "Java code will have no names: \"%.100s\" is not HotSpot",
             name ? name : "this JVM");
    if (!is_known)
        jitagent_warn(message);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    return is_known;
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_MILLISECOND}, NULL);
}

/* A starting JVM takes an attach some time before it hands out an environment. */
static jvmtiEnv *get_environment(JavaVM *vm)
{
    void *jvmti = NULL;
    for (int waited = 0; (*vm)->GetEnv(vm, &jvmti, JVMTI_VERSION_1_0) == JNI_EDETACHED &&
                         waited < LONGEST_WAIT_MILLISECONDS;
         waited++)
        nap();
    return jvmti;
}

static bool connect_to(JavaVM *vm)
{
    static const jvmtiCapabilities capabilities = {
        .can_generate_compiled_method_load_events = 1,
        .can_get_source_file_name = 1,
        .can_get_line_numbers = 1,
    };
    static const jvmtiEventCallbacks callbacks = {
        .VMInit = jvm_started,
        .ClassPrepare = class_prepared,
        .CompiledMethodLoad = method_loaded,
        .CompiledMethodUnload = method_unloaded,
        .DynamicCodeGenerated = stub_generated,
    };
    /* Later JDKs only add callbacks, which an earlier one need not be told of. */
    const jint callbacks_size = offsetof(jvmtiEventCallbacks, DataDumpRequest);
    if (environment)
        return true;
    jvmtiEnv *jvmti = get_environment(vm);
    bool has_jvmti = jvmti != NULL;
    if (has_jvmti && is_hotspot(jvmti)) {
        has_jvmti = (*jvmti)->AddCapabilities(jvmti, &capabilities) == 0 &&
                    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, callbacks_size) == 0;
        environment = has_jvmti ? jvmti : NULL;
    }
    if (!has_jvmti)
        jitagent_warn("Java code will have no names: this JVM does not report compiled methods");
    if (jvmti && !environment)
        (*jvmti)->DisposeEnvironment(jvmti);
    return environment != NULL;
}

static void start(const char *options)
{
    jitagent_start("jvm", options);
    switch_events(JVMTI_ENABLE);
}

static void stop(void)
{
    switch_events(JVMTI_DISABLE);
    (*environment)
        ->SetEventNotificationMode(environment, JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    allocation_events_turn(machine, 0);
    for (int waited = 0; callbacks_under_way && waited < LONGEST_WAIT_MILLISECONDS; waited++)
        nap();
    compiled_methods_forget();
    jitagent_stop();
}

static void turn(const char *options)
{
    bool is_stranger = introduce_thread();
    if (is_on && !stays_on)
        stop();
    if (options) {
        start(options);
        (*environment)->GenerateEvents(environment, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        (*environment)->GenerateEvents(environment, JVMTI_EVENT_COMPILED_METHOD_LOAD);
        log_earlier_classes();
        start_following_wishes();
    }
    if (is_stranger)
        (*machine)->DetachCurrentThread(machine);
}

/* A failure here would end the JVM, so there is none. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    machine = vm;
    stays_on = connect_to(vm);
    if (stays_on)
        start(options);
    return JNI_OK;
}

/* Options that are no request come from jcmd's JVMTI.agent_load. */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    const char *request = options ? options : "";
    if (!connect_to(vm))
        return JNI_ERR;
    machine = vm;
    bool lacks_classes = stays_on && !names_interpreted();
    was_attached_to = true;
    if (lacks_classes)
        log_earlier_classes();
    if (starts_with(request, PLUGIN_ATTACH_START) || starts_with(request, PLUGIN_ATTACH_STOP)) {
        jitagent_obey(request, stays_on ? NULL : turn);
    } else if (!stays_on) {
        turn(request);
        stays_on = true;
    }
    return JNI_OK;
}
