# The ground along a wheel-legged robot's heading, and the first obstacle on it. Units are m, rad and s.
std_msgs/Header header

# The path is the straight line through (path_x, path_y) in the header's frame. The body's centre is at that
# point, and every x below is a distance along the path from it.
float64 path_x
float64 path_y
float64 path_heading
float64 speed           # of the body

string kind             # step_up, step_down or trench; unseen where the known ground ends; empty for none
float64 obstacle_x      # where it begins
float64 size            # a step's height or a trench's width
float64 start_x         # where the body's centre is at the start of its crossing
float64 clear_behind    # how far the robot may reverse, over ground that it has seen

float64[] x             # increasing
float64[] left          # the ground's height under the left wheels at each x; NaN where unseen
float64[] right
float64 blocked_x       # where something first stands between the wheel tracks; otherwise infinite
