# A wheel-legged robot's plan for one obstacle. Units are m, rad and s.
# Legs are in the order front, middle, rear on the left, then on the right. Angle 0 is down, negative is forward.
std_msgs/Header header

# Every x is a distance along the straight path through (path_x, path_y) in the header's frame.
# In a reply of plan_crossing these are 0: the path is the frame's x axis.
float64 path_x
float64 path_y
float64 path_heading

string kind             # step_up, step_down or trench
float64 x               # where the obstacle begins
float64 size            # a step's height or a trench's width

string planner          # learned, cloned, optimizer or locked; none if the crossing is refused
string reason           # why it is refused, or why the network's plan was passed over
float64 planning_time

# 9 for the left side, then 9 for the right; each is body x and the front, middle and rear angle.
float64[] keyframes

# The checked commands, at n body positions first_x + i * spacing. The crossing ends at target_x.
float64 first_x
float64 spacing
float64 target_x
float64[] leg_angles    # n values for each of the six legs in turn
float64[] speed         # n values, of the body
