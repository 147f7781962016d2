# Obstacle points. Those that are not finite, or that lie on a held object, are dropped.

sensor_msgs/PointCloud2 points
float64 radius 0.01              # m, of the ball that each point fills; half the side of a cube
bool cubes                       # each point is the centre of a voxel, aligned with the cloud's frame
