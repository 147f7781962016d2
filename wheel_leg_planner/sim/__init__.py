"""The robot in MuJoCo, its sensors, and random terrain."""
