#include "tools/counters/real_target.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_TASK_NAME = 15,
    MOST_OTHER_NAMES = 32,
    DEEPEST_ANCESTRY = 4096,
};

static bool runs_file(pid_t pid, const char *name)
{
    char program[PATH_MAX] = "";
    char *wanted = strchr(name, '/') ? realpath(name, NULL) : NULL;
    bool is_same = readlink(PROCESS_PATH(pid, "exe"), program, sizeof program - 1) > 0 &&
                   strcmp(wanted ? program : base_name(program), wanted ? wanted : name) == 0;
    free(wanted);
    return is_same;
}

/* The task has the name that it was run by, which for a script is not its interpreter's. */
static bool has_wanted_name(struct real_target *real, pid_t pid)
{
    char task_name[64];
    process_thread_name(pid, pid, task_name, sizeof task_name);
    if (strncmp(task_name, base_name(real->name), LONGEST_TASK_NAME) == 0 ||
        runs_file(pid, real->name))
        return true;
    if (strings_count(&real->other_names) <= MOST_OTHER_NAMES)
        strings_intern(&real->other_names, task_name);
    return false;
}

static void adopt(struct real_target *real, pid_t pid)
{
    vector_push(&real->found, pid);
    if (!real->has_failed)
        real->has_failed =
            !counters_open(real->counters, (struct target){TARGET_PROCESS, pid}, real->error);
}

static void resume(struct real_target *real, pid_t pid, int status)
{
    int event = status >> 16;
    long number = WSTOPSIG(status);
    if (event == PTRACE_EVENT_EXEC && has_wanted_name(real, pid)) {
        adopt(real, pid);
        ptrace(PTRACE_DETACH, pid, NULL, NULL);
    } else if (event == PTRACE_EVENT_STOP && number != SIGTRAP) {
        ptrace(PTRACE_LISTEN, pid, NULL, NULL); /* job control: it stays stopped until SIGCONT */
    } else {
        ptrace(PTRACE_CONT, pid, NULL, (void *)(event ? 0 : number));
    }
}

static bool reap(void *context, pid_t launcher, int *launcher_status)
{
    bool has_ended = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            resume(context, pid, status);
        } else if (pid == launcher) {
            *launcher_status = status;
            has_ended = true;
        }
    }
    return has_ended;
}

bool real_target_follow(struct real_target *real, struct launch *launch, struct error *error)
{
    const long stops =
        PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    if (ptrace(PTRACE_SEIZE, launch->pid, NULL, (void *)stops) != 0)
        return error_set(
            error,
            "--real-target cannot follow %s with ptrace: %s; start the program first and "
            "count it with -p",
            launch->name, strerror(errno));
    real->error = error;
    launch->reap = reap;
    launch->reap_context = real;
    return true;
}

/* One below another of that name is taken too: it has inherited no counter, being older. */
static bool descends_from(pid_t pid, pid_t ancestor)
{
    struct process_ids ids;
    for (int depth = 0; pid != ancestor && depth < DEEPEST_ANCESTRY && process_read_ids(pid, &ids);
         depth++)
        pid = ids.parent;
    return pid == ancestor;
}

bool real_target_search(struct real_target *real, pid_t launcher, struct error *error)
{
    struct thread_ids processes = {0};
    real->error = error;
    process_list_all(&processes);
    vector_each (pid, &processes.all) {
        if (descends_from(*pid, launcher) && has_wanted_name(real, *pid))
            adopt(real, *pid);
    }
    vector_free(&processes.all);
    return real->found.count ? !real->has_failed : real_target_explain_absence(real, "", error);
}

bool real_target_explain_absence(const struct real_target *real, const char *advice,
                                 struct error *error)
{
    char buffer[1024];
    struct text others = text_over(buffer, sizeof buffer);
    for (uint32_t i = 1; i < strings_count(&real->other_names); i++) {
        text_add(&others, i > 1 ? ", " : "");
        text_add(&others, strings_at(&real->other_names, i));
    }
    return error_set(error, "no program named '%s' ran under the launcher, only: %s%s", real->name,
                     buffer, advice);
}

void real_target_free(struct real_target *real)
{
    vector_free(&real->found);
    strings_free(&real->other_names);
}
