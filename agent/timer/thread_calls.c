/* Stands in front of the functions that create and cancel threads. */
#include "agent/timer/handler.h"
#include "agent/timer/launch.h"
#include "agent/timer/next.h"
#include "agent/timer/preload.h"
#include "common/basics.h"

#include <threads.h>

EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument)
{
    pthread_attr_t usual;
    pthread_attr_init(&usual);
    struct sampled_thread *thread =
        prepare_thread((struct routine){function, argument}, attributes ? attributes : &usual);
    if (!thread)
        return next()->pthread_create(handle, attributes, function, argument);
    int error = next()->pthread_create(handle, attributes, run_thread, thread);
    if (error)
        thread_finish(thread);
    return error;
}

EXPORTED int thrd_create(thrd_t *handle, thrd_start_t function, void *argument)
{
    pthread_attr_t usual;
    pthread_attr_init(&usual);
    struct routine routine = {(void *(*)(void *))(void (*)(void))function, argument};
    struct sampled_thread *thread = prepare_thread(routine, &usual);
    if (!thread)
        return next()->thrd_create(handle, function, argument);
    int result = next()->thrd_create(handle, run_standard_thread, thread);
    if (result != thrd_success)
        thread_finish(thread);
    return result;
}

/* The first call makes glibc set its own handler. */
EXPORTED int pthread_cancel(pthread_t handle)
{
    int error = next()->pthread_cancel(handle);
    if (was_launched_in_recording())
        handler_install(TIMER_SIGNAL);
    return error;
}
