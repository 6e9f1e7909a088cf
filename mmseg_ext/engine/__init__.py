from . import checkpoint_hook, loading, resume_hook
