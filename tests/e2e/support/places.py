"""Where the things under test are. scripts/e2e sets the variables; plain pytest falls back on build/dev."""
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PREFIX = Path(os.environ.get("HOLDFAST_PREFIX", SOURCE / "build" / "dev")).resolve()
PROGRAM = PREFIX / "bin" / "holdfast"
LIBRARIES = PREFIX / "lib"
BUILD_TYPE = os.environ.get("HOLDFAST_BUILD_TYPE", "Debug")
SANITIZED = bool(os.environ.get("HOLDFAST_SANITIZED"))
