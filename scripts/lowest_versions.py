"""Print the lowest version that pyproject.toml admits of each dependency, as constraints for pip."""

import re
import tomllib
from pathlib import Path

_FLOOR = re.compile(r"(?P<name>[\w.-]+)(\[.*\])?>=(?P<version>[\d.]+)(,<[\d.]+)?")


def lowest_versions() -> list[str]:
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    floors = [_FLOOR.fullmatch(requirement) for group in groups for requirement in group]
    return sorted(f"{floor['name']}=={floor['version']}" for floor in floors if floor)


if __name__ == "__main__":
    print("\n".join(lowest_versions()))
