from . import amp, checkpoint_hook, distributed, loading, logger_hook, resume_hook, visualization_hook, visualizer
