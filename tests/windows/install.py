"""Makes `troth.exe` and `git.exe` for the Python under Wine, as pip makes commands on Windows."""

import sysconfig
from pathlib import Path

from distlib.scripts import ScriptMaker

here = Path(__file__).resolve().parent
packages = Path(sysconfig.get_path("purelib"))
(packages / "checkout.pth").write_text(f"{here.parents[1] / 'src'}\n")
(packages / "sitecustomize.py").write_bytes((here / "sitecustomize.py").read_bytes())
maker = ScriptMaker(str(here), sysconfig.get_path("scripts"))
maker.variants, maker.clobber, maker.force = {""}, True, True
maker.make("troth = troth.__main__:main")
maker.make("git.py")
