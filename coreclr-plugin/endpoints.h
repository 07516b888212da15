/* Names the endpoint of a request, as "GET /quote/{id}", without letting a raw path into the log.
 *
 * Routing also "matches" a request that it is about to refuse, for its method or its content type,
 * and then gives no route values. So a match without values, which looks like one of a literal
 * route, is withheld until a request for that path has had an answer that is no refusal. */
#ifndef CORECLR_PLUGIN_ENDPOINTS_H
#define CORECLR_PLUGIN_ENDPOINTS_H

#include <stdint.h>

/* `values` are as for route_template_add. */
void endpoints_matched(const char *method, const char *path, const char *values);
void endpoints_answered(const char *method, const char *path, unsigned status);

/* A number below REQUEST_CLASS_COUNT that needs no routing: a hash of the method, and of those
 * segments of the path that some known route has too. So it tells nothing of the others. */
uint16_t endpoints_classify(const char *method, const char *path);

#endif
