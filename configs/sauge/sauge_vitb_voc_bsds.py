# Fine-tuning after sauge_vitb_voc.py.
_base_ = "sauge_vitb_bsds.py"

load_from = "work_dirs/sauge_vitb_voc/iter_134706.pth"
