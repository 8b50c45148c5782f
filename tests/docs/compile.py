#!/usr/bin/env python3
"""Usage: compile.py ROOT COMPILER [FLAG...]

Compiles the C++ in README.md and docs/*.md as one source file. Errors name the page and line.

A ```cpp block that begins with #include or namespace holds declarations, and any other holds statements. In a table,
each cell of a column headed "Sinter" that is all code is an expression, which may use the page's last statements.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = r"^ *```(?:cpp|c\+\+)\n(?P<code>(?s:.*?))^ *```$"
TABLE = r"^\|.*\| Sinter \|\n(?P<rows>(?:\|.*\n)+)"
INCLUDE = re.compile(r"^ *#include .*$", re.MULTILINE)


def translate(page, includes):
    text = page.read_text(encoding="utf-8")

    def located(position, code):
        line = text.count("\n", 0, position) + 1
        return f'#line {line} "{page.as_posix()}"\n{code}\n'

    declarations, functions = [], []
    for match in re.finditer(f"{BLOCK}|{TABLE}", text, re.MULTILINE):
        if match["rows"]:
            for cell in re.finditer(r"\| `([^`]*)` \|$", match["rows"], re.MULTILINE):
                functions[-1] += located(match.start("rows") + cell.start(), f"static_cast<void>({cell[1]});")
            continue
        includes += INCLUDE.findall(match["code"])
        code = located(match.start("code"), INCLUDE.sub("", match["code"]))
        if match["code"].lstrip().startswith("namespace"):
            declarations.append(code)
        elif match["code"].lstrip().startswith("#include"):
            declarations.append(f"namespace block_{page.stem.replace('-', '_')}_{match.start()} {{\n{code}}}\n")
        else:
            functions.append(code)
    name = page.stem.replace("-", "_")
    return declarations + [f"void {name}_{number}() {{\n{body}}}\n" for number, body in enumerate(functions)]


def main(root, compiler):
    includes = ["#include <iostream>", "#include <sinter/linalg.hpp>"]
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    parts = [part for page in pages for part in translate(page, includes)]
    if not parts:
        sys.exit(f"there is no C++ in the pages under {root}")
    print(f"{len(parts)} blocks in {len(pages)} pages", flush=True)
    source = "\n".join([*dict.fromkeys(includes), "using namespace sinter;", *parts])
    return subprocess.run([*compiler, "-x", "c++", "-"], input=source, encoding="utf-8").returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
