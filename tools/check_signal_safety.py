"""Proves that the signal handlers reach nothing outside the agent but what a list allows.

    python3 -m tools.check_signal_safety ROOTS.txt ALLOWED.txt OBJECT...

The objects have a section for each function, so the linker's garbage collector leaves exactly
what the roots can reach, through calls and through tables. A function that is reached only by
a pointer stored at run time must be a root itself. Roots may be static.
"""

from __future__ import annotations

import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tools import elf


def link_from_roots(objects: list[Path], roots: set[str], scratch: Path) -> Path:
    inputs = []
    unseen = set(roots)
    for number, original in enumerate(objects):
        here = roots & elf.symbols(original, "--defined-only")
        unseen -= here
        inputs.append(scratch / f"{number}.o")
        # The linker keeps constructors and destructors, which no handler reaches.
        elf.run("objcopy", *(f"--globalize-symbol={root}" for root in here),
                "--remove-section=.init_array*", "--remove-section=.fini_array*", original,
                inputs[-1])
    if unseen or not roots:
        sys.exit(f"signal roots that no object defines: {' '.join(sorted(unseen)) or 'no roots'}")
    linked = scratch / "reachable.o"
    elf.run("ld", "-r", "--gc-sections", "--strip-debug", "-o", linked,
            *(f"--undefined={root}" for root in roots), *inputs)
    return linked


def referrers(linked: Path) -> dict[str, set[str]]:
    """For each name, the functions and tables that refer to it."""
    def name_of(section: str) -> str:
        prefix = r"^\.(text(\.unlikely|\.startup)?|data(\.rel)?(\.ro)?(\.local)?|rodata|bss)\."
        return re.sub(prefix, "", section)

    found = defaultdict(set)
    holder = ""
    for line in elf.run("readelf", "--relocs", "--wide", linked).splitlines():
        words = line.split()
        if line.startswith("Relocation section"):
            holder = name_of(re.sub(r"^\.rela?", "", words[2].strip("'")))
        elif len(words) > 4 and words[2].startswith("R_") and holder != ".eh_frame":
            found[name_of(words[4])].add(holder)
    return found


def path_from_root(name: str, referred_by: dict[str, set[str]], roots: set[str]) -> list[str]:
    paths, seen = [[name]], {name}
    for path in paths:
        if path[0] in roots:
            return path
        for referrer in sorted(referred_by.get(path[0], set()) - seen):
            seen.add(referrer)
            paths.append([referrer, *path])
    return paths[-1]


def main(roots_file: Path, allowed_file: Path, *objects: Path) -> str | None:
    roots = elf.read_list(roots_file)
    with tempfile.TemporaryDirectory() as scratch:
        linked = link_from_roots(list(objects), roots, Path(scratch))
        referred_by = referrers(linked)
        # The symbol table keeps names that only discarded code used; relocations do not.
        used = elf.symbols(linked, "--undefined-only") & set(referred_by)
    return "\n".join(
        f"{name} is not in {allowed_file}, but a signal handler reaches it: "
        + " > ".join(path_from_root(name, referred_by, roots))
        for name in elf.not_allowed(used, elf.read_list(allowed_file))) or None


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
