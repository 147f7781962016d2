# Named bodies and their shapes, in flat arrays, which rclpy reads far sooner than nested messages.

uint8 SPHERE = 1                 # sizes: radius
uint8 CYLINDER = 2               # radius, length
uint8 CONE = 3                   # radius, length
uint8 BOX = 4                    # x, y, z
uint8 PLANE = 5                  # a, b, c, d of a x + b y + c z + d = 0
uint8 MESH = 6
uint8 VOXELS = 7

string[] names

# For each shape:
uint32[] owners                  # its body's index in names
uint8[] kinds
float64[] sizes                  # four values, in m; unused ones are 0
float64[] poses                  # a 4 x 4 matrix, row by row
uint64[] keys                    # of the ArmGeometry of a mesh or of voxels; else 0
