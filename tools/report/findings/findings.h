/* The few causes that a profile can show by itself. A healthy program has none of them, so each
 * needs both a large share and enough time to be more than chance. */
#ifndef TOOLS_REPORT_FINDINGS_FINDINGS_H
#define TOOLS_REPORT_FINDINGS_FINDINGS_H

#include "tools/report/view.h"

/* Names in the texts are as the program gave them. */
struct finding {
    char *title;
    char *evidence; /* one or two lines */
    char *command;  /* to run next */
};

struct findings {
    VECTOR(struct finding) list;
};

/* For the view's threads. Only a view of CPU time has any. */
void findings_find(struct findings *findings, const struct view *view);
void findings_free(struct findings *findings);

#endif
