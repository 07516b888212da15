/* A frame's name without the parts that another build, checkout or run would spell differently. */
#ifndef TOOLS_REPORT_DIFF_LASTING_NAME_H
#define TOOLS_REPORT_DIFF_LASTING_NAME_H

/* The caller frees it. */
char *lasting_name(const char *name);

#endif
