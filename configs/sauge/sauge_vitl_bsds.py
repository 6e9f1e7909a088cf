_base_ = ["sauge_vitb_bsds.py", "../_base_/models/sam_vitl.py"]

model = _base_.vitl
