/* A test is a function that registers itself. `unit` lists them, and `unit NAME` runs one. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void register_test(const char *name, void (*run)(void));

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_test(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define CHECK_TEXT(actual, expected)                                                               \
    do {                                                                                           \
        if (strcmp(actual, expected) != 0) {                                                       \
            fprintf(stderr, "%s:%d: got '%s', not '%s'\n", __FILE__, __LINE__, actual, expected);  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* The same sequence in every run. */
uint64_t random_below(uint64_t limit);

#endif
