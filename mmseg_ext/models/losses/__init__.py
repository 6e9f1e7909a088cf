from .dice import BCEDiceLoss
from .edge import BalancedBCELoss, DifferLoss, GuideLoss, TemperedBCELoss
from .structure import StructureLoss
