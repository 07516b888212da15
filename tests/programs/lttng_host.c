/* A JIT that takes orders, one to a line, so that a test can start LTTng sessions between them.
 * It answers each with the pid that carried it out. Method N lies at 0x10000000 + 16 * N. */
#include "agent/include/jitagent.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    METHOD_SIZE = 16
};

static const void *address_of(long number)
{
    return (const void *)(0x10000000 + (uintptr_t)number * METHOD_SIZE);
}

static void load(long first, long count, long module)
{
    for (long number = first; number < first + count; number++) {
        char name[64];
        snprintf(name, sizeof name, "Host.Method%ld(int, string)", number);
        const struct jitagent_code code = {
            .struct_size = sizeof code,
            .address = address_of(number),
            .size = METHOD_SIZE,
            .name = name,
            .tier = "Tier0",
            .module = (uint64_t)module,
        };
        jitagent_code_load(&code);
    }
}

/* The child takes the orders from now on, and the parent ends as the child does. */
static void hand_over_to_child(void)
{
    pid_t child = fork();
    int status = 1;
    if (child == 0)
        return;
    waitpid(child, &status, 0);
    _exit(status != 0);
}

static bool obey(const char *order, long first, long second, long third)
{
    const struct jitagent_module module = {
        .struct_size = sizeof module, .id = (uint64_t)first, .name = "Module", .path = "/module"};
    if (strcmp(order, "load") == 0)
        load(first, second, third);
    else if (strcmp(order, "unload") == 0)
        jitagent_code_unload(address_of(first), (size_t)second * METHOD_SIZE);
    else if (strcmp(order, "move") == 0)
        jitagent_code_move(address_of(first), address_of(second), METHOD_SIZE);
    else if (strcmp(order, "module") == 0)
        jitagent_module_load(&module);
    else if (strcmp(order, "module-unload") == 0)
        jitagent_module_unload(module.id);
    else if (strcmp(order, "fork") == 0)
        hand_over_to_child();
    else
        return false;
    return true;
}

int main(void)
{
    jitagent_start("test", NULL);
    for (char line[128]; fgets(line, sizeof line, stdin);) {
        char *rest = line + strcspn(line, " \n");
        long numbers[3] = {0};
        if (*rest)
            *rest++ = '\0';
        for (size_t i = 0; i < 3; i++)
            numbers[i] = strtol(rest, &rest, 10);
        if (!obey(line, numbers[0], numbers[1], numbers[2]))
            return 2;
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}
