# The shipped model "edges": it goes on from sauge_hierat_bsds_cpu.py, to set the granularities further apart.
_base_ = ["sauge_hierat_bsds_cpu.py", "../_base_/models/graded_sides.py"]

load_from = "work_dirs/sauge_hierat_bsds_cpu/iter_5000.pth"
_base_.model.decode_head.update(_base_.graded_head)

optim_wrapper = dict(optimizer=dict(lr=5e-4))
train_cfg = dict(max_iters=1800)
