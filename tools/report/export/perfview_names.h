/* A method as .NET's own perf maps spell it, which is how PerfView finds its assembly and tier. */
#ifndef TOOLS_REPORT_EXPORT_PERFVIEW_NAMES_H
#define TOOLS_REPORT_EXPORT_PERFVIEW_NAMES_H

/* "[Assembly] Type::Method(arguments)[Tier]", for the caller to free. `module` and `tier` may be
 * empty. */
char *perfview_method(const char *name, const char *module, const char *tier);

#endif
