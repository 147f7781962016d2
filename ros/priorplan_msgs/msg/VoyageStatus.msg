# What the boat's planner is doing.
std_msgs/Header header
string status              # idle, waiting, under_way, no_safe_command, arrived, no_way, no_progress or cancelled
string reason              # why it waits, stops or has given up
float64 distance_to_goal   # m along the route
float64[] weights          # heading, clearance, velocity, line, safe_distance, horizon, lookahead, detour, shadow
bool weights_from_service  # false while the planner runs the policy itself
