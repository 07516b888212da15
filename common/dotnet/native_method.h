/* A method of a NativeAOT program, as its list for stack traces or its record for reflection has
 * it. */
#ifndef COMMON_DOTNET_NATIVE_METHOD_H
#define COMMON_DOTNET_NATIVE_METHOD_H

#include "common/cursor.h"

struct native_method {
    uint64_t address;
    uint32_t owner;                            /* a token */
    uint32_t name, signature, type_parameters; /* offsets of records */
    bool has_parameter_records; /* the list at `type_parameters` is of those, and not of names */
    bool is_static;             /* known only from reflection's record */
    bool takes_box;             /* `address` is that of a stub, which unboxes a struct for it */
};

/* Fills in the name, signature and type parameters from the record that reflection has of a method.
 */
bool native_method_read_record(struct native_method *method, struct cursor metadata,
                               uint32_t offset);

/* Reads the next entry of the list at `list_address`. It holds only what differs from the last, so
 * `method` has to be that one. Damage fails the cursor. */
void native_method_next(struct native_method *method, struct cursor *list, uint64_t list_address);

/* The numbers that follow their count. */
struct cursor native_take_list(struct cursor *record);

#endif
