#include "mono-plugin/runtime_events.h"

#include "agent/events/emit.h"
#include "common/utf16.h"
#include "mono-plugin/allocation_events.h"
#include "mono-plugin/event_sources.h"
#include "mono-plugin/gc_events.h"
#include "mono-plugin/heap_events.h"
#include "mono-plugin/names.h"
#include "mono-plugin/stack.h"

#include <errno.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/class.h>
#include <mono/metadata/object.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 1024
};

static MonoProfilerHandle own_handle;
static atomic_bool is_shutting_down;
static atomic_uint workers;

static _Thread_local struct {
    uint64_t wait_start;
    bool is_worker;
} thread;

/* The field is read, because the property would run the program's code. */
static void add_message(struct text *text, MonoObject *exception)
{
    MonoClass *base = mono_get_exception_class();
    MonoClassField *field = mono_class_get_field_from_name(base, "_message");
    MonoString *message = NULL;
    if (field && mono_class_is_subclass_of(mono_object_get_class(exception), base, false))
        mono_field_get_value(exception, field, &message);
    if (!message)
        return;
    struct cursor utf16 = cursor_over(mono_string_chars(message),
                                      2 * SMALLER((size_t)mono_string_length(message), TEXT_SIZE));
    text_add_utf16(text, &utf16);
}

static void on_exception(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler;
    if (!exception ||
        !emit_admit_kind(JITAGENT_EVENT_EXCEPTION, (uintptr_t)mono_object_get_class(exception)))
        return;
    int saved_errno = errno;
    char buffers[2][TEXT_SIZE];
    struct text type = text_over(buffers[0], sizeof buffers[0]);
    struct text message = text_over(buffers[1], sizeof buffers[1]);
    name_class(&type, mono_object_get_class(exception));
    add_message(&message, exception);
    emit_with_stack(EVENT_OF(JITAGENT_EVENT_EXCEPTION, text_field("type", type.data),
                             text_field("message", message.data)));
    errno = saved_errno;
}

static void on_contention(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler, (void)object;
    thread.wait_start = clock_now(CLOCK_MONOTONIC);
}

static void on_wait_ended(MonoProfiler *profiler, MonoObject *object)
{
    int saved_errno = errno;
    uint64_t start = thread.wait_start;
    (void)profiler, (void)object;
    thread.wait_start = 0;
    if (start)
        emit_lock_wait(clock_now(CLOCK_MONOTONIC) - start);
    errno = saved_errno;
}

static void on_assembly_loaded(MonoProfiler *profiler, MonoAssembly *assembly)
{
    int saved_errno = errno;
    MonoImage *image = mono_assembly_get_image(assembly);
    (void)profiler;
    if (image && emit_admit(JITAGENT_EVENT_ASSEMBLY_LOAD))
        emit_with_stack(EVENT_OF(
            JITAGENT_EVENT_ASSEMBLY_LOAD, text_field("name", mono_image_get_name(image)),
            text_field("path",
                       mono_image_is_dynamic(image) ? "" : mono_image_get_filename(image))));
    errno = saved_errno;
}

static void on_assembly_unloading(MonoProfiler *profiler, MonoAssembly *assembly)
{
    MonoImage *image = mono_assembly_get_image(assembly);
    (void)profiler;
    if (image && emit_admit(JITAGENT_EVENT_ASSEMBLY_UNLOAD))
        emit(EVENT_OF(JITAGENT_EVENT_ASSEMBLY_UNLOAD,
                      text_field("name", mono_image_get_name(image))),
             NULL);
}

/* Mono's id of a thread is its pthread_t, so the kernel's is known only on the thread itself. */
static bool is_this_thread(uintptr_t id)
{
    return id == (uintptr_t)pthread_self();
}

static void log_thread(enum jitagent_event_type type)
{
    if (emit_admit(type))
        emit(EVENT_OF(type, number_field("thread", (uint64_t)syscall(SYS_gettid))), NULL);
}

static void log_worker(bool has_started)
{
    unsigned count = has_started ? ++workers : --workers;
    thread.is_worker = has_started;
    if (emit_admit(JITAGENT_EVENT_THREAD_POOL))
        emit(EVENT_OF(JITAGENT_EVENT_THREAD_POOL,
                      text_field("action", has_started ? "start" : "stop"),
                      number_field("workers", count)),
             NULL);
}

static void on_thread_started(MonoProfiler *profiler, uintptr_t id)
{
    (void)profiler;
    if (is_this_thread(id))
        log_thread(JITAGENT_EVENT_THREAD_START);
}

