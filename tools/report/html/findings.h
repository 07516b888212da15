/* The findings of a page, which are those of the terminal's summary. */
#ifndef TOOLS_REPORT_HTML_FINDINGS_H
#define TOOLS_REPORT_HTML_FINDINGS_H

#include "tools/report/html/pack.h"
#include "tools/report/view.h"

/* Adds "findings" to the head, whichever view the page opens on. */
void pack_add_findings(struct pack *pack, const struct view *view);

#endif
