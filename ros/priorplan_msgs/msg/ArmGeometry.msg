# A mesh, or an octomap's occupied leaves. It travels once, and is named by its key afterwards.

uint64 key                       # a hash of the content
float64[] values                 # m. A mesh: x, y, z of each vertex. Voxels: x, y, z and side of each cube
uint32[] triangles               # three vertex indices for each
