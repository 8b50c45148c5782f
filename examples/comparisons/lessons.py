"""Each lesson prints what its `// Prints` comments say."""

import re
from pathlib import Path

from .runner import Runner


def compare(runner: Runner) -> None:
    for source in sorted((Path(__file__).parent.parent / "lessons").glob("*.cpp")):
        promised = re.findall(r"// Prints (.*)", source.read_text())
        for device in runner.devices:
            printed = iter(runner.run(f"lesson-{source.stem}", device).splitlines())
            missing = next((line for line in promised if line not in printed), None)
            outcome = f"{len(promised)} lines as promised" if missing is None else f"did not print {missing}"
            runner.check(f"{source.stem} on {device}: {outcome}", missing is None)
