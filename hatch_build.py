"""Require the libraries that run the embedding model only where they can be installed.

ONNX Runtime has no source release, so requiring it on a system without a wheel would stop Troth
from installing there. Environment markers cannot tell musl from glibc, or one macOS from another.
"""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import Tag, sys_tags

# For each platform, the newest Python 3 for which ONNX Runtime has a wheel.
NEWEST_PYTHON = {
    "manylinux_2_28_x86_64": 14,
    "manylinux_2_28_aarch64": 14,
    "macosx_14_0_arm64": 14,
    "macosx_13_0_arm64": 13,
    "macosx_13_0_x86_64": 13,
    "win_amd64": 14,
    "win_arm64": 14,
}
# As much of that table as a marker can say, for a wheel of Troth that was built elsewhere.
MARKER = (
    "python_version < '3.15' and "
    "(sys_platform != 'darwin' or platform_machine != 'x86_64' or python_version < '3.14')"
)


def has_runtime(tags: Iterable[Tag]) -> bool:
    return any(
        tag.abi in [f"cp3{minor}" for minor in range(11, NEWEST_PYTHON.get(tag.platform, 0) + 1)]
        for tag in tags
    )


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        semantic = metadata["optional-dependencies"]["semantic"] if has_runtime(sys_tags()) else []
        marked = [f"{requirement}; {MARKER}" for requirement in semantic]
        metadata["dependencies"] = [*self.config["dependencies"], *marked]
