from importlib.util import find_spec

from ..errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    """Name what to install, where an optional part's libraries are missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f"`mmseg-ext {extra}` needs the '{extra}' extra: run `pip install {' '.join(missing)}`.")
