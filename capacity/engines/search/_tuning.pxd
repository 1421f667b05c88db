# engines/tuning.py has the values and their meanings.
cdef struct Steps:
    float survey_gain, survey_margin, survey_decay, survey_keep, survey_pull
    float order_multiplier, order_sharpness, order_offset, order_shyness
    float idle_surplus, stride_offset, looseness_start, looseness_slope, looseness_top
    float[2] margin, stride, pull, keep
    float first_aim
