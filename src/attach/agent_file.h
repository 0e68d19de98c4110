/* Where libijen.so is, and how a JVM that cannot read it there gets to it. */
#ifndef IJEN_ATTACH_AGENT_FILE_H
#define IJEN_ATTACH_AGENT_FILE_H

#include "attach/meeting.h"

struct agent_file {
    char path[PATH_MAX];
    bool is_copy;
};

/* The one that came with this program: in ../lib, or beside it. */
MUST_CHECK bool agent_file_locate(struct agent_file *file, struct error *err);

/* As the JVM will see it. That is a copy in its /tmp when it lives in another root, or when its
 * user may not read the original. Nobody but the maker can replace the copy. */
MUST_CHECK bool agent_file_offer(const struct meeting *meeting, struct agent_file *file,
                                 struct error *err);

/* Removes a copy. A JVM that has loaded it keeps it. */
void agent_file_withdraw(const struct meeting *meeting, const struct agent_file *file);

#endif
