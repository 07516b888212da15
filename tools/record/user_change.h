/* Lets the agent follow a command of root's that changes user before it starts a runtime. */
#ifndef TOOLS_RECORD_USER_CHANGE_H
#define TOOLS_RECORD_USER_CHANGE_H

#include "tools/target/libraries.h"

bool seems_to_change_user(char *const command[]);

struct changed_command {
    VECTOR(char *) words; /* they end with NULL, and are the original's but for `option` */
    char *option;
};

/* sudo and a login by su or runuser clear the environment. A command that begins with one of them
 * gets that tool's own option to keep `variables`, so its policy still has the last word. */
struct changed_command command_keeping(char *const command[], const struct variables *variables);
void changed_command_free(struct changed_command *command);

#endif
