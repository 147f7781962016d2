# A robot as MoveIt has loaded it. It travels once, and is named by a hash afterwards.

string urdf
string srdf
ArmBodies links                  # their collision shapes, so that the planner needs no mesh files

string[] joint_names
float64[] limits                 # for each: lowest and highest position, velocity, acceleration; NaN if it has none
