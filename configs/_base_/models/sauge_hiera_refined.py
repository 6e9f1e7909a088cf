_base_ = "sauge_hiera.py"

model = dict(
    refiner=dict(type="EdgeRefiner", shift=0.85, head_coarse=(4, 4.7)),
    # Up to 1920 x 1080, lines are drawn on the photo's own pixels.
    test_cfg=dict(refiner_zoom=1440 / 512, stroke_thresholds=(0.4, 0.37, 0.55, 0.37)),
)
