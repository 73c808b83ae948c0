"""Panel apps: the workbench, and the parts that the studies' apps are made of."""

from nirx.apps.bench import workbench
from nirx.apps.frame import App
from nirx.apps.script import Traced
from nirx.apps.server import serve
from nirx.apps.study import Study

__all__ = ["App", "Study", "Traced", "serve", "workbench"]
