from .bounds import annealed_capacity as annealed_capacity
from .bounds import spherical_capacity as spherical_capacity
from .replica import FixedPoint as FixedPoint
from .replica import Threshold as Threshold
from .replica import fixed_point as fixed_point
from .replica import predicted_capacity as predicted_capacity
from .replica import rs_entropy as rs_entropy
from .replica import threshold as threshold
