from .pyramid_side import PyramidSideNetwork
from .rfb import RFBNeck
from .side_transfer import SideTransferNetwork
