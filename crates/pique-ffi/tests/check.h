// Ends a test program at the first thing that does not hold.
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pique.h"

#define CHECK(holds) check(holds, #holds, __FILE__, __LINE__)
#define OK(call) CHECK((call) == PIQUE_OK)

static inline void check(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nThe last error was: %s\n", file, line, what, pique_last_error());
        exit(1);
    }
}

static inline bool same(const char *left, const char *right) { return strcmp(left, right) == 0; }

#endif
