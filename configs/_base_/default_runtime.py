# The first registers the parts. The others change MMEngine for the whole process.
custom_imports = dict(imports=["mmseg_ext", "mmseg_ext.engine.restricted_loading", "mmseg_ext.engine.cpu_amp"])
default_scope = "mmseg"
env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),
)
default_hooks = dict(
    logger=dict(type="SafeLoggerHook", interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type="SafeCheckpointHook", by_epoch=False, interval=500, max_keep_ckpts=3),
    settings=dict(type="CheckpointSettingsHook"),
    fusing=dict(type="FusedPredictionHook"),
    resume=dict(type="ResumeHook"),
    batch_norm=dict(type="AverageBatchNormHook"),
    visualization=dict(type="PictureHook"),
)
visualizer = dict(type="SoftMapVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer")
log_processor = dict(by_epoch=False)
log_level = "INFO"
load_from = None
resume = False
tta_model = dict(type="ProbabilityTTAModel")
