"""Makes `troth.exe` and `git.exe` for the Python under Wine, as pip makes commands on Windows."""

import sysconfig
from pathlib import Path

from distlib.scripts import ScriptMaker

here = Path(__file__).resolve().parent
# Wine 8 crashes in CopyFile2, which `shutil` can do without.
start = f"{here.parents[1] / 'src'}\nimport _winapi; vars(_winapi).pop('CopyFile2', None)\n"
Path(sysconfig.get_path("purelib"), "checkout.pth").write_text(start)
maker = ScriptMaker(str(here), sysconfig.get_path("scripts"))
maker.variants, maker.clobber, maker.force = {""}, True, True
maker.make("troth = troth.__main__:main")
maker.make("git.py")
