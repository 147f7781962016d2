"""The simulated sea: obstacles, ships, the range sensor, whole voyages and the test cases."""
