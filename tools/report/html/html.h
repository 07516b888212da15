/* The interactive page of a profile. It holds every event of the view's threads, and opens on the
 * view's own. tools/report/html/viewer/profile.js describes the other side. */
#ifndef TOOLS_REPORT_HTML_HTML_H
#define TOOLS_REPORT_HTML_HTML_H

#include "tools/report/view.h"

#include <stdio.h>

bool write_html(FILE *stream, const struct view *view);

#endif
