from . import amp, checkpoint_hook, distributed, loading, resume_hook, visualization_hook, visualizer
