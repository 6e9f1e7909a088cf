"""SAUGE and BED-SAM2 for MMSegmentation. Importing the package registers its parts, and changes nothing else.

The parts need torch and mmseg, which take seconds to import. So they are registered at once if mmseg is there, and
otherwise as soon as it is imported: scoring and downloading never wait for it.
"""

from wrapt import register_post_import_hook

from . import stack

stack.refuse_both_stacks()
register_post_import_hook(lambda mmseg: stack.register_parts(), "mmseg")
