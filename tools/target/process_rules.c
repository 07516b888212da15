#include "tools/target/process_rules.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/target/process_attributes.h"
#include "tools/target/running_process.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LONGEST_EXEC_MILLISECONDS = 250
};

static bool add_rule(struct process_rules *rules, bool takes, const char *text, struct error *error)
{
    const char *value = strchr(text, '=');
    bool is_variable = starts_with(text, "env=");
    if (!(is_variable || starts_with(text, "name=") || starts_with(text, "cgroup=")) || !value[1] ||
        value[1] == '=')
        return error_set(
            error, "a rule is name=PATTERN, cgroup=PATTERN or env=NAME[=PATTERN], not '%s'", text);
    struct process_rule rule = {.kind = starts_with(text, "name=") ? RULE_NAME : RULE_CGROUP,
                                .takes = takes};
    value++;
    if (is_variable) {
        size_t length = strcspn(value, "=");
        rule.kind = RULE_VARIABLE;
        rule.variable = format_string("%.*s", (int)length, value);
        value = value[length] ? value + length + 1 : "*";
    }
    rule.pattern = copy_string(value);
    vector_push(&rules->all, rule);
    return true;
}

bool process_rules_add(struct process_rules *rules, bool takes, const char *list,
                       struct error *error)
{
    char *copy = list ? copy_string(list) : NULL;
    bool is_valid = true;
    for (char *rest = copy; rest && is_valid;)
        is_valid = add_rule(rules, takes, strsep(&rest, ","), error);
    free(copy);
    return is_valid;
}

void process_rules_free(struct process_rules *rules)
{
    vector_each (rule, &rules->all) {
        free(rule->variable);
        free(rule->pattern);
    }
    vector_free(&rules->all);
}

static bool matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, 0) == 0;
}

static bool has_name(pid_t pid, const char *pattern)
{
    char name[64];
    process_thread_name(pid, pid, name, sizeof name);
    char **command = process_command_line(pid);
    char *service = service_of_command(command);
    struct attributes stated = {0};
    process_add_stated(&stated, pid);
    bool has = matches(pattern, name) || matches(pattern, service) ||
               (command[0] && matches(pattern, base_name(command[0]))) ||
               matches(pattern, attributes_get(&stated, ATTRIBUTE_SERVICE));
    attributes_free(&stated);
    free(service);
    free(command);
    return has;
}

/* A cgroup holds all below it, and may be given by its last parts alone. */
static bool is_below(const char *pattern, const char *path)
{
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        if (fnmatch(pattern, slash + (*pattern != '/'), FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static bool is_in_cgroup(pid_t pid, const char *pattern)
{
    FILE *file = fopen(PROCESS_PATH(pid, "cgroup"), "re");
    char *line = NULL;
    bool is_in = false;
    for (size_t capacity = 0; file && !is_in && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        is_in = is_below(pattern, strchr(line, '/'));
    }
    free(line);
    if (file)
        fclose(file);
    return is_in;
}

static bool rule_matches(const struct process_rule *rule, pid_t pid)
{
    if (rule->kind != RULE_VARIABLE)
        return (rule->kind == RULE_NAME ? has_name : is_in_cgroup)(pid, rule->pattern);
    char *value = process_variable(pid, rule->variable);
    bool has = matches(rule->pattern, value);
    free(value);
    return has;
}

static bool shows_variables(pid_t pid)
{
    int file = open(PROCESS_PATH(pid, "environ"), O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        close(file);
    return file >= 0;
}

static enum rules_answer apply_rules(const struct process_rules *rules, pid_t pid)
{
    bool needs_taking = false;
    bool is_taken = false;
    vector_each (rule, &rules->all) {
        bool is_match = pid && rule_matches(rule, pid);
        if (is_match && !rule->takes)
            return RULES_LEAVE;
        needs_taking |= rule->takes;
        is_taken |= is_match;
    }
    return is_taken || !needs_taking ? RULES_TAKE : RULES_LEAVE;
}

static bool leaves_by_variable(const struct process_rules *rules)
{
    vector_each (rule, &rules->all) {
        if (rule->kind == RULE_VARIABLE && !rule->takes)
            return true;
    }
    return false;
}

enum rules_answer process_rules_judge(const struct process_rules *rules, pid_t pid)
{
    if (!rules->all.count || !pid)
        return apply_rules(rules, pid);
    /* What was read counts only if the process was running both before and after. */
    for (int waited = 0; waited < LONGEST_EXEC_MILLISECONDS; waited++) {
        enum process_stage stage = process_stage(pid);
        if (stage == STAGE_GONE ||
            (stage == STAGE_RUNNING && leaves_by_variable(rules) && !shows_variables(pid)))
            break;
        if (stage != STAGE_IN_EXEC) {
            enum rules_answer answer = apply_rules(rules, pid);
            if (process_stage(pid) == stage)
                return answer;
        }
        poll(NULL, 0, 1);
    }
    return RULES_CANNOT_TELL;
}
