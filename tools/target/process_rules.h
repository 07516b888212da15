/* Rules that take or leave a running process by its name, its cgroup or its variables. */
#ifndef TOOLS_TARGET_PROCESS_RULES_H
#define TOOLS_TARGET_PROCESS_RULES_H

#include "tools/base/error.h"
#include "tools/base/memory.h"

#include <sys/types.h>

enum rule_kind {
    RULE_NAME,
    RULE_CGROUP,
    RULE_VARIABLE,
};

struct process_rule {
    enum rule_kind kind;
    bool takes;
    char *variable; /* or NULL */
    char *pattern;
};

/* Without any, every process is taken. */
struct process_rules {
    VECTOR(struct process_rule) all;
};

enum rules_answer {
    RULES_CANNOT_TELL, /* the process has ended, or is closed to us */
    RULES_TAKE,
    RULES_LEAVE,
};

/* `list` has name=PATTERN, cgroup=PATTERN and env=NAME[=PATTERN], with commas between; or is NULL.
 */
bool process_rules_add(struct process_rules *rules, bool takes, const char *list,
                       struct error *error);
void process_rules_free(struct process_rules *rules);

/* A process is left if a rule leaves it, or if there are rules that take and none takes it. Pid 0,
 * which stands for idle CPUs and other PID namespaces, matches no rule. */
enum rules_answer process_rules_judge(const struct process_rules *rules, pid_t pid);

#endif
