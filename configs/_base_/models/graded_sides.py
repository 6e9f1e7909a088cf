# With the paper's equal weights the three side maps look alike. Dearer false edges leave the coarse one only the
# main outlines.
graded_head = dict(
    loss_side=[
        dict(type="BalancedBCELoss", loss_weight=0.25, background_weight=14),
        dict(type="BalancedBCELoss", loss_weight=0.35, background_weight=4),
        dict(type="BalancedBCELoss", loss_weight=0.5),
    ]
)
