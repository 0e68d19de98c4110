#include "agent/session/spool.h"

#include "os/file.h"
#include "schema/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SUFFIX ".jfr"

static bool create_beside(struct spool *spool, const char *neighbour) {
    snprintf(spool->path, sizeof spool->path, "%.*s" CONTROL_SPOOL_PREFIX "%d-XXXXXX" SUFFIX,
             (int)(file_base_name(neighbour) - neighbour), neighbour, getpid());
    spool->fd = mkostemps(spool->path, sizeof SUFFIX - 1, O_CLOEXEC);
    if (spool->fd < 0)
        spool->path[0] = 0;
    return spool->fd >= 0;
}

bool spool_create(struct spool *spool, const char *output, struct error *err) {
    if (create_beside(spool, "/tmp/"))
        return true;
    error_errno(err, "the JVM cannot create a file in its /tmp");
    return (output[0] && create_beside(spool, output)) ||
           error_append(err, "; record to a .jfr file, which needs none");
}
