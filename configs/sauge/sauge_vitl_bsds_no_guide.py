_base_ = ["sauge_vitb_bsds_no_guide.py", "../_base_/models/sam_vitl.py"]

model = _base_.vitl
