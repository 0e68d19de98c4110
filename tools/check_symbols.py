"""Checks what the agent offers to its host process and what it asks of it.

    python3 -m tools.check_symbols LIBRARY EXPORTS.txt IMPORTS.txt

The exports must match their list. The imports, functions and shared libraries alike, must be in
theirs, which may hold more because compilers differ in what they inline.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tools import elf


def faults(library: Path, exports_file: Path, imports_file: Path) -> Iterator[str]:
    exports = elf.symbols(library, "--dynamic", "--defined-only")
    promised = elf.read_list(exports_file)
    headers = elf.run("readelf", "--wide", "--dynamic", "--program-headers", library)
    imports = elf.symbols(library, "--dynamic", "--undefined-only")
    imports.update(re.findall(r"\(NEEDED\).*\[(.*)\]", headers))

    for names, fault in (
            (sorted(exports - promised), f"exports what is not in {exports_file}"),
            (sorted(promised - exports), f"does not export what is in {exports_file}"),
            (elf.not_allowed(imports, elf.read_list(imports_file)),
             f"imports what is not in {imports_file}")):
        if names:
            yield f"{library} {fault}: {' '.join(names)}"
    if re.search(r"^\s*TLS\s", headers, re.MULTILINE):
        yield f"{library} has thread-local storage, whose first use can allocate in a handler"


if __name__ == "__main__":
    sys.exit("\n".join(faults(*map(Path, sys.argv[1:]))) or None)
