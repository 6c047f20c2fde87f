"""Scripts that rebuild the lessons and the manual. They neither read nor change your own Orange settings."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="dementia-manual-")
for _name in ("CONFIG", "DATA", "CACHE"):
    os.environ[f"XDG_{_name}_HOME"] = os.path.join(_folder.name, _name.lower())
if hasattr(os, "geteuid") and os.geteuid() == 0:
    os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
