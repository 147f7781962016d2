# A wheel-legged robot's plan for one obstacle. Units are m, rad and s; x runs along the frame's x axis.
# Legs are in the order front, middle, rear on the left, then on the right. Angle 0 is down, negative is forward.
std_msgs/Header header

string kind             # step_up, step_down or trench
float64 x               # where the obstacle begins
float64 size            # a step's height or a trench's width

string planner          # learned, cloned, optimizer or locked; none if the crossing is refused
float64 planning_time

# 9 for the left side, then 9 for the right; each is body x and the front, middle and rear angle.
float64[] keyframes

# The checked commands, at n body positions first_x + i * spacing. The crossing ends at target_x.
float64 first_x
float64 spacing
float64 target_x
float64[] leg_angles    # n values for each of the six legs in turn
float64[] speed         # n values, of the body
