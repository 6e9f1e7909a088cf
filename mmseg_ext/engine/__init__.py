from . import loading
