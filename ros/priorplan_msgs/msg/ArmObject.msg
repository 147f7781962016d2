# An obstacle or, with held_by, an object that the robot holds.

string id
string frame_id                        # of pose; empty: the link held_by if there is one, else the world
geometry_msgs/Pose pose

shape_msgs/SolidPrimitive[] primitives # boxes, spheres and cylinders
geometry_msgs/Pose[] primitive_poses   # relative to pose; none puts them all at pose
float64[] mesh_vertices                # x, y, z of each vertex, relative to pose
uint32[] mesh_triangles                # three vertex indices for each triangle

string held_by                         # a link
string[] touch_links                   # further links that a held object may touch