/* The pool has no events, but its workers name themselves, again before each piece of work. */
static void on_thread_name(MonoProfiler *profiler, uintptr_t id, const char *name)
{
    (void)profiler;
    if (!thread.is_worker && is_this_thread(id) && name && strcmp(name, "Thread Pool Worker") == 0)
        log_worker(true);
}

static void on_thread_stopped(MonoProfiler *profiler, uintptr_t id)
{
    (void)profiler;
    if (!is_this_thread(id))
        return;
    if (thread.is_worker)
        log_worker(false);
    log_thread(JITAGENT_EVENT_THREAD_END);
}

static MonoProfilerCallInstrumentationFlags choose_calls(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (emit_wants(JITAGENT_GROUP_GC) && method_induces_collection(method))
        return MONO_PROFILER_CALL_INSTRUMENTATION_ENTER | MONO_PROFILER_CALL_INSTRUMENTATION_LEAVE;
    return emit_wants(JITAGENT_GROUP_EVENTSOURCE) && method_writes_event(method)
               ? MONO_PROFILER_CALL_INSTRUMENTATION_ENTER |
                     MONO_PROFILER_CALL_INSTRUMENTATION_ENTER_CONTEXT
               : MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
}

/* These two also hear of the calls that another profiler has chosen. */
static void on_enter(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    int saved_errno = errno;
    (void)profiler;
    if (method_induces_collection(method))
        gc_events_begin_induced();
    else if (emit_wants(JITAGENT_GROUP_EVENTSOURCE) && method_writes_event(method))
        event_sources_log(method, context);
    errno = saved_errno;
}

static void on_leave(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)profiler, (void)context;
    if (method_induces_collection(method))
        gc_events_end_induced();
}

static void follow_wishes(void)
{
    struct jitagent_event_wishes wishes = {.struct_size = sizeof wishes};
    jitagent_event_wishes(&wishes);
    if (is_shutting_down)
        return;
    emit_set_groups(wishes.groups);
    MonoProfilerHandle handle = own_handle;
    bool locks = emit_wants(JITAGENT_GROUP_LOCKS);
    bool loader = emit_wants(JITAGENT_GROUP_LOADER);
    bool threads = emit_wants(JITAGENT_GROUP_THREADS);
    mono_profiler_set_exception_throw_callback(
        handle, emit_wants(JITAGENT_GROUP_EXCEPTIONS) ? on_exception : NULL);
    mono_profiler_set_monitor_contention_callback(handle, locks ? on_contention : NULL);
    mono_profiler_set_monitor_acquired_callback(handle, locks ? on_wait_ended : NULL);
    mono_profiler_set_monitor_failed_callback(handle, locks ? on_wait_ended : NULL);
    mono_profiler_set_assembly_loaded_callback(handle, loader ? on_assembly_loaded : NULL);
    mono_profiler_set_assembly_unloading_callback(handle, loader ? on_assembly_unloading : NULL);
    mono_profiler_set_thread_started_callback(handle, threads ? on_thread_started : NULL);
    mono_profiler_set_thread_name_callback(handle, threads ? on_thread_name : NULL);
    mono_profiler_set_thread_stopped_callback(handle, threads ? on_thread_stopped : NULL);
    if (emit_wants(JITAGENT_GROUP_GC) || emit_wants(JITAGENT_GROUP_EVENTSOURCE)) {
        mono_profiler_set_method_enter_callback(handle, on_enter);
        mono_profiler_set_method_leave_callback(handle, on_leave);
        mono_profiler_set_call_instrumentation_filter_callback(handle, choose_calls);
    }
    gc_events_subscribe(handle, emit_wants(JITAGENT_GROUP_GC));
    heap_events_turn(emit_wants(JITAGENT_GROUP_HEAP));
    allocation_events_subscribe(handle, emit_wants(JITAGENT_GROUP_ALLOC) ||
                                            emit_wants(JITAGENT_GROUP_HEAP));
}

/* Watching may open the outputs, which ends the time for options. */
static void on_initialized(MonoProfiler *profiler)
{
    (void)profiler;
    stack_allow_walks(true);
    jitagent_event_watch(follow_wishes);
    follow_wishes();
}

/* What follows, with its collections and unloads, is Mono's doing and not the program's. */
static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    is_shutting_down = true;
    stack_allow_walks(false);
    emit_set_groups(0);
}

void runtime_events_subscribe(MonoProfilerHandle handle)
{
    own_handle = handle;
    mono_profiler_set_runtime_initialized_callback(handle, on_initialized);
    mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
    follow_wishes();
}
