/* The formats that are converted to JFR on the way in. Each is one file, and a row in input.c. */
#ifndef IJEN_IMPORT_CONVERTER_H
#define IJEN_IMPORT_CONVERTER_H

#include "import/recording.h"

#include <stdio.h>

struct converter_job {
    struct recording *recording; /* For warnings and progress. */
    const char *path;
    struct bytes file; /* Mapped, untrusted and not empty. */
    FILE *out;         /* For the chunks. The caller checks it for write errors. */
};

struct converter {
    /* By a look at the start of the file. */
    bool (*recognises)(struct bytes file);
    bool (*convert)(const struct converter_job *job, struct error *err);
};

extern const struct converter converter_legacy_jfr, converter_collapsed, converter_pprof;

#endif
