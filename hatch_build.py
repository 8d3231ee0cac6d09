"""A build hook that supplies misaki on Python 3.13 and later.

misaki's metadata allows only older Pythons, so pip refuses it as a dependency, although the parts
that Onset uses work. Its wheel is instead put, unchanged, inside Onset's, with a .pth file that
adds it to the import path. So nothing is downloaded at run time.
"""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MISAKI_WHEEL = "misaki-0.9.4-py3-none-any.whl"
MISAKI_PIN = "90e2eeb169786c014c429e5058d2ea6bcd02d651f2a24450ba6c9ffc0f8da15a", 3_617_774


class MisakiHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.version_info < (3, 13):
            # This wheel lacks misaki, so later Pythons must refuse it.
            build_data["tag"] = "cp311.cp312-none-any"
            return
        sys.path.insert(0, self.root)
        from engines.download import Pin, download_wheel

        wheel = Path(self.root, "build", MISAKI_WHEEL)
        download_wheel(wheel, Pin(*MISAKI_PIN))
        path_file = wheel.with_name("onset_misaki.pth")
        path_file.write_text(f"{wheel.name}\n")
        build_data["force_include"] |= {str(file): file.name for file in (wheel, path_file)}
