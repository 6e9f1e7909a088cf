from .dice import BCEDiceLoss
from .edge import BalancedBCELoss, DifferLoss, GuideLoss
from .structure import StructureLoss
