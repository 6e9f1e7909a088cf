# Fine-tuning after sauge_vitl_voc.py.
_base_ = "sauge_vitl_bsds.py"

load_from = "work_dirs/sauge_vitl_voc/iter_134706.pth"
