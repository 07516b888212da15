/* Tells from its name what part a frame has in running .NET's tasks. */
#ifndef COMMON_DOTNET_TASK_FRAMES_H
#define COMMON_DOTNET_TASK_FRAMES_H

#include <stdbool.h>

enum frame_role {
    FRAME_IS_OTHER,
    FRAME_IS_ASYNC_METHOD,
    FRAME_STARTS_METHOD, /* between an async method and the stub that the compiler made for it */
    FRAME_RESUMES_METHOD,
    FRAME_RESUMES_POOLED_METHOD, /* which has no task, and so no events */
    FRAME_RUNS_DELEGATE,
    FRAME_RUNS_WORK_ITEM,
    FRAME_IS_PLUMBING,
};

enum frame_role task_frame_role(const char *name);

/* Whether `name` is that stub, for the frame of an async method. */
bool task_frame_is_stub_of(const char *name, const char *async_name);

/* The web server's own, as against middleware and handlers. */
bool task_frame_is_of_the_server(const char *name);

/* Whether it is part of what the events of tasks and requests cost. */
bool task_frame_writes_event(const char *name);

#endif
