#include "common/dotnet/task_frames.h"

#include "common/text.h"

#define ASYNC_SUFFIX " [async]"

enum frame_role task_frame_role(const char *name)
{
    if (ends_with(name, ASYNC_SUFFIX))
        return FRAME_IS_ASYNC_METHOD;
    if (starts_with(name, "System.Runtime.CompilerServices.")) {
        if (strstr(name, ">.AsyncStateMachineBox<"))
            return FRAME_RESUMES_METHOD;
        if (strstr(name, ">.StateMachineBox<"))
            return FRAME_RESUMES_POOLED_METHOD;
        return strstr(name, ".Start<") || strstr(name, "Builder.MoveNext<") ? FRAME_STARTS_METHOD
                                                                            : FRAME_IS_PLUMBING;
    }
    if (starts_with(name, "System.Threading.Tasks.Task.ExecuteWithThreadLocal("))
        return FRAME_RUNS_DELEGATE;
    if (starts_with(name, "System.Threading.ThreadPoolWorkQueue.Dispatch("))
        return FRAME_RUNS_WORK_ITEM;
    return starts_with(name, "System.Threading.") ? FRAME_IS_PLUMBING : FRAME_IS_OTHER;
}

bool task_frame_is_stub_of(const char *name, const char *async_name)
{
    size_t length = strlen(async_name) - strlen(ASYNC_SUFFIX);
    return strncmp(name, async_name, length) == 0 &&
           (name[length] == '(' || starts_with(name + length, " [state machine]."));
}

bool task_frame_writes_event(const char *name)
{
    return starts_with(name, "System.Diagnostics.Tracing.") ||
           starts_with(name, "System.Threading.Tasks.TplEventSource.") ||
           starts_with(name, "System.Diagnostics.DiagnosticSourceEventSource.") ||
           starts_with(name, "System.Diagnostics.Dses") || /* its parts, since .NET 9 */
           starts_with(name, "System.Diagnostics.DiagnosticListener.");
}

bool task_frame_is_of_the_server(const char *name)
{
    return starts_with(name, "Microsoft.AspNetCore.Server.");
}
