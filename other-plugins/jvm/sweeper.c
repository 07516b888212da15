#include "other-plugins/jvm/sweeper.h"

#include "agent/events/heap.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

enum {
    LONGEST_WAIT_SECONDS = 2
};

static JavaVM *machine;
static pthread_t thread;
static atomic_bool is_running;
static sem_t wakes;

static JNIEnv *own_jni(void)
{
    void *jni = NULL;
    (*machine)->GetEnv(machine, &jni, JNI_VERSION_1_2);
    return jni;
}

static void *create_handle(void *object)
{
    JNIEnv *jni = own_jni();
    return (*jni)->NewWeakGlobalRef(jni, object);
}

/* Unlike making a local reference, this does not keep the object alive. */
static bool is_alive(void *handle)
{
    JNIEnv *jni = own_jni();
    return !(*jni)->IsSameObject(jni, handle, NULL);
}

static void destroy_handle(void *handle)
{
    JNIEnv *jni = own_jni();
    (*jni)->DeleteWeakGlobalRef(jni, handle);
}

/* A handle to new garbage, or NULL. Not every pause collects, and this one's end tells which do. */
static void *create_canary(JNIEnv *jni)
{
    jobject object = (*jni)->NewByteArray(jni, 0);
    void *handle = object ? create_handle(object) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, object);
    return handle;
}

static void sweep_after_pauses(JNIEnv *jni)
{
    const struct timespec rest = {.tv_nsec = 20000000}; /* so that frequent pauses share a sweep */
    void *canary = create_canary(jni);
    for (bool goes_on = true; goes_on;) {
        if (sem_wait(&wakes) != 0)
            continue;
        while (sem_trywait(&wakes) == 0) {
        }
        goes_on = is_running;
        bool has_collected = !canary || !is_alive(canary);
        destroy_handle(canary);
        canary = goes_on ? create_canary(jni) : NULL;
        if (has_collected)
            heap_collection_ended(true);
        if (goes_on)
            nanosleep(&rest, NULL);
    }
}

static void *run(void *unused)
{
    void *jni = NULL;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_2, "jitagent heap", NULL};
    if ((*machine)->AttachCurrentThreadAsDaemon(machine, &jni, &arguments) != JNI_OK) {
        jitagent_warn("the heap view will be empty: the JVM refuses another thread");
        return unused;
    }
    sweep_after_pauses(jni);
    (*machine)->DetachCurrentThread(machine);
    return unused;
}

void sweeper_start(JavaVM *vm)
{
    static const struct heap_handles handles = {create_handle, is_alive, destroy_handle, NULL};
    if (!machine)
        sem_init(&wakes, 0, 0);
    machine = vm;
    if (!atomic_exchange(&is_running, true) && pthread_create(&thread, NULL, run, NULL) != 0) {
        is_running = false;
        jitagent_warn("the heap view will be empty: no thread can be started");
        return;
    }
    heap_start(&handles);
}

void sweeper_wake(void)
{
    sem_post(&wakes);
}

void sweeper_stop(void)
{
    if (!atomic_exchange(&is_running, false))
        return;
    sweeper_wake();
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
    heap_stop();
}
