#include "import/input.h"

#include "import/mapping.h"

#include <fcntl.h>
#include <unistd.h>

bool input_add_path(struct recording *recording, const char *path, struct error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    struct bytes file;
    bool ok = mapping_add(recording, fd, &file, err);
    close(fd);
    if (ok && file.size == 0)
        ok = error_set(err, ERR_FORMAT, "the file is empty");
    else if (ok && !jfr_has_magic(file, 0))
        ok = error_set(err, ERR_FORMAT, "not a JFR recording");
    if (!ok)
        return error_prefix(err, "%s", path);
    input_add_chunks(recording, arena_text(&recording->arena, bytes_of(path)), file);
    return true;
}
