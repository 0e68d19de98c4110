/* Compressed files and archives: gzip, zstd, lz4, zip and tar. */
#ifndef IJEN_IMPORT_UNPACK_H
#define IJEN_IMPORT_UNPACK_H

#include "import/recording.h"

/* Recordings shrink some tenfold and collapsed stacks up to a hundredfold. What grows more than
 * this, once past the size below, is taken for a compression bomb. */
enum { UNPACK_MAX_RATIO = 250 };
#define UNPACK_FREE_BYTES (128 * MIB)

/* One for each file that the user named, shared by the archives nested in it. Start from {0}. */
struct unpack_budget {
    uint64_t packed;   /* Read so far of that file. */
    uint64_t unpacked; /* Written so far, at all depths. */
    int depth;
};

struct unpack_job {
    struct recording *recording;
    const char *path;
    struct bytes file;
    struct unpack_budget *budget;
    /* Gets each file inside, mapped; its name is NULL unless it is one of an archive's. */
    bool (*take)(const struct unpack_job *job, const char *name, struct bytes content,
                 struct error *err);
};

bool unpack_recognises(struct bytes file);

/* Data that is cut off or damaged gives what comes before, and a warning. */
MUST_CHECK bool unpack(const struct unpack_job *job, struct error *err);

#endif
