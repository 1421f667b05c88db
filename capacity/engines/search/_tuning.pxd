# tuning.py has the values and their meanings.
cdef struct Steps:
    float survey_gain, survey_margin, survey_decay, survey_keep, survey_pull
    float order_multiplier, order_sharpness, order_offset
    float[2] push, margin, stride, pull, keep
    float first_aim
