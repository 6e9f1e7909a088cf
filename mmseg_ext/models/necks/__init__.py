from .edge_refiner import EdgeRefiner
from .pyramid_side import PyramidSideNetwork
from .rfb import RFBNeck
from .side_transfer import SideTransferNetwork
from .token_decoder import TokenDecoder
