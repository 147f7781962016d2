# Another vessel, as AIS reports it, in the frame of the message that holds it.
float64 x        # m, its centre
float64 y
float64 course   # rad over ground, anticlockwise from the x axis
float64 speed    # m/s over ground
float64 length   # m
float64 beam
uint32 id        # its MMSI, or any number that stays with it; with 0, keep the vessels in the same order
