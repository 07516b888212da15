/* Respells as C# the type names that a runtime prints: Mono's "List`1<single>,A/B&" and CoreCLR's
 * "class List`1<float32>,value class A+B&" both become "List<float>, ref A.B". This serves Mono,
 * and CoreCLR's dynamic methods, which have no metadata to read. */
#ifndef COMMON_DOTNET_RUNTIME_SPELLING_H
#define COMMON_DOTNET_RUNTIME_SPELLING_H

#include "common/dotnet/type_name.h"

/* A list of types, such as parameters. */
void respell_types(struct text *text, const char *types, size_t length);

/* A declaring type or a method's name: only its type arguments become keywords. */
void respell_name(struct text *text, const char *name, size_t length);

/* The arguments in CoreCLR's name of a type,
 * "Dictionary`2+Enumerator[System.__Canon,System.Int32]". */
void respell_type_arguments(struct type_arguments *arguments, const char *name, size_t length);

#endif
