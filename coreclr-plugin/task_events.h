/* Turns the events of the task library into facts. `merge` puts them together, so nothing is kept
 * here for a task, however many there are and however long they live. */
#ifndef CORECLR_PLUGIN_TASK_EVENTS_H
#define CORECLR_PLUGIN_TASK_EVENTS_H

#include "common/cursor.h"

#define TASK_PROVIDER "System.Threading.Tasks.TplEventSource"

enum {
    /* Transfers, operations, relations and synchronous work. Not the flow of activity ids, which a
     * program can see and which cannot be turned off again. */
    TASK_KEYWORDS = 0x1 | 0x8 | 0x10 | 0x20,
};

void task_events_take(uint32_t id, struct cursor payload);

#endif
