"""Usage: tidy.py BUILD [PATTERN]

Runs clang-tidy on a Meson unity build, or on its targets whose paths match PATTERN.

clang-tidy spends seven seconds on Sinter's headers in every file that includes them, and more on each template that the
file instantiates. So it is given several programs in one file, and a source that two programs share only once.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The targets that match one pattern are read as one file, and any other alone. The benchmarks stay apart because
# nothing else in CI shows that each compiles by itself.
GROUPS = {
    "operators": r"tests/(operators|support|accuracy|large)/",
    "runtime": r"tests/(runtime|linalg|cpu|io|interop|targets)/|tests/user",
    "examples": r"examples/",
}


@dataclass
class Unit:
    """What one run of clang-tidy reads."""

    target: str
    sources: list[Path]
    flags: list[str]


def read_units(build: Path) -> list[Unit]:
    units = []
    seen: set[Path] = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = build / entry["file"]
        is_unity = re.search(r"-unity\d+\.cpp$", file.name)
        names = re.findall(r"^#include<(.*)>$", file.read_text(), re.MULTILINE) if is_unity else [file]
        if not names:
            sys.exit(f"found no sources in {file}")
        sources = [source for name in names if (source := (build / name).resolve()) not in seen]
        seen.update(sources)
        words = shlex.split(entry["command"])
        flags = [word for word in words[: words.index("-MD")] if word.startswith("-")]
        if sources:
            units.append(Unit(entry["output"], sources, flags))
    return units


def run_tidy(build: Path, units: list[Unit]) -> subprocess.CompletedProcess[str]:
    sources = [source for unit in units for source in unit.sources]
    flags = list(dict.fromkeys(flag for unit in units for flag in unit.flags))
    lines = [f'#include "{source}"\n' for source in sources]
    if len(units) > 1:
        lines = [f"#define main main_{number}\n{line}#undef main\n" for number, line in enumerate(lines)]
        # Under another name, `main` is expected to return a value.
        flags.append("-Wno-return-type")
    file = build / f"{units[0].target}.tidy.cpp"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(lines))
    command = ["clang-tidy", "--quiet", str(file), "--", *flags]
    return subprocess.run(command, cwd=build, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes(build: Path, units: list[Unit]) -> bool:
    result = run_tidy(build, units)
    if result.returncode != 0 and len(units) > 1 and "[clang-diagnostic-" in result.stdout:
        # Two programs may use one name, which is no fault of either.
        print(f"These programs do not compile as one, so each is read alone, slowly:\n{result.stdout}", flush=True)
        return all([passes(build, [unit]) for unit in units])
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main(build: Path, pattern: str = "") -> int:
    groups: dict[str, list[Unit]] = {}
    for unit in read_units(build):
        if re.search(pattern, unit.target):
            name = next((name for name, members in GROUPS.items() if re.match(members, unit.target)), unit.target)
            groups.setdefault(name, []).append(unit)
    if not groups:
        sys.exit(f"no target in {build} matches '{pattern}'")
    longest_first = sorted(groups.values(), key=lambda units: -sum(len(unit.sources) for unit in units))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda units: passes(build, units), longest_first))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
